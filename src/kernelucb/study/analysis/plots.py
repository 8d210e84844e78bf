"""The study's figures. Each function draws one table on one figure.

In a table of policies, the column `look` holds each one's label, colour and line style.
"""

import textwrap
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from kernelucb.study import palette
from kernelucb.study.analysis import bound_plots, style
from kernelucb.study.analysis.comparisons import ALL, GROUP_TITLES
from kernelucb.study.analysis.statistics import Interval
from kernelucb.study.analysis.summaries import bound_landmarks
from kernelucb.study.analysis.wording import (
    dataset_title,
    in_a_sentence,
    interval,
    number,
    split_label,
    symbol,
)
from kernelucb.study.labelled_tables import PLAYERS

_HEADINGS = {
    "tuned": "Tuned, in {runs:.0f} runs",
    "self-tuned": "Nothing to tune",
    "theory": "Theory's settings",
    "fixed": "Fixed settings",
}
_NO_RANKING = "No dataset can rank the policies."
_MARKERS = "os^Dv<>"
_MOST_CURVES = 6  # in one panel
_LONGEST_BESIDE = 32  # characters; longer labels would squeeze the plot, so they go below it


def _panels(
    figure: Any, table: pd.DataFrame, by: str = "dataset", **options: Any
) -> Iterator[tuple[Any, Any, pd.DataFrame]]:
    """A panel for each value of the column `by`: its axes, that value and its rows."""
    groups = table.groupby(by, sort=False)
    grid = style.panels(figure, len(groups), **options)
    for axes, (name, rows) in zip(grid, groups, strict=True):
        yield axes, name, rows


def regret(figure: Any, curves: pd.DataFrame) -> None:
    """One dataset's cumulative pseudo-regret by round.

    Of many policies, the tuned ones stand apart. A researcher's own are then in both panels.
    """
    is_own = curves["look"].map(lambda look: look.get("zorder") == style.OWN)
    is_solid = curves["look"].map(lambda look: look["linestyle"] == "-")
    sides = [curves[is_own | side] for side in (is_solid, ~is_solid) if (side & ~is_own).any()]
    if curves["policy"].nunique() <= _MOST_CURVES or not sides:
        sides = [curves]
    grid = style.panels(figure, len(sides), sharey=True)
    lines = max(side["policy"].nunique() for side in sides)
    figure.set_figheight((2.9 + 0.17 * lines) * grid[0].get_gridspec().nrows)
    for axes, side in zip(grid, sides, strict=True):
        for _, curve in side.groupby("policy", sort=False):
            style.band(axes, curve["round"], curve, "pseudo_regret", **curve["look"].iloc[0])
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), handlelength=3)
    style.label_outer_axes(grid, "round", "cumulative pseudo-regret")
    figure.suptitle(dataset_title(curves["dataset"].iloc[0]), fontsize="large")


def regret_curves(figure: Any, curves: pd.DataFrame) -> None:
    """The paper's policies on each dataset, with those of one kind together in the legend."""
    looks = dict(zip(curves["policy"], curves["look"], strict=True))
    colors = [palette.GREY, *(look["color"] for look in looks.values())]  # uniform play comes first
    order = sorted(looks, key=lambda policy: colors.index(looks[policy]["color"]))
    columns = 4 if curves["dataset"].nunique() > 6 else 3
    for axes, dataset, rows in _panels(figure, curves, columns=columns):
        for policy in order:
            curve = rows[rows["policy"] == policy]
            # The two that are drawn first are wider, so that a policy on top cannot hide them.
            look = looks[policy] | {"linewidth": 3 if policy in order[:2] else 1.3}
            style.band(axes, curve["round"], curve, "pseudo_regret", **look)
        axes.set(xlim=(0, None), ylim=(0, None))
        style.set_title(axes, dataset_title(dataset))
    figure.set_figheight(0.9 + 1.5 * figure.axes[0].get_gridspec().nrows)
    style.label_outer_axes(figure.axes, "round", "pseudo-regret")
    style.legend(figure)


def comparison(figure: Any, table: pd.DataFrame) -> None:
    _dots(figure, table, "pseudo_regret", "pseudo-regret at the horizon")


def replay(figure: Any, table: pd.DataFrame, label: str = "reward in a matched round") -> None:
    """Each policy's reward on each log. The title warns of a log that is too thin."""
    titles = table["dataset"] + table["too_thin"].map({True: ": too thin to rank", False: ""})
    _dots(figure, table.assign(dataset=titles), "reward", label)


