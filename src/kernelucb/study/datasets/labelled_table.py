"""A user's labelled table: each class is an arm."""

import numpy as np

from kernelucb.fitting.observations import Frame
from kernelucb.study.datasets._kind import Size
from kernelucb.study.datasets._log_checks import note_on_repeats, repeated_rows
from kernelucb.study.datasets._scales import median_rbf
from kernelucb.study.datasets._user_tables import NO_BOUND, TableKind, arms_of
from kernelucb.study.environments.base import Arrays, Dataset
from kernelucb.study.environments.labelled import LabelledEnvironment
from kernelucb.study.settings import Text
from kernelucb.tables.columns import featurise

_MOST_CLASSES = 200


class LabelledTable(TableKind):
    """`label` names the column of classes. The other columns are the context."""

    label: Text

    played_as = LabelledEnvironment

    def size(self) -> Size:
        return Size(has_actions=True)

    def make(self, rng: np.random.Generator) -> Dataset:
        table = self.complete_rows([self.label], [])
        classes, labels = arms_of(table, self.label, _MOST_CLASSES)
        features = featurise(table, [self.label], self.ignore)
        if repeats := repeated_rows(table):
            outcome = "a policy gets those right by memory, so the results flatter it"
            table.notes.append(note_on_repeats(table, repeats, outcome))
        kernel, notes = median_rbf(features.matrix, rng), table.notes + features.notes
        data: Arrays = {"contexts": features.matrix, "labels": labels, "names": classes}
        data["context_frame"] = features.frame.as_list()
        data["item_frame"] = Frame.empty(len(classes)).as_list()
        about = f"{table.path.name}: {len(table):,} rows in {len(classes)} classes"
        return Dataset(kernel, len(classes), data, about, no_bound=NO_BOUND, notes=notes)
