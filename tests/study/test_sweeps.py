"""Lists of values, pinned parameters, and regret against the horizon."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
from datasets import environment_of
from matplotlib.colors import to_rgb
from workflows import ROOT

from kernelucb.study.analysis import plots
from kernelucb.study.analysis.comparisons import horizon_table, sweep_table, with_values
from kernelucb.study.analysis.style import new_figure, with_looks
from kernelucb.study.pipeline.descriptions import Descriptions
from kernelucb.study.pipeline.plan import Plan
from kernelucb.study.simulation.runs import Experiment

MODULE = """
from kernelucb import KernelUCB
from kernelucb.kernels import RBF

def listy(seed, layers: list[int] = (4,), weights=None, mode="a", rate: float | None = None):
    return KernelUCB(RBF(), seed=seed)

def labelled(seed, label="x"):
    return KernelUCB(RBF(), seed=seed)
"""


@pytest.fixture(autouse=True)
def start(tmp_path, monkeypatch):
    (tmp_path / "sweeper.py").write_text(MODULE)
    monkeypatch.setenv("KERNELUCB_START", str(tmp_path))
    monkeypatch.setattr(sys, "path", [*sys.path])


def plan(kind="kernel_ucb", **entry):
    given = {"policies": [{"name": "p", "kind": kind} | entry], "claims": []}
    return Plan(given | {"datasets": [{"name": "d", "kind": "digits", "policies": ["p"]}]}, ROOT)


def test_lists_make_a_labelled_variant_for_each_combination():
    made = plan(gamma=["1e-3", 1], eta=[0, 0.5], label=r"$\eta$-UCB")
    assert made.policies_on("d") == [
        f"p-gamma_{g}-eta_{e}" for g in ("1e-3", 1) for e in (0, "0p5")
    ]
    assert made.simulate("d", "p-gamma_1e-3-eta_0p5", "0-0").setting.parameters == {
        "gamma": 0.001,
        "eta": 0.5,
    }
    labels = Descriptions(made).labels
    assert labels["p-gamma_1-eta_0"] == r"$\eta$-UCB (γ = 1, η = 0), fixed settings"
    assert len({look["color"] for look in Descriptions(made).styles.values()}) == 4


def test_the_values_of_a_sweep_get_darker_in_order_and_share_a_panel_with_the_baselines():
    own = {"name": "p", "kind": "sweeper:listy", "rate": [0.3, 0.1, 0.2]}
    others = ["kernel_ucb", "lin_ucb", "kernel_ucb_theory", "uniform"]
    made = Plan({"policies": [own, *others], "datasets": ["rbf_fixed"], "claims": []}, ROOT)
    styles = Descriptions(made).styles
    lightness = [sum(to_rgb(styles[f"p-rate_0p{tenths}"]["color"])) for tenths in (1, 2, 3)]
    assert lightness[0] > lightness[1] > lightness[2]
    ends = {f"pseudo_regret_{end}": 1.0 for end in ("mean", "low", "high")}
    curves = pd.DataFrame({"policy": list(styles), "dataset": "d", "round": 1} | ends)
    plots.regret(figure := new_figure(), with_looks(curves, styles))
    assert [len(axes.lines) for axes in figure.axes] == [3 + 2, 3 + 2]


def test_built_in_kinds_keep_their_colours_and_ones_own_get_others():
    own = [{"name": "p", "kind": "sweeper:listy", "rate": [0.1, 0.2, 0.3]}]
    built_in = ["kernel_ucb", "kernel_ucb_theory", "lin_ucb", "uniform"]

    def colours(policies):
        made = Plan({"policies": policies, "datasets": ["rbf_fixed"], "claims": []}, ROOT)
        return [look["color"] for look in Descriptions(made).styles.values()]

    mixed = colours(own + built_in)
    assert mixed[3:] == colours(built_in)
    assert len(set(mixed)) == 6  # KernelUCB has one, for its two styles of line


def test_a_list_that_the_parameter_takes_is_one_value():
    (entry,) = plan("sweeper:listy", layers=[8, 8], weights=[1, 2]).policies.values()
    assert entry.parameters == {"layers": [8, 8], "weights": [1, 2]}
    made = plan("sweeper:listy", layers=[[8], [8, 8]], mode=["a", "b c"], rate=[None])
    assert [entry.swept for entry in made.policies.values()][-1] == {
        "layers": "[8, 8]",
        "mode": "b c",
        "rate": "null",
    }
    assert len(made.policies) == 4


def test_a_policys_own_parameter_called_label_still_reaches_it():
    assert plan("sweeper:labelled", label="y").policies["p"].parameters == {"label": "y"}


def test_a_pinned_parameter_stays_while_the_rest_are_tuned():
    made = plan(tuned=True, eta=[0.1, 2])
    spec = made.tune("d", "p-eta_2")
    assert (list(spec.grid), spec.setting.parameters) == (
        ["length_scale_factor", "gamma"],
        {"eta": 2},
    )
    assert Descriptions(plan(tuned=True, gamma=3)).labels == {"p": "KernelUCB (γ = 3), tuned"}
    everything = plan(tuned=True, gamma=3, eta=1, length_scale_factor=1)
    assert Descriptions(everything).labels["p"].endswith("fixed settings")


def test_the_saved_config_gives_the_same_variants_again():
    made = plan(tuned=True, eta=[0.1, 2])
    again = Plan(json.loads(Descriptions(made).resolved_config())["arguments"]["config"], ROOT)
    assert Descriptions(again).sweeps == Descriptions(made).sweeps != {}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"gamma": []}, r"policies\[p\]: the list for gamma is empty"),
        ({"gamma": [1, -1]}, r"policies\[p-gamma_-1\].gamma: input should be greater than 0"),
        ({"gamma": [1, 1]}, "p-gamma_1 is used twice"),
        ({"gama": [1, 2]}, "did you mean 'gamma'"),
        ({"gamma": [*range(1, 12)], "eta": [*range(10)]}, "110 variants, and the limit is 100"),
        ({"label": r"$\input{x}$"}, r"the maths .* in its label is not valid"),
    ],
)
def test_a_bad_sweep_is_refused_with_its_place(entry, message):
    with pytest.raises(ValueError, match=message):
        plan(**entry)


def test_the_sweeps_table_has_the_value_and_the_paired_difference():
    base = np.array([10.0, 50, 90])
    totals = pd.concat(
        pd.DataFrame({"seed": range(3), "pseudo_regret": base + more, "policy": name})
        for name, more in {"a": 0, "b": 2, "other": 9}.items()
    ).assign(dataset="d", regret=0.0, horizon=5, parameters="fixed")
    table = sweep_table(totals, {"a": {"time": 1}, "b": {"time": 7}})
    assert table[["time_value", "pseudo_regret_mean"]].to_numpy().tolist() == [[1, 50], [7, 52]]
    assert table.filter(like="difference").iloc[1].tolist() == [2, 2, 2]
    assert with_values(totals, {"b": {"k": 3}})["k"].isna().sum() == 6


def test_the_slope_is_the_exponent_and_its_interval_is_paired():
    """The seeds differ a hundredfold, which a paired interval does not feel."""
    rows = [
        {"policy": policy, "horizon": T, "seed": seed, "pseudo_regret": size * T**power}
        for policy, power in {"root": 0.5, "linear": 1}.items()
        for T in (10, 100, 10_000)
        for seed, size in enumerate([1, 10, 100])
    ]
    table = horizon_table(pd.DataFrame(rows).assign(dataset="d"))
    slopes = table.drop_duplicates("policy").filter(like="slope").to_numpy()
    assert slopes == pytest.approx(np.array([[0.5] * 3, [1] * 3]))
    assert table["growth_mean"].iloc[-1] == pytest.approx(37 * 9900)
    assert (
        horizon_table(pd.DataFrame(rows).assign(dataset="d", pseudo_regret=0.0))["slope_mean"]
        .isna()
        .all()
    )


@pytest.mark.parametrize("fresh", [False, True])
def test_a_shorter_horizon_meets_the_first_rounds_of_the_longest(fresh):
    shape = {"kernel": {"kind": "rbf"}, "arms": 5, "dimension": 2, "fresh": fresh}
    world = environment_of("synthetic", np.random.default_rng(0), **shape)
    short, long = (
        Experiment(world, "d", "kernel_ucb", T, parameters={"eta": 1}, longest=40).run(0)
        for T in (15, 40)
    )
    assert short.reward.tolist() == long.reward[:15].tolist()
    assert short.pseudo_regret.tolist() == long.pseudo_regret[:15].tolist()
    assert Experiment(world, "d", "sup_kernel_ucb", 15, longest=40).policy(0).horizon == 15
