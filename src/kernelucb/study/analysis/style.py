"""One look for every figure."""

import math
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from kernelucb._files import atomic
from kernelucb.study.analysis.statistics import Interval
from kernelucb.study.analysis.wording import ENDINGS, MATHS, for_matplotlib, number
from kernelucb.study.palette import (
    BLACK,
    BLUE,
    EVERY,
    GREEN,
    GREY,
    OLIVE,
    ORANGE,
    PALETTE,
    PINK,
    PURPLE,
    SKY,
)
from kernelucb.study.policies import built_in_policies, policy_kind

COLUMN, WIDTH = 3.25, 6.7  # inches: one column of a paper, and two
_NARROWEST_PANEL = 1.55
OWN = 3  # the `zorder` of a researcher's own policy, which lies above all others

# A line's style says where the policy's parameters came from.
_LINES = {"tuned": "-", "theory": "--", "fixed": "-.", "self-tuned": "-", "none": ":"}
_VARIANTS = {  # the policies that no config names: a log's own, and those of the claims
    "logging": ("The logging policy", BLACK),
    "sup_kernel_ucb_corrected": ("SupKernelUCB, corrected", BLUE),
    "sup_kernel_ucb_known_gain": ("Norm-free, with a known gain", OLIVE),
    "sup_kernel_ucb_norm_free": ("Norm-free, told nothing", PURPLE),
    "sup_kernel_ucb_understated": ("Corrected, with the norm understated", ORANGE),
    "sup_kernel_ucb_broken": ("SupKernelUCB, broken on purpose", SKY),
    "sup_kernel_ucb_too_wide": ("SupKernelUCB with √d·η", PINK),
    "kernel_ucb_on_words": ("KernelUCB on words", BLUE),
    "gp_ucb_agnostic": ("GP-UCB, agnostic schedule", GREEN),
    "two_deviations": ("Two s.d. (control)", GREY),
}


def policy_style(kind: str, origin: str = "theory") -> dict[str, Any]:
    """The label, colour and line style of a kind of policy, the same in every figure."""
    if kind in _VARIANTS:
        label, color = _VARIANTS[kind]
        return {"label": label, "color": color, "linestyle": "-."}
    declared = policy_kind(kind)
    if origin == "theory" and not declared.parameters.model_fields:
        origin = "none"
    label = declared.label + ENDINGS.get(origin, "")
    return {"label": label, "color": declared.color, "linestyle": _LINES[origin]}


def kind_label(kind: str) -> str:
    """The name of a kind of policy, without a word on its settings. Other text stays as it is."""
    if kind in built_in_policies():
        return policy_kind(kind).label
    return _VARIANTS[kind][0] if kind in _VARIANTS else kind


def entry_styles(entries: Iterable[tuple[Any, str]]) -> dict[str, dict[str, Any]]:
    """The style of each of a config's policies, which come with the origins of their settings.

    If two would have one label, the second goes by its name. A built-in kind keeps its colour, once
    for each style of line. Any other policy keeps its own only if no policy has it yet. The
    variants of a sweep get shades of one colour, from light for the least values to dark.
    """
    styles: dict[str, dict[str, Any]] = {}
    lines: list[tuple[str, str]] = []
    unsettled = []
    sweeps: dict[str, list[Any]] = {}
    for entry, origin in entries:
        look = policy_style(entry.kind, origin)
        ending = ENDINGS.get(origin, "")
        look["label"] = entry.title() + ending
        if any(other["label"] == look["label"] for other in styles.values()):
            look["label"] = entry.title(entry.written_name) + ending
        styles[entry.name] = look
        line = (look["color"], look["linestyle"])
        if ":" in entry.kind:
            look["zorder"] = OWN
        sweeps.setdefault(entry.written_name, []).append(entry)
        if len(sweeps[entry.written_name]) > 1:
            continue
        if entry.kind in built_in_policies() and line not in lines:
            lines.append(line)
        else:
            unsettled.append(look)
    for look in unsettled:
        uses = {
            color: (lines.count((color, look["linestyle"])), sum(color == c for c, _ in lines))
            for color in [look["color"], *EVERY]
        }
        look["color"] = min(uses, key=uses.__getitem__)
        lines.append((look["color"], look["linestyle"]))
    for variants in sweeps.values():
        colors = shades(styles[variants[0].name]["color"], len(variants))
        for entry, color in zip(sorted(variants, key=_numbers_of), colors, strict=True):
            styles[entry.name]["color"] = color
    return styles


def _numbers_of(entry: Any) -> list[float]:
    return [value for value in entry.swept.values() if isinstance(value, int | float)]


def shades(color: str, count: int) -> list[str]:
    """So many shades of a colour, from light to dark."""
    if count == 1:
        return [color]
    from matplotlib.colors import LinearSegmentedColormap, to_hex

    scale = LinearSegmentedColormap.from_list("shades", ["white", color, "black"])
    return [to_hex(scale(0.32 + 0.48 * at / (count - 1))) for at in range(count)]


def with_looks(table: Any, styles: Mapping[str, dict[str, Any]]) -> Any:
    """The table with each policy's style in a column `look`, as the plots want it."""
    looks = {name: look | {"label": for_matplotlib(look["label"])} for name, look in styles.items()}
    columns = {"policy": "look", "reference": "reference_look"}
    return table.assign(
        **{new: table[old].map(looks.get) for old, new in columns.items() if old in table}
    )


