"""The figures of a sweep over a policy's parameters, and of one over the horizon."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, NullLocator

from kernelucb.study.analysis import style
from kernelucb.study.analysis.labels import split_label
from kernelucb.study.analysis.names import dataset_title, symbol
from kernelucb.study.analysis.notation import interval, number
from kernelucb.study.palette import PALETTE

_MARKERS = "os^Dv<>"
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
            look = {"color": PALETTE[at % len(PALETTE)], "marker": _MARKERS[at % len(_MARKERS)]}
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
    if len(means := table.loc[table["pseudo_regret_mean"] > 0, "pseudo_regret_mean"]):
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
