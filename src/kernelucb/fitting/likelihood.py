"""The learner's kernel, which is a mixture of four, and its most probable settings.

Each coordinate xⱼ is multiplied by √wⱼ, and these weights are the metric. A set of coordinates,
such as a text's words, can share one weight. The unknowns are the logarithms of the kernel's four
variances, of the noise and of each weight, with normal priors. The rows come in blocks, which count
as independent. Each step is Newton's, with the average information of Gilmour, Thompson and Cullis
(1995) for the Hessian. That needs only matrix products beside one inverse a block, and a few steps
suffice.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from kernelucb._types import Floats, Ints, Matrix
from kernelucb.kernels._base import Kernel
from kernelucb.kernels._standard import inner_products, squared_norms

_SOFTENING = 1e-6  # added to r², or the square root would magnify its rounding error near 0

_ROUGH_AT_ZERO, _SMOOTH_AT_ZERO = np.exp([-np.sqrt(_SOFTENING), -0.5 * _SOFTENING]).tolist()

CONSTANT, LINEAR, ROUGH, SMOOTH, NOISE, WEIGHTS = range(6)  # the places of the unknowns

_STEPS, _LONGEST_STEP, _GOOD_ENOUGH = 4, 1.5, 0.5  # the last is in units of log-probability
_REACH = 9.0  # no unknown goes further than this from its prior

# The priors' medians, for contexts that are always new and for those that come back. The latter are
# less smooth, since a wrong belief in smoothness can then hide the best arm for good. The first
# five are in units of the rewards' variance.
_IF_NEW = np.array([1.0, 0.8, 0.1, 0.6, 0.8, 2.5])
_IF_RETURNING = np.array([1.0, 0.2, 0.1, 0.6, 0.7, 3.2])
# For those five, the variances of their logarithms, and their least values. A policy that saw no
# signal at all would stop exploring.
_VARIANCES = np.array([0.5, 2.0, 1.0, 1.0, 0.5])
_LEAST = np.array([1e-3, 1e-9, 1e-9, 1e-2, 1e-2])
_ALL_SIGNALS = 0.1  # a further variance, which the first four share
# The variance of a weight's logarithm has a part that all coordinates share, one that it shares
# with its kind, and one of its own, which shrinks the metric under noise.
_SHARED, _OF_KIND, _OWN = 0.2, 0.3, 0.3


class Mixture(Kernel):
    """constant + linear·xᵀz + rough·exp(−r) + smooth·exp(−r²/2), where r = ‖x − z‖.

    Dense contexts come from `with_norms`, so that a row of kernel values takes one pass over them.
    """

    def __init__(self, constant: float, linear: float, rough: float, smooth: float) -> None:
        self.constant = constant
        self.linear = linear
        self.rough = rough
        self.smooth = smooth

    def parts(self, products: Floats, sums_of_norms: Floats) -> tuple[Floats, Floats, Floats]:
        """r and the rough and smooth terms, from xᵀz and ‖x‖² + ‖z‖², which it overwrites."""
        squared = sums_of_norms
        squared -= products
        squared -= products
        np.abs(squared, out=squared)
        squared += _SOFTENING
        distances = np.sqrt(squared)
        rough = np.negative(distances)
        np.exp(rough, out=rough)
        rough *= self.rough
        squared *= -0.5
        np.exp(squared, out=squared)
        squared *= self.smooth
        return distances, rough, squared

    def values(self, products: Floats, sums_of_norms: Floats) -> Floats:
        """The kernel from xᵀz and ‖x‖² + ‖z‖², which it overwrites."""
        _, rough, smooth = self.parts(products, sums_of_norms)
        products *= self.linear
        products += rough
        products += smooth
        products += self.constant
        return products

    def _row(self, context: Matrix, others: list[Matrix]) -> Floats:
        if sparse.issparse(context):
            return super()._row(context, others)
        coordinates = context[0].copy()
        coordinates[-1] = 0.0
        products = np.concatenate([each @ coordinates for each in others])
        norms = np.concatenate([each[:, -1] for each in others])
        return self.values(products, norms + context[0, -1])

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        if sparse.issparse(X):
            return self.values(inner_products(X, Y), squared_norms(X)[:, None] + squared_norms(Y))
        return self.values(X[:, :-1] @ Y[:, :-1].T, X[:, -1:] + Y[:, -1])

    def _diag(self, X: Matrix) -> Floats:
        norms = squared_norms(X) if sparse.issparse(X) else X[:, -1]
        at_zero = self.rough * _ROUGH_AT_ZERO + self.smooth * _SMOOTH_AT_ZERO
        return np.asarray(self.linear * norms + (self.constant + at_zero))


def with_norms(coordinates: Matrix) -> Matrix:
    """Dense coordinates, with ‖x‖² as one more column. Sparse ones stay as they are."""
    if sparse.issparse(coordinates):
        return coordinates
    return np.concatenate([coordinates, np.vecdot(coordinates, coordinates)[:, None]], axis=1)


class Block(NamedTuple):
    """Distinct contexts of one regression, with the count and the mean of their rewards."""

    coordinates: Floats  # those that have a weight each
    products: list[Floats]  # for each set that shares a weight, the contexts' inner products
    counts: Floats
    means: Floats


class Sample(NamedTuple):
    blocks: list[Block]
    repeats: float  # the rewards beyond each context's first
    squares: float  # the sum of squares of the rewards around their own context's mean


class _Solved(NamedTuple):
    """One block under some settings, with the factor of K + noise/count, and α."""

    scaled: Floats
    products: Floats
    distances: Floats
    rough: Floats
    smooth: Floats
    factor: Floats
    alpha: Floats


class Likelihood:
    """The weights are those of the single coordinates, of these `kinds`, and then of `sets` more.

    `returning` is as in `Fit`, and sets the priors.
    """

    def __init__(
        self, sample: Sample, kinds: Ints, sets: int, returning: float, mixture: bool
    ) -> None:
        self._sample = sample
        self._first_set = WEIGHTS + len(kinds)
        kinds = np.append(kinds, -1 - np.arange(sets))
        medians = (1 - returning) * np.log(_IF_NEW) + returning * np.log(_IF_RETURNING)
        self.prior = np.append(medians[:WEIGHTS], np.full(len(kinds), medians[WEIGHTS]))
        covariance = np.diag([*_VARIANCES, *[_OWN] * len(kinds)])
        covariance[:NOISE, :NOISE] += _ALL_SIGNALS
        covariance[WEIGHTS:, WEIGHTS:] += _SHARED + _OF_KIND * np.equal.outer(kinds, kinds)
        self.precision = np.linalg.inv(covariance)
        if not mixture:
            self.prior[[LINEAR, ROUGH]] = np.log(_LEAST[[LINEAR, ROUGH]])
        self._least = self.prior - _REACH
        self._least[:WEIGHTS] = np.maximum(self._least[:WEIGHTS], np.log(_LEAST))

    def most_probable(self, start: Floats) -> Floats:
        """The unknowns, by damped Newton steps. One that presses on its least value stays there."""
        point = start.clip(self._least, self.prior + _REACH)
        value, solved = self.evaluate(point)
        for _ in range(_STEPS):
            gradient, information = self.derivatives(point, solved)
            free = (point > self._least + 1e-3) | (gradient > 0)
            step = np.zeros(len(point))
            step[free] = lapack.dposv(information[np.ix_(free, free)], gradient[free])[1]
            if gradient @ step < _GOOD_ENOUGH:
                break
            step *= min(1.0, _LONGEST_STEP / abs(step).max())
            for share in (1.0, 0.3):
                trial = (point + share * step).clip(self._least, self.prior + _REACH)
                trial_value, trial_solved = self.evaluate(trial)
                if trial_value > value:
                    point = trial
                    value = trial_value
                    solved = trial_solved
                    break
            else:
                break
        return point

    def signal_gain(self, point: Floats) -> float:
        """The log-likelihood of these unknowns, less that of noise around one common mean."""
        sample = self._sample
        away = point - self.prior
        fitted = self.evaluate(point)[0] + 0.5 * float(away @ self.precision @ away)
        count = sample.repeats + sum(len(block.counts) for block in sample.blocks)
        squares = sample.squares + sum(counts @ means**2 for *_, counts, means in sample.blocks)
        logs = sum(np.log(block.counts).sum() for block in sample.blocks)
        return fitted + 0.5 * float(count * (np.log(squares / count) + 1) - logs)

    def evaluate(self, point: Floats) -> tuple[float, list[_Solved]]:
        """The log-probability, up to a constant, and what `derivatives` needs."""
        sample = self._sample
        away = point - self.prior
        solved = []
        kernel = Mixture(*np.exp(point[:NOISE]))
        noise = np.exp(point[NOISE])
        roots = np.exp(0.5 * point[WEIGHTS : self._first_set])
        of_repeats = sample.repeats * point[NOISE] + sample.squares / noise
        twice = of_repeats + away @ self.precision @ away
        for coordinates, of_sets, counts, means in sample.blocks:
            scaled = coordinates * roots
            products = inner_products(scaled, scaled)
            for weight, each in zip(np.exp(point[self._first_set :]), of_sets, strict=True):
                products += weight * each
            norms = products.diagonal()
            distances, rough, smooth = kernel.parts(products, norms[:, None] + norms)
            gram = kernel.linear * products
            for term in (rough, smooth, kernel.constant):
                gram += term
            gram.flat[:: len(gram) + 1] += noise / counts + 1e-10 * gram.diagonal()
            factor, alpha, _ = lapack.dposv(gram.T, means, overwrite_a=True)
            twice += means @ alpha + 2 * np.log(factor.diagonal()).sum()
            solved.append(_Solved(scaled, products, distances, rough, smooth, factor, alpha))
        return -0.5 * float(twice), solved

    def derivatives(self, point: Floats, solved: list[_Solved]) -> tuple[Floats, Floats]:
        """The gradient ½(αᵀKᵢα − tr K⁻¹Kᵢ) and information ½(Kᵢα)ᵀK⁻¹(Kⱼα), plus the priors'."""
        sample = self._sample
        constant, linear, *_, noise = np.exp(point[:WEIGHTS])
        gradient = self.precision @ (self.prior - point)
        information = self.precision.copy()
        gradient[NOISE] += 0.5 * (sample.squares / noise - sample.repeats)
        information[NOISE, NOISE] += 0.5 * sample.squares / noise
        for block, each in zip(sample.blocks, solved, strict=True):
            root = lapack.dtrtri(np.triu(each.factor), overwrite_c=True)[0]
            alpha = each.alpha
            inverse = root @ root.T
            by_noise = noise / block.counts
            terms = linear * each.products, each.rough, each.smooth
            pairs = zip(np.exp(point[self._first_set :]), block.products, strict=True)
            of_sets = [weight * products for weight, products in pairs]
            moved_by_weights, traces_of_weights = _of_weights(each, of_sets, inverse, linear)
            moved = [np.full(len(alpha), constant * alpha.sum()), *(term @ alpha for term in terms)]
            traces = [constant * inverse.sum(), *(np.vdot(inverse, term) for term in terms)]
            columns = np.column_stack([*moved, by_noise * alpha, moved_by_weights])
            gradient += 0.5 * (alpha @ columns)
            gradient -= 0.5 * np.append([*traces, inverse.diagonal() @ by_noise], traces_of_weights)
            whitened = root.T @ columns
            information += 0.5 * (whitened.T @ whitened)
        return gradient, information


