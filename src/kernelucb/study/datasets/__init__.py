"""What is played: one file for each kind of dataset, with its settings and the way to make it."""

from kernelucb.study.datasets.kind import DatasetKind
from kernelucb.study.game import Dataset, Environment, Episode

__all__ = ["Dataset", "DatasetKind", "Environment", "Episode"]
