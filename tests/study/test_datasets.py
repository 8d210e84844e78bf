import numpy as np
import pytest
from datasets import environment_of
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process import kernels as sk

from kernelucb.study.datasets.digits import Digits
from kernelucb.study.datasets.feeds import generate
from kernelucb.study.game import load_dataset, save_dataset
from kernelucb.study.simulation.bound_check import run_with_spectrum
from kernelucb.study.simulation.runs import Experiment

RBF = {"kind": "rbf", "length_scale": 0.3}
KERNELS = [
    ({"kind": "linear"}, sk.DotProduct(0, "fixed")),
    (RBF, sk.RBF(0.3)),
    ({"kind": "matern", "length_scale": 0.3}, sk.Matern(0.3)),
]


def environment(kernel=RBF, **settings):
    settings = {"arms": 8, "dimension": 3} | settings
    return environment_of("synthetic", np.random.default_rng(0), kernel=kernel, **settings)


def contexts_of(episode, t):
    arms = episode.arms(t)
    return getattr(arms, "contexts", arms)


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize(("spec", "kernel"), KERNELS)
def test_synthetic_data_meet_the_theorems_assumptions(spec, kernel, fresh):
    made = environment(spec, fresh=fresh)
    centres, weights = made.dataset.data["centres"], made.dataset.data["weights"]
    assert made.dataset.theta_norm == pytest.approx(np.sqrt(weights @ kernel(centres) @ weights))
    episode = made.episode(np.random.default_rng(1), 3000)
    assert 0 <= episode.means.min() <= episode.means.max() <= 1
    assert_allclose(episode.means[7], kernel(contexts_of(episode, 7), centres) @ weights)
    assert kernel.diag(contexts_of(episode, 7)).max() <= 1 + 1e-12
    assert np.array_equal(contexts_of(episode, 0), contexts_of(episode, 1)) != fresh
    rewards = [episode.reward(t, 2) for t in range(3000)]
    assert set(rewards) <= {0, 1}
    assert np.mean(rewards) == pytest.approx(episode.means[:, 2].mean(), abs=0.03)


def test_subspace_and_step():
    flat = environment({"kind": "linear"}, dimension=30, subspace=4, arms=50)
    assert np.linalg.matrix_rank(flat.dataset.data["contexts"]) == 4
    step = environment(step=True, fresh=True)
    assert step.dataset.theta_norm is None
    assert set(step.episode(np.random.default_rng(0), 50).means.flat) == {0.2, 0.8}


def test_generated_feeds_have_text_and_few_good_ones():
    feeds = generate(np.random.default_rng(0), 2000)
    assert len(set(feeds.urls)) == len(feeds.titles) == len(feeds.anchors) == 2000
    assert 0 < (feeds.interest > 0.7).mean() < 0.05


def test_digits_survive_a_file_and_can_be_learnt(tmp_path):
    save_dataset(
        tmp_path / "digits.npz", environment_of("digits", np.random.default_rng(0)).dataset
    )
    made = Digits.environment(load_dataset(tmp_path / "digits.npz"))
    trace = Experiment(
        made, "digits", "kernel_ucb", 500, parameters={"gamma": 0.5, "eta": 0.4}
    ).run(0)
    assert trace.reward[250:].mean() > 0.6
    assert_array_equal(trace.regret, 1 - trace.reward)


def test_policies_share_episodes_but_seeds_and_tuning_do_not():
    def first_round(kind, seed, tuning=False):
        experiment = Experiment(environment(fresh=True), "d", kind, 5, tuning=tuning)
        return experiment.episode(seed).arms(0).tobytes()

    assert first_round("uniform", 0) == first_round("gp_ucb", 0)
    rounds = {
        first_round("uniform", seed, tuning) for seed in range(50) for tuning in (False, True)
    }
    assert len(rounds) == 100


def test_a_policy_gets_theorys_eta_unless_it_is_given_one():
    def policy(kind, **parameters):
        return Experiment(environment(), "d", kind, 100, parameters=parameters).policy(0)

    assert policy("kernel_ucb").eta == pytest.approx(np.sqrt(2 * np.log(2 * 100 * 8 / 0.05)))
    assert policy("kernel_ucb", eta=0.2).eta == 0.2
    assert policy("gp_ucb").beta_scale == 1
    last = 2 * np.log(8 * 100**2 * np.pi**2 / (6 * 0.05))
    assert policy("gp_ucb", gamma=0.5, eta=0.2).beta_scale == pytest.approx(0.04 / (0.5 * last))


@pytest.mark.parametrize(("spec", "kernel"), KERNELS)
def test_the_spectrum_is_that_of_all_played_contexts(spec, kernel):
    experiment = Experiment(environment(spec), "d", "uniform", 40)
    trace, spectrum = run_with_spectrum(experiment, 0)
    played = experiment.episode(0).arms(0).contexts[trace.arm]
    expected = np.linalg.eigvalsh(kernel(played))[::-1]
    assert_allclose(np.pad(spectrum, (0, 40 - len(spectrum))), expected, atol=1e-10)


@pytest.mark.parametrize("fresh", [True, False])
def test_in_each_round_a_better_arm_never_pays_less(fresh):
    episode = environment(fresh=fresh).episode(np.random.default_rng(0), 100)
    paid = np.array(
        [[episode.reward(t, a) for a in episode.means[t].argsort()] for t in range(100)]
    )
    assert (np.diff(paid) >= 0).all()
    assert (np.diff(paid) > 0).any()
