"""A user's labelled table: each class is an arm."""

from collections.abc import Sequence

import numpy as np

from kernelucb.environments import user_tables
from kernelucb.environments.base import Dataset
from kernelucb.environments.labelled import LabelledEnvironment
from kernelucb.environments.scales import median_rbf
from kernelucb.reading.features import featurise

Environment = LabelledEnvironment
inputs = user_tables.inputs

_MOST_CLASSES = 200


def make(
    rng: np.random.Generator,
    path: str,
    label: str,
    ignore: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
) -> Dataset:
    table = user_tables.complete_rows(path, [label], [], sheet, decimal)
    classes, labels = user_tables.arms_of(table, label, _MOST_CLASSES)
    features = featurise(table, [label], ignore)
    return Dataset(
        kernel=median_rbf(features.matrix, rng),
        n_arms=len(classes),
        data={"contexts": features.matrix, "labels": labels},
        description=f"{table.path.name}: {len(table):,} rows in {len(classes)} classes",
        no_bound=user_tables.NO_BOUND,
        notes=table.notes + features.notes,
    )