def offline(figure: Any, table: pd.DataFrame) -> None:
    """The doubly robust estimates, beside what the logging policy earned."""
    table = table[table["estimator"] != "snips"]
    ends = {"value": "reward_mean", "low": "reward_low", "high": "reward_high"}
    looks = [style.policy_style(policy, "none") | {"linestyle": "-"} for policy in table["policy"]]
    replay(figure, table.rename(columns=ends).assign(look=looks), "reward on the later half")


def _dots(figure: Any, table: pd.DataFrame, value: str, label: str) -> None:
    """A panel for each dataset, with each policy's mean `value` and its interval."""
    first = table.drop_duplicates("policy")
    policies = list(first["policy"])
    labels = [look["label"] for look in first["look"]]
    columns = 3 if figure.get_figwidth() > 5 else 1  # the policies' names need their room
    for axes, dataset, rows in _panels(figure, table, columns=columns, sharey=True):
        for row in rows.to_dict("records"):
            style.dot(axes, policies.index(row["policy"]), row, value, row["look"])
        style.set_title(axes, dataset_title(dataset))
        axes.update_datalim([(0, 0)])
    left = figure.axes[0]
    lines = style.name_rows(left, labels)
    figure.set_figheight(0.4 + left.get_gridspec().nrows * (0.6 + 0.125 * lines))
    figure.supxlabel(f"{label}: mean and 95% interval", fontsize="medium")


def bound(figure: Any, summary: pd.DataFrame) -> None:
    """Each policy's regret and its own bound over T. The datasets that reach furthest lead."""
    landmarks = bound_landmarks(summary)
    landmarks = landmarks.sort_values("longest_horizon", ascending=False, kind="stable")
    grid = style.panels(figure, len(landmarks))
    figure.set_figheight(figure.get_figheight() + 0.3)
    for axes, marks in zip(grid, landmarks.to_dict("records"), strict=True):
        bound_plots.on_a_dataset(axes, summary[summary["dataset"] == marks["dataset"]], marks)
        style.set_title(axes, dataset_title(marks["dataset"]))
    style.label_outer_axes(grid, "horizon T", "regret")
    style.legend(figure)


def spectra(figure: Any, table: pd.DataFrame) -> None:
    """Each dataset's eigenvalues, with its effective dimension."""
    for axes, dataset, rows in _panels(figure, table, sharex=True, sharey=True):
        style.band(axes, rows["rank"], rows, "eigenvalue", marker=".", label="eigenvalue")
        dimension = rows["effective_dim"].iloc[0]
        axes.axvline(dimension, color=palette.RED, linestyle="--", label="effective dimension")
        title = f"{textwrap.fill(dataset_title(dataset), 22)}: $\\tilde d$ = {dimension:.1f}"
        axes.set(xscale="log", yscale="log", xlabel="rank", ylabel="eigenvalue", title=title)
        axes.set(ylim=(1e-4, 3 * table["eigenvalue_high"].max()))
        axes.set(xlim=(0.8, max(100, 1.2 * table["rank"].max())))
    style.legend(figure, title="mean over seeds, with its 95% interval")


def sensitivity(figure: Any, table: pd.DataFrame) -> None:
    """A heat map of KernelUCB's pseudo-regret over γ and η."""
    import seaborn

    for axes, dataset, rows in _panels(figure, table, columns=2):
        mean, _, high = Interval.of(rows.pivot(index="gamma", columns="eta"), "pseudo_regret")
        labels = np.vectorize("{:.0f} ± {:.0f}".format)(mean, high - mean)
        bar = {"label": "pseudo-regret ± 95% interval"}
        seaborn.heatmap(mean, annot=labels, fmt="", cmap="viridis", cbar_kws=bar, ax=axes)
        axes.set(xlabel="exploration η", ylabel="regularisation γ", title=dataset_title(dataset))


def cost_benchmark(figure: Any, table: pd.DataFrame) -> None:
    """Each method's time on each case, beside the floor."""
    figure.set_figheight(5.5)
    axes = figure.subplots()
    cases = table.drop_duplicates("case")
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
        style.nothing_to_draw(figure, _NO_RANKING)
        return
    labels, places = _under_headings(table.drop_duplicates("policy"))
    for axes, group, rows in _panels(figure, table, "group", sharey=True):
        most = rows["datasets"].max()
        for row in rows.to_dict("records"):
            y = places[row["policy"]]
            look = row["look"]
            style.dot(axes, y, row, "relative_regret", look)
            axes.plot(row["worst_relative_regret"], y, "|", color=look["color"], markersize=6)
            if row["datasets"] < most:
                end = np.fmax(row["worst_relative_regret"], row["relative_regret_high"])
                beside = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
                axes.annotate(f"on {row['datasets']}", (end, y), fontsize=8, **beside)
        axes.set(title=f"{GROUP_TITLES[group]} ({most})")
        _ratio_axis(axes, "regret ÷ the best policy's")
    left = figure.axes[0]
    figure.set_figheight(0.9 + 0.17 * style.name_rows(left, labels))
    for y, label in enumerate(left.get_yticklabels()):
        label.set_fontweight("normal" if y in places.values() else "bold")


