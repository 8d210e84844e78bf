"""Datasets for the tests, made as the workflow makes them."""

from kernelucb.study.datasets.kind import dataset_kind


def environment_of(kind, rng, **settings):
    """The environment of a dataset of this kind."""
    entry = dataset_kind(kind)(name="d", kind=kind, **settings)
    return entry.environment(entry.make(rng))
