"""`compare`: read the table, run the workflow on it, and say what that found."""

import argparse
import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from kernelucb.compare import config as compare_config
from kernelucb.compare import offline, recommendation, saving
from kernelucb.compare.config import KERNELS, RawConfig, RawEntry, name_of
from kernelucb.recommender.state_file import check_free
from kernelucb.study.analysis.result_files import read_table
from kernelucb.study.analysis.statistics import Interval
from kernelucb.study.datasets.user_tables import TableKind
from kernelucb.study.game import Dataset
from kernelucb.study.pipeline.config import dataset_entry
from kernelucb.study.pipeline.launch import launch, workflow_root
from kernelucb.study.pipeline.plan import Plan, TooLarge
from kernelucb.text import printable, tell

_TABLE_OPTIONS = """label id reward propensity eligible items items_id offered ignore use sheet
    decimal encoding no_header"""
_SLOW_HORIZON = 3000


def compare(arguments: argparse.Namespace) -> None:
    """Write a config whose one dataset is the user's table, run it, and print its advice."""
    if arguments.save:
        check_free(arguments.save)
    elif arguments.policy:
        raise ValueError("--policy says what to save; give --save STATE too")
    entry = compare_config.table_entry(_given(arguments))
    tell([f"Reading {arguments.file}"])
    # Read here as well as in the workflow, so that a mistake shows before anything is written.
    table = dataset_entry(entry | ({"replay": False} if "propensity" in entry else {}))
    assert isinstance(table, TableKind)
    dataset = table.only_instance()
    _say(dataset.description, *(f"  {note}" for note in dataset.notes))
    path = compare_config.write_config(_config(entry, dataset, arguments), arguments.out)
    launch(arguments.out, path, arguments.cores, [])
    results = arguments.out / "results" / path.stem
    found = json.loads((results / "summaries" / table.name / "recommendation.json").read_bytes())
    _say("", found["text"])
    if table.is_log:
        _print_offline(results)
    if not table.is_log or compare_config.can_replay(dataset):
        _print_runs(results, table.is_log)
    _say(f"Report: {results / 'report.html'}")
    if arguments.save:
        _save(arguments, table, dataset, found)


def _save(
    arguments: argparse.Namespace, table: TableKind, dataset: Dataset, found: dict[str, Any]
) -> None:
    """Save the recommended policy, or the one that --policy asks for."""
    wanted = KERNELS[arguments.policy or found["kind"]]
    kind = next(kind for kind in found["options"] if KERNELS[kind] == wanted)
    option = found["options"][kind]
    rows, score = saving.save(arguments.save, table, dataset, kind, option["parameters"])
    _say(f"Saved {name_of(kind)} to {arguments.save}, trained on {rows:,} rows.")
    _say(score or option["score"])
    if kind == found["kind"] and not found["is_clear"]:
        _say("It is not shown to be good, so treat it as a start that has yet to learn.")


def _given(arguments: argparse.Namespace) -> RawEntry:
    """The options that describe the table, as far as they were given."""
    options = {key: getattr(arguments, key) for key in _TABLE_OPTIONS.split()}
    files = {"path": arguments.file, "items": arguments.items}
    options |= {key: str(path.absolute()) for key, path in files.items() if path}
    return {k: v for k, v in options.items() if v is not False and v not in (None, [])}


def _config(entry: RawEntry, dataset: Dataset, arguments: argparse.Namespace) -> RawConfig:
    """The checked config. The user is told of all that it does to save time or memory."""
    config = compare_config.table_config(entry, dataset, arguments.horizon, arguments.seeds)
    if "propensity" in entry:
        needed = offline.needed_rows(dataset)
        is_short = needed > len(dataset.data["rewards"])
        if is_short and offline.evaluate(dataset).table["too_thin"].any():
            _say(recommendation.too_thin(dataset, needed))
            config = compare_config.untuned(config, arguments.seeds)
        if not compare_config.can_replay(dataset):
            _say("Replay is left out, as too few rounds would match.")
    if not arguments.approximate:
        with suppress(TooLarge):
            Plan(config, str(workflow_root()))
            if config["horizon"] > _SLOW_HORIZON:
                tell(["Exact runs of this length can take hours; --approximate takes minutes."])
            return config
    config, note = compare_config.for_a_long_horizon(config, dataset, arguments.seeds)
    Plan(config, str(workflow_root()))
    _say(note)
    return config


def _print_offline(results: Path) -> None:
    """Print the policies from best to worst on the later half of a log."""
    table = read_table(results / "tables/offline.csv").query("estimator != 'snips'")
    print("\nMean reward on the later half, doubly robust, with 95% intervals:")
    for row in table.sort_values("value", ascending=False).to_dict("records"):
        more = f"  effective sample size {row['effective_sample_size']:,.0f}"
        if row["clipped_rows"]:
            more += f", {row['clipped_rows']:,} clipped"
        if row["few_rows"]:
            more += ": too few rows for an estimate"
        value = math.nan if row["few_rows"] else row["value"]
        _print_row(row["policy"], Interval(value, row["low"], row["high"]), more)


def _print_runs(results: Path, is_log: bool) -> None:
    """Print the policies from best to worst by their regret, or by their reward in replay."""
    table = read_table(results / f"tables/{'replay' if is_log else 'regret'}.csv")
    value = "reward" if is_log else "pseudo_regret"
    heading = "Mean reward in replay, higher" if is_log else "Pseudo-regret, lower"
    print(f"\n{heading} being better, with 95% intervals:")
    for row in table.sort_values(f"{value}_mean", ascending=not is_log).to_dict("records"):
        matched = f"  {row['matched_rounds']:.0f} matched rounds" if is_log else ""
        _print_row(row["policy"], Interval.of(row, value), matched)
    if is_log and table["too_thin"].any():
        print("The log is too thin to rank these policies by replay: all the intervals overlap.")


def _print_row(policy: str, estimate: Interval, more: str) -> None:
    mean, low, high = estimate
    interval = f"[{low:.4g}, {high:.4g}]" if low <= high else "(no interval)"
    shown = "?" if math.isnan(mean) else f"{mean:.4g}"
    print(f"  {policy:22}{shown:>10}  {interval}{more}")


def _say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n", flush=True)
