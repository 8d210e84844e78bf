"""Plots of long runs against the printed bound and ours."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.wording import number
from kernelucb.study.simulation.long_runs import CORRECTED, KNOWN_GAIN, NORM_FREE, PRINTED

_BOUNDS = {  # each policy's own bound: its column, its label and its colour
    PRINTED: ("bound", "Theorem 1's bound", palette.BLACK),
    CORRECTED: ("corrected_bound", "The corrected bound", palette.GREEN),
    KNOWN_GAIN: ("known_gain_bound", "Its bound", palette.GREEN),
    NORM_FREE: ("norm_free_bound", "Its bound", palette.GREEN),
}
_BLUE_THEN_ORANGE = [(0, "#9FD2F1"), (0.5, "#F2F9FD"), (0.5, "#F7B267"), (1, "#A63C00")]


def regret_and_bounds(axes: Any, runs: pd.DataFrame, with_bounds: Sequence[str]) -> None:
    """For one instance, each policy's regret over T, and the bounds of some of the policies."""
    runs = runs.assign(regret=runs["regret"].clip(lower=1))
    for policy, (bound, label, color) in _BOUNDS.items():
        own = runs[runs["policy"] == policy]
        if len(own):
            style.median_band(axes, own, "horizon", "regret", **_look(policy))
        if policy in with_bounds:
            style.median_band(axes, own, "horizon", bound, color=color, linewidth=2, label=label)
    _shade_above_horizon(axes, runs["horizon"], top=3 * runs["horizon"].max())
    axes.set(xlabel="horizon T", ylabel="regret R(T)")


def on_a_dataset(axes: Any, summary: pd.DataFrame, landmarks: State) -> None:
    """One dataset's rows of `bound_summary`, with its row of `bound_landmarks` marked."""
    T = summary["horizon"]
    last = summary.iloc[-1]

    def mark(landmark: str, curve: str, marker: str, color: str) -> None:
        row = summary[landmarks[landmark] == T]
        axes.plot(row["horizon"], row[f"{curve}_mean"], marker, color=color, zorder=3)

    theorems = [(PRINTED, "printed", "regret"), (CORRECTED, "corrected", "corrected_regret")]
    for line, (policy, name, regret) in enumerate(theorems):
        bound, label, color = _BOUNDS[policy]
        style.band(axes, T, summary, bound, color=color, linewidth=1.6, label=label)
        mark(f"{name}_below_T_from", bound, "o", color)
        looseness = number(last[f"{bound}_mean"] / max(last[f"{regret}_mean"], 1), 2)
        corner = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "right"}
        axes.annotate(f"{looseness} × regret", (1, 0), (-3, 13 - 10 * line), color=color, **corner)
    axes.plot([], [], "o", color=palette.GREY, label="A bound is first below T")
    for policy, _, regret in theorems:
        style.band(axes, T, summary, regret, **_look(policy))
    mark("learns_from", "regret", "D", palette.RED)
    axes.plot([], [], "D", color=palette.RED, label="First under half of uniform's regret")
    style.band(axes, T, summary, "uniform_regret", **style.policy_style("uniform"))
    _shade_above_horizon(axes, T, top=3 * max(T.max(), summary["bound_high"].max()))
    axes.set_ylim(bottom=1)


def _shade_above_horizon(axes: Any, horizons: pd.Series, top: float) -> None:
    """Make both axes logarithmic, and shade the regrets that no policy can have."""
    ends = horizons.min(), horizons.max()
    shading = {"color": palette.GREY, "alpha": 0.15, "linewidth": 0}
    axes.fill_between(ends, ends, top, label="More than T: out of reach", **shading)
    axes.set(xscale="log", yscale="log", ylim=(None, top))
    axes.margins(x=0)


def searches(axes: Any, evidence: pd.DataFrame, policies: Sequence[str]) -> None:
    """One dot for each instance that a search tried. The last policy is the one on trial."""
    for policy, marker in zip(policies, "x+^o"[-len(policies) :], strict=True):
        runs = evidence.query(f"stage == 'search' and policy == '{policy}'")
        look = _look(policy)
        look |= {"linestyle": "", "marker": marker, "markersize": 3, "alpha": 0.6}
        look["label"] += ", searched"
        axes.loglog(runs["horizon"], runs["ratio"], rasterized=True, **look)
    axes.axhline(1, color=palette.GREEN, linewidth=2)
    axes.set(xlabel="horizon T", ylabel="regret ÷ bound", ylim=(1e-5, None), title="The searches")


def trial(figure: Any, evidence: pd.DataFrame, policy: str, controls: Iterable[str]) -> None:
    """A policy and its bound on the proved counterexample, and its searches."""
    left, right = style.panels(figure, 2)
    regret_and_bounds(left, evidence[evidence["dataset"] == "counterexample_short_arm"], [policy])
    left.set_title("The counterexample")
    searches(right, evidence, [*controls, policy])
    style.legend(figure, columns=2)


def _look(policy: str) -> dict[str, Any]:
    look = style.policy_style(policy)
    return look | {"label": "SupKernelUCB, as printed"} if policy == PRINTED else look


def ratio_map(axes: Any, runs: pd.DataFrame, safe: dict[int, float]) -> None:
    """The largest regret ÷ bound over √γ‖θ*‖/η and T. `safe` is that ratio's proved limit by T."""
    from matplotlib.colors import LinearSegmentedColormap, LogNorm

    cells = runs.assign(ratio=runs["regret"] / runs["bound"]).groupby(["horizon", "bias_over_eta"])
    ratio = cells["ratio"].max().unstack()
    vacuous = cells["vacuous"].all().unstack().to_numpy(bool)
    x = _edges(ratio.columns)
    y = _edges(ratio.index)
    colors = LinearSegmentedColormap.from_list("ratio", _BLUE_THEN_ORANGE)
    mesh = axes.pcolormesh(x, y, ratio.clip(lower=1e-3), norm=LogNorm(1e-3, 1e3), cmap=colors)
    hatching = {"hatch": "///", "facecolor": "none", "edgecolor": palette.GREY, "linewidth": 0}
    for row, column in np.argwhere(vacuous):
        axes.fill_between(x[column : column + 2], y[row], y[row + 1], **hatching)
    limits = list(safe.values())
    axes.plot([limits[0], *limits, limits[-1]], [y[0], *safe, y[-1]], color="black", linewidth=2.5)
    box = {"ha": "center", "va": "center", "bbox": {"facecolor": "white", "edgecolor": "none"}}
    for words, where in {
        "holds": (ratio.index >= 1e11)[:, None] & (ratio.columns < min(limits)),
        "broken": ratio.to_numpy() > 1,
        "vacuous:\nbound above T": vacuous,
    }.items():
        if where.any():
            rows, columns = where.nonzero()
            middle = geometric_mean(ratio.columns[columns]), geometric_mean(ratio.index[rows])
            axes.text(*middle, words, **box)
    axes.set(xscale="log", yscale="log", xlabel="√γ·‖θ*‖ ÷ η", ylabel="horizon T")
    axes.xaxis.set_major_formatter(lambda value, position: number(value))
    axes.grid(False)
    axes.figure.colorbar(mesh, ax=axes, label="regret ÷ bound", extend="min")


def _edges(centres: Any) -> Any:
    """The edges of cells whose centres are evenly spaced on a logarithmic axis."""
    half = np.sqrt(centres[1] / centres[0])
    return np.append(centres / half, centres[-1] * half)
