"""Phased elimination on fixed arms (Li and Scarlett, 2022)."""

import math
from typing import Any

import numpy as np

from kernelucb import _checks
from kernelucb._arms import ArmSet, Played, as_played, equal
from kernelucb._types import Floats, Frozen, Ints, Matrix, State
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.policy import Pick, Policy
from kernelucb.ridge.base import key, keys
from kernelucb.ridge.exact import ExactRidge


class PhasedElimination(Policy, saved_as="phased_elimination"):
    """Play the widest live arm. After each batch, drop the arms that its rewards alone rule out.

    A batch has ⌈√(T × the last one's length)⌉ rewards, so there are about log₂ log₂ T of them.
    Without an η it takes theory's, √γ·B + R·√(2 ln(N × batches/δ)), for `norm_bound` and `noise`.

    Widths need no rewards, so a choice narrows them at once. A batch goes on until it has all its
    rewards, and any that come later are not used. A choice's `level` is its batch, from 1.
    """

    _contexts: Matrix  # of the arms, or None before the first choice
    _arms: ArmSet | None  # the last offer, which is known to have them

    def __init__(
        self,
        kernel: Any,
        horizon: int,
        n_arms: int,
        delta: float = 0.05,
        seed: int | None = None,
        gamma: float = 0.25,
        eta: float | None = None,
        norm_bound: float = 2.0,
        noise: float = 0.5,
    ) -> None:
        super().__init__(seed)
        self.kernel = kernel
        self.gamma = _checks.positive(gamma, "gamma")
        self.horizon = _checks.whole(horizon, "horizon")
        self.n_arms = _checks.whole(n_arms, "n_arms")
        self.delta = _checks.probability(delta, "delta")
        self.norm_bound = _checks.non_negative(norm_bound, "norm_bound")
        self.noise = _checks.non_negative(noise, "noise")
        self._lengths = [math.ceil(math.sqrt(horizon))]
        while sum(self._lengths) < horizon:
            self._lengths.append(math.ceil(math.sqrt(horizon * self._lengths[-1])))
        if eta is None:
            union = math.sqrt(2 * math.log(n_arms * len(self._lengths) / delta))
            eta = math.sqrt(gamma) * norm_bound + noise * union
        self.eta = _checks.non_negative(eta, "eta")
        self._restore({})

    def choose(self, arms: ArmSet) -> Pick:
        if self._contexts is None:
            self._journal.call(self, "_start", (arms.contexts,), rewards=0)
        elif arms is not self._arms and not equal(arms.contexts, self._contexts):
            raise ValueError("phased elimination needs the same arms in every round")
        self._arms = arms
        widest = self._best(self._design.predict(self._live)[1])
        self._journal.call(self, "_count_choice", (widest,), rewards=0)
        return Pick(int(self._alive[widest]), self._batch)

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        if played.level != self._batch:
            return
        place = self._places[key(context)]
        _, counts, sums = self._totals
        counts[place] += 1
        sums[place] += reward
        if self._batch < len(self._lengths) and counts.sum() == self._lengths[self._batch - 1]:
            mean, width = self._regression(counts, sums).predict(self._live)
            kept = mean + self.eta * width >= (mean - self.eta * width).max()
            self._start_batch(self._batch + 1, self._alive[kept], np.zeros((3, kept.sum())))

    def _count_choice(self, place: int) -> None:
        played = as_played(self._live, place)
        self._places[key(played.context)] = place
        self._totals[0, place] += 1
        self._design.add(played, 0.0)

    def _start(self, contexts: Matrix) -> None:
        self._contexts = contexts
        self._start_batch(1, np.arange(contexts.shape[0]), np.zeros((3, contexts.shape[0])))

    def _start_batch(self, batch: int, alive: Ints, totals: Floats) -> None:
        """`totals` has each live arm's choices, its rewards, and their sum."""
        self._batch = batch
        self._alive = alive
        self._totals = totals
        self._live = ArmSet(self._contexts[alive])
        self._design = self._regression(totals[0], np.zeros(len(alive)))
        chosen = np.flatnonzero(totals[0])
        self._places = dict(zip(keys(self._live.contexts[chosen]), chosen.tolist(), strict=True))

    def _regression(self, counts: Floats, sums: Floats) -> ExactRidge:
        ridge = ExactRidge(as_kernel(self.kernel), self.gamma)
        rows = np.flatnonzero(counts)
        contexts = self._live.contexts[rows]
        ridge.restore({"contexts": contexts, "counts": counts[rows], "sums": sums[rows]})
        return ridge

    def _state(self) -> State:
        if self._contexts is None:
            return {}
        batch = {"batch": self._batch, "alive": self._alive, "totals": self._totals}
        return {"arms": Frozen(contexts=self._contexts), "batch": batch}

    def _restore(self, state: State) -> None:
        self._arms = None
        self._contexts = state["arms"]["contexts"] if state else None
        if state:
            self._start_batch(**state["batch"])
