"""KernelBandit is saved whole, and Ctrl-C leaves it as it was before a call, or as it is after."""

import copy
import random
from pathlib import Path

import numpy as np
import pytest
from interrupts import interrupt

from kernelucb import KernelBandit, load
from kernelucb.fitting.fit import Recipe

FIXTURES = Path(__file__).parents[1] / "fixtures/policies_v5"
FEATURES = {name: {"price": price, "kind": "xy"[price > 2]} for price, name in enumerate("abcd")}
BANDITS = {
    "bandit_names": lambda: KernelBandit(["a", 2, "$array"], seed=1, explore=0.2),
    "bandit_features": lambda: KernelBandit(FEATURES, explore="adaptive", half_life=50),
}


def context(t):
    return {"hour": 7 * t % 24, "city": "uvw"[t % 3] if t % 5 else None} | (
        {"late": t % 2 == 0} if t > 25 else {}
    )


def play(bandit, first, last):
    """Each reward arrives two rounds late, so two choices are always pending."""
    made = []
    for t in range(first, last):
        made.append(bandit.select(context(t) if t % 7 else None))
        if len(bandit.pending) > 2:
            late = bandit.pending[0]
            bandit.update(late, np.sin(late.arm * (late.id % 3) + 7 * late.id % 24 / 9))
    return [number for choice in made for number in (choice.id, choice.arm, choice.probability)]


@pytest.fixture(params=[1000, 8], ids=["exact", "landmarks"])
def exact_rows(request, monkeypatch):
    monkeypatch.setattr(KernelBandit, "_recipe", Recipe(exact_rows=request.param))


@pytest.mark.usefixtures("exact_rows")
@pytest.mark.parametrize("rounds", [0, 2, 60])
@pytest.mark.parametrize("name", BANDITS)
def test_a_loaded_bandit_makes_the_same_later_choices(name, rounds, tmp_path):
    play(bandit := BANDITS[name](), 0, rounds)
    bandit.add_actions(["new"])
    never_saved = copy.deepcopy(bandit)
    bandit.save(tmp_path / "p")
    loaded = load(tmp_path / "p")
    assert (loaded.pending, loaded.actions) == (bandit.pending, bandit.actions)
    assert loaded.importances == pytest.approx(bandit.importances)
    later = play(bandit, rounds, 120)
    assert play(loaded, rounds, 120) == later
    assert play(never_saved, rounds, 120) == pytest.approx(later)


@pytest.mark.parametrize("name", BANDITS)
def test_files_of_version_4_open_with_every_reward(name):
    """Each was saved after `play(bandit, 0, 40)`. A reward follows from its action and round."""
    bandit = load(FIXTURES.with_name("policies_v4") / f"{name}.npz")
    rows = bandit._learner.settled
    assert bandit.actions == BANDITS[name]().actions
    assert (bandit._learner.rewards, [choice.id for choice in bandit.pending]) == (38, [38, 39])
    assert len(set(rows.actions)) > 2
    names = [column.name for column in bandit._schema.columns]
    for action, hour, reward in zip(
        rows.actions, rows.contexts[:, names.index("hour")], rows.means, strict=True
    ):
        rounds = [t for t in range(38) if (7 * t % 24 == hour if t % 7 else np.isnan(hour))]
        possible = [np.sin(action * (t % 3) + 7 * t % 24 / 9) for t in rounds]
        assert min(possible) - 1e-9 <= reward <= max(possible) + 1e-9
    if bandit.half_life is None:
        assert rows.counts.sum() == 38
    play(bandit, 40, 70)
    assert bandit._learner.rewards == 68
    assert set(bandit.importances) - {"price", "kind"} == {"hour", "city", "late"}


@pytest.mark.parametrize("name", BANDITS)
def test_files_of_version_5_resume(name):
    """Each was saved after `play(bandit, 0, 40)`."""
    play(twin := BANDITS[name](), 0, 40)
    assert play(load(FIXTURES / f"{name}.npz"), 40, 70) == pytest.approx(play(twin, 40, 70))


@pytest.mark.usefixtures("exact_rows")
@pytest.mark.parametrize("name", BANDITS)
def test_a_call_is_all_or_nothing(name, tmp_path):
    play(start := BANDITS[name](), 0, rounds := 25)
    while start._learner.rewards + 1 < start._learner._next_fit:  # so that the next update refits
        play(start, rounds, rounds := rounds + 1)
    first = start.actions[0]
    calls = {
        "select_top": lambda bandit: bandit.select_top({"hour": 3, "unseen": "yes"}, k=2),
        "update": lambda bandit: bandit.update(bandit.pending[0], 0.9),
        "observe": lambda bandit: bandit.observe([{"other": 1}, {}], [first] * 2, [0.5, -0.5]),
        "add_actions": lambda bandit: bandit.add_actions(["y", "z"]),
        "retire_actions": lambda bandit: bandit.retire_actions(bandit.actions[:2]),
        "predict": lambda bandit: bandit.predict(context(1)),
        "save": lambda bandit: bandit.save(tmp_path / "p"),
    }

    def future(bandit):
        seen = [len(bandit.actions), len(bandit.importances), *play(bandit, rounds, rounds + 4)]
        return [*seen, *np.ravel(bandit.predict(context(2)))]

    before, lines = pytest.approx(future(copy.deepcopy(start))), random.Random(0)
    for call_name, call in calls.items():
        finished = copy.deepcopy(start)
        length = interrupt(lambda: call(finished), None)  # noqa: B023
        after = future(finished)
        assert (after == before) == (call_name in ("predict", "save"))
        for at in [*lines.sample(range(length), 6), length - 1, length - 3]:
            trial = copy.deepcopy(start)
            interrupt(lambda: call(trial), at)  # noqa: B023
            assert future(trial) in (before, pytest.approx(after)), (call_name, at)
