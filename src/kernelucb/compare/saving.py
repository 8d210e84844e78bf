"""Put the recommended policy, with its table's rows, into a new state file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from kernelucb.compare.config import KERNELS, NAMES, SELF_TUNED
from kernelucb.compare.recommendation import Parameters
from kernelucb.fitting.fit import for_tables
from kernelucb.kernels import Kernel, Linear
from kernelucb.kernels._derived import with_constant
from kernelucb.kernels._specs import from_spec, to_spec
from kernelucb.recommender.additions import add_items, remember_rows, row_hashes
from kernelucb.recommender.contexts import ContextColumns
from kernelucb.recommender.engine import Engine
from kernelucb.recommender.model import CONSTANT, ColumnRoles, KernelSpec, SavedPolicy
from kernelucb.recommender.records import Reward, add_rewards
from kernelucb.recommender.state_file import StateFile, memory_state, new_state
from kernelucb.study.arm_table import OWN_SHARE
from kernelucb.study.datasets.log_checks import first_places, time_order
from kernelucb.study.datasets.log_table import LogTable
from kernelucb.study.datasets.user_tables import ItemTable, LabelledTable, TableKind, arms_of
from kernelucb.study.game import Dataset
from kernelucb.tables.columns import read_columns
from kernelucb.tables.items import Item
from kernelucb.tables.table import Table

_MOST_HELD_OUT = 2000  # rows of a labelled table


class SavedState(NamedTuple):
    """How many rows it has learnt from, and for a labelled table a sentence on its accuracy."""

    rows: int
    score: str | None


class _Contents(NamedTuple):
    """A table as a state holds it. `roles` names its label, or its id and reward."""

    items: list[Item]
    rewards: list[Reward]
    roles: dict[str, str]
    rows: Table  # those with a reward
    columns: ContextColumns | None = None


def save(
    path: Path, table: TableKind, dataset: Dataset, kind: str, parameters: Parameters
) -> SavedState:
    """Make the state, for a policy of this kind, and fit its model.

    Unless that is KernelBandit, `parameters` has `gamma`, `eta`, `offset` and `scale`, and may have
    a `length_scale_factor`.
    """
    if isinstance(table, LogTable):
        contents = _of_a_log(table)
    elif isinstance(table, LabelledTable):
        contents = _of_labels(table, dataset)
    else:
        assert isinstance(table, ItemTable)
        contents = _of_items(table)
    policy = None if kind == SELF_TUNED else _policy(dataset, contents, kind, parameters)
    with new_state(path) as state:
        _trained(state, contents, policy)
        remember_rows(state, row_hashes(contents.rows, [*contents.roles.values()]))
    score = _held_out_accuracy(path, contents, policy) if isinstance(table, LabelledTable) else None
    return SavedState(len(contents.rewards), score)


def _trained(state: StateFile, contents: _Contents, policy: SavedPolicy | None) -> Engine:
    add_items(state, contents.items)
    with state.transaction(write=True):
        state.set("policy" if policy else "roles", policy or ColumnRoles(contents.roles))
        if contents.columns is not None:
            state.set("recipe", contents.columns)
    add_rewards(state, contents.rewards)
    return Engine(state)


def _held_out_accuracy(path: Path, contents: _Contents, policy: SavedPolicy | None) -> str | None:
    """The same policy learns all but some random rows, and then classifies those."""
    order = np.random.default_rng(0).permutation(len(contents.rewards))
    held, others = np.split(order, [min(len(order) // 5, _MOST_HELD_OUT)])
    if not len(held):
        return None
    rest = contents._replace(rewards=[contents.rewards[row] for row in np.sort(others)])
    with memory_state(path) as state:
        engine = _trained(state, rest, policy)
    contexts = engine.model.frame([contents.rewards[row].context for row in held])
    picks = engine.model.learner.means(contexts, engine.among(None)).argmax(axis=1)
    pairs = zip(picks, held, strict=True)
    right = sum(engine.items[pick].id == contents.rewards[row].item for pick, row in pairs)
    low, high = stats.binomtest(right, len(held)).proportion_ci(method="wilson")
    return (
        f"Held out: trained on {len(others):,} of the rows, it is right on {right / len(held):.0%} "
        f"of the other {len(held):,}, with 95% confidence from {low:.0%} to {high:.0%}."
    )


def _policy(
    dataset: Dataset, contents: _Contents, kind: str, parameters: Parameters
) -> SavedPolicy:
    """The kernels are those that the dataset's environment gave to this kind of policy."""
    form = KERNELS[kind]

    def kernel(spec: KernelSpec) -> Kernel:
        return from_spec(spec) if form == "rbf" else Linear()

    factor = parameters.get("length_scale_factor", 1.0)
    compared = to_spec(with_constant(kernel(dataset.kernel), factor)) or CONSTANT
    on_contexts = on_items = CONSTANT
    if form == "none":
        own_share = 0.5
    elif contents.columns is None:
        on_items = compared
        own_share = 0.0
    elif dataset.data.get("items") is None:
        on_contexts = compared
        own_share = 1.0
    else:
        on_contexts = compared
        on_items = to_spec(kernel(dataset.data["item_kernel"])) or CONSTANT
        own_share = OWN_SHARE
    recipe = for_tables(len(contents.items) if own_share == 1 else 1)
    return SavedPolicy(
        name=NAMES[form],
        gamma=parameters["gamma"],
        eta=parameters["eta"],
        context_kernel=on_contexts,
        item_kernel=on_items,
        own_share=own_share,
        offset=parameters["offset"],
        scale=parameters["scale"],
        columns=contents.roles,
        landmarks=int(recipe.exact_rows) if kind.startswith("approximate") else None,
    )


def _of_labels(kind: LabelledTable, dataset: Dataset) -> _Contents:
    table = kind.complete_rows([kind.label], [])
    classes = dataset.data["names"]
    columns = ContextColumns.of(table, read_columns(table, [kind.label], kind.ignore))
    pairs = zip(dataset.data["labels"], columns.read(table)[0], strict=True)
    rewards = [Reward(classes[label], 1.0, context, is_label=True) for label, context in pairs]
    items = [Item(name, "", {}) for name in classes]
    return _Contents(items, rewards, {"label": table.find(kind.label)}, table, columns)


def _of_items(kind: ItemTable) -> _Contents:
    """An item whose rows have no reward is in the catalogue too, as one to try."""
    table = kind.complete_rows([kind.id], [])
    ids, arms = arms_of(table, kind.id, len(table))
    values = table.numbers(kind.reward)
    pairs = zip(arms, values.tolist(), strict=True)
    rewards = [Reward(ids[arm], reward, {}) for arm, reward in pairs if not np.isnan(reward)]
    roles = {"id": table.find(kind.id), "reward": table.find(kind.reward)}
    rated = table.take(~np.isnan(values))
    return _Contents(kind.catalogue()[0], rewards, roles, rated)


def _of_a_log(kind: LogTable) -> _Contents:
    """It learns from the later places of a list too, though only the first are judged."""
    table = kind.rows()
    ids, actions = arms_of(table, kind.id, len(table))
    values = table.numbers(kind.reward)
    judged = first_places(table)
    columns = ContextColumns.of(judged, kind.context_columns(judged))
    order = time_order(table, actions, table.numbers(kind.propensity), values)
    contexts = columns.read(table)[0]
    rewards = [Reward(ids[actions[row]], float(values[row]), contexts[row]) for row in order]
    roles = {"id": table.find(kind.id), "reward": table.find(kind.reward)}
    return _Contents(kind.catalogue(ids)[0], rewards, roles, table, columns)
