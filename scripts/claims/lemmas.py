from typing import Any

import pandas as pd

from kernelucb.study import palette
from kernelucb.study.analysis import style
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.search import ALWAYS, WITH_HIGH_PROBABILITY, search
from kernelucb.study.claims.verdicts import Part, rows_with, searched, searched_controls
from kernelucb.study.simulation.long_runs import PRINTED
from kernelucb_workflow.claims import lemmas
from kernelucb_workflow.claims.trials import BANDITS, BanditCheck

SOURCE = "paper"
TITLE = "The paper's lemmas"
STATEMENT = """Lemma 1 (each estimate's interval), Lemma 4 (a level's widths), Lemma 5 (a level's
size) and Lemma 7 (the best arm survives, and live arms are close to it) hold."""
DATA = "a search for each lemma, over the instances that Theorem 1 faces"

# Each lemma's ratio, and the same in words.
LEMMAS = {
    "Lemma 1": (lemmas.lemma_1, "the largest error ÷ the lemma's interval"),
    "Lemma 4": (lemmas.lemma_4, "a level's sum of widths ÷ its limit"),
    "Lemma 5": (lemmas.lemma_5, "a level's size ÷ its limit"),
    "Lemma 7, the best arm": (
        lemmas.lemma_7_best_arm,
        "its distance below the top score ÷ the threshold",
    ),
    "Lemma 7, live arms": (lemmas.lemma_7_live_arms, "a live arm's gap ÷ its limit"),
}
EXACT = ("Lemma 4", "Lemma 5")  # the others may fail with a small probability
# For each of the first three, a stronger statement that is false, and so must be caught.
CONTROLS = {
    "Lemma 1": ("the algorithm's own interval", lemmas.algorithms_interval),
    "Lemma 4": ("Lemma 4 without its constant and logarithm", lemmas.bare_lemma_4),
    "Lemma 5": ("Lemma 5 without its constant and logarithm", lemmas.bare_lemma_5),
}


def measure(context: ClaimContext) -> pd.DataFrame:
    rows = []
    for name, (ratio, _) in LEMMAS.items():
        rows += search(
            context,
            name,
            BANDITS,
            BanditCheck(PRINTED, ratio),
            1000,
            holds=ALWAYS if name in EXACT else WITH_HIGH_PROBABILITY,
        )
    for name, ratio in CONTROLS.values():
        rows += search(
            context, name, BANDITS, BanditCheck(PRINTED, ratio), 300, holds=WITH_HIGH_PROBABILITY
        )
    return pd.DataFrame(rows)


RULE = """For each lemma, the search maximises the ratio of its left side to its right, over a whole
run. Lemmas 4 and 5 fall to one violation. Lemmas 1 and 7 are contradicted if, on fresh runs of the
worst instance, the exact 95% interval of the failure rate lies above δ, which is more than they
allow; for support it must lie within 0.05. Lemmas 1, 4 and 5 also need the search to catch a
stronger, false version. The weakest lemma decides."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    found = searched_controls(evidence, [name for name, _ in CONTROLS.values()], "the ratio")
    controls = dict(zip(CONTROLS, found, strict=True))
    parts = []
    for name, (_, words) in LEMMAS.items():
        own = [controls[name]] if name in controls else []
        parts.append(searched(evidence, name, words, controls=own, opening=f"{name}: "))
    return parts + found


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    fresh = rows_with(evidence, stage="confirmation").assign(broken=lambda t: t["ratio"] > 1)
    return (
        fresh.groupby(["search", "instance"], sort=False)
        .agg(runs=("ratio", "size"), violations=("broken", "sum"), median_ratio=("ratio", "median"))
        .reset_index()
    )


CAPTION = """Which step of the proof fails? One dot for each instance of each search, and a
violation above the black line. Lemmas 1, 4 and 5 hold everywhere, and so does Lemma 7's first item,
which repeats Lemma 1. But the algorithm eliminates arms by its own interval η·σ̂, which is
narrower. Once √γ·‖θ*‖ is large, that interval misses, and Lemma 7's other two items fail."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    names = [*LEMMAS]
    names.insert(3, CONTROLS["Lemma 1"][0])
    for axes, name in zip(style.panels(figure, 6, sharex=True, sharey=True), names, strict=True):
        runs = rows_with(evidence, search=name, stage="search")
        bias = runs["gamma"] ** 0.5 * runs["theta_norm"]
        colors = (runs["ratio"] > 1).map({True: palette.RED, False: palette.BLUE})
        axes.scatter(bias, runs["ratio"], s=4, c=colors, alpha=0.6, rasterized=True)
        axes.axhline(1, color=palette.BLACK, linewidth=1)
        axes.set(xscale="log", yscale="log", xlim=(1e-4, 1e10), ylim=(1e-4, 1e8))
        axes.set_title(name[0].upper() + name[1:])
    figure.supxlabel("√γ·‖θ*‖", fontsize="medium")
    figure.supylabel("left side ÷ right side", fontsize="medium")
