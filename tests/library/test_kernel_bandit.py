"""KernelBandit: its estimates against a direct GP, its probabilities, and what it learns."""

from collections import Counter, namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import fitted_process
from scipy import stats

from kernelucb import KernelBandit
from kernelucb.fitting import basis, learner
from kernelucb.fitting.fit import Recipe

PRICES = {"a": {"price": 3.0}, "b": {"price": 9.5}, "c": {"price": 5.0}, "d": {"price": 1.0}}


class Small(KernelBandit):
    """It changes to landmarks early."""

    _recipe = Recipe(exact_rows=40)


def tickets(rng, count):
    """Records with a category, a skewed number, a gap and noise, and each one's right action."""
    for _ in range(count):
        ticket = {"channel": str(rng.choice(["mail", "chat", "phone"])), "noise": rng.normal()}
        ticket |= {"value": rng.lognormal(3, 1) if rng.random() < 0.8 else None}
        small = "a" if ticket["channel"] == "chat" else "b"
        yield ticket, "d" if ticket["value"] is None else "c" if ticket["value"] > 40 else small


def play(bandit, rounds, reward=float, context=lambda ticket: ticket, delay=0):
    """The actions chosen, and which were right. Rewards come in batches, newest first."""
    chosen, right, waiting = [], [], []
    for ticket, label in rounds:
        choice = bandit.select(context(ticket))
        chosen.append(choice.action)
        right.append(choice.action == label)
        waiting.append((choice, reward(right[-1])))
        if len(waiting) > delay:
            while waiting:
                bandit.update(*waiting.pop())
    return chosen, np.array(right)


@pytest.mark.parametrize(
    ("make", "delay"),
    [
        (lambda: KernelBandit(list("abcd")), 0),
        (lambda: KernelBandit(list("abcd")), 50),
        (lambda: KernelBandit(PRICES), 0),
        (lambda: Small(list("abcd")), 0),
    ],
    ids=["names", "in batches", "features", "landmarks"],
)
def test_it_learns_from_records(make, delay):
    _, right = play(bandit := make(), tickets(np.random.default_rng(0), 600), delay=delay)
    assert right[400:].mean() > 0.9
    shares = bandit.importances
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["noise"] < min(shares["value"], shares["channel"]) / 2


@settings(max_examples=5)
@given(
    st.integers(0, 999),
    st.floats(-1e3, 1e3),
    st.floats(-3, 9),
    st.sampled_from([list("abcd"), PRICES]),
)
def test_units_and_the_form_of_a_record_change_no_choice(seed, shift, exponent, actions):
    rounds = list(tickets(np.random.default_rng(seed), 80))

    def chosen(seed=0, **changes):
        return play(KernelBandit(actions, seed), rounds, **changes)[0]

    def in_other_units(ticket):
        return ticket | {"noise": shift - 10**exponent * ticket["noise"]}

    plain = chosen()
    assert chosen(reward=lambda right: shift + 10**exponent * right) == plain
    assert chosen(context=in_other_units) == plain
    assert chosen(context=lambda t: {k: v for k, v in t.items() if v is not None}) == plain
    assert chosen(context=pd.Series) == plain
    assert chosen(context=lambda ticket: pd.DataFrame([ticket])) == plain
    assert chosen(seed=1) != plain


