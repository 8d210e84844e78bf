"""The commands that run the study or use its parts: replicate, claim and score.

`score` works on Windows too, so what needs POSIX is imported only by the other two.
"""

import argparse
import json
import math
import textwrap

from kernelucb.compare.scoring import score as score_log
from kernelucb.study.analysis.statistics import Interval
from kernelucb.study.analysis.wording import interval, number
from kernelucb.study.datasets.log_table import LogTable
from kernelucb.study.pipeline.config import dataset_entry
from kernelucb.text import printable, tell

_LOG_OPTIONS = "id reward propensity eligible sheet decimal encoding no_header"
_WIDTH = 100


def replicate(arguments: argparse.Namespace) -> None:
    """Check the config, and then run the workflow on it."""
    from kernelucb.study.pipeline.config import read_yaml
    from kernelucb.study.pipeline.launch import launch, workflow_root
    from kernelucb.study.pipeline.plan import Plan

    root = workflow_root()
    config = arguments.configfile or root / f"workflow/config/{arguments.config_name}.yaml"
    results = arguments.out / Plan(read_yaml(config), str(root), [config]).results
    launch(arguments.out, config, arguments.cores, arguments.targets, arguments.dry_run)
    if arguments.dry_run:
        print(printable(f"This was a dry run. A real one writes to {results}"))
    else:
        print(printable(f"Done: {results if arguments.targets else results / 'report.html'}"))


def claim(arguments: argparse.Namespace) -> int:
    """Print one claim's verdict and evidence, or compute one of its rows again."""
    from kernelucb.study.report.results import ClaimTrail

    trail = ClaimTrail(arguments.id, arguments.results)
    if arguments.replay is not None:
        table = trail.replay(arguments.replay)
        print(table.to_string(formatters={"agree": lambda agrees: "yes" if agrees else "NO"}))
        differing = list(table.index[~table["agree"]])
        if differing:
            print(f"\nRow {arguments.replay} came out differently in: {', '.join(differing)}.")
            return 1
        print(f"\nRow {arguments.replay} came out the same in all {len(table)} columns.")
        return 0
    for name, text in trail.texts().items():
        _print_wrapped(f"{name.capitalize()}: {text}", indent="")
    print("\nIts parts:")
    for part in trail.parts():
        _print_wrapped(f"{part.part}: {part.verdict}. {part.evidence}")
    path = printable(str(trail.folder / "evidence.csv"))
    print(f"\n{path} has {len(trail.evidence):,} rows, with these columns:")
    for column, meaning in trail.meanings().itertuples(False):
        _print_wrapped(f"{column}: {meaning}")
    closest = trail.closest_rows()
    if closest:
        print("\nThe worst of the rows on which each search is judged, for --replay:")
    for search, row in closest.items():
        _print_wrapped(f"{row}: {search}")
    return 0


def _print_wrapped(text: str, indent: str = "  ") -> None:
    hanging = indent + "    "
    print(textwrap.fill(printable(text), _WIDTH, initial_indent=indent, subsequent_indent=hanging))


def score(arguments: argparse.Namespace) -> None:
    """Estimate what a saved policy, or a column of choices, would have earned on a log."""
    options = vars(arguments)
    given = {key: options[key] for key in _LOG_OPTIONS.split() if options[key]}
    log = dataset_entry({"name": "log", "kind": "log_table", "path": str(arguments.file)} | given)
    assert isinstance(log, LogTable)
    found, notes = score_log(log, arguments.policy, arguments.choices)
    tell(notes)
    if arguments.json:
        print(json.dumps({k: None if math.isnan(v) else v for k, v in found.items()}, indent=2))
        return
    size = f"an effective sample size of {found['effective_sample_size']:,.0f}"
    print(f"{found['matched_rows']:,} of {found['rows']:,} rows have the same choice, {size}.")
    if found["few_rows"]:
        ends = f"from {number(found['low'])} to {number(found['high'])}"
        print(f"That is too few rows for an estimate. The mean reward could be anything {ends}.")
        return
    value = interval(found["value"], found["low"], found["high"])
    gain = interval(*Interval.of(found, "gain"))
    print(f"Mean reward, with a 95% interval: {value}")
    print(f"Gain over the logging policy, which earned {number(found['logging_value'])}: {gain}")
