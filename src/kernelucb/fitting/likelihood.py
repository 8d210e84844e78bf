"""The learner's model of the rewards, and its most probable settings.

The mean reward of action a in context x is g(x, a) + hₐ(x): a part that all actions share, and a
part of each action's own. The covariance of two such means is

    constant + shared(z, z′) + [same action]·(level + own(z, z′)),

where z holds the coordinates of the context and of the action's features. The kernels `shared` and
`own` divide one `Mixture` between them: its linear term by one share, and the rest by another. Each
coordinate is multiplied by √wⱼ, and these weights are the metric. A set of coordinates, such as a
text's words, can share one weight.

The unknowns are the logarithms of the variances and of the weights, and the log-odds of `own`'s
shares. They have normal priors. The rows come in blocks, which count as independent. Each step is
Newton's, with the average information of Gilmour, Thompson and Cullis (1995) for the Hessian. That
needs only matrix products beside one inverse a block, and a few steps suffice.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.linalg import lapack

from kernelucb._types import Floats, Ints, Matrix
from kernelucb.kernels._base import Kernel
from kernelucb.kernels._standard import inner_products, squared_norms

_SOFTENING = 1e-6  # added to r², or the square root would magnify its rounding error near 0

_ROUGH_AT_ZERO, _SMOOTH_AT_ZERO = np.exp([-np.sqrt(_SOFTENING), -0.5 * _SOFTENING]).tolist()

# The places of the unknowns.
CONSTANT, LINEAR, ROUGH, SMOOTH, NOISE, LEVEL, OWN_LINEAR, OWN_CURVED, WEIGHTS = range(9)

_STEPS, _LONGEST_STEP, _GOOD_ENOUGH = 4, 1.5, 0.5  # the last is in units of log-probability
_TO_NOISE = np.array([0, 0.1, 0.4, 0.85])  # the shares that are cross-validated
_VALIDATED = 4  # on so many blocks
_REACH = 9.0  # no unknown goes further than this from its prior

# The priors' medians, for contexts that are always new and for those that come back. The latter are
# less smooth, since a wrong belief in smoothness can then hide the best arm for good. The variances
# are in units of the rewards' variance.
_IF_NEW = np.array([1.0, 0.8, 0.1, 0.6, 0.8, 0.2, 1.0, 1.0, 2.5])
_IF_RETURNING = np.array([1.0, 0.12, 0.1, 0.6, 0.7, 0.2, 1.0, 1.0, 5.0])
# The variances of the unknowns before the weights. That of the level is small: after a few rewards
# the likelihood says that all actions are alike, and a policy that believed it would stop
# exploring.
_VARIANCES = np.array([0.5, 2.0, 1.0, 1.0, 0.5, 0.8, 1.0, 1.0])
_ALL_SIGNALS = 0.2  # a further variance, which the mixture's three terms share
_FIRMER = 0.7  # the share by which the curved terms' variances are less, if contexts come back
_BOTH_SHARES = 3.0  # and one that the two log-odds share
_LEAST_NOISE = 1e-2
_ABSENT = 1e-12  # the median of a term that is left out
# The variance of a weight's logarithm has a part that all coordinates share, one that it shares
# with its kind, and one of its own, which shrinks the metric under noise.
_SHARED, _OF_KIND, _OF_ITS_OWN = 0.2, 0.3, 0.3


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
    """Distinct pairs of a context and an action, with the count and the mean of their rewards."""

    coordinates: Floats  # those that have a weight each
    products: list[Floats]  # for each set that shares a weight, the contexts' inner products
    is_same: Any  # for each two rows, whether they have the same action
    counts: Floats
    means: Floats


class Sample(NamedTuple):
    blocks: list[Block]
    repeats: float  # the rewards beyond each context's first
    squares: float  # the sum of squares of the rewards around their own context's mean


class _Solved(NamedTuple):
    """One block under some settings, with the factor of K + noise/count, and α."""

    scaled: Floats
    distances: Floats
    of_products: Floats  # for each two rows, the factor on their inner product
    linear: Floats
    rough: Floats
    smooth: Floats
    factor: Floats
    alpha: Floats


class Setting(NamedTuple):
    """What the priors depend on, apart from the coordinates."""

    returning: float  # as in `Fit`
    signal: float  # a factor on the mixture's variances
    level: float  # a factor on the variance of an action's own level
    detail: float  # a factor on the weights, which shortens the length scale
    own_odds: float  # of the own part's shares. At 0, it does not depend on the context.
    is_mixture: bool  # or else the linear and the rough term are left out


class Likelihood:
    """The weights are those of the single coordinates, of these `kinds`, and of `sets` more."""

    def __init__(self, sample: Sample, kinds: Ints, sets: int, setting: Setting) -> None:
        self._sample = sample
        self._first_set = WEIGHTS + len(kinds)
        kinds = np.append(kinds, -1 - np.arange(sets))
        medians = _IF_NEW ** (1 - setting.returning) * _IF_RETURNING**setting.returning
        medians[LINEAR:NOISE] *= setting.signal
        medians[LEVEL] *= setting.level
        medians[WEIGHTS] *= setting.detail
        medians[LINEAR] /= setting.detail
        medians[OWN_LINEAR:WEIGHTS] = setting.own_odds or _ABSENT
        if not setting.is_mixture:
            medians[[LINEAR, ROUGH]] = _ABSENT
        self.prior = np.log(np.append(medians[:WEIGHTS], np.full(len(kinds), medians[WEIGHTS])))
        covariance = np.diag([*_VARIANCES, *[_OF_ITS_OWN] * len(kinds)])
        covariance[LINEAR:NOISE, LINEAR:NOISE] += _ALL_SIGNALS
        covariance[ROUGH:NOISE, ROUGH:NOISE] *= 1 - _FIRMER * setting.returning
        covariance[OWN_LINEAR:WEIGHTS, OWN_LINEAR:WEIGHTS] += _BOTH_SHARES
        covariance[WEIGHTS:, WEIGHTS:] += _SHARED + _OF_KIND * np.equal.outer(kinds, kinds)
        self.precision = np.linalg.inv(covariance)
        self._least = self.prior - _REACH
        self._least[NOISE] = np.log(_LEAST_NOISE)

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

    def with_validated_noise(self, point: Floats) -> Floats:
        """These unknowns, or those that take a share of the curved terms for noise.

        It returns the ones that best predict left-out rewards. If a few similar contexts have
        nearly equal rewards, as people who rate everything alike do, the likelihood takes all the
        noise for a quickly varying function. The means would then fit the noise.
        """
        every = self._sample.blocks
        blocks = every[:: -math.ceil(len(every) / _VALIDATED)]
        trials = np.tile(point, (len(_TO_NOISE), 1))
        curved = np.exp(point[ROUGH:NOISE]).sum()
        trials[:, ROUGH:NOISE] += np.log1p(-_TO_NOISE)[:, None]
        trials[:, NOISE] = np.log(np.exp(point[NOISE]) + _TO_NOISE * curved)
        errors = np.zeros(len(trials))
        for at, trial in enumerate(trials):
            for block, each in zip(blocks, self.evaluate(trial, blocks)[1], strict=True):
                left_out = each.alpha / lapack.dpotri(each.factor)[0].diagonal()
                errors[at] += block.counts @ left_out**2
        return np.asarray(trials[errors.round(6).argmin()])

    def evaluate(
        self, point: Floats, blocks: list[Block] | None = None
    ) -> tuple[float, list[_Solved]]:
        """The log-probability, up to a constant, and what `derivatives` needs."""
        sample = self._sample
        away = point - self.prior
        solved = []
        constant, *terms, noise, level, linear_odds, curved_odds = np.exp(point[:WEIGHTS])
        kernel = Mixture(0.0, *terms)
        roots = np.exp(0.5 * point[WEIGHTS : self._first_set])
        of_repeats = sample.repeats * point[NOISE] + sample.squares / noise
        twice = of_repeats + away @ self.precision @ away
        for coordinates, of_sets, is_same, counts, means in blocks or sample.blocks:
            scaled = coordinates * roots
            products = inner_products(scaled, scaled)
            for weight, each in zip(np.exp(point[self._first_set :]), of_sets, strict=True):
                products += weight * each
            norms = products.diagonal()
            distances, rough, smooth = kernel.parts(products, norms[:, None] + norms)
            of_products = np.where(is_same, kernel.linear, kernel.linear / (1 + linear_odds))
            products *= of_products
            shares = np.where(is_same, 1.0, 1 / (1 + curved_odds))
            rough *= shares
            smooth *= shares
            gram = np.where(is_same, constant + level, constant)
            for term in (products, rough, smooth):
                gram += term
            gram.flat[:: len(gram) + 1] += noise / counts + 1e-10 * gram.diagonal()
            factor, alpha, _ = lapack.dposv(gram.T, means, overwrite_a=True)
            twice += means @ alpha + 2 * np.log(factor.diagonal()).sum()
            parts = products, rough, smooth
            solved.append(_Solved(scaled, distances, of_products, *parts, factor, alpha))
        return -0.5 * float(twice), solved

    def derivatives(self, point: Floats, solved: list[_Solved]) -> tuple[Floats, Floats]:
        """The gradient ½(αᵀKᵢα − tr K⁻¹Kᵢ) and information ½(Kᵢα)ᵀK⁻¹(Kⱼα), plus the priors'."""
        sample = self._sample
        constant, *_, noise, level = np.exp(point[:OWN_LINEAR])
        own_linear, own_curved = special.expit(point[OWN_LINEAR:WEIGHTS])
        gradient = self.precision @ (self.prior - point)
        information = self.precision.copy()
        gradient[NOISE] += 0.5 * (sample.squares / noise - sample.repeats)
        information[NOISE, NOISE] += 0.5 * sample.squares / noise
        for block, each in zip(sample.blocks, solved, strict=True):
            root = lapack.dtrtri(np.triu(each.factor), overwrite_c=True)[0]
            alpha = each.alpha
            inverse = root @ root.T
            is_other = block.is_same - 1.0
            changes = [np.full(inverse.shape, constant), each.linear, each.rough, each.smooth]
            changes += [np.diag(noise / block.counts), level * block.is_same]
            changes += [own_linear * is_other * each.linear]
            changes += [own_curved * is_other * (each.rough + each.smooth)]
            pairs = zip(np.exp(point[self._first_set :]), block.products, strict=True)
            of_sets = [weight * products for weight, products in pairs]
            moved, traces = _of_weights(each, of_sets, inverse)
            columns = np.column_stack([*(change @ alpha for change in changes), moved])
            gradient += 0.5 * (alpha @ columns)
            gradient -= 0.5 * np.append([np.vdot(inverse, change) for change in changes], traces)
            whitened = root.T @ columns
            information += 0.5 * (whitened.T @ whitened)
        return gradient, information


