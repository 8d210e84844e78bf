"""A run's findings in sentences. Each is chosen and filled in from the tables and verdicts."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from kernelucb._types import State
from kernelucb.study.analysis.comparisons import REAL_FEEDS, STUDY
from kernelucb.study.analysis.readable import with_titles
from kernelucb.study.analysis.result_files import read_table
from kernelucb.study.analysis.statistics import Interval
from kernelucb.study.analysis.wording import (
    dataset_title,
    in_a_sentence,
    interval,
    number,
    split_label,
)
from kernelucb.study.claims.verdicts import (
    CONTRADICTED,
    INCONCLUSIVE,
    SUPPORTED,
    rows_with,
    rows_with_largest,
)
from kernelucb.study.settings import Checked
from kernelucb.text import counted

_FEED_QUESTIONS = [  # how the names of its parts end, the sentence's opening, and the opposite verb
    ("learns with N > T", "With more feeds on offer than rounds, contexts help", "hurt"),
    ("contexts help", "With fewer on offer, contexts help", "hurt"),
    ("non-linear helps", "Against LinUCB with an intercept, the non-linear kernel helps", "hurts"),
]


class RunDescription(Checked):
    """What the report and the article are told of a run, beside its files."""

    results: str  # its folder
    config: State
    captions: State
    labels: dict[str, str]  # of the policies
    titles: dict[str, str]  # of the datasets that have their own
    groups: dict[str, str]  # of the datasets that the ranking covers
    dataset_sweeps: list[str]
    is_usual: bool  # whether the policies and the datasets are the default ones


class RunFiles:
    """Only `files` are read, so nothing that an earlier config left behind gets in."""

    def __init__(self, files: list[Path], labels: dict[str, str], titles: dict[str, str]) -> None:
        self.files = files
        self.labels = labels
        self.titles = titles
        self.reference = next(iter(labels))  # the policy that the others are paired with

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        paths = (path for path in self.files if path.match("tables/*.csv"))
        return {path.stem: with_titles(read_table(path), self.titles) for path in paths}

    @cached_property
    def claims(self) -> dict[str, State]:
        found = (json.loads(p.read_bytes()) for p in self.files if p.name == "verdict.json")
        return {claim["claim"]: claim for claim in found}

    def ranking(self, group: str) -> pd.DataFrame:
        return rows_with(self.tables["ranking"], group=group)

    def has_real_feeds(self, dataset: str) -> bool:
        """Whether the claim `newsfeeds` took this dataset, which it judged, for real feeds."""
        rows = rows_with(self.tables["claim_newsfeeds"], dataset=self.titles.get(dataset, dataset))
        return bool(rows["real"].any())

    def verdict(self, claim: str) -> str | None:
        return self.claims[claim]["verdict"] if claim in self.claims else None


def findings(run: RunFiles) -> dict[str, str]:
    """By topic. One that this run has no data for is empty."""
    return {
        "regret_curves": _regret_curves(run),
        "bound": _bound(run),
        "theorem": _theorem(run),
        "statements": _statements(run),
        "ranking": _ranking(run, STUDY, "On"),
        "losses": _losses(run),
        "theory": _theory(run),
        "self_tuned": _self_tuned(run),
        "real_ranking": _ranking(run, REAL_FEEDS, "With a few real feeds on offer, on"),
        "feeds": _feeds(run),
    }


def _regret_curves(run: RunFiles) -> str:
    """Each of the paper's policies against uniform play, which has no parameters."""
    table = run.tables.get("regret_curves")
    if table is None or "none" not in set(table["parameters"]):
        return ""
    uniform = rows_with(table, parameters="none").set_index("dataset")["pseudo_regret_mean"]
    table = table.assign(share=table["pseudo_regret_mean"] / table["dataset"].map(uniform))
    shares = [
        f"{_span(rows['share'], '{:.0%}'.format)} for {_name(run, policy)}"
        for policy, rows in table.query("parameters != 'none'")
        .dropna()
        .groupby("policy", sort=False)
    ]
    datasets = counted(len(uniform), "dataset")
    return f"Across {datasets}, the share of uniform play's regret is {_listed(shares)}."


