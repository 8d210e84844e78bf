"""Policies and datasets from a researcher's own module, written in the ways that people do."""

import sys

import numpy as np
import pytest
from datasets import environment_of
from workflows import ROOT

from kernelucb import Nystrom
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.pipeline.plan import Plan
from kernelucb.study.simulation.runs import Experiment
from kernelucb.study.simulation.tuning import tune
from kernelucb_workflow.claims import own_bound

MODULE = """
from __future__ import annotations
from pathlib import Path
import numpy as np
from kernelucb import KernelUCB
from kernelucb.study.datasets import Dataset, DatasetKind, Environment, Episode
from kernelucb.study.policies import declare

@declare("Parent", tuned={"window": np.arange(1, 3), "cap": [None, 5]})
class Parent(KernelUCB):
    def __init__(self, kernel: OnlyForTypeCheckers, eta=0.1, window=1, cap: int | None = 5):
        super().__init__(kernel, eta=eta)
        self.window, self.cap = window, cap

class Child(Parent):
    pass

def typed(kernel, n: int = 1, pair: tuple[int, int] = (1, 2), rate=0.5):
    policy = KernelUCB(kernel)
    policy.given = n, pair, rate
    return policy

def hides(kernel, **others):
    return KernelUCB(kernel, **others)

class FromFile(DatasetKind):
    path: Path
    def inputs(self): return [self.path]
    def make(self, rng): return Bowl(name="b", kind="b").make(rng)

class Bowl(DatasetKind):
    depth: float = 1
    noise: float | None = None
    offered: int = 6
    def make(self, rng):
        x = rng.random((6, 1))
        data = {"contexts": x, "means": 1 - self.depth * x[:, 0] ** 2, "noise": self.noise}
        return Dataset({"kind": "rbf"}, self.offered, data, "A bowl")

class Faulty(Environment):
    def episode(self, rng, horizon):
        fault, means = self.dataset.data["fault"], rng.random((horizon, 3))
        rewards = {
            "none": rng.normal(means), "biased": means > 2, "gap": means * np.nan,
            "unseeded": np.random.random(means.shape), "shape": means,
            "heavy": means + rng.pareto(1.2, means.shape) - 5,
        }[fault]
        return Episode.of(np.eye(4 if fault == "shape" else 3), means, rewards)

class WithFault(DatasetKind):
    fault: str
    played_as = Faulty
    def make(self, rng): return Dataset({"kind": "linear"}, 4, {"fault": self.fault}, "")

class Careful(KernelUCB):
    def __init__(self, kernel, seed, eta: float = 7.0): super().__init__(kernel, 1.0, eta, seed)

class OutOfRange(KernelUCB):
    def choose(self, arms): return len(arms)

class Unseeded(KernelUCB):
    def choose(self, arms): return np.random.randint(len(arms))

def forgotten(horizon): pass
def no_number(horizon): return "T"
def unknown(horizon, arms): return horizon
def of_eta(eta): return eta
def of_datasets(horizon, means=None): return np.inf if means is None else 0.999 * horizon
def of_long_runs(horizon): return horizon / 1000 if horizon >= 20 else np.inf
def of_the_norm(theta_norm, noise=0.5): return theta_norm * noise if theta_norm < 2 else np.inf
"""
WORLD = environment_of(
    "synthetic", np.random.default_rng(0), kernel={"kind": "rbf"}, arms=5, dimension=2
)


@pytest.fixture(autouse=True)
def start(tmp_path, monkeypatch):
    (tmp_path / "researcher.py").write_text(MODULE)
    monkeypatch.setenv("KERNELUCB_START", str(tmp_path))
    monkeypatch.setattr(sys, "path", [*sys.path])


def plan(kind, **entry):
    return Plan({"policies": [{"name": "p", "kind": kind} | entry]}, ROOT)


def policy(kind, **entry):
    spec = plan(kind, **entry).simulate("digits", "p", "0-1")
    parameters = type(spec).model_validate_json(spec.model_dump_json()).setting.parameters
    return Experiment(WORLD, "d", kind, 10, parameters=parameters).policy(0)


def test_values_arrive_in_the_types_that_the_signature_asks_for():
    assert policy("researcher:typed", n="1e3", pair=[3, 4], rate="1e-3").given == (
        1000,
        (3, 4),
        0.001,
    )
    assert policy("researcher:Parent", cap=None).cap is None
    assert policy("kernel_ucb", approximation={"size": 7}).approximation == Nystrom(7)


def test_its_own_default_for_eta_stands():
    assert policy("researcher:Parent").eta == 0.1
    assert plan("researcher:Parent").policies["p"].untuned_origin == "fixed"


