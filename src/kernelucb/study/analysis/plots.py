"""The study's figures. Each function draws one table on one figure.

In a table of policies, the column `look` holds each one's label, colour and line style.
"""

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, NullLocator

from kernelucb.study import palette
from kernelucb.study.analysis import bound_plots, style
from kernelucb.study.analysis.comparisons import ALL, GROUP_TITLES
from kernelucb.study.analysis.summaries import bound_landmarks
from kernelucb.study.analysis.wording import (
    dataset_title,
    for_matplotlib,
    in_a_sentence,
    interval,
    number,
    split_label,
    symbol,
)
from kernelucb.study.labelled_tables import PLAYERS
from kernelucb.study.palette import PALETTE

_INTERVAL = "mean over seeds, with its 95% interval"
_HEADINGS = {
    "tuned": "Tuned, in {runs:.0f} runs",
    "self-tuned": "Nothing to tune",
    "theory": "Theory's settings",
    "fixed": "Fixed settings",
}
_MARKERS = "*os^Dv"


def regret(figure: Any, curves: pd.DataFrame) -> None:
    """One dataset's cumulative pseudo-regret by round, with the tuned policies apart."""
    sides = curves.groupby(curves["look"].map(lambda look: look["linestyle"] != "-"))
    most = max(side["policy"].nunique() for _, side in sides)
    figure.set_size_inches(style.WIDTH, 2.9 + 0.17 * most)
    grid = figure.subplots(1, len(sides), sharey=True, squeeze=False)[0]
    for axes, (_, side) in zip(grid, sides, strict=True):
        for _, curve in side.groupby("policy", sort=False):
            style.band(axes, curve["round"], curve, "pseudo_regret", **curve["look"].iloc[0])
        axes.set(xlabel="round")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), handlelength=3)
    grid[0].set(ylabel="cumulative pseudo-regret")
    figure.suptitle(dataset_title(curves["dataset"].iloc[0]), fontsize="large")


def regret_curves(figure: Any, curves: pd.DataFrame) -> None:
    """The paper's policies on each dataset, with those of one kind together in the legend."""
    datasets = curves.groupby("dataset", sort=False)
    grid = style.panels(figure, len(datasets), columns=4 if len(datasets) > 6 else 3)
    figure.set_size_inches(style.WIDTH, 0.9 + 1.5 * grid[0].get_gridspec().nrows)
    looks = dict(zip(curves["policy"], curves["look"], strict=True))
    colors = [palette.GREY, *(look["color"] for look in looks.values())]  # uniform play comes first
    order = sorted(looks, key=lambda policy: colors.index(looks[policy]["color"]))
    for axes, (dataset, rows) in zip(grid, datasets, strict=True):
        for policy in order:
            curve = rows[rows["policy"] == policy]
            # The two that are drawn first are wider, so that a policy on top cannot hide them.
            look = looks[policy] | {"linewidth": 3 if policy in order[:2] else 1.3}
            style.band(axes, curve["round"], curve, "pseudo_regret", **look)
        axes.set(title=dataset_title(dataset), xlim=(0, None), ylim=(0, None))
    style.label_outer_axes(grid, "round", "pseudo-regret")
    style.legend(figure)


def comparison(figure: Any, table: pd.DataFrame) -> None:
    _dots(figure, table, "pseudo_regret", "pseudo-regret at the horizon")


def replay(figure: Any, table: pd.DataFrame) -> None:
    titles = table["dataset"] + table["too_thin"].map({True: ": too thin to rank", False: ""})
    _dots(figure, table.assign(dataset=titles), "reward", "reward in a matched round")


def offline(figure: Any, table: pd.DataFrame) -> None:
    """The doubly robust estimates, beside what the logging policy earned."""
    table = table[table["estimator"] != "snips"]
    ends = {"value": "reward_mean", "low": "reward_low", "high": "reward_high"}
    titles = table["dataset"] + table["too_thin"].map({True: ": too thin to rank", False: ""})
    looks = [style.policy_style(policy, "none") | {"linestyle": "-"} for policy in table["policy"]]
    table = table.rename(columns=ends).assign(dataset=titles, look=looks)
    _dots(figure, table, "reward", "reward on the later half")


