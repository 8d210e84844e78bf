"""scikit-learn's handwritten digits as a ten-armed bandit."""

import numpy as np

from kernelucb._types import State
from kernelucb.study.datasets.kind import DatasetKind, Size, median_rbf
from kernelucb.study.environments import LabelledEnvironment
from kernelucb.study.game import Dataset


class Digits(DatasetKind):
    """It has no settings. data/digits.md describes it."""

    played_as = LabelledEnvironment

    def size(self) -> Size:
        return Size(offered=10, features=2, has_actions=True)

    def draws_instances(self) -> bool:
        return False

    def make(self, rng: np.random.Generator) -> Dataset:
        from sklearn.datasets import load_digits

        pixels, labels = load_digits(return_X_y=True)
        contexts = pixels / np.linalg.norm(pixels, axis=1, keepdims=True)
        about = f"{len(labels):,} real handwritten digits; each class is an arm"
        data: State = {"contexts": contexts, "labels": labels}
        return Dataset(median_rbf(contexts, rng), 10, data, about)
