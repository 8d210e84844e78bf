"""The default policies on problems in which exploring matters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelucb import GPUCB, ArmSet, AutoKernelUCB, KernelBandit, KernelUCB, LinUCB, load
from kernelucb.fitting.fit import Recipe
from kernelucb.kernels import RBF
from kernelucb.service import Recommender


def played(reward, n_actions, rounds, seed, context=lambda rng: None):
    """A default bandit's actions. `reward` takes a generator, the round and the action."""
    rng, bandit, actions = np.random.default_rng(seed), KernelBandit(range(n_actions), seed), []
    for t in range(rounds):
        choice = bandit.select(context(rng))
        bandit.update(choice, reward(rng, t, choice.action))
        actions.append(choice.action)
    return np.array(actions)


def clicks(rates, values=None):
    return lambda rng, _, action: (rng.random() < rates[action]) * (values or [1] * 9)[action]


@pytest.mark.parametrize("rates", [[0.2, 0.35], [0.2, 0.25, 0.2, 0.25, 0.35], [0.9, 0.97]])
def test_the_best_variant_is_not_starved(rates):
    last = len(rates) - 1
    assert min((played(clicks(rates), last + 1, 600, s) == last).sum() for s in range(20)) >= 20


@pytest.mark.parametrize(
    "context",
    [lambda rng: {"device": "pdt"[rng.integers(3)]}, lambda rng: rng.normal(size=8)],
    ids=["categories", "numbers"],
)
def test_a_useless_context_costs_little(context):
    """Thompson sampling loses about 19 clicks here, and uniform play 107."""
    runs = [played(clicks([0.04, 0.04, 0.08]), 3, 4000, seed, context) for seed in range(4)]
    assert np.mean([0.04 * (actions != 2).sum() for actions in runs]) < 32


def test_an_effect_that_all_actions_share_is_learnt_once():
    rng, bandit = np.random.default_rng(0), KernelBandit(range(40))
    X, actions = rng.uniform(-1, 1, (240, 1)), np.arange(240) % 40
    bandit.observe(X, actions, 5 * np.sin(4 * X[:, 0]) + actions % 2 + rng.normal(0, 0.3, 240))
    bandit.add_actions(["new"])
    for x in np.linspace(-0.9, 0.9, 7):
        expected = 5 * np.sin(4 * x) + np.append(np.arange(40) % 2, 0.5)
        assert_allclose(bandit.predict([x])[0], expected, atol=0.6)


def test_rare_large_sales_can_win():
    """A sale of 60 at 5% is worth three times one of 5 at 20%."""
    sales = clicks([0.2, 0.05], [5, 60])
    runs = [played(sales, 2, 3000, seed) for seed in range(12)]
    # In one run of eight or so, none of the action's first forty trials brings a sale.
    assert sum(actions[-500:].mean() > 0.5 for actions in runs) >= 9


def test_a_steady_action_does_not_starve_a_better_one_that_varies():
    def reward(rng, _, action):
        return rng.normal(action, [0.1, 4][action])

    assert min(played(reward, 2, 1500, seed)[-500:].mean() for seed in range(10)) > 0.5


@pytest.mark.parametrize("glitch", [1e9, -1e9])
@pytest.mark.parametrize("when", [0, 40, 400])
def test_one_glitch_does_no_lasting_harm(glitch, when):
    has_come = []

    def reward(rng, t, action):
        if t >= when and action == (glitch < 0) and not has_come:
            has_come.append(t)
            return glitch
        return rng.normal(0.4 * action, 1)

    assert played(reward, 2, 2500, 0)[-500:].mean() > 0.8
    assert has_come


def test_a_value_that_came_five_times_counts_in_full_though_rows_were_merged(monkeypatch):
    monkeypatch.setattr(KernelBandit, "_recipe", Recipe(most_rows=200))
    rng, bandit = np.random.default_rng(0), KernelBandit(["safe", "big"])
    for n, sales in (600, 3), (400, 2):
        rewards = [*rng.normal(1, 0.3, n), *[1e3] * sales, *[0] * (n - sales)]
        bandit.observe(None, ["safe"] * n + ["big"] * n, rewards)
    assert 2.5 < bandit.predict()[0][1] <= 5


@pytest.mark.parametrize("noise", [0, 0.5])
def test_an_action_that_improves_is_found_again(noise):
    def reward(rng, t, action):
        return rng.normal(0.5 if action == 0 else float(t > 300), noise)

    assert min(played(reward, 2, 4000, seed)[-500:].mean() for seed in range(3)) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_an_untried_arm_does_not_outbid_one_that_always_pays(seed):
    rng, policy = np.random.default_rng(seed), AutoKernelUCB(seed)
    arms, pays, total = ArmSet(rng.normal(size=(600, 30))), rng.random(600) < 0.3, 0
    for _ in range(300):
        policy.update(choice := policy.select(arms), pays[choice.arm])
        total += pays[choice.arm]
    assert total > 260


def test_a_noiseless_search_goes_on_past_its_best_so_far():
    policy, arms = AutoKernelUCB(), ArmSet(np.linspace(-1, 1, 201)[:, None])
    rewards = np.cos(9 * arms.contexts[:, 0]) * (1 - arms.contexts[:, 0] ** 2)  # it is symmetric
    policy.observe(arms.contexts[[30, 170, 65, 135]], rewards[[30, 170, 65, 135]])
    for _ in range(60):
        policy.update(choice := policy.select(arms), rewards[choice.arm])
    assert policy.predict(arms)[0].argmax() == pytest.approx(100, abs=2)


