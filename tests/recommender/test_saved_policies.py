"""What `compare` measured is what `--save` deploys."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kernelucb.compare.saving import save
from kernelucb.fitting.learner import fitted
from kernelucb.fitting.observations import Frame, Rows
from kernelucb.recommender.engine import Engine
from kernelucb.recommender.state_file import open_state
from kernelucb.study.pipeline.config import dataset_entry
from kernelucb.study.policies import policy_kind

PARAMETERS = {"gamma": 0.3, "eta": 0.7, "offset": 0.25, "scale": 2.0, "length_scale_factor": 2}
WORDS = ["red", "fox", "blue", "whale", "runs", "swims", "hen", "fish", "old"]
PRICES = "arm,price,about\na,3,cheap red hats\nb,4,cheap blue hats\nc,9,old fish\n"


def mixed(rows, rng):
    """Every kind of column, with gaps and repeated rows."""
    table = pd.DataFrame(
        {
            "mass": np.where(rng.random(rows) < 0.2, np.nan, rng.gamma(2, size=rows).round(2)),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=rows), "D"),
            "note": [" ".join(rng.choice(WORDS, 5)) for _ in range(rows)],
            "site": [f"https://{rng.choice(WORDS)}.example/x" for _ in range(rows)],
            "vector": [str(rng.random(2).round(2).tolist()) for _ in range(rows)],
            "colour": rng.choice(["red", "Red", "green", ""], rows),
        }
    )
    return table.iloc[[*range(rows - 5), *range(5)]].reset_index(drop=True)


def measured(shell, text, kind, policy, **roles):
    """Save the table, and return it with the kernel on its arms that the comparison plays with."""
    table = dataset_entry({"name": "t", "kind": kind, "path": str(shell.file(text))} | roles)
    dataset = table.only_instance()
    save(shell.state, table, dataset, policy, PARAMETERS)
    kernels = table.environment(dataset).kernels(PARAMETERS["length_scale_factor"])
    return dataset.data, kernels["lin" in policy]


def same_action(X, Y):
    return (1 + (X[:, -1:] == Y[:, -1])) / 2


def assert_is_the_posterior(found, names, kernel, played, rewards, arms):
    """The first suggestion's width, and every mean, by one dense solve."""
    solved = np.linalg.solve(
        kernel(played, played) + 0.3 * np.eye(len(played)), kernel(played, arms)
    )
    mean = 0.25 + solved.T @ (rewards - 0.25)
    variance = kernel(arms, arms).diagonal() - (kernel(played, arms) * solved).sum(axis=0)
    width = 2 * 0.7 * np.sqrt(variance / 0.3)
    places = [names.index(each["id"]) for each in found]
    assert (mean + width)[places[0]] == pytest.approx((mean + width).max())
    assert_allclose([each["mean"] for each in found], mean[places], atol=1e-6)
    assert found[0]["width"] == pytest.approx(width[places[0]])


def pairs(rows, actions):
    return np.column_stack(np.broadcast_arrays(rows, actions)).astype(float)


POLICIES = ["kernel_ucb", "lin_ucb", "context_free"]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_labelled_table(shell, policy):
    table = mixed(40, rng := np.random.default_rng(0)).assign(y=rng.choice([*"abc"], 40))
    data, kernel = measured(shell, table.to_csv(index=False), "labelled_table", policy, label="y")
    played = pairs(np.repeat(range(40), 3), np.tile(range(3), 40))
    rewards = (data["labels"][:, None] == range(3)).ravel()
    found = json.loads(shell("suggest", "--json", "-n", 3, "--context", shell.folder / "items.csv"))
    kernel = same_action if policy == "context_free" else kernel
    for row in 0, 17:
        own = found[3 * row : 3 * row + 3]
        assert_is_the_posterior(own, data["names"], kernel, played, rewards, pairs(row, range(3)))