@pytest.mark.parametrize("half_life", [None, 16])
@pytest.mark.parametrize(
    ("form", "actions", "n_contexts"),
    [
        ("Levels", list("abcd"), 0),
        ("JointRegression", PRICES, 0),
        ("BasisRegression", list("abcd"), 3),
        ("BasisRegression", PRICES, 3),
        ("SeparateRegressions", list("abcd"), 1000),
    ],
)
def test_each_form_predicts_as_a_direct_gaussian_process(
    form, actions, n_contexts, half_life, monkeypatch
):
    """A basis is kept whole, and is then exact once each pair is among its landmarks."""
    monkeypatch.setattr(basis, "_FAINT", 0.0)
    monkeypatch.setattr(basis, "_SEPARATE", -1 if n_contexts > 3 else np.inf)
    rng, bandit, checked = np.random.default_rng(0), KernelBandit(actions, 0, 0, half_life), 0
    X = rng.normal(size=(max(n_contexts, 1), 2))[np.arange(120) % max(n_contexts, 1)]
    played = np.append(np.arange(24) % 4, rng.integers(4, size=96))
    y = 5 + np.sin(X[:, 0] * (1 + played)) + rng.normal(0, 0.3, 120)
    contexts = [x if n_contexts else None for x in X]
    bandit.observe(contexts[:24], [bandit.actions[a] for a in played[:24]], y[:24])
    for t in range(24, 120):
        model = bandit._learner
        rows = np.vstack([bandit._read(context)[0] for context in contexts[: t + 1]])
        settled = t - model._unsettled  # the weights are as of then
        weights = 0.5 ** ((settled - 1 - np.arange(t)).clip(0) / (half_life or np.inf))
        history = rows[:t], played[:t], model.features[played[:t]]
        probes = rows[[t] * 4], range(4), model.features
        expected = fitted_process(model.fit, history, y[:t], probes, weights, n_contexts > 3)
        assert_allclose(bandit.predict(contexts[t]), expected, rtol=2e-3)
        checked += type(model.regression).__name__ == form
        if t % 5:  # one reward, or a table of one row
            choice = bandit.select(contexts[t], among=[bandit.actions[played[t]]])
            bandit.update(choice, y[t])
        else:
            bandit.observe([contexts[t]], [bandit.actions[played[t]]], y[[t]])
    assert checked == 96


@pytest.mark.parametrize("rates", [(0.2, 0.7), (0, 1)], ids=["noisy", "exact"])
def test_lazy_widths_choose_as_all_widths_do_with_landmarks_too(rates, monkeypatch):
    monkeypatch.setattr(basis, "_SEPARATE", -1)
    rng, bandit = np.random.default_rng(0), Small(range(5))
    for t, x in enumerate(rng.normal(size=(400, 5))):
        top = bandit.select_top(x, k=1 + (t == 399))
        if t > 30:
            scores = bandit._learner.offer(x[None], np.arange(5)).scores(5)
            assert_allclose([scores[each.arm] for each in top], np.sort(scores)[::-1][: len(top)])
        bandit.update(top[0], rng.random() < rates[int(top[0].arm == x.argmax())])
    assert not bandit._learner.regression.is_exact


@pytest.mark.parametrize("explore", [0.0, 0.3, "adaptive"])
@pytest.mark.parametrize("actions", [list("abcd"), PRICES], ids=["names", "features"])
def test_each_probability_is_the_frequency_of_that_action_at_that_place(explore, actions):
    bandit = KernelBandit(actions, explore=explore)
    bandit.observe(None, list("abaab"), [1, 0.9, 0.8, 0.2, 0.1])
    bandit.add_actions(["e", "f"])  # which tie
    counts, chances, draws = Counter(), {}, 1500
    for _ in range(draws):
        top = bandit.select_top(k=3, among=list("abcef"))
        assert len({choice.action for choice in top}) == 3
        for place, choice in enumerate(top):
            counts[key := (place, choice.action)] += 1
            assert chances.setdefault(key, choice.probability) == pytest.approx(choice.probability)
    assert "d" not in {action for _, action in counts}
    assert len(counts) > 3
    for key, count in counts.items():
        assert stats.binomtest(count, draws, min(chances[key], 1)).pvalue > 1e-4, key
    assert sum(chances.values()) == pytest.approx(3, abs=0.01)


def test_adaptive_exploration_prefers_the_actions_that_are_close():
    bandit = KernelBandit(list("abc"), explore="adaptive")
    bandit.observe(None, list("abc") * 30, np.tile([1.0, 0.9, 0.0], 30))
    chances = {
        choice.action: choice.probability for choice in (bandit.select() for _ in range(900))
    }
    assert chances["a"] > 0.5 > chances["b"] > 3 * chances["c"] > 0