def _dots(figure: Any, table: pd.DataFrame, value: str, label: str) -> None:
    """A panel for each dataset, with each policy's mean `value` and its interval."""
    datasets = table.groupby("dataset", sort=False)
    first = table.drop_duplicates("policy")
    policies, labels = list(first["policy"]), [look["label"] for look in first["look"]]
    grid = style.panels(figure, len(datasets), sharey=True)
    height = 0.4 + math.ceil(len(grid) / 3) * (0.6 + 0.125 * len(policies))
    figure.set_size_inches(style.WIDTH, height)
    for axes, (dataset, rows) in zip(grid, datasets, strict=True):
        for row in rows.to_dict("records"):
            style.dot(axes, policies.index(row["policy"]), row, value, row["look"])
        axes.set_title(textwrap.fill(dataset_title(dataset), 22 if len(grid) > 2 else 40))
        axes.update_datalim([(0, 0)])
        axes.set_yticks(range(len(policies)), labels)
    grid[0].invert_yaxis()
    figure.supxlabel(f"{label}: mean and 95% interval", fontsize="medium")


def bound(figure: Any, summary: pd.DataFrame) -> None:
    """Each policy's regret and its own bound over T. The datasets that reach furthest lead."""
    landmarks = bound_landmarks(summary)
    landmarks = landmarks.sort_values("longest_horizon", ascending=False, kind="stable")
    grid = style.panels(figure, len(landmarks))
    figure.set_figheight(figure.get_figheight() + 0.3)
    for axes, marks in zip(grid, landmarks.to_dict("records"), strict=True):
        bound_plots.on_a_dataset(axes, summary[summary["dataset"] == marks["dataset"]], marks)
        axes.set_title(dataset_title(marks["dataset"]))
    style.label_outer_axes(grid, "horizon T", "regret")
    style.legend(figure)


def spectra(figure: Any, table: pd.DataFrame) -> None:
    """Each dataset's eigenvalues, with its effective dimension."""
    datasets = table.groupby("dataset", sort=False)
    grid = style.panels(figure, len(datasets), sharex=True, sharey=True)
    for axes, (dataset, rows) in zip(grid, datasets, strict=True):
        style.band(axes, rows["rank"], rows, "eigenvalue", marker=".", label="eigenvalue")
        dimension = rows["effective_dim"].iloc[0]
        axes.axvline(dimension, color=palette.RED, linestyle="--", label="effective dimension")
        title = f"{textwrap.fill(dataset_title(dataset), 22)}: $\\tilde d$ = {dimension:.1f}"
        axes.set(xscale="log", yscale="log", xlabel="rank", ylabel="eigenvalue", title=title)
        axes.set(ylim=(1e-4, 3 * table["eigenvalue_high"].max()))
        axes.set(xlim=(0.8, max(100, 1.2 * table["rank"].max())))
    style.legend(figure, title=_INTERVAL)


def sensitivity(figure: Any, table: pd.DataFrame) -> None:
    """A heat map of KernelUCB's pseudo-regret over γ and η."""
    import seaborn

    datasets = table.groupby("dataset", sort=False)
    grid = style.panels(figure, len(datasets), columns=2)
    for axes, (dataset, rows) in zip(grid, datasets, strict=True):
        cells = rows.pivot(index="gamma", columns="eta")
        mean, high = cells["pseudo_regret_mean"], cells["pseudo_regret_high"]
        labels = np.vectorize("{:.0f} ± {:.0f}".format)(mean, high - mean)
        bar = {"label": "pseudo-regret ± 95% interval"}
        seaborn.heatmap(mean, annot=labels, fmt="", cmap="viridis", cbar_kws=bar, ax=axes)
        axes.set(xlabel="exploration η", ylabel="regularisation γ", title=dataset_title(dataset))


def cost_benchmark(figure: Any, table: pd.DataFrame) -> None:
    """Each method's time on each case, beside the floor."""
    figure.set_size_inches(style.WIDTH, 5.5)
    axes, cases = figure.subplots(), table.drop_duplicates("case")
    axes.semilogx(cases["floor_seconds"], cases["case"], "k|", markersize=10, label="floor")
    for (method, rows), marker in zip(table.groupby("method", sort=False), "os^Dv<", strict=False):
        label = "Nyström (approximate)" if method == "nystrom" else method
        axes.plot(rows["seconds"], rows["case"], marker, markersize=5, alpha=0.85, label=label)
    axes.set(xlabel="CPU seconds")
    axes.invert_yaxis()
    style.legend(figure, columns=4)