@pytest.mark.parametrize("seed", range(3))
def test_the_first_place_does_not_keep_a_worse_item(seed):
    rates, seen = [0.3, 0.6, 0.3, 0.2], [1, 0.3, 0.15]
    rng, bandit, first = np.random.default_rng(seed), KernelBandit(range(4), seed), []
    bandit.observe(None, [0] * 20, [1, 0] * 10)
    for _ in range(600):
        listed = bandit.select_top(k=3)
        for choice, chance in zip(listed, seen, strict=True):
            bandit.update(choice, rng.random() < rates[choice.action] * chance)
        first.append(listed[0].action)
    assert first[-100:].count(1) > 70
    assert bandit._learner.fit.by_place[1] < -0.1


def test_a_list_that_is_ranked_well_is_not_spoilt_by_an_effect_of_its_places():
    rng, bandit, right = np.random.default_rng(0), KernelBandit(range(4)), []
    for x in rng.normal(size=(400, 4)):
        listed = bandit.select_top(x, k=3)
        for choice in listed:
            bandit.update(choice, choice.action == x.argmax())
        right.append(listed[0].action == x.argmax())
    assert np.mean(right[200:]) > 0.85


@pytest.mark.parametrize(("rate", "least", "most"), [(0.02, 0, 0.35), (0.5, 0.5, 1)])
def test_under_a_wait_a_new_item_gets_the_traffic_that_it_earns(tmp_path, rate, least, most):
    """Clicks come at once, and silence counts only after 400 decisions."""
    rng, rates, shown = np.random.default_rng(0), {"a": 0.1, "b": 0.1, "new": rate}, []
    recommender = Recommender.create(tmp_path / "s", ["a", "b"], wait=400)
    for turn in range(900):
        if turn == 500:
            recommender.add_actions(["new"])
        (decision,) = recommender.choose()
        shown.append(decision.item == "new")
        if rng.random() < rates[decision.item] or sum(shown) == shown[-1] == 1:
            recommender.reward(decision.id, 1)
    assert least <= np.mean(shown[500:]) <= most


def test_it_says_once_if_it_hears_only_of_clicks_and_not_if_rewards_are_late():
    rng, hears_clicks, is_late = (
        np.random.default_rng(0),
        KernelBandit([0, 1]),
        KernelBandit([0, 1]),
    )
    with pytest.warns(UserWarning, match="have had no reward") as caught:  # noqa: PT031
        for _ in range(1000):
            choice, _ = hears_clicks.select(), is_late.select()
            if rng.random() < 0.2:
                hears_clicks.update(choice, 1)
            if len(is_late.pending) > 400:
                is_late.update(is_late.pending[0], 1)
    assert (len(caught), hears_clicks._has_warned) == (1, True)


def test_a_retired_action_is_not_offered_and_returns_with_its_rewards(tmp_path):
    bandit = KernelBandit({"a": {"price": 1}, "b": {"price": 2}, "c": {"price": 3}})
    bandit.observe(None, [*"abc"] * 30, np.random.default_rng(0).normal([0, 1, 5] * 30))
    late = bandit.select()
    bandit.retire_actions(["c"])
    bandit.update(late, 5)
    bandit.save(tmp_path / "p")
    bandit = load(tmp_path / "p")
    assert [choice.action for choice in bandit.select_top(k=3)] == ["b", "a"]
    with pytest.raises(ValueError, match="in among are retired"):
        bandit.select(among=["c"])
    bandit.add_actions({"c": {"price": 4}})
    assert (bandit.select().action, bandit.actions) == ("c", ("a", "b", "c"))
    assert bandit._actions.features.ravel().tolist() == [1, 2, 4]


ARMS = np.linspace(0, 1, 10)[:, None]
SIZED = {
    "KernelUCB": (lambda **given: KernelUCB(RBF(0.1), **given), ARMS, "eta"),
    "GPUCB": (lambda **given: GPUCB(RBF(0.1), **given), ARMS, "beta_scale"),
    "LinUCB": (LinUCB, np.eye(10), "eta"),
}


def arms_played(policy, arms, rewards, rounds):
    chosen = []
    for _ in range(rounds):
        policy.update(choice := policy.select(arms), rewards[choice.arm])
        chosen.append(choice.arm)
    return chosen


@pytest.mark.parametrize("size", [3, 100, 1e9])
@pytest.mark.parametrize("name", SIZED)
def test_the_default_exploration_covers_rewards_of_any_size(name, size, tmp_path):
    make, arms, _ = SIZED[name]
    rewards = size * (1 + ARMS[:, 0])
    arms_played(policy := make(), arms, rewards, 1)
    policy.save(tmp_path / "p")
    assert np.mean(arms_played(load(tmp_path / "p"), arms, rewards, 1000)[500:]) > 6.5


@pytest.mark.parametrize("name", SIZED)
def test_ordinary_rewards_and_a_given_exploration_keep_their_choices(name):
    make, arms, argument = SIZED[name]
    rewards, given = 1 + ARMS[:, 0], {argument: 1.0}
    assert arms_played(make(), arms, rewards, 99) == arms_played(make(**given), arms, rewards, 99)
    assert set(arms_played(make(**given), arms, 100 * rewards, 99)) == {0}
