"""A built-in policy that a user registers again meets the same rounds, and chooses alike."""

import sys
from functools import cache
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from kernelucb._arms import as_arms, pool_of
from kernelucb.study.pipeline.config import dataset_entry
from kernelucb.study.policies import built_in_kind, built_in_policies, policy_kind
from kernelucb.study.policies.built_in import on_row_numbers
from kernelucb.study.settings import find
from kernelucb.study.simulation.bound_check import run_with_spectrum
from kernelucb.study.simulation.runs import Experiment

MODULE = """
import kernelucb
from kernelucb.study.policies import declare

auto = declare("My own")(kernelucb.AutoKernelUCB)

class Bandit(kernelucb.KernelBandit):
    pass

class Watcher(kernelucb.KernelUCB):
    seen = []
    def select(self, arms):
        self.seen.append(arms)
        return super().select(arms)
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


def offers_seen(experiment):
    """What a `Watcher` is offered in a run, and the run's trace."""
    seen = find("again:Watcher").seen
    seen.clear()
    return seen, experiment.run(0)


def test_a_new_built_in_kind_sees_features_unless_it_asks_for_row_numbers(world, monkeypatch):
    for declared, width in {built_in_kind: 64 + 10, on_row_numbers: 2}.items():
        kind = declared("New", "red")(find("again:Watcher"))
        monkeypatch.setitem(built_in_policies(), f"new_{width}", kind)
        seen, _ = offers_seen(Experiment(world("digits")[1], "d", f"new_{width}", 3))
        assert [arms.shape for arms in seen] == [(10, width)] * 3


def test_a_users_policy_sees_the_items_on_offer_as_rows_of_one_pool(world):
    environment = world("items")[1]
    experiment = Experiment(environment, "d", "again:Watcher", 4)
    seen, _ = offers_seen(experiment)
    rows = experiment.episode(0).arms(3).contexts[:, 0].astype(int)
    expected = sparse.csr_array(environment.dataset.data["contexts"][rows])
    assert (sparse.csr_array(seen[3].contexts) != expected).nnz == 0
    assert pool_of(seen[0]) is pool_of(seen[3])


@pytest.mark.parametrize("dataset", ["digits", "labelled text"])
def test_the_spectrum_of_a_users_policy_is_that_of_the_features_that_it_played(world, dataset):
    environment = world(dataset)[1]
    experiment = Experiment(environment, "d", "again:Watcher", 20)
    seen, trace = offers_seen(experiment)
    offers = (sparse.csr_array(as_arms(arms, None).contexts).toarray() for arms in seen)
    played = np.array([arms[arm] for arms, arm in zip(offers, trace.arm, strict=True)])
    rows, classes = np.hsplit(played, [-environment.dataset.n_arms])
    squares = cdist(rows, rows, "sqeuclidean") / environment.dataset.kernel["length_scale"] ** 2
    expected = np.linalg.eigvalsh(np.exp(-squares / 2) * (classes @ classes.T))[::-1]
    found = run_with_spectrum(experiment, 0)[1]
    assert found == pytest.approx(expected[: len(found)], abs=1e-9)


@pytest.mark.parametrize("dataset", ["digits", "labelled", "labelled text"])
def test_a_users_policy_sees_the_row_beside_each_class(world, dataset):
    environment = world(dataset)[1]
    assert sparse.issparse(environment.dataset.data["contexts"]) == dataset.endswith("text")
    data, count = environment.dataset.data, environment.dataset.n_arms
    experiment = Experiment(environment, "d", "again:Watcher", 3)
    episode, (seen, _) = experiment.episode(0), offers_seen(experiment)
    assert len(seen[2]) == count
    arms = sparse.csr_array(as_arms(seen[2], None).contexts).toarray()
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