def ranking(figure: Any, table: pd.DataFrame) -> None:
    """Which policy to use: regret over the best one's, grouped by how each was set."""
    if table.empty:
        style.nothing_to_draw(figure, "No dataset can rank the policies.")
        return
    first, places, labels = table.drop_duplicates("policy"), dict[str, int](), []
    for origin, heading in _HEADINGS.items():
        own = first[first["parameters"].replace("none", "self-tuned") == origin]
        efforts = own["tuning_runs"] if origin == "tuned" else own["datasets"] * 0
        for runs, rows in reversed(list(own.groupby(efforts))):
            labels.append(heading.format(runs=runs))
            for row in rows.itertuples():
                places[row.policy] = len(labels)
                labels.append(split_label(row.look["label"])[0])
    groups = table.groupby("group", sort=False)
    figure.set_size_inches(style.WIDTH, 0.9 + 0.17 * len(labels))
    grid = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, (group, rows) in zip(grid, groups, strict=True):
        most = rows["datasets"].max()
        for row in rows.to_dict("records"):
            y, look = places[row["policy"]], row["look"]
            style.dot(axes, y, row, "relative_regret", look)
            axes.plot(row["worst_relative_regret"], y, "|", color=look["color"], markersize=6)
            if row["datasets"] < most:
                end = np.fmax(row["worst_relative_regret"], row["relative_regret_high"])
                beside = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
                axes.annotate(f"on {row['datasets']}", (end, y), fontsize=8, **beside)
        axes.set(title=f"{GROUP_TITLES[group]} ({most})")
        _ratio_axis(axes, "regret ÷ the best policy's")
    grid[0].set(ylim=(len(labels) - 0.4, -0.6))
    grid[0].set_yticks(range(len(labels)), labels)
    for y, label in enumerate(grid[0].get_yticklabels()):
        label.set_fontweight("normal" if y in places.values() else "bold")


def cost(figure: Any, table: pd.DataFrame) -> None:
    """Each policy's time over the reference's, on the first group of datasets that it plays."""
    rows = table.drop_duplicates("policy").dropna(subset="time").sort_values("time")
    if rows.empty:
        style.nothing_to_draw(figure, "No dataset can rank the policies.")
        return
    figure.set_size_inches(style.WIDTH, 0.9 + 0.17 * len(rows))
    axes = figure.subplots()
    for y, row in enumerate(rows.itertuples()):
        span = {"time_mean": row.time, "time_low": row.least_time, "time_high": row.most_time}
        style.dot(axes, y, span, "time", row.look)
    axes.set_yticks(range(len(rows)), [look["label"] for look in rows["look"]])
    axes.invert_yaxis()
    _ratio_axis(axes, f"time ÷ that of {in_a_sentence(rows['reference_look'].iloc[0]['label'])}")


def _ratio_axis(axes: Any, label: str) -> None:
    axes.axvline(1, color=palette.BLACK, linewidth=0.8)
    axes.set(xscale="log", xlabel=label)
    decades = np.ptp(np.log10(axes.get_xlim()))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.1 else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(lambda value, position: number(value))


def real_tables(figure: Any, summary: pd.DataFrame) -> None:
    """Each policy's mistakes on each labelled table."""
    rows = summary[summary["table"] != ALL]
    players = map(PLAYERS.__getitem__, rows["policy"])
    looks = [{"label": each.label, "color": each.color, "linestyle": "-"} for each in players]
    titles = rows["table"].map(for_matplotlib)
    _dots(figure, rows.assign(dataset=titles, look=looks), "mistakes", "mistakes")


def cost_real_tables(figure: Any, summary: pd.DataFrame) -> None:
    """Mistakes against CPU time: a panel for each labelled table, with a dot for each policy."""
    tables = summary[summary["table"] != ALL].groupby("table", sort=False)
    grid = style.panels(figure, len(tables))
    for axes, (table, rows) in zip(grid, tables, strict=True):
        for at, row in enumerate(rows.itertuples()):
            entry, x, y = PLAYERS[row.policy], row.cpu_seconds_mean, row.mistakes_mean
            look = {"color": entry.color, "marker": _MARKERS[at % len(_MARKERS)], "linestyle": ""}
            axes.plot(x, y, label=entry.label, markersize=5 if at else 9, **look)
            axes.vlines(x, row.mistakes_low, row.mistakes_high, entry.color, linewidth=1)
            axes.hlines(y, row.cpu_seconds_low, row.cpu_seconds_high, entry.color, linewidth=1)
        axes.set(title=table.replace("$", r"\$"), xscale="log")
        axes.margins(0.12)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_minor_locator(NullLocator())
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(lambda value, position: number(value, 4))
    style.label_outer_axes(grid, "CPU seconds a run", "mistakes")
    style.legend(figure)


