from typing import Any

import pandas as pd

from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import Interval
from kernelucb.study.analysis.summaries import paired_table
from kernelucb.study.analysis.wording import dataset_title
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.verdicts import INCONCLUSIVE, NOT_TESTABLE, Part, below_zero, rows_with

SOURCE = "poster"
TITLE = "Newsfeeds"
STATEMENT = """Similarity lets KernelUCB learn with more feeds than rounds, and a non-linear kernel
helps."""
AMENDMENT = """Only as a statement of what is possible, on feeds that we generate to have a
non-linear reward."""
DATA = """generated feeds; real feeds, if given, stand beside them"""
USES_KINDS = ("generated_feeds", "real_feeds")  # the study's own runs on these
RENAMED = ("kernel_ucb", "context_free", "stay", "lin_ucb")  # and these under three other names

RIVALS = {
    "context_free": "learns with N > T",
    "stay": "beats staying until a dislike",
    "lin_ucb": "non-linear helps",
}
ON_WORDS = "kernel_ucb_on_words"  # its rival on sentence embeddings: itself, on TF-IDF
COLUMNS = """dataset real policy seeds difference_mean difference_low difference_high original
    n_arms horizon"""


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    for dataset in context.datasets:
        totals = _with_words(context.totals, dataset["name"])
        pairs = paired_table(totals[totals["parameters"].isin(["tuned", "none"])], "kernel_ucb")
        about = {"real": dataset["kind"] == "real_feeds", "original": dataset["original"]}
        about |= {"n_arms": dataset["offered"], "horizon": totals["horizon"].max()}
        rows += pairs[pairs["policy"].isin([*RIVALS, ON_WORDS])].assign(**about).to_dict("records")
    return pd.DataFrame(rows, columns=COLUMNS.split())


def _with_words(totals: pd.DataFrame, name: str) -> pd.DataFrame:
    """A dataset's runs. Those on words have random numbers of their own, so are not paired."""
    own = rows_with(totals, dataset=name)
    other = name.replace("_embedded", "_all")
    words = rows_with(totals, dataset=other, policy="kernel_ucb")
    return own if other == name else pd.concat([own, words.assign(dataset=name, policy=ON_WORDS)])


MEANINGS = {
    "dataset": "The task. An ending such as --2 marks a repetition, tuning included.",
    "original": "The task that it repeats.",
    "real": "Whether the feeds are real.",
    "policy": "The rival of tuned KernelUCB.",
    "seeds": "The number of paired runs.",
    "difference_mean": "The rival's pseudo-regret less KernelUCB's, as a mean over the seeds.",
    "difference_low": "The lower end of its 95% interval.",
    "difference_high": "The upper end of its 95% interval.",
}

RULE = """Pair tuned KernelUCB's pseudo-regret with that of the tuned context-free UCB, of staying
with a feed until its first dislike, and of tuned LinUCB, which can learn a constant too. Do so four
times, on independent random numbers, and so with other instances, tuning and noise. A part is
supported if all four 95% intervals of the difference favour KernelUCB, contradicted if all favour
the rival, and otherwise inconclusive. The weakest part decides, on generated feeds with more on
offer in a round than there are rounds. Real feeds need a download, so they have parts of their own,
and the verdict says nothing of them."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    parts = []
    for (real, name, rival), rows in evidence.groupby(["real", "original", "policy"]):
        saved = [Interval(*ends) for ends in rows.filter(like="difference_").to_numpy()]
        found = {below_zero(each.negated()) for each in saved}
        many = bool((rows["n_arms"] > rows["horizon"]).all())
        text = (
            f"On {name if real else 'generated feeds'}, with {rows['n_arms'].iloc[0]:,} on offer, "
            f"the regret of “{style.kind_label(rival)}” less KernelUCB's is {saved[0]:.0f}."
        )
        others = ", ".join(f"{each:.0f}" for each in saved[1:])
        if others:
            text += f" In the repetitions it is {others}."
        question = RIVALS.get(rival, "embeddings help")
        question = "contexts help" if rival == "context_free" and not many else question
        verdict = found.pop() if len(found) == 1 else INCONCLUSIVE
        parts.append(Part(f"{name}: {question}", verdict, text, many and not real))
    if sum(part.as_printed for part in parts) < len(_rivals(evidence)):
        text = (
            "This run lacks generated feeds that outnumber the rounds, or one of kernel_ucb, "
            "context_free and lin_ucb, tuned."
        )
        parts.append(Part("generated feeds", NOT_TESTABLE, text))
    return parts


def _rivals(evidence: pd.DataFrame) -> list[str]:
    """A config with its own policies need not have `stay`."""
    return [rival for rival in RIVALS if rival != "stay" or (evidence["policy"] == rival).any()]


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    return evidence.drop(columns="original")


CAPTION = """Do contexts help, and does the non-linear kernel? Each rival's pseudo-regret less
KernelUCB's, paired by seed, with 95% intervals. Right of zero favours KernelUCB. The four bars of a
row are repetitions of the whole experiment, tuning included. Where a row is empty, that rival did
not play. Each panel has its own scale."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    if evidence.empty:
        style.nothing_to_draw(figure, "This run has no tuned policies on feeds.")
        return
    names = pd.Index(evidence["original"].unique())
    figure.set_size_inches(style.WIDTH, 0.9 + 0.22 * max(len(names), 3))
    rivals = _rivals(evidence)
    grid = figure.subplots(1, len(rivals), sharey=True)
    for axes, rival in zip(grid, rivals, strict=True):
        rows = rows_with(evidence, policy=rival)
        color = style.policy_style(rival)["color"]
        y = names.get_indexer(rows["original"]) + 0.18 * rows.groupby("original").cumcount() - 0.27
        axes.hlines(y, rows["difference_low"], rows["difference_high"], color, linewidth=1.2)
        axes.plot(rows["difference_mean"], y, "o", color=color, markersize=2.5)
        axes.axvline(0, color=palette.BLACK, linewidth=0.8)
        axes.grid(False, axis="y")
        for row in range(1, len(names), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)
        axes.set(xlabel=f"{style.kind_label(rival)}\nless KernelUCB", ylim=(len(names) - 0.5, -0.5))
    offered = evidence.groupby("original")["n_arms"].first()
    grid[0].set_yticks(range(len(names)), [_label(name, offered[name]) for name in names])


def _label(name: str, offered: int) -> str:
    title = dataset_title(name)
    return title if name.endswith(("_all", "_embedded")) else f"{title}, {offered:,} on offer"
