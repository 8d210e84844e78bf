"""The policies that can play a table, with their names in words and their colours."""

import math
from typing import NamedTuple

from kernelucb.fitting.fit import Recipe
from kernelucb.study import palette
from kernelucb.study.real_tables.boosted_trees import BoostedTrees
from kernelucb.study.real_tables.game import Player
from kernelucb.study.real_tables.library_players import (
    KernelBanditPlayer,
    KernelUCBPlayer,
    LinUCBPlayer,
)
from kernelucb.study.real_tables.neural import Neural
from kernelucb.study.real_tables.vowpal_wabbit import VowpalWabbit


class PlayerEntry(NamedTuple):
    player: type[Player]
    label: str
    color: str = palette.GREY


def _ablated(label: str, recipe: Recipe) -> PlayerEntry:
    """A variant of KernelBandit that lacks one part."""
    return PlayerEntry(type("Ablated", (KernelBanditPlayer,), {"recipe": recipe}), label)


PLAYERS = {
    "kernel_bandit": PlayerEntry(KernelBanditPlayer, "KernelBandit", palette.CRIMSON),
    "kernel_ucb": PlayerEntry(KernelUCBPlayer, "KernelUCB, tuned", palette.BLUE),
    "lin_ucb": PlayerEntry(LinUCBPlayer, "LinUCB, tuned", palette.ORANGE),
    "vowpal_wabbit": PlayerEntry(VowpalWabbit, "Vowpal Wabbit, tuned", palette.PURPLE),
    "boosted_trees": PlayerEntry(BoostedTrees, "Boosted trees, tuned", palette.TEAL),
    "neural": PlayerEntry(Neural, "Neural UCB, tuned", palette.INDIGO),
    "plain_encoding": _ablated("Numbers only standardised", Recipe(ranks=False)),
    "rbf_only": _ablated("The RBF kernel alone", Recipe(mixture=False)),
    "no_metric": _ablated("No metric", Recipe(metric=False)),
    "no_bonus": _ablated("No bonus", Recipe(bonus=0.0)),
    "no_landmarks": _ablated("Exact, without landmarks", Recipe(exact_rows=math.inf)),
    "stops_learning": _ablated("Stops learning at 1,000", Recipe(most_rewards=1000)),
}
LABELS = {name: entry.label for name, entry in PLAYERS.items()}
