from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_digits

from kernelucb_workflow.benchmark import libraries, timing
from kernelucb_workflow.benchmark.service import benchmark_service
from kernelucb_workflow.benchmark.suggesting import benchmark_suggest
from kernelucb_workflow.benchmark.timing import Case, SuggestCase, benchmark, time_run
from kernelucb_workflow.contest import Rounds

METHODS = ("kernelucb", "plain", "poster", "scikit-learn")


@pytest.mark.parametrize(
    ("offers", "methods"),
    [("fixed", METHODS), ("fresh", (*METHODS, "hinted")), ("actions", (*METHODS[:2], "hinted"))],
)
def test_all_exact_methods_choose_alike(offers, methods):
    first, *others = (
        time_run(Case(30, offers, 80), method)["played"].tolist() for method in methods
    )
    assert others == [first] * len(others)
    assert len(set(first)) > 5


def test_they_also_choose_alike_after_rewards_above_2():
    case = Case(3000, "fixed", 300, reward="peaked")
    ours, plain = (time_run(case, method)["played"].tolist() for method in METHODS[:2])
    (episode,) = case.episodes()
    assert max(map(episode.reward, range(300), ours)) > 2
    assert ours == plain


def test_an_exact_suggestion_is_first_in_the_plain_ranking():
    row = benchmark_suggest(SuggestCase(300, 60))
    assert (row["exact_rank"], row["score_lost"]) == (1, 0)


def digits(horizon):
    table, labels = load_digits(return_X_y=True, as_frame=True)
    return Rounds.draw(table, labels, horizon, False, np.random.default_rng(0))


@pytest.mark.parametrize("name", list(libraries.LIBRARIES))
def test_each_library_learns_the_digits(name):
    pytest.importorskip((player := libraries.LIBRARIES[name]).module)
    settings = {key: values[len(values) // 2] for key, values in player.grid.items()}
    rounds = digits(400)
    mistakes = rounds.result_of(player(rounds, 2**100, **settings))["regret"]
    assert mistakes < 270  # guessing makes about 360


def test_scikit_learn_has_our_model_and_so_makes_our_mistakes():
    rounds = digits(120)
    ours, theirs = (
        rounds.result_of(libraries.LIBRARIES[name](rounds, 0, 0.7, gamma=0.2, bonus=0.7))["regret"]
        for name in ("kernelucb", "scikit-learn")
    )
    assert ours == theirs


def fake_run(case, method):
    """Plain takes three times as long, and the poster's recipe plays other arms."""
    played = [method == "poster"] * case.horizon
    return {
        "seconds": 30.0 if method == "plain" else 10.0,
        "peak_mb": 1,
        "regret": 0,
        "played": played,
    }


def test_the_table_relates_each_method_to_the_first_and_refuses_other_choices(monkeypatch):
    monkeypatch.setattr(timing, "ProcessPoolExecutor", lambda *_, **__: ThreadPoolExecutor(1))
    monkeypatch.setattr(timing, "time_run", fake_run)
    monkeypatch.setattr(timing, "measure_rates", lambda: timing.Rates(1e9, 1e9, 1e9))
    rows = benchmark(Case(30, "fixed", 20, METHODS[:2]))
    assert [(row["method"], row["relative"]) for row in rows] == [("kernelucb", 1), ("plain", 3)]
    with pytest.raises(
        ValueError, match="30 fixed, T = 20, broad: poster and kernelucb chose diff"
    ):
        benchmark(Case(30, "fixed", 20, METHODS[:3]))


def test_the_benchmark_of_the_service_sets_each_measure_against_another():
    rows = benchmark_service(0.004)
    assert [row["against"] for row in rows[::2]] == [
        "select and a bare commit",
        "with 40",
        "a refit",
        "a choice among them",
    ]
    assert all(row["relative"] == row["value"] / row["other"] for row in rows)