def _of_weights(
    each: _Solved, of_sets: list[Floats], inverse: Floats, linear: float
) -> tuple[Floats, Floats]:
    """Kⱼα and tr K⁻¹Kⱼ for each weight, where Kⱼ = ∂k/∂r²·(xⱼ − zⱼ)² + linear·xⱼzⱼ."""
    slope = each.rough / each.distances
    X = each.scaled
    alpha = each.alpha
    slope += each.smooth
    slope *= -0.5
    np.fill_diagonal(slope, 0.0)  # there it multiplies 0, and would only add rounding errors
    squares, weighted = X * X, inverse * slope  # expanded, all coordinates take one product
    moved = squares * (slope @ alpha)[:, None] + slope @ (squares * alpha[:, None])
    moved += X * (linear * (alpha @ X) - 2 * (slope @ (X * alpha[:, None])))
    traces = 2 * weighted.sum(axis=0) @ squares
    traces = traces + (((linear * inverse - 2 * weighted) @ X) * X).sum(axis=0)
    for products in of_sets:
        norms = products.diagonal()
        derivative = (
            slope * (norms[:, None] + norms - 2 * products + _SOFTENING) + linear * products
        )
        moved = np.column_stack([moved, derivative @ alpha])
        traces = np.append(traces, np.vdot(inverse, derivative))
    return moved, traces
