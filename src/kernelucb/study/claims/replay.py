"""Compute one row of a claim's evidence again, and set it beside the recorded one."""

import math
from dataclasses import replace
from types import ModuleType
from typing import Any

import pandas as pd

from kernelucb.study.claims.context import ClaimContext, Replay

_ROUNDING = 1e-6  # relative; another machine's arithmetic may differ by so much


def replay(claim: ModuleType, context: ClaimContext, evidence: pd.DataFrame, at: int) -> Any:
    """For each column that row `at` has: its `recorded` and `replayed` value, and if they `agree`.

    The claim's `measure` runs with the searches, and the listed long runs, cut down to that row.
    """
    asked = Replay(evidence, at, context.effort)
    if asked.search:  # the claim's lists are not needed, so they get the least effort
        rows = claim.measure(replace(context, effort=0.0, replay=asked))
        fresh = rows[rows["search"] == asked.search].iloc[0]
    else:
        fresh = claim.measure(replace(context, replay=asked)).iloc[at]
    recorded = evidence.iloc[at].dropna()
    table = pd.DataFrame({"recorded": recorded, "replayed": fresh.reindex(recorded.index)})
    return table.assign(agree=list(map(_agree, table["recorded"], table["replayed"])))


def _agree(recorded: Any, replayed: Any) -> bool:
    if isinstance(recorded, str) or isinstance(replayed, str):
        return str(recorded) == str(replayed)
    return math.isclose(recorded, replayed, rel_tol=_ROUNDING, abs_tol=_ROUNDING)