def test_a_subclass_tunes_its_parents_grid_whatever_the_values():
    grid = plan("researcher:Child", tuned=True).tune("digits", "p").grid
    assert list(grid) == ["length_scale_factor", "eta_over_root_gamma", "window", "cap"]
    assert (grid["window"], grid["cap"]) == ([1, 2], [None, 5])
    best = tune(Experiment(WORLD, "d", "researcher:Child", 5), {"cap": grid["cap"]}, seeds=1)
    assert best == {"cap": None, "runs": 2, "on_grid_edge": False}  # a tie goes to the first


@pytest.mark.parametrize(
    ("entry", "message"),
    [({"gamma": 5}, "unknown key 'gamma'"), ({"tuned": True}, "nothing to tune")],
)
def test_a_setting_that_would_not_reach_the_policy_is_refused(entry, message):
    with pytest.raises(ValueError, match=message):
        plan("researcher:hides", **entry)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def broken(:", r"SyntaxError.*faulty\.py, line 1\)$"),
        ("\nimport absent_library", r"No module named 'absent_library' \(.*\)$"),
        ("\n1 / 0", r"ZeroDivisionError.*faulty\.py, line 2\)$"),
    ],
)
def test_a_module_that_cannot_be_imported_is_named_with_its_fault(code, message, tmp_path):
    (tmp_path / "faulty.py").write_text(code)
    with pytest.raises(ValueError, match=message):
        plan("faulty:X")


def test_a_datasets_path_is_found_from_where_the_user_started(tmp_path):
    (tmp_path / "m.txt").touch()
    entry = {"name": "d", "kind": "researcher:FromFile", "path": "m.txt"}
    assert Plan({"datasets": [entry]}, ROOT).datasets["d"].inputs() == [tmp_path / "m.txt"]


def own_plan(dataset, policies=("uniform",), **more):
    datasets = [{"name": "d"} | dataset | {"kind": f"researcher:{dataset['kind']}"}]
    return Plan({"datasets": datasets, "policies": list(policies), "claims": []} | more, ROOT)


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ({"kind": "Bowl", "depth": 100}, "its means range from -"),
        ({"kind": "Bowl", "offered": 7}, "n_arms = 7"),
        ({"kind": "WithFault", "fault": "biased"}, "differ from their means by -0.4"),
        ({"kind": "WithFault", "fault": "gap"}, "a reward in round 0"),
        ({"kind": "WithFault", "fault": "unseeded"}, "one seed gives different rewards"),
        ({"kind": "WithFault", "fault": "shape"}, "round 0 has 4 arms and means of shape"),
        ({"kind": "WithFault", "fault": "typo"}, r"KeyError: 'typo' .*researcher.py, line"),
    ],
)
def test_a_dataset_whose_regret_would_mean_nothing_is_refused_before_any_job(dataset, message):
    with pytest.raises(ValueError, match=rf"config.datasets\[d\]: .*{message}"):
        own_plan(dataset)


FIXED_ONLY = ["kernel_bandit", "phased_elimination", "stay"]


@pytest.mark.parametrize(
    "dataset", [{"kind": "Bowl", "depth": 100, "noise": 1}, {"kind": "WithFault", "fault": "none"}]
)
def test_every_policy_plays_arms_that_stay(dataset):
    made = own_plan(dataset, FIXED_ONLY)
    assert (made.policies_on("d"), made.notes()) == (FIXED_ONLY, [])
    for kind in FIXED_ONLY:
        trace = Experiment(made.datasets["d"].environments()(0), "d", kind, 30).run(0)
        assert trace.pseudo_regret.min() >= 0 < trace.pseudo_regret.sum()


def test_a_policy_that_sits_a_dataset_out_is_named():
    notes = own_plan({"kind": "Bowl", "offered": 3}, ["uniform", *FIXED_ONLY]).notes()
    assert [note.split()[0] for note in notes] == FIXED_ONLY


def test_a_policy_that_fails_at_once_is_refused_before_any_job():
    with pytest.raises(ValueError, match=r"config.policies\[p\], on linear_fixed: .*50"):
        plan("researcher:OutOfRange")


def test_a_policy_that_ignores_its_seed_is_refused_before_any_job():
    with pytest.raises(ValueError, match="one seed gives different choices"):
        plan("researcher:Unseeded")


def test_noise_with_a_heavy_tail_is_not_taken_for_a_bias():
    assert own_plan({"kind": "WithFault", "fault": "heavy"}).policies_on("d") == ["uniform"]


