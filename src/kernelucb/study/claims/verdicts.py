"""Verdicts, and the rules that claims share: for an interval, a search and listed instances."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd
from scipy import special

from kernelucb._types import State
from kernelucb.study.analysis.statistics import Interval, rate_interval
from kernelucb.study.analysis.wording import number

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
VACUOUS, NOT_TESTABLE = "vacuous", "not testable"
_WEAKEST_FIRST = (CONTRADICTED, NOT_TESTABLE, VACUOUS, INCONCLUSIVE, SUPPORTED)


class Part(NamedTuple):
    """One of the statements that a claim is made of, or one that stands beside it."""

    part: str
    verdict: str
    evidence: str  # in whole sentences
    as_printed: bool = True  # only these parts decide the claim
    numbers: Mapping[str, str] | None = None  # some of those in the evidence, for the article


def weakest(verdicts: Iterable[str]) -> str:
    """The verdict that is worst for the statement."""
    return min(verdicts, key=_WEAKEST_FIRST.index)


def overall(parts: Iterable[Part]) -> tuple[str, str]:
    """The weakest verdict on the statement as printed, and the evidence of all its parts."""
    printed = [part for part in parts if part.as_printed]
    return weakest(part.verdict for part in printed), " ".join(part.evidence for part in printed)


def worded(verdict: str, amendment: str) -> str:
    """A claim's verdict as every page words it. `amendment` is what we had to add, if anything."""
    return f"{verdict} as amended" if amendment and verdict == SUPPORTED else verdict


def verdict_tables(claims: list[State]) -> dict[str, pd.DataFrame]:
    """The tables `claims` and `parts`, from what each claim's verdict.json holds."""
    claims = [claim | {"amendment": claim["amendment"] or math.nan} for claim in claims]
    parts = [claim | part for claim in claims for part in claim["parts"]]
    of_claims = [
        "claim",
        "verdict",
        "amendment",
        "evidence",
        "statement",
        "data",
        "source",
        "title",
    ]
    of_parts = ["claim", "part", "verdict", "amendment", "evidence", "as_printed"]
    return {
        "claims": pd.DataFrame(claims, columns=of_claims),
        "parts": pd.DataFrame(parts, columns=of_parts),
    }


def provided(verdict: str, controls_caught: object) -> str:
    """Support counts only if the same check catches its negative controls."""
    return verdict if controls_caught else weakest([verdict, INCONCLUSIVE])


def control(name: str, caught: object, evidence: str) -> Part:
    """The part that says whether a negative control was caught."""
    return Part(f"the check catches {name}", SUPPORTED if caught else INCONCLUSIVE, evidence, False)


def holds(condition: object, control_caught: object = True) -> str:
    """For an exact statement. A check that its negative control passes shows nothing."""
    return provided(SUPPORTED if condition else CONTRADICTED, control_caught)


def never_broken(name: str, broken: pd.Series, sentence: str) -> Part:
    """An exact statement on listed cases. Their counts fill {broken} and {cases} in `sentence`."""
    text = sentence.format(broken=broken.sum(), cases=len(broken))
    return Part(name, holds(not broken.any()), text)


def same_choices(runs: pd.DataFrame, control_caught: object = True, ending: str = "") -> Part:
    """The verdict on listed runs, which count their `rounds` and the `different` choices."""
    different = runs["different"].sum()
    text = f"Of {runs['rounds'].sum():,} choices, {different} differ{ending}."
    return Part("same choices", holds(different == 0, control_caught), text)


def at_most(interval: Interval, limit: float, margin: float = 0.0) -> str:
    """Supported if the interval is within the limit; contradicted if beyond limit + margin."""
    if interval.high <= limit:
        return SUPPORTED
    return CONTRADICTED if interval.low > limit + margin else INCONCLUSIVE


def at_least(interval: Interval, limit: float, margin: float = 0.0) -> str:
    """The mirror image of `at_most`."""
    return at_most(interval.negated(), -limit, margin)


def below_zero(difference: Interval) -> str:
    """For a paired difference in regret. Equal regret is no win."""
    return INCONCLUSIVE if difference.high == 0 else at_most(difference, 0.0)


