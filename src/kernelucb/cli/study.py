"""The arguments of `compare` and `replicate`, which run the workflow, and `score` and `claim`."""

import argparse
import re
from functools import partial
from pathlib import Path
from typing import Any

from kernelucb.cli.options import add_file_options, add_table_options
from kernelucb.study.pipeline import require_posix
from kernelucb.text import printable

_ELIGIBLE = "the actions that could have been picked (default: that of an export)"


def add_parsers(subparsers: Any) -> None:
    """Declare the commands. Their handlers import the study only when they run."""
    compare = subparsers.add_parser(
        "compare",
        help="tune and compare the policies on your own table",
        description="Give --label for a labelled table; --id and --reward for items with observed "
        "rewards; and --propensity as well for a log of past decisions.",
    )
    compare.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, Parquet or xlsx")
    for flags, meaning in (
        (["--label"], "the class of each row; each class is an arm"),
        (["--id", "--action"], "the item, or a log's action; each is an arm"),
        (["--reward"], "the observed reward, on any scale, higher being better"),
        (["--propensity"], "the chance with which the logged action was picked"),
        (["--eligible"], _ELIGIBLE),
        (["--items-id"], "the id in the file of items, if its name differs"),
    ):
        compare.add_argument(*flags, metavar="COLUMN", help=meaning)
    compare.add_argument("--items", type=Path, metavar="FILE", help="features of a log's actions")
    add_table_options(compare)
    about = "a log's time or place, which is to be part of the context; repeatable"
    compare.add_argument("--use", action="append", default=[], metavar="COLUMN", help=about)
    compare.add_argument("--offered", type=int, metavar="N", help="items on offer in each round")
    compare.add_argument("--horizon", type=int, metavar="T", help="rounds a run (default: 1000)")
    compare.add_argument("--seeds", type=int, metavar="N", help="runs (default: 30; 5 for a log)")
    about = "quicker runs for a long horizon (default: if exact ones would not fit)"
    compare.add_argument("--approximate", action="store_true", help=about)
    compare.add_argument("--save", type=Path, metavar="STATE", help="save the recommended policy")
    policies = ["kernel_bandit", "kernel_ucb", "lin_ucb", "context_free"]
    compare.add_argument("--policy", choices=policies, help="save this one in its place")
    compare.set_defaults(handler=_compare)
    _add_score(subparsers)
    replicate = subparsers.add_parser("replicate", help="run the replication of the paper")
    replicate.add_argument("targets", nargs="*", metavar="TARGET", help="such as verify")
    config = replicate.add_mutually_exclusive_group()
    names = ["default", "smoke", "large"]
    config.add_argument("--config-name", "--config", default="default", choices=names)
    config.add_argument("--configfile", type=Path, metavar="FILE", help="a config of your own")
    about = "check the config and count the jobs, but run none"
    replicate.add_argument("-n", "--dry-run", action="store_true", help=about)
    replicate.set_defaults(handler=_replicate)
    _add_claim(subparsers)
    for parser in (compare, replicate):
        add = partial(parser.add_argument, help="(default: %(default)s)")
        add("--cores", type=_cores, default="all", metavar="N")
        add("--out", type=Path, default=Path("kernelucb-out"), metavar="FOLDER")


def _add_score(subparsers: Any) -> None:
    about = "estimate what a saved policy, or a column of choices, would have earned on a log"
    parser = subparsers.add_parser("score", help=about, description=about)
    parser.add_argument("file", type=Path, metavar="LOG", help="CSV, TSV, Parquet or xlsx")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--policy", type=Path, metavar="STATE", help="a state file")
    which.add_argument("--choices", metavar="COLUMN", help="the action that someone would pick")
    add = partial(parser.add_argument, metavar="COLUMN", help="(default: %(default)s)")
    add("--id", "--action", default="action")
    add("--reward", default="reward")
    add("--propensity", default="propensity")
    add("--eligible", help=_ELIGIBLE)
    add_file_options(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON object")
    parser.set_defaults(handler=_score)


def _add_claim(subparsers: Any) -> None:
    about = "read one claim's verdict and what its evidence means, or compute one row of it again"
    parser = subparsers.add_parser("claim", help=about, description=about)
    parser.add_argument("id", metavar="ID", help="such as theorem_1")
    about = "a row of its evidence.csv, whose header is row 1"
    parser.add_argument("--replay", type=int, metavar="ROW", help=about)
    about = "of the run (default: %(default)s)"
    parser.add_argument("--results", type=Path, default="results", metavar="FOLDER", help=about)
    parser.set_defaults(handler=_claim)


def _claim(arguments: argparse.Namespace) -> int:
    from kernelucb.cli.claim import claim

    return claim(arguments)


def _score(arguments: argparse.Namespace) -> None:
    from kernelucb.cli.score import score

    score(arguments)


def _cores(text: str) -> str:
    if not re.fullmatch(r"all|[1-9]\d{0,5}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number of cores nor 'all'")
    return text


def _replicate(arguments: argparse.Namespace) -> None:
    """Check the config, and then run the workflow on it."""
    require_posix()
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


def _compare(arguments: argparse.Namespace) -> None:
    require_posix()
    from kernelucb.cli.compare import compare

    compare(arguments)
