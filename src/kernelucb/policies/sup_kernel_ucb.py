"""SupKernelUCB, the policy that Theorem 1 covers (after Auer, 2002, and Chu et al., 2011)."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from kernelucb import _checks
from kernelucb._arms import ArmSet, Played, take
from kernelucb._types import Ints, Matrix, State
from kernelucb.kernels._base import as_kernel
from kernelucb.policies.policy import Pick, Policy
from kernelucb.ridge.base import DEFAULT_BUDGET
from kernelucb.ridge.exact import ExactRidge
from kernelucb.theory import _level_count, _norm_free_rate, exploration_rate


class Schedule(NamedTuple):
    """The exploration rate, and the regularisation γₛ of each level s.

    With only the first three fields, it is the paper's: every level has the same γ. A level's bias
    is at most √γₛ·‖θ*‖ widths. A policy that is not told the norm keeps that small with γₛ < γ in
    the coarse levels, which hold few rounds and can afford it. The article has the proofs.
    """

    horizon: int
    gamma: float
    eta: float
    norm_free: bool = False
    gain_bound: float | None = None  # Γ

    @classmethod
    def without_a_norm(
        cls, *, horizon: int, n_arms: int, gamma: float, delta: float, gain_bound: float | None
    ) -> Self:
        if gain_bound is not None:
            gain_bound = max(1.0, gain_bound)
        eta = _norm_free_rate(horizon, n_arms, delta, knows_gain=gain_bound is not None)
        return cls(horizon, gamma, eta, True, gain_bound)

    @property
    def doubles(self) -> bool:
        """Whether it guesses the information gain J, and starts afresh with 2J when past it."""
        return self.norm_free and self.gain_bound is None

    def level_gamma(self, level: int, guess: float) -> float:
        """γₛ, where `guess` is J."""
        if self.doubles:
            return self.gamma * min(1.0, 2.0**level * self.eta * math.sqrt(guess / self.horizon))
        if self.gain_bound is None:
            return self.gamma
        rounds = min(2 * self.gain_bound * (4.0**level * self.eta**2 + 0.5), self.horizon)
        return self.gamma / max(1, self.horizon // (math.floor(rounds) + 1))


SLACK = 1 + 1e-12  # a value on a threshold stays on it whichever way it was rounded


class SupKernelUCB(Policy, saved_as="sup_kernel_ucb"):
    """Eliminate arms level by level, each level learning from samples of its own.

    As the paper prints it, its intervals ignore the ridge's bias, and it can eliminate the best
    arm when √γ·‖θ*‖ is large. Give `norm_bound` for the corrected policy, whose regret is within
    `theory.corrected_regret_bound`, or `norm_free` for one within `theory.norm_free_regret_bound`.
    A round costs one kernel ridge prediction for each level that it passes, of which there are
    about ½ log₂ T.

    Parameters
    ----------
    kernel : Kernel
        One of `kernelucb.kernels`, or any object with `k(X, Y)` and `k.diag(X)`.
    gamma : float
        The regularisation γ.
    horizon, n_arms : int
        The most rounds, and the most arms in a round, for which the guarantee is to hold.
    delta : float
        The probability δ with which the guarantee may fail.
    eta : float, optional
        The number of widths in a confidence interval. By default it is `theory.exploration_rate`.
    explore : {"widest", "first"}
        Whether a level explores the widest live arm, or the first that is wide enough.
    seed : int, optional
        Breaks ties at random, in place of by the lowest index.
    memory_budget : float
        The most bytes to spend on caching a fixed set of arms.
    norm_bound : float, optional
        A number B ≥ ‖θ*‖, the RKHS norm of the mean reward. It sets `eta` to the corrected β, so
        the two cannot both be given.
    norm_free : bool
        Regularise the coarse levels less, so that no bound on the norm is needed. It too sets
        `eta`. Without `gain_bound`, the policy guesses the information gain, and starts afresh
        with twice the guess whenever the contexts played since its last start have gained more.
        For that it keeps one more regression, on all those contexts.
    gain_bound : float, optional
        With `norm_free`, a number Γ that is at least the information gain of any `horizon` of the
        contexts on offer, repeats allowed. Regret is then linear in ‖θ*‖, and not quadratic.

    Examples
    --------
    >>> from kernelucb.kernels import Linear
    >>> policy = SupKernelUCB(Linear(), horizon=1000, n_arms=2, norm_bound=1.0)
    >>> choice = policy.select([[0.6, 0.0], [0.0, 1.0]])
    >>> choice.arm, choice.level
    (1, 1)
    >>> policy.update(choice, reward=0.5)
    """

    _solves_ahead = True

    def __init__(
        self,
        kernel: Any,
        gamma: float = 1.0,
        *,
        horizon: int,
        n_arms: int,
        delta: float = 0.05,
        eta: float | None = None,
        explore: str = "widest",
        seed: int | None = None,
        memory_budget: float = DEFAULT_BUDGET,
        norm_bound: float | None = None,
        norm_free: bool = False,
        gain_bound: float | None = None,
    ) -> None:
        super().__init__(seed)
        self.kernel = kernel
        self.gamma = _checks.positive(gamma, "gamma")
        self.horizon = _checks.whole(horizon, "horizon")
        self.n_arms = _checks.whole(n_arms, "n_arms")
        self.delta = _checks.probability(delta, "delta")
        if norm_free not in (True, False):
            raise ValueError(f"norm_free must be True or False, got {norm_free!r}")
        self.norm_free = bool(norm_free)
        self.gain_bound = None if gain_bound is None else _checks.positive(gain_bound, "gain_bound")
        self._schedule = self._scheduled(eta, norm_bound)
        self.norm_bound = None if norm_bound is None else float(norm_bound)
        self.eta = self._schedule.eta
        if explore not in ("widest", "first"):
            raise ValueError(f'explore must be "widest" or "first", got {explore!r}')
        self.explore = explore
        self.memory_budget = _checks.non_negative(memory_budget, "memory_budget")
        self._start(guess=1.0)

    def _scheduled(self, eta: float | None, norm_bound: float | None) -> Schedule:
        setting: State = {
            "horizon": self.horizon,
            "n_arms": self.n_arms,
            "gamma": self.gamma,
            "delta": self.delta,
        }
        if self.norm_free:
            if eta is not None or norm_bound is not None:
                raise ValueError("norm_free sets eta, so give neither eta nor norm_bound with it")
            return Schedule.without_a_norm(**setting, gain_bound=self.gain_bound)
        if self.gain_bound is not None:
            raise ValueError("gain_bound is for the norm-free policy; give norm_free=True too")
        if eta is None:
            eta = exploration_rate(**setting, norm_bound=norm_bound)
        elif norm_bound is not None:
            raise ValueError("norm_bound sets eta, so give only one of eta and norm_bound")
        return Schedule(self.horizon, self.gamma, _checks.non_negative(eta, "eta"))

    def _start(self, guess: float) -> None:
        """Empty all levels. `guess` is the information gain until which a doubling policy plays."""
        kernel = as_kernel(self.kernel)
        levels = range(1, _level_count(self.horizon) + 1)
        gammas = [self._schedule.level_gamma(level, guess) for level in levels]
        self._levels = [
            ExactRidge(kernel, each, self.memory_budget / len(gammas)) for each in gammas
        ]
        self._guess = guess
        self._all_played = ExactRidge(kernel, self.gamma) if self._schedule.doubles else None
        # The last offer, the level that decided on it, and the arms that were alive there.
        self._reached: tuple[ArmSet, int, Ints, ArmSet] | None = None

    def choose(self, arms: ArmSet) -> Pick:
        """The loop over levels of the paper's Algorithm 2. `bonus` is η·σ̂, and `wide` is 2⁻ˢ."""
        first, alive, offer = self._resumed(arms)
        known = SLACK * self.horizon**-0.5
        for level, ridge in enumerate(self._levels[first - 1 :], start=first):
            self._reached = (arms, level, alive, offer)
            wide = SLACK * 2.0**-level
            lazy = ridge.lazy_widths(offer) if self.explore == "widest" else None
            if lazy is not None and self.eta * lazy.max() > max(wide, known):
                return Pick(int(alive[self._best(self.eta * lazy)]), level)  # as below, but lazily
            mean, width = ridge.predict(offer)
            bonus = self.eta * width
            widest = bonus[bonus.argmax()]
            if widest <= known:  # all known well enough: exploit
                return Pick(int(alive[self._best(mean + bonus)]))
            if widest > wide:  # picked by width alone, so the level's rewards stay independent
                arm = (bonus > wide).argmax() if self.explore == "first" else self._best(bonus)
                return Pick(int(alive[arm]), level)
            score = mean + bonus
            (kept,) = (score >= score[score.argmax()] - 2 * wide).nonzero()
            if len(kept) < len(alive):
                alive = alive[kept]
                offer = take(offer, kept)
        raise AssertionError("the last level always exploits or explores")

    def _resumed(self, arms: ArmSet) -> tuple[int, Ints, ArmSet]:
        """Where the loop starts, since levels that have learnt nothing would act as before."""
        if self._reached and self._reached[0] is arms:
            return self._reached[1:]
        return 1, np.arange(len(arms)), arms

    def learn(self, context: Matrix, reward: float, played: Played) -> None:
        level = played.level
        if level is not None:
            self._levels[level - 1].add(played, reward)
            if self._reached and level < self._reached[1]:
                self._reached = None
        if self._all_played:
            self._all_played.add(played, reward)
            if self._all_played.log_determinant() / 2 > self._guess:
                self._start(2 * self._guess)

    def _settings(self) -> State:
        settings = super()._settings()
        sets_eta = self.norm_free or self.norm_bound is not None
        return settings | {"eta": None} if sets_eta else settings

    def _state(self) -> State:
        state: State = {"levels": [ridge.state() for ridge in self._levels]}
        if self._all_played:
            state |= {"guess": self._guess, "all_played": self._all_played.state()}
        return state

    def _restore(self, state: State) -> None:
        self._start(_checks.positive(state.get("guess", 1.0), "guess"))
        for ridge, learnt in zip(self._levels, state["levels"], strict=True):
            ridge.restore(learnt)
        if self._all_played:
            self._all_played.restore(state["all_played"])
