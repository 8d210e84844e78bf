"""Resume a policy from the file that it saved.

A file of version 2 may hold SupKernelUCB's `norm_bound`, and one of version 3 the columns' names, a
rule for η, a length scale for each feature and a choice's probability. Version 4 may hold a
KernelBandit. Version 5 has the learner's rewards in another form, to which earlier ones are
brought.
"""

import os
import sys
from typing import Any

import numpy as np

from kernelucb import _files
from kernelucb._records import widened
from kernelucb._types import Floats, State
from kernelucb.confidence import _from_spec
from kernelucb.fitting.observations import Rows
from kernelucb.kernels._specs import from_spec

# The package imports the public policies. Importing these gives the others their stable names.
from kernelucb.policies import (  # noqa: F401
    bounded_ucb,
    context_free,
    dmm_ucb,
    phased_elimination,
    uniform,
)
from kernelucb.policies.auto_kernel_ucb import AutoKernelUCB
from kernelucb.policies.kernel_bandit import KernelBandit
from kernelucb.policies.policy import FORMAT, STABLE_NAMES, VERSION, Policy
from kernelucb.ridge.approximate import Nystrom
from kernelucb.ridge.base import keys

# One release saved this policy under the name of its module.
STABLE_NAMES["kernelucb.study.policies.built_in", "_SharedConstant"] = context_free.SharedConstant


def load(path: str | os.PathLike[str], kernel: Any = None) -> Any:
    """Resume a saved policy, at O(m³) for m distinct contexts. The file imports nothing of yours.

    Parameters
    ----------
    path : path
        A file that `save` wrote, in this release or an earlier one.
    kernel : object, optional
        A kernel from outside this library is not stored, so pass it again here.

    Returns
    -------
    policy
        It accepts the choices that were pending at the save.

    Examples
    --------
    >>> import tempfile
    >>> from kernelucb import LinUCB
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     LinUCB(gamma=0.5).save(f"{folder}/policy.npz")
    ...     load(f"{folder}/policy.npz").gamma
    0.5
    """
    state = _files.read_archive(path, FORMAT, VERSION)
    settings = _settings_of(state, path, kernel)
    module = state["module"]
    name = state["class"]
    # A user's own subclass must be imported already: a file never decides what is imported.
    cls = STABLE_NAMES.get((module, name)) or getattr(sys.modules.get(module), name, None)
    if not (isinstance(cls, type) and issubclass(cls, Policy)):
        raise ValueError(f"{path} holds a {name}; import that class before loading it")
    policy = cls(**settings)
    if isinstance(policy, KernelBandit) and "rows" in state["learnt"]["model"]:
        _migrate_bandit(state)
    elif isinstance(policy, AutoKernelUCB | bounded_ucb.BoundedUCB):
        state["learnt"] = _migrated_learner(state["learnt"])
    policy._resume(state)
    return policy


def _migrated_learner(learnt: State) -> State:
    """The state of a learner that has all the rewards of an earlier one, and is due for a fit."""
    if "counts" in learnt and len(learnt["counts"]):
        learnt = _learner_of_version_3(learnt)
    if "rows" not in learnt:
        return learnt if "kept" in learnt else {}

    def with_places(fields: list[Any]) -> Rows:
        contexts, groups, *rewards = fields
        return Rows(contexts, groups, np.zeros_like(groups), *rewards)

    rows = learnt["rows"]
    settled = rows["settled"] and with_places(rows["settled"])
    kept = {"fit": None, "settled": settled, "recent": list(map(with_places, rows["recent"]))}
    return learnt | {"kept": kept, "_next_fit": learnt["rewards"] or learnt["_next_fit"]}


def _learner_of_version_3(learnt: State) -> State:
    """That format has each distinct context's count and sum, and the sum of all the squares.

    Its rewards count from `origin` in steps of `unit`. Repeated contexts share the squares evenly.
    """
    counts = learnt["counts"]
    unit = learnt["unit"]
    means = learnt["sums"] / counts
    repeats = counts - 1
    variance = max(learnt["squares"] - learnt["sums"] @ means, 0.0) / max(repeats.sum(), 1.0)
    rewards = learnt["origin"] + unit * means, unit * np.sqrt(variance * repeats / counts)
    settled = learnt["contexts"], np.zeros(len(counts), int), counts, *rewards
    counters = {"rewards": round(counts.sum()), "_outliers": 0, "_unsettled": 0}
    return {"rows": {"settled": settled, "recent": []}, "_constant": rewards[0][0]} | counters


def _migrate_bandit(state: State) -> None:
    """Version 4 had no retired actions. If actions had features, a row held those and no action.

    A first column then told apart the actions whose features were equal.
    """
    learnt = state["learnt"]
    actions = learnt["actions"]
    actions["on_offer"] = range(len(actions["names"]))
    learnt["model"] = _migrated_learner(learnt["model"])
    if not actions["features"].shape[1]:
        return
    columns = learnt["schema"]["columns"]
    of_actions = np.array([owner == "action" for owner, *_ in columns])

    def features_in(rows: Floats) -> list[bytes]:
        return keys(np.nan_to_num(widened(rows, len(columns))[:, of_actions], nan=np.inf))

    numbers = {key: at for at, key in enumerate(features_in(actions["features"]))}

    def without_features(rows: Rows) -> Rows:
        played = np.array([numbers[key] for key in features_in(rows.contexts)], int)
        contexts = np.where(of_actions, np.nan, widened(rows.contexts, len(columns)))
        return rows._replace(contexts=contexts[:, 1:], actions=played)

    kept = learnt["model"]["kept"]
    kept["settled"] = kept["settled"] and without_features(kept["settled"])
    kept["recent"] = list(map(without_features, kept["recent"]))
    actions["features"] = actions["features"][:, 1:]
    learnt["schema"]["columns"] = columns[1:]
    for choice in state["pending"]:
        choice[3] = choice[3][:, 1:]  # its context


def _settings_of(state: State, path: str | os.PathLike[str], kernel: Any) -> State:
    """The constructor's arguments. `kernel` is one that the file could not hold, or None."""
    settings = dict(state["settings"])
    if settings.get("kernel", False) is None:
        if kernel is None:
            raise ValueError(f"{path} was saved with a foreign kernel; pass load(path, kernel=...)")
        settings["kernel"] = kernel
    elif "kernel" in settings:
        settings["kernel"] = from_spec(settings["kernel"])
    if kernel is not None and kernel != settings.get("kernel"):
        raise ValueError(f"kernel differs from the one stored in {path}; leave it out")
    if isinstance(settings.get("approximation"), dict):
        settings["approximation"] = Nystrom(**settings["approximation"])
    if isinstance(settings.get("eta"), dict):
        settings["eta"] = _from_spec(settings["eta"])
    return settings