def rows_with(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows that have these values in these columns."""
    for column, value in values.items():
        table = table[table[column] == value]
    return table


def rows_with_largest(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows in which the column has its largest value."""
    return table[table[column] == table[column].max()]


def listed_rows(evidence: pd.DataFrame) -> pd.DataFrame:
    """The rows that no search made, with whole numbers as integers again."""
    rows = evidence[evidence["search"].isna()].dropna(axis="columns", how="all")
    whole = [column for column in rows.select_dtypes("float") if (rows[column] % 1 == 0).all()]
    return rows.astype(dict.fromkeys(whole, int))


def searched(
    evidence: pd.DataFrame,
    name: str,
    ratio: str = "",
    *,
    controls: Iterable[Part] = (),
    as_printed: bool = True,
    opening: str = "",
) -> Part:
    """The verdict of the search called `name`, with its counterexample or its closest approach.

    `ratio` says in words what was maximised. Leave it out where no approach is worth reporting,
    as for an identity that holds up to rounding. A statement that always holds falls
    to one violation. Any other is judged by the exact 95% interval of its rate on the fresh runs,
    which must be above the instance's δ to contradict it, and within 0.05 to support it.
    Support also needs all the `controls` to be caught. `opening` stands before the evidence.
    """
    rows = rows_with(evidence, search=name)
    tried = rows_with(rows, stage="search")
    fresh = rows_with(rows, stage="confirmation")
    count = f"{len(tried):,}"
    numbers = {"tried": count}
    if len(fresh):
        worst = fresh.iloc[0]
        value = fresh["ratio"].median()
        broken = (fresh["ratio"] > 1).sum()
        verdict = at_most(rate_interval(broken, len(fresh)), 0.05, margin=worst["delta"] - 0.05)
        runs = f", and above 1 in {broken} of {len(fresh)} fresh runs"
        numbers |= {"broken": str(broken), "fresh": str(len(fresh))}
    else:
        worst = rows.loc[rows["ratio"].idxmax()]
        value = worst["ratio"]
        verdict = holds(value <= 1)
        runs = ""
    numbers |= {"ratio": number(value), "instance": worst["instance"]}
    if verdict == CONTRADICTED:
        text = f"The search found a counterexample: {worst['instance']}."
    elif ratio:
        text = f"Of {count} instances, the search came closest with {worst['instance']}."
    else:
        text = f"The search found no counterexample in {count} instances."
    if ratio:
        shown = "just below 1" if 0.9995 <= value < 1 else number(value)
        text += f" There {ratio} is {shown}{runs}."
    met = (tried["ratio"] > 1).sum()
    if met and verdict != CONTRADICTED:
        text += f" It met {met} violations on the way, which the fresh runs did not confirm."
    caught = all(part.verdict == SUPPORTED for part in controls)
    return Part(name, provided(verdict, caught), opening + text, as_printed, numbers)


def searched_controls(evidence: pd.DataFrame, names: Iterable[str], ratio: str = "") -> list[Part]:
    """A part for each negative control, which is caught if its search finds a counterexample."""
    found = (searched(evidence, name, ratio) for name in names)
    return [control(part.part, part.verdict == CONTRADICTED, part.evidence) for part in found]


def instance_by_instance(runs: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """Judge each `dataset` at each `horizon` alone. Return the verdict, and the broken ones' runs.

    The column `violated` marks the violations. An instance is broken if it has so many that, at a
    rate of δ, chance would give that in any of the instances less than 2.5% of the time. Fewer
    violations leave it inconclusive.
    """
    groups = runs.groupby(["dataset", "horizon"])["violated"]
    count = groups.transform("sum").astype(int)
    size = groups.transform("size")
    chance = special.bdtrc(count - 1, size, runs["delta"])
    broken = runs[chance * groups.ngroups < 0.025]
    if len(broken):
        return CONTRADICTED, broken
    return INCONCLUSIVE if count.any() else SUPPORTED, broken


def within_bound(name: str, where: str, runs: pd.DataFrame, bound: str) -> Part:
    """Whether regret keeps to the column `bound` on each instance. `where` opens the text."""
    ratio = runs["regret"] / runs[bound]
    violated = ratio > 1
    verdict, _ = instance_by_instance(runs.assign(violated=violated))
    count = f"{len(runs):,}"
    broken = str(violated.sum())
    text = (
        f"{where}, {broken} of {count} runs break the bound, and regret ÷ bound "
        f"is at most {number(ratio.max())}."
    )
    return Part(name, verdict, text, numbers={"runs": count, "broken": broken})


def violation_table(runs: pd.DataFrame, bound: str) -> pd.DataFrame:
    """For each instance, policy and horizon, how often regret exceeds the column `bound`."""
    ratio = runs["regret"] / runs[bound]
    runs = runs.assign(ratio=ratio, broken=ratio > 1, vacuous=runs[bound] >= runs["horizon"])
    groups = runs.groupby(["dataset", "policy", "horizon"], sort=False)
    table = groups["broken"].agg(runs="size", violations="sum")
    rates = map(rate_interval, table["violations"], table["runs"])
    table[["rate_mean", "rate_low", "rate_high"]] = list(rates)
    table["vacuous_runs"] = groups["vacuous"].sum()
    table["bound_over_T"] = groups[bound].mean() / groups["horizon"].first()
    return table.assign(largest_regret_over_bound=groups["ratio"].max()).reset_index()