def test_select_never_refits_and_predict_changes_no_choice(monkeypatch):
    rounds, fits, fit = list(tickets(np.random.default_rng(0), 120)), [], learner.fit
    monkeypatch.setattr(learner, "fit", lambda *given: fits.append(1) or fit(*given))
    bandit, chosen = KernelBandit(list("abcd")), []
    for ticket, label in rounds:
        before = len(fits)
        bandit.predict({"another": "column", "noise": 1e9})
        chosen.append((choice := bandit.select(ticket)).action)
        assert len(fits) == before
        bandit.update(choice, choice.action == label)
    assert 4 < len(fits) < 15
    assert chosen == play(KernelBandit(list("abcd")), rounds)[0]


def test_a_warm_start_learns_the_same_from_each_form_of_table():
    rng = np.random.default_rng(0)
    X, actions = rng.normal(size=(80, 2)), rng.choice(["a", "b"], 80)
    rewards, frame, found = (
        (X[:, 0] > 0) == (actions == "a"),
        pd.DataFrame(X, columns=["u", "v"]),
        [],
    )
    named = {"v": 0.0, "u": 2.0}
    for table, probe in [(X, [2, 0]), (frame, named), (frame.to_dict("records"), np.array([2, 0]))]:
        (bandit := KernelBandit(["a", "b"])).observe(table, actions, rewards)
        found.append(bandit.predict(probe))
    assert_allclose(found[1:], [found[0]] * 2)
    assert_allclose(found[0][0], [1, 0], atol=0.25)


def test_a_new_action_is_tried_and_one_with_features_is_predicted():
    bandit = KernelBandit(["old", "worse"])
    bandit.observe(None, ["old", "worse"] * 50, np.random.default_rng(0).normal([1, 0] * 50, 0.2))
    bandit.add_actions(["new"])
    _, right = play(bandit, [(None, "new")] * 30, reward=lambda right: 1 + right)
    assert right[10:].all()
    prices = np.linspace(1, 9, 12)
    bandit = KernelBandit(pd.DataFrame({"price": prices}, index=range(12)))
    bandit.observe(None, [*range(12)] * 3, np.tile(prices * (10 - prices), 3))
    bandit.add_actions({"middle": {"price": 5.0}, "low": {"price": 2.0}})
    assert_allclose(bandit.predict()[0][-2:], [25, 16], atol=1)


def test_actions_with_equal_features_are_still_told_apart():
    bandit = KernelBandit({name: {"genre": "jazz"} for name in "abcde"})
    assert play(bandit, [(None, "d")] * 80)[1][40:].mean() > 0.9


@pytest.mark.parametrize("feature", [lambda at: f"title {at}", lambda at: "xyz"[at % 3]])
def test_more_categories_than_have_indicators_are_still_told_apart(feature):
    bandit, played = (
        KernelBandit({at: {"kind": feature(at)} for at in range(90)}),
        [*range(90)] * 10,
    )
    bandit.observe(None, played, np.equal(played, 77))
    assert bandit.select().action == 77
    users, bandit = [{"user": f"u{at}"} for at in range(150)], KernelBandit([0, 1])
    paid = [at % 2 == action for action in (0, 1) for at in range(150)]
    bandit.observe(users * 2, [0] * 150 + [1] * 150, paid)
    bandit.observe(users * 8, ([0] * 150 + [1] * 150) * 4, paid * 4)
    assert [bandit.select(user).action for user in users] == [0, 1] * 75