def with_bound(function):
    bounds = [{"name": "b", "policy": "uniform", "function": f"researcher:{function}"}]
    return own_plan({"kind": "Bowl"}, bounds=bounds)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("no_number", "'T'"),
        ("unknown", "'arms'.*n_arms"),
        ("forgotten", "returns None"),
        ("of_eta", "uniform has no number as its η"),
    ],
)
def test_a_bound_that_cannot_be_computed_is_refused_before_any_job(function, message):
    with pytest.raises(ValueError, match=rf"config.bounds\[b\]: .*{message}"):
        with_bound(function)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"kind": "kernel_ucb"}, lambda n_arms: np.sqrt(2 * np.log(2 * 20 * n_arms / 0.05))),
        ({"kind": "kernel_ucb", "eta": 0.3}, lambda n_arms: 0.3),
        ({"kind": "researcher:Careful"}, lambda n_arms: 7.0),
    ],
)
def test_a_bound_gets_the_eta_that_its_policy_plays_with(entry, expected):
    bounds = [{"name": "b", "policy": "p", "function": "researcher:of_eta"}]
    settings = {"bounds": bounds, "bound_horizons": [20], "seeds": 2}
    plan = own_plan({"kind": "Bowl"}, [{"name": "p"} | entry], **settings)
    evidence = own_bound.measure(ClaimContext("b", 0.01, bound=plan.own_bound("b").model_dump()))
    assert list(evidence["bound"]) == list(evidence["eta"])
    runs = evidence.query("stage == 'dataset'")
    assert list(runs["eta"]) == pytest.approx(list(map(expected, runs["n_arms"])))


def test_a_bound_takes_a_datasets_values_and_says_nothing_outside_its_assumptions():
    value = with_bound("of_the_norm").own_bound("b").value
    assert [value({"theta_norm": 1, "noise": noise}) for noise in (None, 3)] == [0.5, 3]
    assert [value({"theta_norm": norm}) for norm in (None, 2)] == [np.inf, np.inf]


def test_a_bounds_table_leaves_out_the_runs_of_which_it_says_nothing():
    bounds = [{"name": "b", "policy": "uniform", "function": "researcher:of_long_runs"}]
    plan = own_plan({"kind": "Bowl"}, bounds=bounds, bound_horizons=[10, 20], seeds=2)
    evidence = own_bound.measure(ClaimContext("b", 0.01, bound=plan.own_bound("b").model_dump()))
    table = own_bound.tabulate(evidence)
    on_the_dataset = table[table["dataset"] == evidence["dataset"].iloc[0]]
    assert list(on_the_dataset["horizon"]) == [20]
    assert list(on_the_dataset["vacuous_runs"]) == [0]


def test_a_search_that_could_not_break_the_bound_does_not_support_it():
    bounds = [{"name": "b", "policy": "uniform", "function": "researcher:of_datasets"}]
    plan = own_plan({"kind": "Bowl"}, bounds=bounds, bound_horizons=[20], seeds=2)
    evidence = own_bound.measure(ClaimContext("b", 0.3, bound=plan.own_bound("b").model_dump()))
    verdicts = [part.verdict for part in own_bound.decide(evidence)]
    assert verdicts == ["inconclusive", "supported", "supported"]


@pytest.mark.parametrize("fresh", [False, True])
def test_a_list_sweeps_the_noise_of_a_synthetic_dataset(fresh):
    entry = {"name": "d", "kind": "synthetic", "kernel": {"kind": "rbf"}, "arms": 5, "dimension": 2}
    made = Plan({"datasets": [entry | {"fresh": fresh, "noise": [0.1, 2]}], "claims": []}, ROOT)
    assert (made.shown, made.bounded) == (["d-noise_0p1", "d-noise_2"], [])
    for name, noise in zip(made.shown, (0.1, 2), strict=True):
        episode = made.datasets[name].environments()(0).episode(np.random.default_rng(0), 4000)
        errors = [episode.reward(t, t % 5) - episode.means[t][t % 5] for t in range(4000)]
        assert np.std(errors) == pytest.approx(noise, rel=0.05)


def test_the_values_of_a_datasets_sweep_meet_the_same_instances_and_rounds():
    entry = {"name": "d", "kind": "synthetic", "kernel": {"kind": "rbf"}, "arms": 5, "dimension": 2}
    made = Plan({"datasets": [entry | {"noise": [0.1, 2]}], "claims": []}, ROOT)
    traces = []
    for name in made.shown:
        setting = made.setting(name, "uniform").model_dump(exclude={"dataset_kind"})
        traces.append(Experiment(made.datasets[name].environments()(3), **setting).run(3))
    assert np.array_equal(traces[0].pseudo_regret, traces[1].pseudo_regret)
    assert traces[1].reward.std() > 3 * traces[0].reward.std()