def _under_headings(policies: pd.DataFrame) -> tuple[list[str], dict[str, int]]:
    """The lines of the ranking's axis, which are headings and policies, and each policy's line."""
    labels = []
    places = {}
    for origin, heading in _HEADINGS.items():
        own = policies[policies["parameters"].replace("none", "self-tuned") == origin]
        efforts = own["tuning_runs"] if origin == "tuned" else np.zeros(len(own))
        for runs, rows in reversed(list(own.groupby(efforts))):
            labels.append(heading.format(runs=runs))
            for row in rows.itertuples():
                places[row.policy] = len(labels)
                labels.append(split_label(row.look["label"])[0])
    return labels, places


def cost(figure: Any, table: pd.DataFrame) -> None:
    """Each policy's time over the reference's, on the first group of datasets that it plays."""
    rows = table.drop_duplicates("policy").dropna(subset="time").sort_values("time")
    if rows.empty:
        style.nothing_to_draw(figure, _NO_RANKING)
        return
    axes = figure.subplots()
    for y, row in enumerate(rows.itertuples()):
        span = {"time_mean": row.time, "time_low": row.least_time, "time_high": row.most_time}
        style.dot(axes, y, span, "time", row.look)
    lines = style.name_rows(axes, [look["label"] for look in rows["look"]])
    figure.set_figheight(0.9 + 0.17 * lines)
    _ratio_axis(axes, f"time ÷ that of {in_a_sentence(rows['reference_look'].iloc[0]['label'])}")


def _ratio_axis(axes: Any, label: str) -> None:
    axes.axvline(1, color=palette.BLACK, linewidth=0.8)
    axes.set(xscale="log", xlabel=label)
    style.log_ticks(axes.xaxis)


def real_tables(figure: Any, summary: pd.DataFrame) -> None:
    """Each policy's mistakes on each labelled table."""
    rows = summary[summary["table"] != ALL]
    players = rows["policy"].map(PLAYERS)
    looks = [{"label": each.label, "color": each.color, "linestyle": "-"} for each in players]
    _dots(figure, rows.assign(dataset=rows["table"], look=looks), "mistakes", "mistakes")


def cost_real_tables(figure: Any, summary: pd.DataFrame) -> None:
    """Mistakes against CPU time: a panel for each labelled table, with a dot for each policy."""
    for axes, table, rows in _panels(figure, summary[summary["table"] != ALL], "table"):
        markers = cycle("*os^Dv")
        for at, row in enumerate(rows.itertuples()):
            player = PLAYERS[row.policy]
            x = row.cpu_seconds_mean
            y = row.mistakes_mean
            look = {"label": player.label, "color": player.color, "markersize": 5 if at else 9}
            axes.plot(x, y, next(markers), **look)
            axes.vlines(x, row.mistakes_low, row.mistakes_high, player.color, linewidth=1)
            axes.hlines(y, row.cpu_seconds_low, row.cpu_seconds_high, player.color, linewidth=1)
        axes.set(title=table, xscale="log")
        axes.margins(0.12)
        style.log_ticks(axes.xaxis)
        axes.yaxis.set_major_formatter(lambda value, position: number(value, 4))
    style.label_outer_axes(figure.axes, "CPU seconds a run", "mistakes")
    style.legend(figure)


