"""One claim of a finished run, for a reviewer: its verdict, its evidence, and a replay of a row."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from kernelucb.study.analysis.result_files import read_table, read_tables
from kernelucb.study.claims.context import ClaimContext, load_claim, meanings, replay, texts_of
from kernelucb.study.claims.verdicts import overall, worded
from kernelucb.study.pipeline.launch import workflow_root
from kernelucb.study.settings import require_known

FIRST_ROW = 2  # rows are numbered as in a spreadsheet, where the header is the first


def claim_file(name: str) -> Path:
    """The file of one of the project's claims."""
    files = {path.stem: path for path in sorted(workflow_root().glob("scripts/claims/*.py"))}
    require_known([name], files, "the claim {} is unknown")
    return files[name]


class ClaimTrail:
    """`results` is the folder of a run that has this claim."""

    def __init__(self, name: str, results: Path) -> None:
        self._name, self._claim = name, load_claim(claim_file(name))
        self._results, self.folder = results, results / "claims" / name
        if not (self.folder / "measured_with.json").is_file():
            advice = f"build the target claim_{name}, or give another folder with --results"
            raise ValueError(f"{results} has no evidence on {name}; {advice}")

    @cached_property
    def evidence(self) -> pd.DataFrame:
        return read_table(self.folder / "evidence.csv")

    def texts(self) -> dict[str, str]:
        """The claim's own words, and its verdict."""
        texts = texts_of(self._claim)
        names = [name for name in ("statement", "amendment", "data", "rule") if texts[name]]
        verdict = worded(overall(self.parts())[0], texts["amendment"])
        return {name: texts[name] for name in names} | {"verdict": verdict}

    def parts(self) -> list[Any]:
        """The verdicts, decided anew from the evidence."""
        return list(self._claim.decide(self.evidence))

    def meanings(self) -> pd.DataFrame:
        return meanings(self._claim, self.evidence)

    def closest_rows(self) -> dict[str, int]:
        """For each search, the row with the largest ratio."""
        if "search" not in self.evidence:
            return {}
        places = self.evidence.groupby("search", sort=False)["ratio"].idxmax()
        return dict(places + FIRST_ROW)

    def replay(self, row: int) -> pd.DataFrame:
        """That of `claims.replay`, for the row with this number."""
        last = len(self.evidence) + FIRST_ROW - 1
        if not FIRST_ROW <= row <= last:
            rows = f"give one from {FIRST_ROW} to {last}" if len(self.evidence) else "it is empty"
            raise ValueError(f"{self.folder / 'evidence.csv'} has no row {row} of evidence; {rows}")
        given = json.loads((self.folder / "measured_with.json").read_bytes())
        names = (dataset["name"] for dataset in given["datasets"])
        totals = read_tables(self._results / "summaries" / name / "totals.csv" for name in names)
        context = ClaimContext(self._name, given["effort"], given["datasets"], totals)
        return replay(self._claim, context, self.evidence, row - FIRST_ROW)
