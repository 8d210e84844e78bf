"""The offline estimators, against simulations whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from datasets import environment_of

from kernelucb.cli.main import main
from kernelucb.compare.offline import difference, estimate, evaluate, rows_needed
from kernelucb.compare.recommendation import from_log

MEANS = np.array([[0.9, 0.1, 0.2], [0.1, 0.3, 0.8]])  # by context and action
EVEN, SKEWED = np.full((2, 3), 1 / 3), np.array([[0.1, 0.8, 0.1], [0.8, 0.15, 0.05]])
STARVED = np.array([[0.3, 0.4, 0.3], [0.8, 0.1998, 0.0002]])
BEST, FIRST = np.array([[1.0, 0, 0], [0, 0, 1]]), np.array([[1.0, 0, 0], [1, 0, 0]])
LOG = {"id": "action", "reward": "reward", "propensity": "p"}


def draw(rng, rows, logger, means, noise=None):
    x = rng.integers(2, size=rows)
    a = (rng.random((rows, 1)) > logger.cumsum(axis=1)[x]).sum(axis=1)
    r = 1.0 * (rng.random(rows) < means[x, a])
    return x, a, logger[x, a], means[x, a] * rng.exponential(size=rows) if noise else r


def estimated(log, policy, model):
    x, a, p, r = log
    fitted = None if model is None else ((policy * model).sum(axis=1)[x], model[x, a])
    return estimate(policy[x, a], p, r, (0.0, max(1.0, r.max())), fitted)


def test_the_estimates_are_the_textbook_formulas():
    x, a, p, r = log = draw(np.random.default_rng(0), 400, SKEWED, MEANS)
    w, model = BEST[x, a] / p, MEANS[::-1]
    plain, robust = estimated(log, BEST, None), estimated(log, BEST, model)
    assert plain.interval.mean == pytest.approx(sum(w * r) / sum(w))
    assert plain.effective_sample_size == pytest.approx(sum(w) ** 2 / sum(w * w))
    direct = np.mean([model[0, 0] if each == 0 else model[1, 2] for each in x])
    assert robust.interval.mean == pytest.approx(direct + sum(w * (r - model[x, a])) / sum(w))
    assert estimate(np.ones(50), np.array([0.001] + [0.5] * 49), np.ones(50), (0, 1))[2:4] == (1, 5)


@pytest.mark.parametrize("model", [None, MEANS, MEANS[::-1]], ids=["snips", "right", "wrong"])
@pytest.mark.parametrize(
    ("logger", "scale", "noise", "widest"),
    [
        (EVEN, 1, None, 0.09),
        (SKEWED, 1, None, 0.25),
        (SKEWED, 0.01, None, 0.06),  # hardly a click
        (SKEWED, 1, "skewed", 0.7),
        (STARVED, 1, None, 0.8),  # half of the policy's choices are all but never logged
    ],
)
def test_the_intervals_cover_the_truth_and_are_not_idle(logger, scale, noise, widest, model):
    rng, means, found = np.random.default_rng(0), scale * MEANS, []
    for _ in range(300):
        log = draw(rng, 2000, logger, means, noise)
        best, first = (
            estimated(log, p, None if model is None else scale * model) for p in (BEST, FIRST)
        )
        found.append([best.interval, difference(best, first)])
    value, low, high = np.array(found).transpose(2, 0, 1)
    truth = scale * np.array([0.85, 0.35])
    assert ((low <= truth) & (truth <= high)).mean(axis=0).min() >= 0.93
    assert np.mean(high - low, axis=0)[0] < widest
    assert logger is STARVED or value.mean(axis=0) == pytest.approx(
        truth, rel=0.3 if scale < 1 else 0.03
    )


def test_so_many_rows_show_the_stated_gain_about_four_times_in_five():
    rng, means = np.random.default_rng(0), np.array([[0.11, 0.09, 0.1]] * 2)
    *_, p, r = draw(rng, 200_000, EVEN, means)
    rows, second = int(rows_needed(r, p, 3, judged=1)), np.array([[0, 1.0, 0]] * 2)
    logs = (draw(rng, rows, EVEN, means) for _ in range(200))
    shown = [
        difference(estimated(log, FIRST, None), estimated(log, second, None)).low > 0
        for log in logs
    ]
    assert 0.7 < np.mean(shown) < 0.9


def written(folder, rows, logger, means=MEANS, seed=0):
    x, a, p, r = draw(np.random.default_rng(seed), rows, logger, means)
    table = {
        "user": np.array(["young", "old"])[x],
        "action": np.array([*"abc"])[a],
        "reward": r,
        "p": p,
    }
    pd.DataFrame(table).to_csv(folder / "log.csv", index=False)
    return folder / "log.csv"


def made(path, **more):
    return environment_of(
        "log_table", np.random.default_rng(0), path=str(path), **LOG, **more
    ).dataset


def test_learnt_policies_get_their_true_values_and_the_best_is_recommended(tmp_path):
    evaluation = evaluate(log := made(written(tmp_path, 6000, SKEWED)))
    truth = {
        "kernel_bandit": 0.85,
        "kernel_ucb": 0.85,
        "lin_ucb": 0.85,
        "context_free": 0.5,
        "uniform": 0.4,
        "logging": 0.1775,
    }
    for row in evaluation.table.itertuples():
        assert row.low - 0.01 < truth[row.policy] < row.high + 0.01 < row.low + 0.2
    text = from_log(log, evaluation).text
    assert text.startswith("Use KernelBandit, since no other is clearly better.")
    assert "the gain is clear" in text


def test_no_gain_is_claimed_for_contexts_that_do_not_help(tmp_path):
    log = made(written(tmp_path, 4000, EVEN, MEANS[[0, 0]]))
    recommendation = from_log(log, evaluate(log))
    assert (recommendation.kind, recommendation.is_clear) == ("kernel_bandit", False)
    assert "the gain is clear" not in recommendation.text


@pytest.mark.parametrize("order", ["forward", "newest first", "shuffled"])
def test_policies_learn_only_from_the_earlier_half(order, tmp_path):
    """The best action changes halfway, so a policy that had seen the later half would do well."""
    halves = [pd.read_csv(written(tmp_path, 600, EVEN, means)) for means in (FIRST, 1 - FIRST)]
    table = pd.concat(halves).assign(time=pd.date_range("2024-01-01", periods=1200, freq="h"))
    table = {
        "forward": table.drop(columns="time"),
        "newest first": table[::-1],
        "shuffled": table.sample(frac=1, random_state=0),
    }[order]
    table.to_csv(tmp_path / "log.csv", index=False)
    values = evaluate(made(tmp_path / "log.csv")).table.query("estimator == 'snips'")
    assert values["value"].tolist() == pytest.approx([0, 0, 0, 0, 2 / 3], abs=0.05)


@pytest.mark.slow
def test_the_adaptive_log_is_evaluated_told_its_size_and_saved(public_data, tmp_path, capsys):
    folder, columns = (
        public_data / "logged/adaptive",
        "--id item_id --reward click --propensity propensity_score",
    )
    files = ["--items", folder / "items.csv", "--out", tmp_path, "--save", tmp_path / "state"]
    assert main(list(map(str, ["compare", folder / "log.csv", *columns.split(), *files]))) == 0
    assert (
        "too thin to rank policies: it has 10,000 rows, and would need about"
        in capsys.readouterr().out
    )
    table = pd.read_csv(tmp_path / "results/compare_log/tables/offline.csv")
    later = pd.read_csv(folder / "log.csv")[5000:]
    assert table.query("policy == 'logging'")["value"].item() == pytest.approx(
        later["click"].mean()
    )
    weights = 1 / later["propensity_score"]
    uniform = table.query("policy == 'uniform' and estimator == 'snips'").iloc[0]
    assert uniform["value"] == pytest.approx(np.average(later["click"], weights=weights))
    assert uniform["effective_sample_size"] == pytest.approx(
        weights.sum() ** 2 / (weights**2).sum()
    )
    assert "No policy can be recommended" in (
        tmp_path / "results/compare_log/report.html"
    ).read_text("utf-8")
    later[:3].to_csv(rows := tmp_path / "rows.csv")
    assert main(["suggest", str(tmp_path / "state"), "--context", str(rows), "--json"]) == 0
    assert [each["row"] for each in json.loads(capsys.readouterr().out)] == [1, 2, 3]


def test_a_log_without_chance_is_refused(tmp_path):
    pd.read_csv(written(tmp_path, 99, EVEN)).assign(p=1).to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(ValueError, match="every propensity is 1"):
        made(tmp_path / "log.csv")


def test_a_constant_choice_that_rests_on_few_rows_is_not_quoted(tmp_path):
    evaluation = evaluate(log := made(written(tmp_path, 3000, EVEN)))
    assert from_log(log, evaluation).is_clear
    evaluation.table.loc[evaluation.table["policy"] == "context_free", "few_rows"] = True
    recommendation = from_log(log, evaluation)
    assert not recommendation.is_clear
    assert "Too few rows show" in recommendation.text
