"""Joint draws of the arms' mean rewards from an exact regressor, for Thompson sampling."""

import math

import numpy as np
from scipy.linalg import blas, lapack

from kernelucb._arms import ArmSet, one_below_another, pool_of, rows_of
from kernelucb._types import Floats, Matrix
from kernelucb.kernels._base import Kernel, not_positive
from kernelucb.ridge.base import History, with_room
from kernelucb.ridge.exact import ExactRidge
from kernelucb.ridge.posterior import Posterior
from kernelucb.ridge.primal import PrimalRidge

_FEW, _MOST = 256, 10_000  # arms on offer; the Gram matrix of the most takes 800 MB
_ROUNDING = 1e-12  # of a covariance, as a share of k(x, x)
_BATCH = 32  # decisions whose draws from the prior are one matrix product


class Sampler:
    """Draws from N(μ̂, scale²·C/γ), where C is the GP's posterior covariance.

    The method depends on the number of arms, and on no cache, so neither does any draw.
    """

    def __init__(self, kernel: Kernel, gamma: float, scale: float, seed: int) -> None:
        self._kernel = kernel
        self._gamma = gamma
        self._scale = scale
        self._seed = seed
        self.forget()

    def forget(self) -> None:
        self._prior: _Prior | None = None

    def draw(
        self, ridge: ExactRidge, arms: ArmSet, rng: np.random.Generator, decision: int
    ) -> Floats:
        if len(arms) <= _FEW:
            return self._from_covariance(ridge, arms, rng)
        model = ridge.whole_model(pool_of(arms).contexts.shape[1])
        if isinstance(model, PrimalRidge):
            return model.draw(arms.contexts, self._scale, rng)
        if len(arms) > _MOST:
            raise ValueError(
                f"arms has {len(arms):,} rows, and a joint draw takes at most {_MOST:,}; offer a "
                "random subset in each round, or use KernelUCB"
            )
        return self._from_prior(model.posterior, arms, rng, decision)

    def _from_covariance(self, ridge: ExactRidge, arms: ArmSet, rng: np.random.Generator) -> Floats:
        """Factorise C, with just enough on its diagonal to outweigh rounding."""
        mean, variance, covariance = ridge.joint(arms)
        jitter = _ROUNDING * self._kernel._diag(arms.contexts) + 1e-300
        for widening in (1.0, 1e3, 1e6):
            covariance.flat[:: len(arms) + 1] = variance + widening * jitter
            upper, failed = lapack.dpotrf(covariance.T, clean=False)
            if not failed:
                deviation: Floats = blas.dtrmv(upper, rng.standard_normal(len(arms)), trans=True)
                return mean + self._scale / math.sqrt(self._gamma) * deviation
        raise not_positive("the arms' covariance has a negative eigenvalue")

    def _from_prior(
        self, posterior: Posterior, arms: ArmSet, rng: np.random.Generator, decision: int
    ) -> Floats:
        """Matheron's rule: draw f from the prior and ε like the noise, and regress y − f − ε.

        Then f plus that regression has the posterior's law, and only the prior is ever factorised.
        """
        history = posterior.history
        spread = self._scale / math.sqrt(self._gamma)
        if not (self._prior and self._prior.is_for(arms) and self._prior.takes_in(history)):
            self._prior = None  # to free its memory first
            self._prior = _Prior(self._kernel, arms, history)
        prior = self._prior
        draw = spread * prior.draw(self._seed, decision)
        if not len(history):
            return draw
        counts = np.array(history.counts)
        noise = self._scale * rng.standard_normal(len(counts)) / np.sqrt(counts)
        residuals = np.array(history.sums) / counts - draw[prior.places] - noise
        return draw[: len(arms)] + posterior.interpolation(residuals) @ prior.cross[: len(counts)]


class _Prior:
    """A square root of the Gram matrix of some arms, and then of the other played contexts."""

    def __init__(self, kernel: Kernel, arms: ArmSet, history: History) -> None:
        self._kernel = kernel
        self._arms = arms
        self._contexts = arms.contexts
        self._known = History()  # the distinct contexts
        self._rows: list[int] = []  # their rows in the Gram matrix
        self._note(self._contexts, 0)
        played = history.contexts
        every = self._contexts
        others = [i for i in range(len(history)) if not self._known.holds(played[i : i + 1])]
        if others:
            self._note(played[others], len(arms))
            every = one_below_another([every, played[others]])
        gram = np.empty((every.shape[0],) * 2)
        diagonal = kernel._diag(every)
        for start in range(0, len(gram), 256):  # the lower triangle
            end = min(start + 256, len(gram))
            gram[start:end, :end] = kernel._matrix(every[start:end], every[:end])
        np.fill_diagonal(gram, diagonal)
        upper, order, rank, _ = lapack.dpstrf(gram.T, _ROUNDING * diagonal.max(), overwrite_a=True)
        self._root = np.triu(upper[:rank])
        self._order = np.argsort(order)
        self._batch: tuple[int, Floats] | None = None
        self.places: list[int] = []  # of the history's contexts
        self.cross: Floats = np.empty((0, len(arms)))  # their kernel with the arms
        self.takes_in(history)

    def is_for(self, arms: ArmSet) -> bool:
        same_rows = np.array_equal(np.asarray(rows_of(arms)), np.asarray(rows_of(self._arms)))
        return same_rows and pool_of(arms) is pool_of(self._arms)

    def takes_in(self, history: History) -> bool:
        """Note the history's new contexts, or return False if the root does not cover one."""
        first = len(self.places)
        if first < len(history):
            new = history.contexts[first:]
            contexts = [new[i : i + 1] for i in range(new.shape[0])]
            if not all(map(self._known.holds, contexts)):
                return False
            self.cross = with_room(self.cross, len(history))
            self.cross[first : len(history)] = self._kernel._matrix(new, self._contexts)
            self.places += [self._rows[self._known.index(context)] for context in contexts]
        return True

    def draw(self, seed: int, decision: int) -> Floats:
        """This decision's draw from the prior. It does not depend on which others were made."""
        batch, at = divmod(decision, _BATCH)
        if self._batch is None or self._batch[0] != batch:
            rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[batch]))
            self._batch = batch, rng.standard_normal((len(self._root), _BATCH)).T @ self._root
        return np.asarray(self._batch[1][at].take(self._order))

    def _note(self, contexts: Matrix, first: int) -> None:
        for row in range(contexts.shape[0]):
            if self._known.add(contexts[row : row + 1], 0.0, 0.0) == len(self._rows):
                self._rows.append(first + row)
