import json
import re

import numpy as np
import pandas as pd
import pytest
from datasets import environment_of
from workflows import ROOT

from kernelucb.cli.main import main
from kernelucb.study.analysis.summaries import replay_table, summarise
from kernelucb.study.simulation.runs import Experiment

RNG = np.random.default_rng(0)
MEANS = np.array([[0.9, 0.1, 0.2], [0.1, 0.3, 0.8]])  # by context and action
LOG = {"id": "action", "reward": "reward", "propensity": "p"}


def saved(table, folder, name="t.csv"):
    pd.DataFrame(table).to_csv(folder / name, index=False)
    return str(folder / name)


def logged(folder, rows, chances, seed):
    rng = np.random.default_rng(seed)
    context = rng.integers(2, size=rows)
    action = (rng.random((rows, 1)) > np.cumsum(chances, axis=1)[context]).sum(axis=1)
    table = {
        "user": np.array(["young", "old"])[context],
        "action": np.array(["a", "b", "c"])[action],
        "reward": (rng.random(rows) < MEANS[context, action]).astype(int),
        "p": np.array(chances)[context, action],
    }
    return environment_of("log_table", rng, path=saved(table, folder), **LOG)


def replayed(environment, kinds, seeds=2, horizon=400):
    totals = []
    for kind in kinds:
        parameters = {} if kind == "uniform" else {"eta": 0.5}
        experiment = Experiment(environment, "log", kind, horizon, parameters=parameters)
        table, _ = summarise((seed, experiment.run(seed)) for seed in range(seeds))
        totals.append(table.assign(dataset="log", policy=kind, parameters="fixed"))
    return replay_table(pd.concat(totals)).set_index("policy")


UNIFORM, SKEWED = [[1 / 3] * 3] * 2, [[0.7, 0.15, 0.15], [0.15, 0.15, 0.7]]


@pytest.mark.parametrize("chances", [pytest.param(UNIFORM, marks=pytest.mark.slow), SKEWED])
def test_replay_covers_the_true_value(chances, tmp_path):
    """The skewed logger earns 0.66, which an estimate that ignored propensities would lean to."""
    rows = pd.concat(replayed(logged(tmp_path, 1500, chances, s), ["uniform"]) for s in range(40))
    assert rows["reward_mean"].mean() == pytest.approx(MEANS.mean(), abs=0.02)
    assert ((rows["reward_low"] <= 0.4) & (rows["reward_high"] >= 0.4)).sum() >= 37
    assert rows["matched_rounds"].mean() == pytest.approx(1000 * np.min(chances), rel=0.05)


def test_replay_finds_what_a_learner_earns_and_ranks_it(tmp_path):
    table = replayed(logged(tmp_path, 9000, SKEWED, 0), ["kernel_ucb", "context_free", "uniform"])
    assert table["reward_mean"].tolist() == pytest.approx([0.84, 0.5, 0.4], abs=0.06)
    assert not table["too_thin"].any()


def test_a_log_without_one_matched_click_claims_no_certainty():
    rewards = dict.fromkeys(["reward", "reward_variance", "reward_min", "reward_max"], 0.0)
    totals = pd.DataFrame({"policy": ["a", "b"], "rounds": 25, "pseudo_regret": np.nan} | rewards)
    table = replay_table(totals.assign(dataset="log", parameters="tuned"))
    assert table["reward_high"].isna().all()
    assert table["too_thin"].all()


def test_tuning_and_reporting_share_no_logged_event(tmp_path):
    table = {"x": RNG.random(90), "action": [*"ab"] * 45, "reward": RNG.random(90), "p": 0.5}
    made = environment_of("log_table", RNG, path=saved(table, tmp_path), **LOG)
    episodes = made.tuning_episode(RNG, 99), made.episode(RNG, 99)
    tuning, reported = ({e.arms(t)[0, 0] for t in range(e.rounds)} for e in episodes)
    assert (len(tuning), len(reported), len(tuning | reported)) == (30, 60, 90)


@pytest.mark.slow
def test_the_open_bandit_sample_is_too_thin(public_data):
    files = {
        "path": str(public_data / "logged/log.csv"),
        "items": str(public_data / "logged/items.csv"),
    }
    made = environment_of(
        "log_table", RNG, id="item_id", reward="click", propensity="propensity_score", **files
    )
    table = replayed(made, ["kernel_ucb", "uniform"], seeds=1)
    assert table["matched_rounds"].between(150, 250).all()
    assert table["too_thin"].all()


def test_rewards_on_any_scale_give_the_same_choices(tmp_path):
    x, traces = RNG.random(30), []
    for scale, offset in ((1, 0), (1024, -5000)):
        path = saved({"id": range(30), "x": x, "r": scale * x**2 + offset}, tmp_path)
        made = environment_of(
            "item_table", np.random.default_rng(0), path=path, id="id", reward="r"
        )
        traces.append(Experiment(made, "d", "kernel_ucb", 60, parameters={"eta": 0.4}).run(0))
    assert traces[0].arm.tolist() == traces[1].arm.tolist()
    assert traces[1].pseudo_regret == pytest.approx(1024 * traces[0].pseudo_regret)
    assert made.dataset.theta_norm is None


