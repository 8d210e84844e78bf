"""The contests on labelled tables and on people's feedback: who can play, and on which files."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from kernelucb.fitting.fit import Recipe
from kernelucb.study import palette
from kernelucb.tables.cells import unified
from kernelucb.tables.columns import read_column
from kernelucb.tables.table import read_table

_OURS, _OUTSIDE = "kernelucb_workflow.contest", "kernelucb_workflow.baselines"


class Player(NamedTuple):
    """A policy that a contest can name. `recipe` is that of a KernelBandit that lacks one part."""

    kind: str  # its class, as module:Name
    label: str
    color: str = palette.GREY
    recipe: Recipe | None = None


def _ablated(label: str, recipe: Recipe) -> Player:
    return Player(f"{_OURS}:TableBandit", label, recipe=recipe)


PLAYERS = {
    "kernel_bandit": Player(f"{_OURS}:TableBandit", "KernelBandit", palette.CRIMSON),
    "kernel_ucb": Player(f"{_OURS}:TableKernelUCB", "KernelUCB, tuned", palette.BLUE),
    "lin_ucb": Player(f"{_OURS}:TableLinUCB", "LinUCB, tuned", palette.ORANGE),
    "vowpal_wabbit": Player(f"{_OUTSIDE}:VowpalWabbit", "Vowpal Wabbit, tuned", palette.PURPLE),
    "boosted_trees": Player(f"{_OUTSIDE}:BoostedTrees", "Boosted trees, tuned", palette.TEAL),
    "neural": Player(f"{_OUTSIDE}:Neural", "Neural UCB, tuned", palette.INDIGO),
    "plain_encoding": _ablated("Numbers only standardised", Recipe(ranks=False)),
    "rbf_only": _ablated("The RBF kernel alone", Recipe(mixture=False)),
    "no_metric": _ablated("No metric", Recipe(metric=False)),
    "no_bonus": _ablated("No bonus", Recipe(bonus=0.0)),
    "no_landmarks": _ablated("Exact, without landmarks", Recipe(exact_rows=math.inf)),
    "stops_learning": _ablated("Stops learning at 1,000", Recipe(most_rewards=1000)),
}
LABELS = {name: entry.label for name, entry in PLAYERS.items()}


LABEL = "label"
BUNDLED = "breast_cancer", "digits", "iris", "wine"
OPENML = {  # each table's name and version there. Other versions have other classes.
    "adult": ("adult", 2),
    "covertype": ("covertype", 3),
    "magic": ("MagicTelescope", 1),
    "mnist": ("mnist_784", 1),
    "mushroom": ("mushroom", 1),
    "shuttle": ("shuttle", 1),
    "dna": ("dna", 1),
    "pendigits": ("pendigits", 1),
    "satimage": ("satimage", 1),
    "spambase": ("spambase", 1),
}
_MOST_CLASSES = 1000


def file_of(name: str, folder: str | None) -> Path | None:
    """The table's file in the folder, or None if it comes from elsewhere."""
    files = [Path(folder, name + suffix) for suffix in (".csv.gz", ".csv")] if folder else []
    found = next(filter(Path.is_file, files), None)
    if found:
        return found
    if name in BUNDLED or (name in OPENML and not folder):
        return None
    if folder:
        raise ValueError(f"config.real_tables_dir: {folder} has no {name}.csv.gz or {name}.csv")
    known = ", ".join([*OPENML, *BUNDLED])
    raise ValueError(f"the table {name!r} is unknown; set real_tables_dir, or choose from {known}")


def load(name: str, folder: str | None) -> tuple[pd.DataFrame, Any, str]:
    """The features, the labels, and the source in words."""
    from sklearn import datasets

    file = file_of(name, folder)
    if file:
        return *_read(file), file.name
    if name in BUNDLED:
        features, labels = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        return features, labels.to_numpy(), "scikit-learn"
    title, version = OPENML[name]
    features, labels = datasets.fetch_openml(title, version=version, return_X_y=True, as_frame=True)
    nominal = features.select_dtypes("category").columns
    features[nominal] = features[nominal].astype(str).where(features[nominal].notna())
    return features, labels.to_numpy(), f"OpenML {title} {version}"


def _read(file: Path) -> tuple[pd.DataFrame, Any]:
    table = _read_archive(file) if file.suffix == ".gz" else _read_as_saved(file)
    labels = table.pop(LABEL)
    if labels.isna().any():
        place = f"{file}, row {labels.isna().idxmax()}"
        raise ValueError(f"{place}: the label is missing; fill it in or remove the row")
    if not 2 <= labels.nunique() <= _MOST_CLASSES:
        limits = f"must have from 2 to {_MOST_CLASSES:,}"
        raise ValueError(f"{file} has {labels.nunique():,} different labels, and {limits}")
    return table, labels.to_numpy()


def _read_archive(file: Path) -> pd.DataFrame:
    """A program wrote it, so it has commas and a header, in UTF-8."""
    try:
        table = pd.read_csv(file, low_memory=False)
    except (ValueError, OSError, EOFError) as error:
        raise ValueError(f"{file} is not a gzipped CSV file in UTF-8: {error}") from None
    if LABEL not in table:
        advice = "its first line must name the columns, with commas between them"
        raise ValueError(f"{file} has no column {LABEL!r}; {advice}")
    return table.set_axis(range(2, len(table) + 2))


def _read_as_saved(file: Path) -> pd.DataFrame:
    """As `kernelucb compare` reads a table. A column that does not hold numbers is a category."""
    table = read_table(file, [LABEL])
    columns: dict[str, Any] = {}
    label = table.find(LABEL)
    for name in table.names:
        if name != label and (column := read_column(table, name)).kind != "ignored":
            is_number = column.kind in ("numeric", "date")
            columns[name] = column.values if is_number else table.text(name)
    columns[LABEL] = [cell or None for cell in unified(table.text(label), label, [])]
    return pd.DataFrame(columns, list(table.row_numbers))


PEOPLE_LABELS = {
    name: LABELS[name] for name in ("kernel_bandit", "lin_ucb", "kernel_ucb", "vowpal_wabbit")
}
PEOPLE_LABELS["thompson_sampling"] = "Thompson sampling, tuned"
PEOPLE_DOWNLOADS = "data/downloads/people"
PEOPLE_TASKS = "headline_test headline_test_with_context front_page back_catalogue jokes_8 jokes_90"


class Published(NamedTuple):
    """A file of people's feedback on GitHub. A folder may instead hold it as `name`.csv.gz."""

    name: str
    path: str  # from the repository's owner on
    sha256: str


UPWORTHY = Published(
    "upworthy",
    "elilk2/Upworthy-Analysis-Project/5ff635b171053909b1d63617732924f206b0945b/data/processed/"
    "upworthy_clean.parquet",
    "91d1d583e267dbd9b4bb3641eb764245e61013deea99a651bdd129376df24782",
)
JESTER = Published(
    "jester",
    "negi-soumya/eigentaste/0877aa8b2b16531cc806a77bae606ad2b8ee5122/jester-data-1.zip",
    "4adf783a1e03bd3be063315cb6e0a064fe63e983fd289d01b8e401a8e6c41e5f",
)


def people_file(source: Published, folder: str) -> Path:
    names = f"{source.name}.csv.gz", Path(source.path).name
    found = next(filter(Path.is_file, (Path(folder, name) for name in names)), None)
    if found is None:
        raise ValueError(f"config.people_dir: {folder} has no {names[0]} or {names[1]}")
    return found
