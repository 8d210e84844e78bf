"""Other people's methods as baselines on labelled tables: Vowpal Wabbit, trees and a network."""

import math
from typing import Any, ClassVar

import numpy as np

from kernelucb._arms import ArmSet
from kernelucb._types import Floats, Ints
from kernelucb.policies.randomisation import draw
from kernelucb.study.simulation.tuning import Grid
from kernelucb_workflow.contest import Rounds, TablePolicy

_MOST_PAIRED = 80  # features in a typical row. The pairs of more would take too long.


class VowpalWabbit(TablePolicy):
    """SquareCB, on the features or also on their `pairs`. A larger `scale` is greedier.

    Its cost is `offset` less the reward. It predicts a cost of 0 at first, so a larger offset makes
    it more hopeful of an action that it has not tried. The actions are parsed only once.
    """

    module = "vowpalwabbit"
    grid: ClassVar[Grid] = {
        "scale": [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000],
        "pairs": [False, True],
        "offset": [0, 0.5],
        "rate": [0.03, 0.1, 0.2, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0],
    }
    for_clicks: ClassVar[Grid] = {"offset": [0, 0.25, 0.5]}

    def __init__(
        self,
        rounds: Rounds,
        seed: int,
        scale: float,
        rate: float,
        offset: float,
        pairs: bool = False,
    ) -> None:
        super().__init__(rounds, seed)
        from vowpalwabbit import Workspace

        rows = rounds.encoded - np.median(rounds.encoded, axis=0)  # zeros cost nothing
        options = f"--squarecb --gamma_scale {scale} -l {rate} -b 20 -q xa"
        if pairs and np.count_nonzero(rows) <= _MOST_PAIRED * len(rows):
            options += " --cubic xxa"
        self._workspace = Workspace(f"--cb_explore_adf {options} --quiet")
        self._offset = offset
        self._rows = list(map(as_text, rows))
        self._actions = [self._workspace.example(f"|a class{at}") for at in range(self.classes)]

    def choose(self, arms: ArmSet) -> int:
        context = self._workspace.example(self._rows[self.row])
        self._examples = [context, *self._actions[self.offered(arms)]]
        chances = np.array(self._workspace.predict(self._examples))
        self._arm = draw(chances, self.rng)
        self._chance = chances[self._arm]
        return self._arm

    def learn(self, context: Floats, reward: float) -> None:
        label = f"0:{self._offset - reward}:{self._chance} |a class{self.played(context)[1]}"
        self._examples[self._arm + 1] = self._workspace.example(label)
        self._workspace.learn(self._examples)


def as_text(features: Floats) -> str:
    """The line of a context that all actions share."""
    filled = np.flatnonzero(features)
    cells = zip(filled.tolist(), features[filled].tolist(), strict=True)
    return "shared |x " + " ".join([f"p{at}:{value:.4f}" for at, value in cells])


_TREES, _GROWTH, _SPAN = 100, 1.2, 500  # the last is the rounds whose leaves are found together
_PRIOR = 0.5  # the mean reward that a tree or a network starts from


