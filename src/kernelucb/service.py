"""A state's policy for a program that runs for a long time, on dicts and DataFrames."""

from kernelucb.recommender.python_api import Decision, Recommender

__all__ = ["Decision", "Recommender"]
