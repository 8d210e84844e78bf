"""Seeded runs of a configured policy on a dataset."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from kernelucb._types import State
from kernelucb.study.game import Environment, Episode, Trace, play, seed_for, stream
from kernelucb.study.policies import policy_kind
from kernelucb.theory import exploration_rate


@dataclass(frozen=True)
class Experiment:
    """All that decides a run's numbers, apart from the seed.

    Beside the policy's own, `parameters` may hold `length_scale_factor`, which stretches the
    comparison's kernels, and `eta_over_root_gamma`, which sets η.
    """

    environment: Environment | Callable[[int], Environment]  # for all seeds, or from a seed
    dataset: str  # its name, from which the random streams follow, unless it is `seeded_as` another
    kind: str  # of policy
    horizon: int
    delta: float = 0.05
    parameters: State = field(default_factory=dict)
    tuning: bool = False  # tuning draws from streams that no reported run uses
    learns_constant: bool = False  # as in the comparison; Theorem 1 gets the dataset's own kernel
    longest: int | None = None  # play the start of the rounds of this horizon, to pair horizons
    seeded_as: str | None = None

    def instance(self, seed: int) -> Environment:
        if isinstance(self.environment, Environment):
            return self.environment
        return self.environment(seed)

    def episode(self, seed: int) -> Episode:
        """The rounds of this seed. They are the same for every policy."""
        rng = stream("episode", self.tuning, self.seeded_as or self.dataset, seed)
        instance = self.instance(seed)
        draw = instance.tuning_episode if self.tuning else instance.episode
        episode = draw(rng, self.longest or self.horizon)
        return episode.first(self.horizon) if self.longest else episode

    def parameters_for(self, n_arms: int) -> State:
        """The parameters with their η. A built-in kind that is given none gets Theorem 1's."""
        own = dict(self.parameters)
        eta = policy_kind(self.kind).parameters.model_fields.get("eta")
        if own.pop("eta_over_root_gamma", None) is not None:
            own["eta"] = self.eta()
        elif ":" not in self.kind and eta and eta.default is not None:
            theorems = exploration_rate(horizon=self.horizon, n_arms=n_arms, delta=self.delta)
            own.setdefault("eta", theorems)
        return own

    def policy(self, seed: int) -> Any:
        """A new policy, for this seed's instance."""
        kind = policy_kind(self.kind)
        instance = self.instance(seed)
        own = self.parameters_for(instance.dataset.n_arms)
        factor = own.pop("length_scale_factor", 1.0)
        kernel, linear_kernel = instance.kernels(
            factor if self.learns_constant else None, on_features=not kind.traits.takes_row_numbers
        )
        run = {
            "kernel": kernel,
            "linear_kernel": linear_kernel,
            "horizon": self.horizon,
            "n_arms": instance.dataset.n_arms,
            "delta": self.delta,
            "seed": seed_for("ties", self.tuning, self.seeded_as or self.dataset, seed),
        }
        return kind.build(run, own, instance)

    def run(self, seed: int) -> Trace:
        return play(self.policy(seed), self.episode(seed))

    def with_parameters(self, parameters: State) -> "Experiment":
        return replace(self, parameters=self.parameters | parameters)

    def eta(self) -> float:
        """The η that `eta_over_root_gamma` stands for. A policy without a γ counts it as 1."""
        ratio = self.parameters["eta_over_root_gamma"]
        gamma = self.parameters.get("gamma", 1.0)
        return float(ratio * math.sqrt(gamma))
