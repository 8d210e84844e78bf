"""`score`: estimate what a saved policy, or a column of choices, would have earned on a log."""

import argparse
import json
import math

from kernelucb.compare.scoring import score as score_log
from kernelucb.study.analysis.wording import interval, number
from kernelucb.study.datasets.log_table import LogTable
from kernelucb.study.pipeline.config import dataset_entry
from kernelucb.text import tell

_SETTINGS = "id reward propensity eligible sheet decimal encoding no_header"


def score(arguments: argparse.Namespace) -> None:
    given = {key: value for key in _SETTINGS.split() if (value := getattr(arguments, key))}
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
    print(
        f"Mean reward, with a 95% interval: {interval(found['value'], found['low'], found['high'])}"
    )
    gain = interval(found["gain_mean"], found["gain_low"], found["gain_high"])
    print(f"Gain over the logging policy, which earned {number(found['logging_value'])}: {gain}")
