"""The time of a run of each policy of the comparison, over KernelUCB's on the same contexts."""

import time

import numpy as np
from scipy import sparse

from kernelucb._arms import ArmSet
from kernelucb._types import Floats, Matrix, State
from kernelucb.kernels import RBF, Linear
from kernelucb.kernels._derived import with_constant
from kernelucb.kernels._standard import squared_norms
from kernelucb.study.game import Episode, play, stream
from kernelucb.study.policies import built_in_policies, policy_kind

# The form of the contexts, their number (0 for new ones in every round), and how many are on offer.
CASES = {
    "100 fixed, dense": ("dense", 100, 100),
    "2,000 fixed, dense": ("dense", 2000, 2000),
    "6 fresh, dense": ("dense", 0, 6),
    "1,000 fixed, sparse": ("sparse", 1000, 1000),
    "20 of 1,000, sparse": ("sparse", 1000, 20),
    "6 fresh, sparse": ("sparse", 0, 6),
}
_PARAMETERS = {"gamma": 0.3, "eta": 0.5}  # typical of what tuning picks
_FEATURES, _WORDS, _REPEATS = 5, 5000, 3


def benchmark_policies(scale: float) -> list[State]:
    """For each case and built-in kind, the CPU seconds of the quickest of three runs."""
    rows = []
    horizon = max(20, round(1000 * scale))
    for case, (form, pool, offered) in CASES.items():
        kernel = with_constant(RBF(0.5 if form == "dense" else 1.0), 1.0)
        given: State = {"kernel": kernel, "linear_kernel": with_constant(Linear(), 1.0)}
        given |= {"horizon": horizon, "n_arms": offered, "delta": 0.05, "seed": 0}
        kinds = {name: policy_kind(name) for name in built_in_policies()}
        seconds: dict[str, float] = {}
        for name, kind in [*kinds.items()] * _REPEATS:  # in turns, so a slow spell hits all alike
            traits = kind.traits
            fixed = pool == offered
            has_actions = fixed and form == "dense"
            if (has_actions or not traits.needs_actions) and (fixed or not traits.fixed_arms_only):
                own = {key: value for key, value in _PARAMETERS.items() if key in kind.tuned}
                episode = _episode(form, pool, offered, horizon)
                started = time.process_time()
                play(kind.build(given, own), episode)
                seconds[name] = min(seconds.get(name, np.inf), time.process_time() - started)
        rows += [
            {"case": case, "kind": name, "seconds": own, "relative": own / seconds["kernel_ucb"]}
            for name, own in seconds.items()
        ]
    return rows


def _episode(form: str, pool: int, offered: int, horizon: int) -> Episode:
    rng = stream("benchmark", "policies", form, pool, offered)
    contexts, means = _contexts(rng, form, pool or offered * horizon)
    if not pool:
        rows = np.arange(offered * horizon).reshape(horizon, offered)
        offers = [contexts[each] for each in rows]
    elif pool == offered:
        rows = np.tile(np.arange(pool), (horizon, 1))
        offers = [ArmSet(contexts)] * horizon
    else:
        rows = np.array([rng.choice(pool, offered, replace=False) for _ in range(horizon)])
        offers = list(map(ArmSet(contexts).subset, rows))
    paid = rng.random((horizon, 1)) < means[rows]
    return Episode(horizon, offers.__getitem__, lambda t, arm: float(paid[t, arm]), None)


def _contexts(rng: np.random.Generator, form: str, count: int) -> tuple[Matrix, Floats]:
    """Points of the unit cube around one peak, or texts of 30 words of which a few are liked."""
    if form == "dense":
        points = rng.random((count, _FEATURES))
        return points, 0.9 * np.exp(-2 * ((points - 0.6) ** 2).sum(axis=1))
    words = (_WORDS ** rng.random((count, 30))).astype(int) - 1  # Zipf's law
    places = np.repeat(np.arange(count), 30), words.ravel()
    texts = sparse.csr_array((np.ones(words.size), places), (count, _WORDS))
    texts.data /= np.repeat(np.sqrt(squared_norms(texts)), np.diff(texts.indptr))
    return texts, 0.1 + 0.2 * np.minimum(np.isin(words, range(20, 30)).sum(axis=1), 4)
