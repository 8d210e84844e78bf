"""A built-in policy that a user registers again meets the same rounds, and chooses alike."""

import sys
from functools import cache
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kernelucb import KernelUCB
from kernelucb._arms import as_arms
from kernelucb.study.pipeline.config import dataset_entry
from kernelucb.study.policies import built_in_kind, built_in_policies, policy_kind
from kernelucb.study.simulation.runs import Experiment

MODULE = """
import kernelucb
from kernelucb.study.policies import declare

auto = declare("My own")(kernelucb.AutoKernelUCB)

class Bandit(kernelucb.KernelBandit):
    pass
"""
RBF = {"kind": "rbf", "length_scale": 0.3}
ENTRIES = {
    "fixed": {"kind": "synthetic", "kernel": RBF, "dimension": 2, "arms": 8},
    "fresh": {"kind": "synthetic", "kernel": RBF, "dimension": 2, "arms": 4, "fresh": True},
    "generated feeds": {"kind": "generated_feeds", "feeds": 40},
    "digits": {"kind": "digits"},
    "labelled": {"kind": "labelled_table", "label": "y", "ignore": ["text", "r", "p", "item"]},
    "labelled text": {"kind": "labelled_table", "label": "y", "ignore": ["r", "p", "item"]},
    "items": {"kind": "item_table", "id": "item", "reward": "r", "ignore": ["p"], "offered": 5},
    "log": {"kind": "log_table", "id": "y", "reward": "r", "propensity": "p", "ignore": ["item"]},
}
ENTRIES["log with items"] = ENTRIES["log"] | {"items": "items.csv", "ignore": ["item", "text"]}
ROUNDS = 25


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("own"), np.random.default_rng(0)
    words = np.array(
        [f"word{letter}{other}" for letter in ascii_lowercase for other in ascii_lowercase]
    )
    table = pd.DataFrame({"x": rng.normal(size=300), "y": rng.choice([*"abc"], 300), "p": 1 / 3})
    table["text"] = [" ".join(rng.choice(words, 8)) for _ in table.index]
    table["r"] = ((table["x"] > 0) == (table["y"] == "a")).astype(int)
    table = table.assign(item=[f"i{at % 30}" for at in table.index], size=table.index % 30 * 7 % 11)
    table.to_csv(folder / "t.csv", index=False)
    (folder / "items.csv").write_text("y,price\na,1.5\nb,2.5\nc,7.5\n")
    (folder / "again.py").write_text(MODULE)

    @cache
    def made(name):
        given = ENTRIES[name] | ({"path": "t.csv"} if "table" in ENTRIES[name]["kind"] else {})
        entry = dataset_entry(given | {"name": "d"})
        return entry, entry.environment(entry.only_instance())

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERNELUCB_START", str(folder))
        patch.setattr(sys, "path", [*sys.path])
        yield made


def choices(environment, kind):
    parameters = {"eta": 0.4} if "eta" in policy_kind(kind).tuned else {}
    experiment = Experiment(environment, "d", kind, ROUNDS, 0.05, parameters, learns_constant=True)
    return experiment.run(0).arm.tolist()


@pytest.mark.parametrize("dataset", ENTRIES)
def test_each_built_in_policy_chooses_alike_as_a_users(world, dataset):
    entry, environment = world(dataset)
    again = {kind: f"kernelucb.study.policies.built_in:{kind}" for kind in built_in_policies()}
    again |= {"kernel_ucb": "kernelucb:KernelUCB", "auto_kernel_ucb": "again:auto"}
    again |= {"kernel_bandit": "again:Bandit"}
    size, differing = entry.size(), []
    for ours, theirs in again.items():
        traits = policy_kind(ours).traits
        is_fixed, has_actions = size.pool == size.offered, size.has_actions
        if (is_fixed or not traits.fixed_arms_only) and (has_actions or not traits.needs_actions):
            assert not policy_kind(theirs).traits.takes_row_numbers
            played = choices(environment, ours)
            assert len(played) > 10
            differing += [ours] if played != choices(environment, theirs) else []
    assert differing == []


def test_a_new_built_in_kind_sees_features_unless_it_asks_for_row_numbers(world, monkeypatch):
    monkeypatch.setitem(built_in_policies(), "new", built_in_kind("New", "red")(KernelUCB))
    environment = world("digits")[1]
    for kind, width in {"new": 64 + 10, "kernel_ucb": 2}.items():
        assert Experiment(environment, "d", kind, 3).episode(0).arms(0).shape == (10, width)


@pytest.mark.parametrize("dataset", ["digits", "labelled", "labelled text"])
def test_a_users_policy_sees_the_row_beside_each_class(world, dataset):
    environment = world(dataset)[1]
    assert sparse.issparse(environment.dataset.data["contexts"]) == dataset.endswith("text")
    data, count = environment.dataset.data, environment.dataset.n_arms
    episode = Experiment(environment, "d", "kernelucb:KernelUCB", 3).episode(0)
    assert len(episode.arms(2)) == count
    arms = sparse.csr_array(as_arms(episode.arms(2), None).contexts).toarray()
    rows = sparse.csr_array(data["contexts"]).toarray()
    (row,) = np.flatnonzero((rows == arms[0, :-count]).all(axis=1))
    assert (arms[:, :-count] == rows[row]).all()
    assert sorted(arms[:, -count:].argmax(axis=1)) == list(range(count))
    assert [episode.reward(2, arm) for arm in range(count)] == [
        *arms[:, data["labels"][row] - count]
    ]


def test_declaring_a_librarys_class_leaves_the_built_in_kind_alone(world):
    assert policy_kind("again:auto").label == "My own"
    assert policy_kind("auto_kernel_ucb").label == "AutoKernelUCB"