def _bound(run: RunFiles) -> str:
    """The landmarks of the datasets that reach furthest, and the bounds' looseness on all."""
    landmarks = run.tables.get("bound_landmarks")
    if landmarks is None or landmarks.empty:
        return ""
    longest = landmarks["longest_horizon"].max()
    furthest = rows_with_largest(landmarks, "longest_horizon")

    def when(landmark: str) -> str:
        horizons = furthest[landmark].dropna()
        if horizons.empty:
            return "at no horizon"
        among = f" (on {len(horizons)} of them)" if len(horizons) < len(furthest) else ""
        return f"at T = {_span(horizons, number)}{among}"

    printed, corrected = (
        number(landmarks[f"least_{name}_over_regret"].min(), 2) for name in ("printed", "corrected")
    )
    closest = run.tables["bound_summary"]["largest_regret_over_bound"].max()
    return (
        f"On the {counted(len(furthest), 'dataset')} played to T = {number(longest)}, SupKernelUCB "
        f"first has under half of uniform play's regret {when('learns_from')}. Theorem 1's bound "
        f"first falls below T {when('printed_below_T_from')}, and the corrected bound "
        f"{when('corrected_below_T_from')}. At their closest, on any dataset, the two are "
        f"{printed} and {corrected} times the mean regret. "
        f"{'Some' if closest > 1 else 'No'} run here breaks its bound."
    )


def _theorem(run: RunFiles) -> str:
    sentences = []
    printed = run.verdict("theorem_1")
    corrected = run.verdict("theorem_1_corrected")
    if printed == CONTRADICTED:
        sentences.append(
            "Theorem 1 is false as printed: its confidence intervals omit the bias of ridge "
            "regression, which grows with the mean reward's norm ‖θ*‖. Given two arms, of which "
            "the better has a very short context, SupKernelUCB can ignore that arm for good, and "
            "at very long horizons its regret exceeds the bound."
        )
    elif printed:
        sentences.append(f"This run's verdict on Theorem 1 is {printed}.")
    if corrected == SUPPORTED:
        sentences.append(
            "Given a bound on the norm, wider intervals restore the paper's "
            "rate, and no test broke it."
        )
    elif corrected:
        sentences.append(f"This run's verdict on the corrected theorem is {corrected}.")
    return " ".join(sentences)


def _statements(run: RunFiles) -> str:
    theirs = ("poster", "paper", "poster and paper")
    others = [c for c in run.claims.values() if c["source"] in theirs and c["claim"] != "theorem_1"]
    if not others:
        return ""
    counts = Counter(claim["worded"] for claim in others).most_common()
    tally = _listed(f"{count} {'is' if count == 1 else 'are'} {word}" for word, count in counts)
    text = f"Of {counted(len(others), 'further statement')} of the authors, {tally}."
    false = [f"“{claim['title']}”" for claim in others if claim["verdict"] == CONTRADICTED]
    return f"{text} Contradicted: {_listed(false)}." if false else text


def _ranking(run: RunFiles, group: str, place: str) -> str:
    """The leader, the reference, and the policies that cannot be told from the reference."""
    every = run.ranking(group)
    rows = rows_with_largest(every, "datasets")
    if len(rows) < 2:
        return ""
    best = rows.iloc[0]
    others = rows[rows["policy"] != run.reference]
    leader = _name(run, best["policy"])
    datasets = counted(best["datasets"], "dataset")
    if best["datasets"] == 1:
        text = f"On “{dataset_title(best['worst_dataset'])}”, {leader} has the least regret."
    elif best["worst_relative_regret"] == 1:
        text = f"{place} each of the {datasets}, {leader} has the least regret."
    else:
        among = " among the policies that play them all" if len(rows) < len(every) else ""
        text = (
            f"{place} the {datasets}, as a geometric mean, {leader} has the least regret{among}, "
            f"at {with_interval(best, 'relative_regret')} times that of each dataset's best policy."
        )
    for own in rows[1:].query("policy == @run.reference").to_dict("records"):
        ratio = with_interval(own, "relative_regret")
        text += f" {_name(run, own['policy'], True)} has {ratio} times the best one's regret."
    level = others.query("over_reference_low <= 1 <= over_reference_high")["policy"]
    if len(level):
        names = _listed(_name(run, policy) for policy in level)
        opening = "The" if best["datasets"] == 1 else "As a geometric mean over them, the"
        text += f" {opening} data do not separate {_name(run, run.reference)} from {names}."
        apart = run.tables["paired"].query("difference_low * difference_high > 0")["policy"]
        if best["datasets"] > 1 and apart.isin(level).any():
            text += " On some single datasets they do, as the table “paired” shows."
    return text


