"""Declare and parse the command line, run the command, and report a user's mistake in one line.

A command names its handler as "module:function" within this package. The handler takes the parsed
arguments, and returns the exit status or None for 0. Only the chosen handler's module is imported,
so that no command waits for another's libraries.
"""

import argparse
import io
import os
import pkgutil
import re
import sqlite3
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from kernelucb import __version__
from kernelucb.study.pipeline import require_posix
from kernelucb.tables.grid import tidy
from kernelucb.text import tell

_NEED_POSIX = ("compare", "replicate")
_TABLE = "CSV, TSV, Parquet or xlsx"
_ELIGIBLE = "the actions that could have been picked (default: that of an export)"
_DEFAULT = "(default: %(default)s)"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, or else in `sys.argv`, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # the locale may be ASCII
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return 141
    except (ValueError, OSError, MemoryError, sqlite3.Error) as error:
        tell([f"kernelucb: {_message(error)}"])
        return 1


def _run(words: list[str]) -> int:
    """Parse the arguments and call the chosen command's handler."""
    parser = _Parser(prog="kernelucb", description="Kernel bandits, on your own data.")
    parser.add_argument("--version", action="version", version=f"kernelucb {__version__}")
    add_commands(parser.add_subparsers(title="commands", metavar="COMMAND", dest="command"))
    try:
        arguments = parser.parse_args(words)
    except SystemExit as stop:
        return int(stop.code or 0)
    if arguments.command is None:
        parser.print_help()
        return 0
    if arguments.command in _NEED_POSIX:
        require_posix()
    handler = pkgutil.resolve_name(f"kernelucb.cli.{arguments.handler}")
    return int(handler(arguments) or 0)


def _message(error: Exception) -> str:
    """Describe an error in words for the user, without an error number or a traceback."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "out of memory; use a smaller file, or a machine with more memory"
    return str(error)


class _Parser(argparse.ArgumentParser):
    """An argument parser that accepts any negative number, and reports an error in one line."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # By itself, argparse takes -1 for a value, but -1e-3 and -0,5 for options.
        self._negative_number_matcher = re.compile(r"-[.,]?\d|-inf|-nan")

    def error(self, message: str) -> NoReturn:
        tell([f"{self.prog}: {message}; see {self.prog} --help"])
        raise SystemExit(2)


def add_commands(subparsers: Any) -> None:
    """Declare every command, in the order in which --help lists them."""

    def command(name: str, handler: str, about: str) -> Any:
        parser = subparsers.add_parser(name, help=about, description=about)
        parser.set_defaults(handler=handler)
        return parser

    def on_a_state(name: str, handler: str, about: str) -> Any:
        parser = command(name, handler, about)
        parser.add_argument("state", type=Path, metavar="STATE", help="the state file")
        return parser

    about = "tune and compare the policies on your own table"
    _compare_arguments(command("compare", "compare:compare", about))

    about = "estimate what a saved policy, or a column of choices, would have earned on a log"
    _score_arguments(command("score", "study:score", about))

    _replicate_arguments(
        command("replicate", "study:replicate", "run the replication of the paper")
    )

    about = "read one claim's verdict and what its evidence means, or compute one row of it again"
    add = command("claim", "study:claim", about).add_argument
    add("id", metavar="ID", help="such as theorem_1")
    add(
        "--replay", type=int, metavar="ROW", help="a row of its evidence.csv, whose header is row 1"
    )
    add("--results", type=Path, default="results", metavar="FOLDER", help=f"of the run {_DEFAULT}")

    parser = on_a_state("init", "live:init", "make a state file from catalogues of items")
    _catalogue_arguments(parser, nargs="+")

    about = "make a state file that learns from contexts and rewards"
    add = on_a_state("create", "live:create", about).add_argument
    add("actions", type=_typed_text, nargs="+", metavar="ACTION", help="its name")

    parser = on_a_state("fetch", "articles:fetch", "download the feeds that the policy picks")
    add = parser.add_mutually_exclusive_group().add_argument
    add("-n", type=int, default=20, help="how many feeds (default: 20)")
    add("--all", action="store_true", help="every feed")

    for name, about in ("pin", "always fetch these feeds"), ("unpin", "undo pin"):
        add = on_a_state(name, "articles:pin", about).add_argument
        add("ids", type=_typed_text, nargs="+", metavar="ID", help="a feed's address")

    on_a_state("read", "articles:read", "rate the best unread articles, with one key each")

    _suggest_arguments(on_a_state("suggest", "live:suggest", "print the items to try next"))

    parser = on_a_state("record", "live:record", "record a reward for an item")
    parser.add_argument("id", type=_typed_text, metavar="ID", help="an id from suggest")
    parser.add_argument("reward", metavar="REWARD", help="any number; higher is better")
    _context_options(parser)
    parser.add_argument("--row", type=int, metavar="N", help="which row of --context, from 1")

    about = "record a reward, or a label, for each row of a table"
    parser = on_a_state("learn", "live:learn", about)
    parser.add_argument("file", type=Path, metavar="FILE", help=_TABLE)
    parser.add_argument("--id", "--action", metavar="COLUMN", help="the item that was chosen")
    parser.add_argument("--reward", metavar="COLUMN", help="what it earned")
    parser.add_argument("--again", action="store_true", help="also rows that were learnt before")
    _file_options(parser)

    parser = on_a_state("add", "live:add", "add items, or update or restore known ones")
    _catalogue_arguments(parser, nargs="*")
    about = "items with only a name"
    parser.add_argument("--actions", type=_typed_text, nargs="+", metavar="ACTION", help=about)

    about = "stop suggesting items, but keep learning from them"
    add = on_a_state("remove", "live:remove", about).add_argument
    add("ids", type=_typed_text, nargs="+", metavar="ID", help="an id from suggest")

    about = "count the items and rewards, and list the features"
    _json_option(on_a_state("status", "live:status", about))