class _Ensemble:
    """One class's trees. `rows` are its rounds, as rows of `features`."""

    def __init__(self, features: Floats, settings: dict[str, Any]) -> None:
        self._features = features
        self._settings = settings
        self._rate = settings["learning_rate"]
        self._rows: list[int] = []
        self._rewards: list[float] = []
        self._next_fit = 4.0
        self._model: Any = None
        self._span = range(0)
        self._leaves = np.zeros((0, 0), int)

    def score(self, row: int, bonus: float) -> float:
        if self._model is None:  # until the first fit, it is the mean with one imagined success
            count = len(self._rows) + 1
            return (sum(self._rewards) + 1) / count + bonus / math.sqrt(count)
        leaves = self._leaves_of(row)
        mean = _PRIOR + self._values[leaves].sum()
        return float(mean + bonus * math.sqrt(np.mean(1 / self._counts[leaves])))

    def add(self, row: int, reward: float) -> None:
        self._rows.append(row)
        self._rewards.append(reward)
        if len(self._rows) >= self._next_fit:
            self._refit()
        elif self._model is not None:
            leaves = self._leaves_of(row)
            self._counts[leaves] += 1
            # The trees share the error. If each took all of it, the mean would overshoot.
            error = reward - _PRIOR - self._values[leaves].sum()
            self._values[leaves] += error / (_TREES * self._counts[leaves])

    def _refit(self) -> None:
        """Grow new trees, and note each leaf's count and value."""
        import lightgbm

        features = self._features[self._rows]
        residuals = np.array(self._rewards) - _PRIOR
        if np.ptp(features, axis=0).any():
            data = lightgbm.Dataset(features, residuals.copy(), params=self._settings)
            self._model = lightgbm.train(self._settings, data, _TREES, keep_training_booster=True)
            leaves = self._find_leaves(features)
            self._span = range(0)
            self._values = np.zeros(_TREES * self._settings["num_leaves"])
            self._counts = np.full(len(self._values), self._settings["lambda_l2"])
            for own in leaves.T:
                np.add.at(self._counts, own, 1.0)
                np.add.at(self._values, own, self._rate * residuals / self._counts[own])
                residuals -= self._values[own]
        self._next_fit = _GROWTH * len(self._rows)

    def _leaves_of(self, row: int) -> Ints:
        if row not in self._span:
            self._span = range(row, row + min(_SPAN, 20 + row))
            self._leaves = self._find_leaves(self._features[row : self._span.stop])
        return np.asarray(self._leaves[row - self._span.start])

    def _find_leaves(self, features: Floats) -> Ints:
        """A column for each tree. Leaves are numbered through all the trees.

        LightGBM stops when it finds no split. Trees of one leaf then make up the number, or a class
        that has never paid would keep most of its prior mean.
        """
        grown = self._model.predict(features, pred_leaf=True, num_threads=1)
        leaves = np.zeros((len(features), _TREES), int)
        leaves[:, : grown.size // len(features)] = grown.reshape(len(features), -1)
        return np.asarray(leaves + self._settings["num_leaves"] * np.arange(_TREES))


class BoostedTrees(TablePolicy):
    """A bandit on boosted trees, after the tree-ensemble UCB of Nilsson et al. (2024).

    Each class has a LightGBM model. Between refits, every reward moves the values of the leaves
    that its context falls in, and the fewer rows those leaves hold, the larger the bonus.
    """

    module = "lightgbm"
    grid: ClassVar[Grid] = {
        "leaves": [2, 3, 6, 12, 24, 48, 96],
        "least_leaf": [1, 2, 5, 10, 20],
        "bonus": [0, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0],
    }

    def __init__(
        self, rounds: Rounds, seed: int, leaves: int, least_leaf: int, bonus: float
    ) -> None:
        super().__init__(rounds, seed)
        self._bonus = bonus
        tuned = {"num_leaves": leaves, "min_data_in_leaf": least_leaf}
        settings = tuned | {"seed": seed % 2**31} | _FIXED
        features = rounds.encoded - np.median(rounds.encoded, axis=0)  # zeros cost nothing
        self._ensembles = [_Ensemble(features, settings) for _ in range(self.classes)]

    def choose(self, arms: ArmSet) -> int:
        return self.best(np.array([each.score(self.row, self._bonus) for each in self._ensembles]))

    def learn(self, context: Floats, reward: float) -> None:
        row, played = self.played(context)
        self._ensembles[played].add(row, reward)


_FIXED: dict[str, Any] = {
    "objective": "regression",
    "boost_from_average": False,
    "learning_rate": 0.1,
    "lambda_l2": 1.0,
    "feature_fraction": 0.5,
    "min_data_in_bin": 1,
    "max_bin": 127,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}


_HIDDEN, _BATCH = 100, 64
_MOMENTUM, _MEMORY = 0.9, 0.999  # Adam's β₁ and β₂
_AVERAGED = 0.01  # the share of the steps so far that the moving average remembers


class Neural(TablePolicy):
    """A network with one hidden layer that the classes share, and an output for each.

    `rate` falls as 1/√(1 + t/1000) with the round t, and `decay` is AdamW's.

    As in NeuralUCB (Zhou et al., 2020) with its usual diagonal approximation, the bonus is the norm
    of the output's gradient, each squared entry divided by its sum over the class's earlier rounds.
    Only the last layer's gradient is used. Each reward is followed by one step of Adam on a
    replayed batch. Choices use a moving average of the weights, which is less noisy.
    """

    grid: ClassVar[Grid] = {
        "rate": [0.0003, 0.001, 0.002, 0.004, 0.008, 0.016, 0.05],
        "decay": [0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0],
        "bonus": [0, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8],
    }

    def __init__(self, rounds: Rounds, seed: int, rate: float, decay: float, bonus: float) -> None:
        super().__init__(rounds, seed)
        self._rate = rate
        self._decay = decay
        self._bonus = bonus
        self._gradient_sums = np.ones((self.classes, _HIDDEN), np.float32)
        count, width = rounds.encoded.shape
        self._inputs = np.column_stack([3 * rounds.encoded, np.ones(count)]).astype(np.float32)
        self._guesses = np.zeros(count, int)
        self._rewards = np.zeros(count, np.float32)
        first = self.rng.normal(0, 0.4, (width + 1, _HIDDEN)) * min(1.0, 10 / math.sqrt(width))
        self._layers = [first.astype(np.float32), np.zeros((self.classes, _HIDDEN), np.float32)]
        self._moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in self._layers]
        self._averages = [layer.copy() for layer in self._layers]

    def choose(self, arms: ArmSet) -> int:
        hidden = np.maximum(self._inputs[self.row] @ self._averages[0], 0)
        self._squares = hidden * hidden
        width = np.sqrt((self._squares / self._gradient_sums).mean(axis=1))
        return self.best(self._averages[1] @ hidden + self._bonus * width)

    def learn(self, context: Floats, reward: float) -> None:
        row, played = self.played(context)
        self._gradient_sums[played] += self._squares
        self._guesses[row] = played
        self._rewards[row] = reward - _PRIOR
        batch = self.rng.integers(row + 1, size=_BATCH)
        batch[0] = row
        self._step(self._gradients(batch), row + 1)

    def _gradients(self, batch: Any) -> list[Floats]:
        """Of half the mean squared error of the outputs that were played."""
        inputs = self._inputs[batch]
        played = self._guesses[batch]
        hidden = np.maximum(inputs @ self._layers[0], 0)
        outgoing = self._layers[1][played]
        errors = (np.vecdot(hidden, outgoing) - self._rewards[batch])[:, None] / len(batch)
        by_class = (played == np.arange(self.classes)[:, None]).astype(np.float32)
        return [inputs.T @ (errors * outgoing * (hidden > 0)), by_class @ (errors * hidden)]

    def _step(self, gradients: list[Floats], t: int) -> None:
        rate = self._rate / math.sqrt(1 + t / 1000)
        corrected = rate * math.sqrt(1 - _MEMORY**t) / (1 - _MOMENTUM**t)
        parts = zip(self._layers, gradients, self._moments, self._averages, strict=True)
        for layer, gradient, (first, second), average in parts:
            gradient += 1e-12  # or the moments of unused weights become subnormal, which is slow
            first += (1 - _MOMENTUM) * (gradient - first)
            second += (1 - _MEMORY) * (gradient * gradient - second)
            layer *= 1 - rate * self._decay
            layer -= corrected * first / (np.sqrt(second) + 1e-8)
            average += (layer - average) / (1 + _AVERAGED * t)
