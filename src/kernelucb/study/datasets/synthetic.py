"""Rewards whose mean lies in [0, 1] by construction, with an exactly known norm."""

from typing import Self

import numpy as np
from pydantic import model_validator

from kernelucb._types import Floats, State
from kernelucb.kernels import Kernel
from kernelucb.study.datasets.kind import DatasetKind, Size
from kernelucb.study.environments import PoolEnvironment, reward_rule
from kernelucb.study.game import Dataset, Environment, Episode
from kernelucb.study.settings import (
    AtLeastTwo,
    Checked,
    Count,
    NonNegative,
    Text,
    kernel_of,
    module_of,
)

_CENTRES = 4


class KernelSpec(Checked, extra="allow"):
    """A kernel's `kind`, and its settings, which are numbers or lists of them."""

    __pydantic_extra__: dict[str, float | list[float]]
    kind: Text


class Synthetic(DatasetKind):
    """data/synthetic.md explains the settings."""

    kernel: KernelSpec
    arms: AtLeastTwo
    dimension: Count
    fresh: bool = False
    subspace: Count | None = None
    step: bool = False
    noise: NonNegative | None = None

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        kernel = kernel_of(self.kernel.model_dump())
        linear = self.kernel.kind == "linear"
        if not linear and not _is_a_similarity(kernel, self.dimension):
            raise ValueError("rewards in [0, 1] need a linear, or a positive stationary, kernel")
        if self.subspace and not (linear and 2 <= self.subspace <= self.dimension):
            raise ValueError("subspace needs the linear kernel, and a value from 2 to dimension")
        if (linear or self.step) and self.dimension < 2:
            raise ValueError("dimension must be at least 2 for a linear or a step reward")
        if linear and self.step:
            raise ValueError("step needs a stationary kernel")
        return self

    @classmethod
    def environment(cls, dataset: Dataset) -> Environment:
        return PoolEnvironment(dataset) if "contexts" in dataset.data else _Fresh(dataset)

    def size(self) -> Size:
        pool = None if self.fresh else self.arms
        primal = self.kernel.kind == "linear"
        return Size(self.arms, pool, self.dimension, primal, has_actions=not self.fresh)

    def modules(self) -> list[str]:
        own = [module_of(self.kernel.kind)] if ":" in self.kernel.kind else []
        return super().modules() + own

    def has_bound(self) -> bool:
        return not self.step and self.noise is None

    def make(self, rng: np.random.Generator) -> Dataset:
        kernel = self.kernel.model_dump()
        arms = self.arms
        dimension = self.dimension
        fresh = self.fresh
        subspace = self.subspace
        step = self.step
        data: State = {"dimension": dimension, "step": step, "noise": self.noise}
        if kernel["kind"] == "linear":
            # x = (1, u)/√2 and θ = (1, w)/√2, for unit u and w, give xᵀθ = (1 + uᵀw)/2.
            data["basis"] = np.linalg.qr(rng.normal(size=(dimension, subspace or dimension)))[0].T
            centres = _contexts(data, rng, 1)
            weights = np.ones(1)
        else:
            centres = _contexts(data, rng, _CENTRES)
            weights = rng.uniform(0.3, 1.0, _CENTRES)
        # f = Σ αⱼk(·, zⱼ) ≥ 0 has ‖θ*‖² = αᵀKα, and f(x) ≤ ‖θ*‖·√k(x, x) = ‖θ*‖.
        norm = float(np.sqrt(weights @ kernel_of(kernel)(centres) @ weights))
        data |= {"centres": centres, "weights": weights / norm}
        norm = 1.0
        if not fresh:
            contexts = _contexts(data, rng, arms)
            means = _means(kernel, data, contexts)
            if not step:  # on known arms the top can be set exactly
                norm = 0.9 / float(means.max())
            data |= {"contexts": contexts, "means": norm * means, "weights": norm * data["weights"]}
        offer = f"{arms} fresh contexts a round" if fresh else f"{arms} fixed arms"
        space = f"{subspace} of {dimension}" if subspace else dimension
        shape = {"rbf": "RBF", "matern": "Matérn"}.get(kernel["kind"], kernel["kind"].title())
        description = f"{'Discontinuous' if step else shape} reward; {offer} in {space} dimensions"
        if step:
            why = "the reward is discontinuous, so it lies outside the kernel's RKHS"
            return Dataset(kernel, arms, data, description, no_bound=why)
        if self.noise is not None:
            description += f"; normal noise of deviation {self.noise:g}"
            return Dataset(kernel, arms, data, description, norm, "its rewards are not 0 or 1")
        return Dataset(kernel, arms, data, description, theta_norm=norm, no_bound="")


class _Fresh(Environment):
    """New contexts in every round. The reward is Σ weights·k(centres, x), or a step."""

    def episode(self, rng: np.random.Generator, horizon: int) -> Episode:
        contexts = _contexts(self.dataset.data, rng, horizon * self.dataset.n_arms)
        means = _means(self.dataset.kernel, self.dataset.data, contexts).reshape(horizon, -1)
        rule = reward_rule(self.dataset.data.get("noise"), rng, horizon)
        rewards = rule(np.arange(horizon)[:, None], means)
        return Episode.of(contexts.reshape(*means.shape, -1), means, rewards)


def _is_a_similarity(kernel: Kernel, dimension: int) -> bool:
    """Whether k(x, x) = 1, and the kernel is positive, along the diagonal of the unit cube."""
    diagonal = np.outer(np.linspace(0, 1, 200), np.ones(dimension))
    values = kernel(diagonal[:1], diagonal)[0]
    return bool(np.allclose(kernel.diag(diagonal), 1) and values.min() >= 0 and values[1] > 0)


def _contexts(data: State, rng: np.random.Generator, count: int) -> Floats:
    """Uniform in the unit cube or, for a linear reward, unit vectors (1, u)/√2 in its subspace."""
    if "basis" not in data:
        return rng.random((count, int(data["dimension"])))
    directions = rng.normal(size=(count, len(data["basis"]) - 1))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return np.asarray(np.column_stack([np.ones(count), directions]) @ data["basis"] / np.sqrt(2))


def _means(kernel: State, data: State, contexts: Floats) -> Floats:
    if data["step"]:  # a 3 × 3 checkerboard
        return np.where(np.floor(3 * contexts[:, :2]).sum(axis=1) % 2 == 1, 0.8, 0.2)
    return np.asarray(kernel_of(kernel)(contexts, data["centres"]) @ data["weights"])