@pytest.mark.parametrize(
    "features", [{"genre": "z", "p": 5}, {"genre": "x", "p": 9}, {"genre": "x", "p": 5}]
)
def test_a_late_action_is_tried_whatever_its_features(features):
    rng = np.random.default_rng(0)
    bandit = KernelBandit({"a": {"genre": "x", "p": 5}, "b": {"genre": "y", "p": 5}})
    bandit.observe(None, ["a", "b"] * 2000, rng.random(4000) < [0.3, 0.4] * 2000)
    bandit.add_actions({"good": features, "bad": {"genre": "w", "p": 5}})
    rates, chosen = {"a": 0.3, "b": 0.4, "good": 0.9, "bad": 0}, []
    for _ in range(200):
        chosen.append((choice := bandit.select()).action)
        bandit.update(choice, rng.random() < rates[choice.action])
    assert chosen.count("good") > 150


def test_a_late_column_is_soon_used():
    rng, bandit = np.random.default_rng(0), KernelBandit(["x", "y"])
    bandit.observe(None, ["x", "y"] * 2000, rng.random(4000) < 0.5)
    rounds = [({"kind": kind}, kind) for kind in rng.choice(["x", "y"], 200).tolist()]
    assert play(bandit, rounds)[1][100:].mean() > 0.9


def test_other_peoples_containers_read_like_mappings_and_a_change_of_kind_warns():
    frame = pd.DataFrame({"vip": [True, False] * 20, "x": np.linspace(0, 1, 40)})
    (bandit := KernelBandit(["a"])).observe(frame, ["a"] * 40, frame["vip"] + frame["x"])
    other = KernelBandit(["a"])
    other.observe(pa.table(frame), pa.array(["a"] * 40), frame["vip"] + frame["x"])
    expected = bandit.predict({"vip": True, "x": 0.5})
    assert_allclose(other.predict(pa.table({"x": [0.5], "vip": [True]})), expected)
    assert_allclose(bandit.predict(namedtuple("Row", "x vip")(Decimal("0.5"), True)), expected)
    masked = np.ma.array([True, -999], mask=[False, True], dtype=object)
    assert_allclose(bandit.predict(masked), bandit.predict({"vip": True}))
    with pytest.warns(UserWarning, match=r"context\['vip'\] is a number; it has held categories"):
        bandit.select({"vip": 1})


def test_a_forgotten_reward_is_not_predicted():
    (bandit := KernelBandit(["a"], half_life=10)).observe(None, ["a"] * 200, [100] + [0] * 199)
    assert bandit.predict()[0] == 0


def test_a_large_catalogue_gives_its_best_items():
    rng = np.random.default_rng(0)
    items = rng.random((3500, 2))
    bandit, liking = KernelBandit(dict(enumerate(items))), -((items - 0.7) ** 2).sum(axis=1)
    for _ in range(60):
        bandit.update(choice := bandit.select(), liking[choice.action])
    assert min(liking[choice.action] for choice in bandit.select_top(k=5)) > -0.01


@pytest.mark.parametrize(("half_life", "adapts"), [(None, False), (30, True)])
def test_a_half_life_follows_a_change(half_life, adapts):
    rng, bandit = np.random.default_rng(0), KernelBandit(["a", "b"], half_life=half_life)
    bandit.observe(None, ["a", "b"] * 1000, rng.random(2000) < [0.6, 0.3] * 1000)
    chosen = []
    for _ in range(400):
        chosen.append((choice := bandit.select()).action)
        bandit.update(choice, rng.random() < {"a": 0.4, "b": 0.9}[choice.action])
    assert (chosen[200:].count("b") > 150) == adapts


def test_it_learns_from_clicks_at_one_per_cent():
    rng, bandit, right = np.random.default_rng(0), KernelBandit(range(3)), []
    for group in rng.integers(3, size=9000).tolist():
        right.append((choice := bandit.select({"group": "xyz"[group]})).action == group)
        bandit.update(choice, rng.random() < (0.02 if right[-1] else 0.005))
    assert np.mean(right[6000:]) > 0.7