_SWEEP_MARKERS = "os^Dv<>"
_LONGEST_BESIDE = 32  # characters; longer labels would squeeze the plot, so they go below it


def sweep(figure: Any, table: pd.DataFrame) -> None:
    """A panel for each dataset. The first parameter is the axis, and any others get a line each."""
    columns = list(table)
    axis, *others = columns[columns.index("policy") + 1 : columns.index("seeds")]
    values = table[axis].drop_duplicates()
    is_numeric = values.dtype.kind in "iuf" and values.notna().all()
    places = {value: value if is_numeric else at for at, value in enumerate(values.tolist())}
    datasets = table.groupby("dataset", sort=False)
    for axes, (dataset, rows) in zip(style.panels(figure, len(datasets)), datasets, strict=True):
        value = "pseudo_regret" if "pseudo_regret_mean" in rows.dropna(axis=1) else "reward"
        lines = rows.groupby(others, sort=False, dropna=False) if others else [((), rows)]
        for at, (rest, line) in enumerate(lines):
            line = line.assign(place=line[axis].map(places)).sort_values("place")
            label = ", ".join(
                f"{symbol(k)} = {_tick(v)}" for k, v in zip(others, rest, strict=True)
            )
            look = {
                "color": PALETTE[at % len(PALETTE)],
                "marker": _SWEEP_MARKERS[at % len(_SWEEP_MARKERS)],
            }
            look |= {"linestyle": "-" if is_numeric else "", "label": label}
            axes.plot(line["place"], line[f"{value}_mean"], **look)
            ends = line[f"{value}_low"], line[f"{value}_high"]
            axes.vlines(line["place"], *ends, look["color"], alpha=0.6)
            for end in ends:  # so that an interval shows also where another lies over it
                axes.plot(line["place"], end, "_", color=look["color"])
        if is_numeric and values.min() > 0 and values.max() >= 10 * values.min():
            axes.set_xscale("log")
        if not is_numeric or _can_be_ticks(values, axes.get_xscale() == "log"):
            axes.set_xticks(list(places.values()), list(map(_tick, places)))
            axes.xaxis.set_minor_locator(NullLocator())
        axes.margins(x=0.1)
        axes.set(xlabel=symbol(axis), title=textwrap.fill(dataset_title(dataset), 22))
        axes.set(ylabel="reward in a matched round" if value == "reward" else "pseudo-regret")
    name = split_label(table["look"].iloc[0]["label"])[0].rpartition(" (")[0]
    figure.suptitle(name, fontsize="large")
    if others:
        style.legend(figure)


def horizons(figure: Any, table: pd.DataFrame) -> None:
    """One dataset's pseudo-regret against the horizon, with each policy's fitted slope."""
    policies = table.groupby("policy", sort=False)
    is_beside = max(len(look["label"]) for look in table["look"]) <= _LONGEST_BESIDE
    legend = 0.6 + 0.2 * len(policies)
    figure.set_size_inches(style.WIDTH, max(3.0, legend) if is_beside else 2.6 + legend)
    axes = figure.subplots()
    for _, rows in policies:
        look, first = rows["look"].iloc[0], rows.iloc[0]
        slope = interval(first["slope_mean"], first["slope_low"], first["slope_high"]) or "no slope"
        look = look | {"label": f"{look['label']}: {slope}", "marker": "o"}
        style.band(axes, rows["horizon"], rows, "pseudo_regret", **look)
    axes.set(xscale="log", xlabel="horizon T", ylabel="pseudo-regret at T")
    means = table.loc[table["pseudo_regret_mean"] > 0, "pseudo_regret_mean"]
    if len(means):
        axes.set(yscale="log", ylim=(means.min() / 2, 1.5 * table["pseudo_regret_high"].max()))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(lambda value, position: number(value, 5))
    ticks = table["horizon"].unique()
    axes.set_xticks(ticks, [number(tick, 5) for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_title(dataset_title(table["dataset"].iloc[0]))
    options = {"title": "Slope [95%]", "frameon": False, "handlelength": 3, "alignment": "left"}
    figure.legend(loc="outside right upper" if is_beside else "outside lower center", **options)


def _can_be_ticks(values: pd.Series, is_logarithmic: bool) -> bool:
    """Whether they lie far enough apart for their labels."""
    places = np.sort(np.log(values) if is_logarithmic else values)
    return len(places) <= 6 and bool((np.diff(places) >= np.ptp(places) / 8).all())


def _tick(value: Any) -> str:
    text = number(value, 6) if isinstance(value, float) else str(value).removesuffix(".0")
    return text.replace("$", r"\$")