def _of_weights(each: _Solved, of_sets: list[Floats], inverse: Floats) -> tuple[Floats, Floats]:
    """Kⱼα and tr K⁻¹Kⱼ for each weight, where Kⱼ = ∂k/∂r²·(xⱼ − zⱼ)² + linear·xⱼzⱼ."""
    slope = each.rough / each.distances
    X = each.scaled
    linear = each.of_products
    alpha = each.alpha
    slope += each.smooth
    slope *= -0.5
    np.fill_diagonal(slope, 0.0)  # there it multiplies 0, and would only add rounding errors
    squares, weighted = X * X, inverse * slope  # expanded, all coordinates take one product
    moved = squares * (slope @ alpha)[:, None] + slope @ (squares * alpha[:, None])
    combined = linear - 2 * slope
    moved += X * (combined @ (X * alpha[:, None]))
    traces = 2 * weighted.sum(axis=0) @ squares + (((inverse * combined) @ X) * X).sum(axis=0)
    for products in of_sets:
        norms = products.diagonal()
        derivative = (
            slope * (norms[:, None] + norms - 2 * products + _SOFTENING) + linear * products
        )
        moved = np.column_stack([moved, derivative @ alpha])
        traces = np.append(traces, np.vdot(inverse, derivative))
    return moved, traces
