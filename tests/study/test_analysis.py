import tracemalloc

import numpy as np
import pandas as pd
import pyarrow
import pytest
from scipy import stats

from kernelucb.study.analysis.readable import readable
from kernelucb.study.analysis.result_files import read_table, read_traces, write_traces
from kernelucb.study.analysis.statistics import log_slope, mean_interval, rate_interval
from kernelucb.study.analysis.summaries import paired_table, regret_table, summarise
from kernelucb.study.analysis.table_files import to_latex, to_markdown, write_table
from kernelucb.study.game import Trace
from kernelucb.tables.writing import to_csv


@pytest.mark.parametrize("events", [0, 3, 20])
def test_rate_interval(events):
    assert rate_interval(events, 20)[1:] == pytest.approx(
        stats.binomtest(events, 20).proportion_ci()
    )


def test_intervals_and_paired_differences():
    rng = np.random.default_rng(0)
    a = rng.normal(100, 30, 12)
    b = a + rng.normal(2, 1, 12)
    assert mean_interval(a)[1:] == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    totals = pd.DataFrame({"policy": ["a"] * 12 + ["b"] * 12, "pseudo_regret": [*a, *b[::-1]]})
    seeds = [*range(12), *range(11, -1, -1)]
    totals = totals.assign(dataset="d", seed=seeds, regret=0.0, horizon=5, parameters="tuned")
    (row,) = paired_table(totals, "a").itertuples()
    expected = stats.ttest_rel(b, a).confidence_interval()
    assert (row.difference_low, row.difference_high) == pytest.approx(expected)
    assert row.lower_regret == "a"
    assert regret_table(totals)["pseudo_regret_mean"].tolist() == pytest.approx(
        [a.mean(), b.mean()]
    )


def test_text_stays_text():
    table = pd.DataFrame({"a_b": ["=1+1", r"\input{x} 5% & <b>|"], "n": [-1.5, 2.0]})
    assert "'=1+1,-1.5" in to_csv(table)
    assert r"\textbackslash{}input\{x\} 5\% \& \textless{}b" in to_latex(readable(table))
    assert r"\& \<b\>\| | 2 |" in to_markdown(table)


def test_the_apostrophe_for_spreadsheets_is_gone_when_a_table_is_read(tmp_path):
    texts = ["=1+1", "-x", " @a", "'=1+1", "''-", "'tis", "a=b"]
    write_table(pd.DataFrame({"policy": texts}), [tmp_path / "t.csv"])
    assert not any(
        line.strip()[0] in "=-+@" for line in (tmp_path / "t.csv").read_text().split("\n")[:-1]
    )
    assert read_table(tmp_path / "t.csv")["policy"].tolist() == texts


def test_a_readable_table_has_words_powers_of_ten_and_one_cell_for_an_interval():
    ends = {"pseudo_regret_mean": 12.34, "pseudo_regret_low": -1.2, "pseudo_regret_high": 25.9}
    columns = readable(pd.DataFrame([{"policy": "lin_ucb", "horizon": 1e12} | ends]))
    assert [(column.header, *column.cells) for column in columns] == [
        ("Policy", "LinUCB"),
        ("Horizon T", "10¹²"),
        ("Pseudo-regret [95%]", "12 [−1, 26]"),
    ]


def test_names_and_numbers_survive_a_file(tmp_path):
    table = pd.DataFrame({"dataset": ["007", "NA"], "value": [0.1 + 0.2, 1e-300]})
    write_table(table, [tmp_path / "t.csv"])
    read = read_table(tmp_path / "t.csv")
    assert read["dataset"].tolist() == ["007", "NA"]
    assert read["value"].tolist() == pytest.approx(table["value"].tolist(), rel=1e-15, abs=0)


def test_summarising_300_seeds_holds_one_trace_at_a_time(tmp_path):
    rounds, ones = np.arange(1, 5001), np.ones(5000)
    traces = ((seed, Trace(rounds, rounds, rounds, ones, ones, seed * ones)) for seed in range(300))
    write_traces(tmp_path / "t.parquet", traces)
    tracemalloc.start()
    held = []

    def watched():
        for item in read_traces(tmp_path / "t.parquet"):
            held.append(pyarrow.total_allocated_bytes() + tracemalloc.get_traced_memory()[0])
            yield item

    totals, curve = summarise(watched())
    tracemalloc.stop()
    assert max(held) < 8e6  # all the traces would be 84 MB
    assert totals["pseudo_regret"].tolist() == [5000 * seed for seed in range(300)]
    assert curve["pseudo_regret_mean"].iloc[-1] == 5000 * 149.5


def test_an_exponents_interval_worked_by_hand():
    """The residuals are (0.1, −0.2, 0.1), so the standard error is √0.03, with t = 12.706."""
    found = log_slope(np.exp([0, 1, 2]), np.exp([0.1, 0.3, 1.1]))
    assert found == pytest.approx(0.5 + 12.7062 * 0.03**0.5 * np.array([0, -1, 1]), abs=1e-4)