def _compare_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Give --label for a labelled table; --id and --reward for items with observed "
        "rewards; and --propensity as well for a log of past decisions."
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help=_TABLE)
    column = partial(add, metavar="COLUMN")
    column("--label", help="the class of each row; each class is an arm")
    column("--id", "--action", help="the item, or a log's action; each is an arm")
    column("--reward", help="the observed reward, on any scale, higher being better")
    column("--propensity", help="the chance with which the logged action was picked")
    column("--eligible", help=_ELIGIBLE)
    column("--items-id", help="the id in the file of items, if its name differs")
    add("--items", type=Path, metavar="FILE", help="features of a log's actions")
    _feature_options(parser)
    about = "a log's time or place, which is to be part of the context; repeatable"
    column("--use", action="append", default=[], help=about)
    add("--offered", type=int, metavar="N", help="items on offer in each round")
    add("--horizon", type=int, metavar="T", help="rounds a run (default: 1000)")
    add("--seeds", type=int, metavar="N", help="runs (default: 30; 5 for a log)")
    about = "quicker runs for a long horizon (default: if exact ones would not fit)"
    add("--approximate", action="store_true", help=about)
    add("--save", type=Path, metavar="STATE", help="save the recommended policy")
    policies = ["kernel_bandit", "kernel_ucb", "lin_ucb", "context_free"]
    add("--policy", choices=policies, help="save this one in its place")
    _workflow_options(parser)


def _score_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="LOG", help=_TABLE)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--policy", type=Path, metavar="STATE", help="a state file")
    which.add_argument("--choices", metavar="COLUMN", help="the action that someone would pick")
    column = partial(parser.add_argument, metavar="COLUMN", help=_DEFAULT)
    column("--id", "--action", default="action")
    column("--reward", default="reward")
    column("--propensity", default="propensity")
    column("--eligible", help=_ELIGIBLE)
    _file_options(parser)
    _json_option(parser)


def _replicate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="such as verify")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--config-name", "--config", default="default", choices=["default", "smoke", "large"])
    add("--configfile", type=Path, metavar="FILE", help="a config of your own")
    about = "check the config and count the jobs, but run none"
    parser.add_argument("-n", "--dry-run", action="store_true", help=about)
    _workflow_options(parser)


def _suggest_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-n", type=int, help="how many items (default: 5, or 1 for each context)")
    ways = _context_options(parser)
    about = "unread articles, in place of their feeds"
    ways.add_argument("--articles", action="store_true", help=about)
    about = "an eligible item (default: all); repeatable"
    add("--among", action="append", type=_typed_text, metavar="ID", help=about)
    add("--untried", action="store_true", help="only items without a reward")
    add("--json", action="store_true", help="print a JSON list of objects")
    about = "write the day's 15 best articles as an Atom feed (default: to standard output)"
    add("--atom", nargs="?", const="-", metavar="FILE", help=about)


def _catalogue_arguments(parser: argparse.ArgumentParser, nargs: str) -> None:
    add = parser.add_argument
    about = "OPML, a table (CSV, TSV, xlsx or Parquet) with one item a row, or a feed's address"
    add("catalogues", nargs=nargs, metavar="CATALOGUE", help=about)
    add("--id", metavar="COLUMN", help="the id column (default: id; 1 with --no-header)")
    _feature_options(parser)
    add("--embeddings", action="store_true", help="also use the texts' sentence embeddings")
    add("--embeddings-folder", type=Path, metavar="FOLDER", help="the same, with the model there")


def _context_options(parser: argparse.ArgumentParser) -> Any:
    """Add the two ways to give a context, and return the group in which they exclude each other."""
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument("--context", type=Path, metavar="ROWS", help="a table of contexts")
    about = "one cell of a context; repeatable"
    ways.add_argument(
        "--cell", action="append", type=_typed_text, metavar="COLUMN=VALUE", help=about
    )
    _file_options(parser)
    return ways


def _feature_options(parser: argparse.ArgumentParser) -> None:
    """Add the options for a table whose columns become features."""
    about = "not a feature; repeatable"
    parser.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help=about)
    _file_options(parser)


def _file_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that the messages of `read_table` refer to."""
    add = parser.add_argument
    add("--sheet", metavar="NAME", help="the sheet to read, in a workbook")
    add("--decimal", choices=[".", ","], metavar="MARK", help='the decimal mark, "." or ","')
    add("--encoding", metavar="NAME", help="a text file's encoding, e.g. cp1250 (default: a guess)")
    add("--no-header", action="store_true", help="the first row is data; columns are 1, 2, ...")


def _workflow_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--cores", type=_cores, default="all", metavar="N", help=_DEFAULT)
    add("--out", type=Path, default="kernelucb-out", metavar="FOLDER", help=_DEFAULT)


def _json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON object")


def _cores(text: str) -> str:
    if not re.fullmatch(r"all|[1-9]\d{0,5}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number of cores nor 'all'")
    return text


def _typed_text(argument: str) -> str:
    """Spell an id or a cell as a catalogue does, even if the locale could not decode it."""
    if re.search("[\udc80-\udcff]", argument):
        argument = os.fsencode(argument).decode(errors="replace")
    return tidy(argument)