@pytest.mark.parametrize("with_items", [False, True])
@pytest.mark.parametrize("policy", POLICIES)
def test_a_log(shell, policy, with_items):
    log = mixed(40, rng := np.random.default_rng(1))
    log = log.assign(arm=rng.choice([*"abc"], 40), p=1 / 3, paid=rng.normal(size=40).round(2))
    roles = {"id": "arm", "reward": "paid", "propensity": "p", "replay": False}
    if with_items:
        roles["items"] = str(shell.file(PRICES, "arms.csv"))
    data, kernel = measured(shell, log.to_csv(index=False), "log_table", policy, **roles)
    found = json.loads(shell("suggest", "--json", "-n", 3, "--context", shell.folder / "items.csv"))
    played, arms = (
        pairs(data["context_rows"], data["actions"]),
        pairs(data["context_rows"][0], range(3)),
    )
    kernel = same_action if policy == "context_free" else kernel
    assert_is_the_posterior(found[:3], data["names"], kernel, played, data["rewards"], arms)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_table_of_items(shell, policy):
    items = mixed(30, rng := np.random.default_rng(2)).assign(sku=[f"s{n}" for n in range(30)])
    table = items.iloc[[*range(30), *range(9)]].assign(stars=[np.nan, *rng.integers(6, size=38)])
    table = table.iloc[[*range(30), *range(31, 39)]]  # so the first item has no reward
    text = table.to_csv(index=False)
    data, kernel = measured(shell, text, "item_table", policy, id="sku", reward="stars")
    arms = np.arange(29.0)[:, None]
    if policy == "context_free":
        kernel = same_action
    shell("remove", "s0")
    found, played = list(shell.suggest("-n", 30).values()), np.repeat(arms, data["counts"], axis=0)
    assert_is_the_posterior(found, data["names"], kernel, played, data["outcomes"], arms)


def test_past_the_exact_limit_both_use_the_same_landmarks(shell):
    rng, rows = np.random.default_rng(3), 2600
    log = pd.DataFrame(rng.normal(size=(rows, 12)).round(3)).add_prefix("x")
    log = log.assign(arm=rng.choice([*"ab"], rows), p=0.5, paid=np.sin(log["x0"]).round(2))
    roles = {"id": "arm", "reward": "paid", "propensity": "p"}
    data, kernel = measured(shell, log.to_csv(index=False), "log_table", "approximate_ucb", **roles)
    given = {"kernel": kernel, "n_arms": 2, "seed": 0}
    policy = policy_kind("approximate_ucb").build(given, {"gamma": 0.3, "eta": 0.7})
    policy.observe(pairs(data["context_rows"], data["actions"]), (data["rewards"] - 0.25) / 2)
    (landmarks, weights), first = policy.expansion(), shell.file(log[:1].to_csv(index=False))
    means = 0.25 + 2 * kernel(pairs(0, range(2)), landmarks) @ weights
    found = shell.suggest("-n", 2, "--context", first)
    assert "approximate" in shell.err
    assert len(landmarks) <= 2000
    assert_allclose([found[name]["mean"] for name in data["names"]], means, atol=1e-6)


def test_labels_of_many_classes_keep_their_means(saved):
    shell = saved("colour,y\n" + "".join(f"c{n % 20},k{n % 20}\n" for n in range(400)), label="y")
    with open_state(shell.state) as state:
        engine = Engine(state)
    best, *others = engine.top(engine.model.frame([{"colour": "c7"}]), 20, engine.among(None))
    assert (engine.items[best.action].id, best.mean) == ("k7", pytest.approx(1, abs=0.05))
    assert max(abs(each.mean) for each in others) < 0.05


@pytest.mark.parametrize("kind", ["labelled_table", "log_table", "item_table"])
def test_kernel_bandit_is_measured_as_it_is_deployed(shell, kind):
    """The saved state has the means of the learner that the runs use, given the same rewards."""
    table = mixed(30, rng := np.random.default_rng(4)).assign(arm=rng.choice([*"abc"], 30))
    roles = {"label": "arm"}
    if kind != "labelled_table":
        table["paid"], roles = rng.normal(size=30).round(2), {"id": "arm", "reward": "paid"}
    if kind == "log_table":
        table["p"], roles = 1 / 3, roles | {"propensity": "p", "replay": False}
    if kind == "item_table":
        table["arm"] = [f"s{n}" for n in range(30)]
    path = shell.file(table.to_csv(index=False))
    entry = dataset_entry({"name": "t", "kind": kind, "path": str(path)} | roles)
    save(shell.state, entry, dataset := entry.only_instance(), "kernel_bandit", {})
    data = dataset.data
    items, contexts = Frame.from_list(data["item_frame"]), Frame.from_list(data["context_frame"])
    rows = data.get("context_rows", np.arange(30) if "labels" in data else np.zeros(30, int))
    actions, rewards = data.get("actions", np.arange(30)), data.get("rewards", data.get("means"))
    if "labels" in data:
        rows, actions = rows.repeat(3), np.tile(range(3), 30)
        rewards = 1.0 * (data["labels"][rows] == actions)
    learner = fitted(items, Rows.single(contexts[rows], actions, rewards))
    expected = learner.means(contexts[:1], np.arange(len(data["names"])))[0]
    first = [] if kind == "item_table" else ["--context", shell.file(table[:1].to_csv(index=False))]
    found = shell.suggest("-n", 30, *first)
    assert_allclose([found[name]["mean"] for name in data["names"]], expected, atol=1e-3)
    assert shell.status()["policy"] == "KernelBandit"
