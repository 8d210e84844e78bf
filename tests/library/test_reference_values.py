"""Worked cases that were computed in 50-digit arithmetic."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelucb import GPUCB, ArmSet, KernelUCB, SupKernelUCB
from kernelucb.kernels import RBF
from kernelucb.theory import effective_dimension, information_gain, regret_bound

VALUES = json.loads((Path(__file__).parents[1] / "fixtures/reference_values.json").read_bytes())
CHANGING, FIXED = VALUES["changing_contexts"], VALUES["fixed_arms"]


def choices(policy, offers, rewards):
    made = []
    for arms, row in zip(offers, rewards, strict=True):
        made.append(policy.select(arms))
        policy.update(made[-1], row[made[-1].arm])
    return [{"arm": choice.arm, "level": choice.level} for choice in made]


def test_kernel_ucb_trace():
    case = CHANGING["kernel_ucb"]
    policy = KernelUCB(kernel=RBF(0.5), gamma=case["gamma"], eta=case["eta"])
    for arms, row, step in zip(
        CHANGING["contexts"], CHANGING["rewards"], case["trace"], strict=True
    ):
        assert_allclose(policy.predict(arms), [step["means"], step["widths"]], rtol=0, atol=1e-9)
        assert choices(policy, [arms], [row])[0]["arm"] == step["arm"]


def test_gp_ucb_trace():
    case = CHANGING["gp_ucb"]
    policy = GPUCB(kernel=RBF(0.5), noise_variance=case["noise_variance"], delta=case["delta"])
    made = choices(policy, CHANGING["contexts"], CHANGING["rewards"])
    assert [choice["arm"] for choice in made] == case["arms"]


@pytest.mark.parametrize(
    ("case", "offers"),
    [
        (CHANGING, CHANGING["contexts"]),
        (FIXED, [FIXED["contexts"]] * 80),
        (FIXED, [ArmSet(FIXED["contexts"])] * 80),
    ],
)
def test_sup_kernel_ucb_trace(case, offers):
    settings = dict(case["sup_kernel_ucb"])
    trace = settings.pop("trace")
    policy = SupKernelUCB(kernel=RBF(0.5), n_arms=4, **settings)
    assert choices(policy, offers, case["rewards"]) == trace


@pytest.mark.parametrize("case", VALUES["spectra"])
def test_spectra(case):
    values = np.random.default_rng(0).permutation(1000 * np.arange(1.0, 10001) ** -case["alpha"])
    dimension = effective_dimension(values, gamma=case["gamma"], horizon=case["horizon"])
    assert dimension == case["effective_dimension"]
    assert information_gain(values, case["gamma"]) == pytest.approx(case["information_gain"], 1e-12)


@pytest.mark.parametrize("case", VALUES["regret_bound"])
def test_regret_bound(case):
    terms = {key: value for key, value in case.items() if key != "value"}
    assert regret_bound(**terms) == pytest.approx(case["value"], rel=1e-12)