@pytest.mark.parametrize("flat_rounds", [0, 500])
def test_what_it_keeps_stops_growing_and_no_reward_is_dropped(monkeypatch, flat_rounds):
    monkeypatch.setattr(Small, "_recipe", Small._recipe._replace(most_rows=200, longest_wait=100))
    rng, bandit, right, earned = np.random.default_rng(0), Small(range(2)), [], 0
    for t, x in enumerate(rng.normal(size=(1500, 2))):
        right.append((choice := bandit.select(x)).action == (x[0] > 0))
        bandit.update(choice, reward := right[-1] and t >= flat_rounds)
        earned += reward
    rows = bandit._learner._decayed()
    assert len(rows.counts) <= 302
    assert (rows.counts.sum(), rows.counts @ rows.means) == (1500, pytest.approx(earned))
    assert np.mean(right[1200:]) > 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: KernelBandit([]), "actions is empty"),
        (lambda b: KernelBandit("ab"), "actions must be a list of names"),
        (lambda b: KernelBandit(["a", "a"]), "the name 'a' is taken"),
        (lambda b: KernelBandit([("a", 1)]), "must be a string or a number"),
        (lambda b: KernelBandit({"a": 3.0}), r"actions\['a'\] must be a 1-D array"),
        (lambda b: KernelBandit(["a"], explore=1.5), "explore must be from 0 to 1"),
        (lambda b: KernelBandit(["a"], explore="some"), "explore must be from 0 to 1"),
        (lambda b: KernelBandit(["a"], half_life=0), "half_life must be positive"),
        (lambda b: b.add_actions(["c", "a"]), "the name 'a' is taken"),
        (lambda b: b.add_actions({"c": {"price": 1}}), "this bandit's actions have none"),
        (lambda b: b.select({"x": np.inf}), r"context\['x'\] must be finite"),
        (lambda b: b.select({"x": [1, 2]}), r"context\['x'\] is a list"),
        (lambda b: b.select([1, 2]), "context has 2 values, but the earlier ones had 1"),
        (lambda b: b.select(np.ones((2, 1))), "context must be a 1-D array"),
        (lambda b: b.select("text"), "context must be a 1-D array"),
        (lambda b: b.select(dict.fromkeys(range(5000), 1)), "limit of 4,096"),
        (lambda b: b.select(among=["z"]), "among has the unknown action 'z'"),
        (lambda b: b.select(among="a"), "among must be a list"),
        (lambda b: KernelBandit([0, 1]).select(among=np.array([False, True])), "not a mask"),
        (lambda b: KernelBandit(pd.Series({"a": 3.0})), "actions must be a list of names"),
        (lambda b: KernelBandit({"a": [1, 2], "b": [1]}), r"actions\['b'\] has 1 values"),
        (lambda b: b.select({"x": pd.Timestamp(0)}), "is a date; give what matters"),
        (lambda b: b.select(among=[]), "among is empty"),
        (lambda b: b.select_top(k=0), "k must be at least 1"),
        (lambda b: b.update(b.pending[0], np.nan), "reward must be finite"),
        (
            lambda b: b.observe([{}, {"y": {}}], ["a", "b"], [0, 1]),
            r"contexts\[1\]\['y'\] is a dict",
        ),
        (lambda b: b.observe(None, ["a"], [0, 1]), "must be equally long, got 1, 1 and 2"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    choice = (bandit := KernelBandit(["a", "b"])).select({"x": 1})
    with pytest.raises(ValueError, match=message):
        call(bandit)
    assert (bandit.pending, bandit.actions, bandit.importances) == ((choice,), ("a", "b"), {"x": 0})


@pytest.mark.parametrize("size", [1e-300, 1e-20, 1e150])
def test_extreme_units_work(size):
    rng, bandit, right = np.random.default_rng(0), KernelBandit([0, 1]), []
    for x in rng.uniform(-1, 1, 80):
        right.append((choice := bandit.select([x * size])).action == (x > 0))
        bandit.update(choice, right[-1] * size)
    assert np.mean(right[40:]) > 0.9
    assert_allclose(bandit.predict([0.8 * size])[0][1] / size, 1, atol=0.2)