def sweep(figure: Any, tables: pd.DataFrame) -> None:
    """A panel for each dataset. The first parameter is the axis, and any others get a line each.

    The sweep's table is followed by the table `regret`, whose first other policy is the baseline.
    """
    is_of_the_sweep = tables.reindex(columns=["parameters"])["parameters"].isna()
    table = tables[is_of_the_sweep]
    baselines = tables[~tables["policy"].isin(table["policy"])].drop_duplicates("dataset")
    axis, *others = table.loc[:, "policy":"seeds"].columns[1:-1]
    for axes, dataset, rows in _panels(figure, table):
        value = "pseudo_regret" if "pseudo_regret_mean" in rows.dropna(axis=1) else "reward"
        lines = list(rows.groupby(others, dropna=False)) if others else [((), rows)]
        colors = style.shades(rows["look"].iloc[len(rows) // 2]["color"], len(lines))
        for (rest, line), color, marker in zip(lines, colors, cycle(_MARKERS)):
            look = {"color": color, "marker": marker, "label": _settings(others, rest)}
            _against_a_setting(axes, line, table[axis], value, look)
        for row in baselines[baselines["dataset"] == dataset].to_dict("records"):
            mean, low, high = Interval.of(row, "pseudo_regret")
            axes.axhline(mean, **row["look"])
            axes.axhspan(low, high, color=row["look"]["color"], alpha=0.18, linewidth=0)
        style.set_title(axes, dataset_title(dataset))
    name = split_label(table["look"].iloc[0]["label"])[0].rpartition(" (")[0]
    figure.suptitle(name, fontsize="large")
    if others or len(baselines):
        style.legend(figure)


def dataset_sweep(figure: Any, table: pd.DataFrame) -> None:
    """A line for each policy. The first setting is the axis, and any others get a panel each."""
    axis, *others = table.loc[:, "policy":"seeds"].columns[1:-1]
    parts = list(table.groupby(others, dropna=False)) if others else [((), table)]
    for axes, (rest, rows) in zip(style.panels(figure, len(parts)), parts, strict=True):
        for (_, line), marker in zip(rows.groupby("policy", sort=False), cycle(_MARKERS)):
            look = line["look"].iloc[0] | {"marker": marker}
            _against_a_setting(axes, line, table[axis], "pseudo_regret", look)
        style.set_title(axes, _settings(others, rest))
    figure.set_figheight(figure.get_figheight() + 0.17 * table["policy"].nunique())
    figure.suptitle(table["dataset"].iloc[0].rpartition(" (")[0], fontsize="large")
    style.legend(figure)


def _settings(names: list[str], values: Any) -> str:
    return ", ".join(f"{symbol(k)} = {_tick(v)}" for k, v in zip(names, values, strict=True))


def _against_a_setting(
    axes: Any, rows: pd.DataFrame, setting: pd.Series, value: str, look: dict[str, Any]
) -> None:
    """One line of means with their intervals. `setting` is the whole sweep's column of values."""
    values = setting.drop_duplicates()
    is_numeric = values.dtype.kind in "iuf" and values.notna().all()
    is_logarithmic = is_numeric and values.min() > 0 and values.max() >= 10 * values.min()
    places = {each: each if is_numeric else at for at, each in enumerate(values.tolist())}
    rows = rows.assign(place=rows[setting.name].map(places)).sort_values("place")
    mean, low, high = Interval.of(rows, value)
    x = rows["place"]
    color = look["color"]
    axes.plot(x, mean, **look | ({} if is_numeric else {"linestyle": ""}))
    axes.vlines(x, low, high, color, alpha=0.6)
    axes.plot(x, low, "_", x, high, "_", color=color)  # caps show an interval under another
    if is_logarithmic:
        axes.set_xscale("log")
    if not is_numeric or _can_be_ticks(values, is_logarithmic):
        axes.set_xticks(list(places.values()), list(map(_tick, places)))
        axes.minorticks_off()
    axes.margins(x=0.1)
    axes.set_xlabel(symbol(str(setting.name)))
    axes.set_ylabel("reward in a matched round" if value == "reward" else "pseudo-regret")


def horizons(figure: Any, table: pd.DataFrame) -> None:
    """One dataset's pseudo-regret against the horizon, with each policy's fitted slope."""
    policies = table.groupby("policy", sort=False)
    is_beside = max(len(look["label"]) for look in table["look"]) <= _LONGEST_BESIDE
    is_beside &= figure.get_figwidth() > 6
    legend = 0.6 + 0.2 * len(policies)
    figure.set_figheight(max(3.0, legend) if is_beside else 2.6 + legend)
    axes = figure.subplots()
    for _, rows in policies:
        look = rows["look"].iloc[0]
        slope = interval(*Interval.of(rows.iloc[0], "slope")) or "no slope"
        look = look | {"label": f"{look['label']}: {slope}", "marker": "o"}
        style.band(axes, rows["horizon"], rows, "pseudo_regret", **look)
    axes.set(xscale="log", xlabel="horizon T", ylabel="pseudo-regret at T")
    mean, _, high = Interval.of(table, "pseudo_regret")
    positive = mean[mean > 0]
    if len(positive):
        axes.set(yscale="log", ylim=(positive.min() / 2, 1.5 * high.max()))
        style.log_ticks(axes.yaxis)
    ticks = table["horizon"].unique()
    axes.set_xticks(ticks, [number(tick, 5) for tick in ticks])
    axes.minorticks_off()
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