def new_figure(points: float | None = None) -> Any:
    """An empty figure in the project's style, so many points wide, or else two columns."""
    import matplotlib.style
    from cycler import cycler
    from matplotlib.figure import Figure

    ours = {
        "font.family": "DejaVu Sans",
        "font.size": 8,
        "pdf.fonttype": 42,
        "axes.titlesize": 9,
        "axes.prop_cycle": cycler(color=PALETTE),
        "lines.markersize": 4,
        "lines.linewidth": 1.3,
        "grid.color": ".9",
    }
    # Matplotlib's copy of seaborn's theme: importing seaborn takes longer than most figures do.
    matplotlib.style.use(["default", "seaborn-v0_8-whitegrid", ours])
    return Figure(figsize=(points / 72.27 if points else WIDTH, 3.2), layout="constrained")


def panels(figure: Any, count: int, columns: int = 3, **options: Any) -> list[Any]:
    """`count` axes, with the figure resized to hold them."""
    columns = min(count, columns, int(figure.get_figwidth() / _NARROWEST_PANEL))
    rows = math.ceil(count / columns)
    is_small = figure.get_figwidth() / columns < 2.5
    figure.set_figheight((1.8 if is_small else 2.4) * rows + 0.7)
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def set_title(axes: Any, title: str) -> None:
    """In lines that fit the panel."""
    inches = axes.figure.get_figwidth() / axes.get_gridspec().ncols
    axes.set_title(_in_lines(title, 16 if inches < 1.65 else 22 if inches < 2.5 else 40))


def _in_lines(text: str, width: int) -> str:
    """No line ends inside a formula, or beside an equals sign."""
    unbroken = text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    return text if MATHS.search(text) else textwrap.fill(unbroken, width, break_long_words=False)


def name_rows(axes: Any, labels: list[str]) -> float:
    """Label the rows 0, 1, 2, … from the top, and return how many lines they need room for."""
    width = 28 if axes.figure.get_figwidth() < 5 else 80
    wrapped = [_in_lines(label, width) for label in labels]
    axes.set_yticks(range(len(labels)), wrapped)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    return len(labels) * (1 + 1.4 * max(text.count("\n") for text in wrapped))


def log_ticks(axis: Any) -> None:
    """Label a logarithmic axis in plain numbers. A short one has ticks between the powers of 10."""
    from matplotlib.ticker import LogLocator

    decades = math.log10(max(axis.get_view_interval()) / min(axis.get_view_interval()))
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.1 else (1,)))
    axis.minorticks_off()
    axis.set_major_formatter(lambda value, position: number(value, 5))


def label_outer_axes(grid: list[Any], x_label: str, y_label: str) -> None:
    """Name the axes of the panels that have no other below them, or to their left."""
    columns = grid[0].get_gridspec().ncols
    for axes in grid[-columns:]:
        axes.set_xlabel(x_label)
    for axes in grid[::columns]:
        axes.set_ylabel(y_label)


def band(axes: Any, x: Any, table: Any, name: str, **style: Any) -> None:
    """The column `name`_mean, shaded from `name`_low to `name`_high."""
    mean, low, high = Interval.of(table, name)
    (line,) = axes.plot(x, mean, **style)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def dot(axes: Any, y: float, row: Any, name: str, look: dict[str, Any]) -> None:
    """`name`_mean with its interval. The dot is filled if the policy's line is solid."""
    mean, low, high = Interval.of(row, name)
    color = look["color"]
    face = color if look["linestyle"] == "-" else "white"
    axes.hlines(y, low, high, color, linewidth=1.5)
    axes.plot(mean, y, "o", color=color, markerfacecolor=face)


def median_band(axes: Any, runs: Any, x: str, value: str, **style: Any) -> None:
    """The median of `value` at each `x`, shaded over the middle 95% of the runs."""
    spread = runs.groupby(x)[value].quantile([0.5, 0.025, 0.975]).unstack()
    spread.columns = ["y_mean", "y_low", "y_high"]
    band(axes, spread.index, spread, "y", **style)


def legend(figure: Any, columns: int = 3, title: str | None = None) -> None:
    """One legend for all panels, below them, where it covers nothing."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    columns = max(1, int(columns * figure.get_figwidth() / WIDTH + 0.01))
    options = {"ncols": columns, "title": title, "frameon": False, "handlelength": 3}
    figure.legend(entries.values(), entries, loc="outside lower center", **options)


def nothing_to_draw(figure: Any, reason: str) -> None:
    figure.set_figheight(1)
    figure.text(0.5, 0.5, reason, ha="center", va="center", wrap=True)


def save_figure(figure: Any, paths: Iterable[Path]) -> None:
    for axes in figure.axes:  # so that none is cut off at the figure's edge
        axes.title.set_wrap(True)
        axes.xaxis.label.set_wrap(True)
    for path in paths:
        metadata = {"CreationDate": None} if path.suffix == ".pdf" else {}
        with atomic(path) as partial:
            figure.savefig(partial, format=path.suffix[1:], dpi=160, metadata=metadata)