def _losses(run: RunFiles) -> str:
    pairs = run.tables["paired"]
    name = _name(run, run.reference, True)
    if pairs.empty:
        return ""
    wins = pairs[pairs["lower_regret"] == pairs["policy"]]
    if wins.empty:
        return f"{name} loses to no other policy on any dataset, by a paired 95% interval."
    worst = wins.loc[wins["difference_mean"].idxmin()]
    gap = interval(*Interval.of(worst, "difference").negated())
    return (
        f"{name} loses to some other policy on {wins['dataset'].nunique()} of "
        f"{counted(pairs['dataset'].nunique(), 'dataset')}, by a paired 95% interval. It loses "
        f"most to {_name(run, worst['policy'])} on “{dataset_title(worst['dataset'])}”, by {gap}."
    ) + _when_repeated(run, worst["dataset"], worst["policy"])


def _when_repeated(run: RunFiles, dataset: str, policy: str) -> str:
    """What became of a loss when the claim `newsfeeds` repeated its whole experiment."""
    table = run.tables.get("claim_newsfeeds")
    if table is None or table.empty:
        return ""
    originals = table["dataset"].str.extract("(.+)--")[0].replace(run.titles)
    copies = rows_with(table[originals == dataset], policy=policy)
    if copies.empty:
        return ""
    lost = (copies["difference_high"] < 0).sum()
    won = (copies["difference_low"] > 0).sum()
    return (
        f" In {len(copies)} repetitions, tuning included, "
        f"it loses there in {lost} and wins in {won}."
    )


def _theory(run: RunFiles) -> str:
    rows = run.ranking(STUDY).query("parameters == 'theory'")
    if len(rows) < 2:
        return ""
    first = rows.iloc[0]
    last = rows.iloc[-1]
    least, most = (split_label(run.labels[row["policy"]])[0] for row in (first, last))
    return (
        f"With theory's settings, mean regret is from {number(first['relative_regret_mean'], 2)} "
        f"times the best ({least}) to {number(last['relative_regret_mean'], 2)} times ({most})."
    )


def _self_tuned(run: RunFiles) -> str:
    rows = run.ranking(STUDY).query("parameters == 'self-tuned'")
    return " ".join(
        f"{run.labels[row['policy']]}, which tunes itself, has "
        f"{with_interval(row, 'over_reference')} times the regret of "
        f"{_name(run, run.reference)} over "
        f"{counted(row['datasets'], 'dataset')}, and {number(row['worst_over_reference'], 2)} "
        "times on its worst."
        for row in rows.dropna(subset="over_reference_mean").to_dict("records")
        if row["policy"] != run.reference
    )


def _feeds(run: RunFiles) -> str:
    """For each question of the claim `newsfeeds`, on how many datasets the answer is yes."""
    parts = run.claims.get("newsfeeds", {}).get("parts", [])
    sentences = []
    for question, opening, harms in _FEED_QUESTIONS:
        real: list[str] = []
        generated: list[str] = []
        for part in parts:
            dataset, _, asked = part["part"].partition(": ")
            if asked == question:
                group = real if run.has_real_feeds(dataset) else generated
                group.append(part["verdict"])
        verdicts = generated + real
        if not verdicts:
            continue
        counts = []
        if generated:
            counts.append(_supported(generated, "generated dataset"))
        if real:
            counts.append(f"{_supported(real, 'task')} from real feeds")
        sentence = f"{opening} on {_listed(counts)}"
        if CONTRADICTED in verdicts:
            sentence += f", and {harms} on {verdicts.count(CONTRADICTED)}"
        if INCONCLUSIVE in verdicts:
            sentence += "; the rest are undecided"
        sentences.append(f"{sentence}.")
    return " ".join(sentences)


def _span(values: Any, shown: Callable[[float], str]) -> str:
    """From the least to the most, or one value if both read the same."""
    return " to ".join(dict.fromkeys([shown(values.min()), shown(values.max())]))


def _supported(verdicts: list[str], noun: str) -> str:
    """Those on which the answer is yes, as in "the task", "every task" or "2 of 5 tasks"."""
    supported = verdicts.count(SUPPORTED)
    if not supported:
        return f"no {noun}"
    if supported == len(verdicts):
        return f"the {noun}" if supported == 1 else f"every {noun}"
    return f"{supported} of {counted(len(verdicts), noun)}"


def _name(run: RunFiles, policy: str, capital: bool = False) -> str:
    return in_a_sentence(run.labels[policy], capital)


def with_interval(row: Any, name: str) -> str:
    """The estimate in this row's columns of that name, with its interval."""
    return interval(*Interval.of(row, name))


def _listed(words: Iterable[str]) -> str:
    """As in "a, b and c", with semicolons if any of them has a comma."""
    *first, last = [*words] or [""]
    if not first:
        return last
    if any("," in word for word in (*first, last)):
        return f"{'; '.join(first)}; and {last}"
    return f"{', '.join(first)} and {last}"
