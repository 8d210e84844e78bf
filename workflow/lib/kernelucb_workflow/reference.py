"""A run against the committed copy of the default run's summary tables and headline figures."""

import json
import math
import re
import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from kernelucb.study.analysis.result_files import read_table
from kernelucb.study.claims.verdicts import verdict_tables
from kernelucb.tables.writing import write_csv

TOLERANCE = 0.02  # of a number's size, or of its interval's larger end
PIXELS = 0.002  # the share that may differ visibly

TABLES = {  # with the columns that name a row
    "claims": ["claim"],
    "parts": ["claim", "part"],
    "ranking": ["group", "policy"],
    "claim_flynn_reeb": ["policy"],
    "claim_confidence_rules": ["policy"],
    "claim_norm_free_lower_bound": ["against", "horizon"],
    "claim_newsfeeds": ["dataset", "policy"],
    "bound_summary": ["dataset", "horizon"],
    "bound_landmarks": ["dataset"],
    "claim_regret_certificate": ["dataset", "policy", "horizon"],
    "small_tables_summary": ["table", "policy"],
    "small_people_summary": ["task", "policy"],
    **{name: ["dataset", "policy"] for name in ("regret_curves", "regret", "paired", "tuned")},
    **{
        f"claim_{name}": ["dataset", "policy", "horizon"]
        for name in ("theorem_1", "theorem_1_corrected", "norm_free", "norm_free_known_gain")
    },
}
FIGURES = ["regret_curves.png", "bound.png", "claim_theorem_1.png", "claim_regret_certificate.png"]
# Rows about the real feeds, or their embeddings, are compared only if the run has such rows.
_OPTIONAL = "newsfeeds_", "_embedded"
_TIMES = "cpu_seconds"  # such columns are the machine's own
_NUMBER = re.compile(r"[-−]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?")


def update(results: Path, reference: Path) -> None:
    """Copy the run into the reference, keeping the real feeds' rows if the run has none."""
    for name, keys in TABLES.items():
        path = reference / f"{name}.csv"
        fresh = read_table(results / f"tables/{name}.csv")
        if path.exists():
            old = read_table(path)
            kept = old[_not_run(old, fresh, keys)]
            if len(kept):
                fresh = pd.concat([fresh, kept])
        fresh = fresh.drop(columns=fresh.filter(regex=_TIMES).columns)
        write_csv(fresh.map(lambda v: float(f"{v:.6g}") if isinstance(v, float) else v), path)
    for name in FIGURES:
        shutil.copyfile(results / "figures" / name, reference / name)
    # These two show the real feeds, so only a run with both views of them replaces them.
    regret = read_table(results / "tables/regret.csv")
    if all(_named(regret, ["dataset"], mark).any() for mark in _OPTIONAL):
        for path in (results / "article.pdf", results / "figures/ranking.png"):
            shutil.copyfile(path, reference / path.name)


def differences(results: Path, reference: Path, claim: str | None = None) -> tuple[int, list[str]]:
    """How many things were compared, and one line for each that is out of tolerance.

    With a `claim`, only its verdicts, its table and its figure are compared.
    """
    figures = [name for name in FIGURES if not claim or name == f"claim_{claim}.png"]
    checked = len(figures)
    found = []
    verdicts = {}
    if claim:
        record = json.loads((results / "claims" / claim / "verdict.json").read_bytes())
        verdicts = verdict_tables([record])
    for name, keys in TABLES.items():
        if claim and name not in (*verdicts, f"claim_{claim}"):
            continue
        expected = read_table(reference / f"{name}.csv")
        path = results / f"tables/{name}.csv"
        if name in verdicts:
            expected = expected[expected["claim"] == claim]
            fresh = verdicts[name]
            found += [f"{name}.csv: the reference lacks {claim}"] if expected.empty else []
        elif path.exists():
            fresh = read_table(path)
        else:
            found.append(f"{name}.csv: the table is missing")
            continue
        expected = expected[~_not_run(expected, fresh, keys)]
        rows = {tuple(row[key] for key in keys): row for row in fresh.to_dict("records")}
        for row in expected.to_dict("records"):
            key = tuple(row[key] for key in keys)
            place = f"{name}.csv, {' / '.join(map(str, key))}"
            checked += len(row)
            if key not in rows:
                found.append(f"{place}: the row is missing")
                continue
            for column, value in row.items():
                got = rows[key].get(column)
                if not _close(value, got, _scale(row, column)):
                    ours, theirs = (f"“{x}”" if " " in str(x) else x for x in (value, got))
                    found.append(f"{place}, {column}: expected {ours}, got {theirs}")
    for name in figures:
        path = results / "figures" / name
        if not path.exists():
            found.append(f"{name}: the figure is missing")
            continue
        share = _changed_pixels(path, reference / name)
        if share > PIXELS:
            found.append(f"{name}: {share:.1%} of the pixels differ")
    return checked, found


def _not_run(expected: pd.DataFrame, fresh: pd.DataFrame, keys: list[str]) -> Any:
    """Which of the expected rows are of an optional kind that the fresh table has none of."""
    absent = pd.Series(False, expected.index)
    for mark in _OPTIONAL:
        absent |= _named(expected, keys, mark) & ~_named(fresh, keys, mark).any()
    return absent


def _named(table: pd.DataFrame, keys: list[str], mark: str) -> Any:
    return table.filter(keys).astype(str).map(lambda cell: mark in cell).any(axis=1)


def _scale(row: dict[str, Any], column: str) -> float:
    """The size of the larger end of the column's interval, or 0 if it has none."""
    stem = re.sub(r"_(mean|low|high)$", "", column)
    return float(max(abs(row.get(f"{stem}_{end}", 0.0)) for end in ("low", "high")))


def _close(expected: Any, fresh: Any, scale: float = 0.0) -> bool:
    """Whether a cell matches the reference. `scale` can widen a number's tolerance."""
    if isinstance(expected, str) and isinstance(fresh, str):  # same words, and close numbers
        a, b = ([_parsed(n) for n in _NUMBER.findall(t)] for t in (expected, fresh))
        return _NUMBER.sub("#", expected) == _NUMBER.sub("#", fresh) and all(map(_close, a, b))
    if isinstance(expected, float) and isinstance(fresh, int | float):
        both_missing = math.isnan(expected) and math.isnan(fresh)
        return both_missing or abs(fresh - expected) <= TOLERANCE * max(abs(expected), scale)
    return bool(expected == fresh)


def _parsed(number: str) -> float:
    return float(number.replace(",", "").replace("−", "-"))


def _changed_pixels(fresh: Path, expected: Path) -> float:
    from matplotlib.image import imread

    a = imread(fresh)
    b = imread(expected)
    return float((abs(a - b).max(axis=2) > 0.25).mean()) if a.shape == b.shape else 1.0