def test_nothing_that_gives_the_reward_away_becomes_a_feature(tmp_path):
    rewards = [1, 5, 2, 4, None, 3]
    table = {"id": [*"aabbcc"], "size": [1, 1, 1, 1, 7, 7], "r": rewards, "mood": [*"uvwxyz"]}
    table |= {"id": [*"aabbcd"], "twice": [2, 10, 4, 8, None, 6]}
    dataset = environment_of(
        "item_table", RNG, path=saved(table, tmp_path), id="id", reward="r"
    ).dataset
    assert dataset.data["means"].tolist() == [3, 3, 3]
    assert np.array_equal(dataset.data["contexts"][0], dataset.data["contexts"][1])
    assert "1 of the rows left out for having no r, first t.csv, row 6" in dataset.notes


def test_labels_stay_as_typed_and_out_of_the_features(tmp_path):
    labels = ["007", "7", "NA", "007"]
    path = saved({"y": labels, "copy": labels, "x": [1, 1, 1, 2]}, tmp_path)
    dataset = environment_of("labelled_table", RNG, path=path, label="y").dataset
    assert dataset.data["labels"].tolist() == [0, 1, 2, 0]
    assert len(np.unique(dataset.data["contexts"], axis=0)) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "say what the table is"),
        (["--label", "teem"], 'no column "teem"'),
        (
            ["--label", "team", "--seeds", "1"],
            "seeds: input should be greater than or equal to 2, got 1",
        ),
        (["--label", "team", "--ignore", "nope"], 'no column "nope"'),
        (["--id", "team", "--reward", "subject"], "row 2: subject"),
        (["--id", "team", "--reward", "team"], "two roles"),
        (
            ["--id", "team", "--reward", "order_value", "--propensity", "days_since_order"],
            "at most 1",
        ),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(arguments, message, tmp_path, capsys):
    sample = str(ROOT / "data/examples/tickets.csv")
    assert main(["compare", sample, "--out", str(tmp_path / "out"), *arguments]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_a_table_becomes_a_report_in_which_its_text_stays_text(tmp_path, capsys):
    x = RNG.random(60)
    path = saved(
        {"=<script>x</script>": x, "y": np.where(x > 0.5, "hi", "lo")}, tmp_path, "é {b} $x.csv"
    )
    command = ["compare", path, "--label", "Y", "--seeds", "3", "--out", str(tmp_path), "--save"]
    assert main([*command, path]) == 1
    assert "never overwrites" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "state")]) == 0
    results = tmp_path / "results/compare_b_x"
    assert f"Report: {results}/report.html" in (printed := capsys.readouterr().out)
    assert int(re.search(r"is right on (\d+)%", printed)[1]) > 80
    page = (results / "report.html").read_text(encoding="utf-8")
    assert "=&lt;script&gt;x&lt;/script&gt;: numeric" in page
    assert "<script" not in page
    assert re.search(r'</h1>\s*<p class="recommendation">Use ', page)
    assert main(["suggest", str(tmp_path / "state"), "--context", path, "--json"]) == 0
    right = [
        (each["id"] == "hi") == (x[each["row"] - 1] > 0.5)
        for each in json.loads(capsys.readouterr().out)
    ]
    assert np.mean(right) > 0.9
    assert "'=<script>" in (results / "tables/datasets.csv").read_text(encoding="utf-8")
    regret = pd.read_csv(results / "tables/regret.csv", index_col="policy")["regret_mean"]
    assert regret["kernel_ucb"] < regret["uniform"] / 2
    assert not (results / "figures/bound.png").exists()
    assert main([*command, str(tmp_path / "constant"), "--policy", "context_free"]) == 0
    assert int(re.search(r"is right on (\d+)%", capsys.readouterr().out)[1]) < 80
    assert main(["suggest", str(tmp_path / "constant"), "--context", path, "--json"]) == 0
    assert len({each["id"] for each in json.loads(capsys.readouterr().out)}) == 1


def test_the_encoding_that_is_given_is_the_one_that_is_used(tmp_path, capsys):
    path = tmp_path / "t.csv"
    path.write_bytes("x,y\n1,żółw\n2,łoś\n".encode("cp1250"))
    assert main(["compare", str(path), "--label", "y", "--encoding", "ascii"]) == 1
    assert "t.csv, line 2: this is not ascii text" in capsys.readouterr().err
    read = environment_of("labelled_table", RNG, path=str(path), label="y", encoding="cp1250")
    assert not any("was read as" in note for note in read.dataset.notes)
