"""The live commands' arguments, and the handlers of those that work on items."""

import argparse
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from kernelucb.cli import articles, contexts
from kernelucb.cli.options import add_file_options, add_table_options
from kernelucb.cli.output import print_json, print_suggestions
from kernelucb.recommender import feature_cache
from kernelucb.recommender.additions import TableOptions, add_items, create_state, read_catalogues
from kernelucb.recommender.articles import store
from kernelucb.recommender.engine import Engine, suggest
from kernelucb.recommender.feature_cache import current_features
from kernelucb.recommender.model import saved_policy, saved_roles
from kernelucb.recommender.records import context_columns
from kernelucb.recommender.state_file import StateFile, new_state, open_state, read_state
from kernelucb.tables.cells import is_ambiguous, parse_number
from kernelucb.tables.grid import tidy
from kernelucb.tables.items import Item, check_id
from kernelucb.tables.texts import HUB_MODEL
from kernelucb.text import counted, printable, quoted, tell

_LONG_WORK = 2000  # with this many items, warn the user that there will be a wait


def add_parsers(subparsers: Any) -> None:
    """Add the live commands to the command line."""

    def command(name: str, handler: Callable[[Any], int | None], about: str) -> Any:
        parser = subparsers.add_parser(name, help=about, description=about)
        parser.add_argument("state", type=Path, metavar="STATE", help="the state file")
        parser.set_defaults(handler=handler)
        return parser

    _add_catalogue_options(command("init", _init, "make a state file from catalogues of items"))

    parser = command("create", _create, "make a state file that learns from contexts and rewards")
    parser.add_argument("actions", type=_item_id, nargs="+", metavar="ACTION", help="its name")

    parser = command("fetch", articles.fetch, "download the feeds that the policy picks")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("-n", type=int, default=20, help="how many feeds (default: 20)")
    which.add_argument("--all", action="store_true", help="every feed")

    for name, about in ("pin", "always fetch these feeds"), ("unpin", "undo pin"):
        parser = command(name, articles.pin, about)
        parser.add_argument("ids", type=_item_id, nargs="+", metavar="ID", help="a feed's address")
        parser.set_defaults(pinned=name == "pin")

    command("read", articles.read, "rate the best unread articles, with one key each")

    parser = command("suggest", _suggest, "print the items to try next")
    parser.add_argument("-n", type=int, help="how many items (default: 5, or 1 for each context)")
    _add_context_options(parser).add_argument(
        "--articles", action="store_true", help="unread articles, in place of their feeds"
    )
    about = "an eligible item (default: all); repeatable"
    parser.add_argument("--among", action="append", type=_item_id, metavar="ID", help=about)
    parser.add_argument("--untried", action="store_true", help="only items without a reward")
    parser.add_argument("--json", action="store_true", help="print a JSON list of objects")

    parser = command("record", _record, "record a reward for an item")
    parser.add_argument("id", type=_item_id, metavar="ID", help="an id from suggest")
    parser.add_argument("reward", metavar="REWARD", help="any number; higher is better")
    _add_context_options(parser)
    parser.add_argument("--row", type=int, metavar="N", help="which row of --context, from 1")

    parser = command(
        "learn", contexts.learn, "record a reward, or a label, for each row of a table"
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, Parquet or xlsx")
    parser.add_argument("--id", "--action", metavar="COLUMN", help="the item that was chosen")
    parser.add_argument("--reward", metavar="COLUMN", help="what it earned")
    add_file_options(parser)

    parser = command("add", _add, "add items, or update or restore known ones")
    _add_catalogue_options(parser, "*")
    about = "items with only a name"
    parser.add_argument("--actions", type=_item_id, nargs="+", metavar="ACTION", help=about)

    parser = command("remove", _remove, "stop suggesting items, but keep learning from them")
    parser.add_argument("ids", type=_item_id, nargs="+", metavar="ID", help="an id from suggest")

    parser = command("status", _status, "count the items and rewards, and list the features")
    parser.add_argument("--json", action="store_true", help="print a JSON object")


def _add_catalogue_options(parser: argparse.ArgumentParser, count: str = "+") -> None:
    """Add the arguments that init and add share."""
    formats = "OPML, or a table (CSV, TSV, xlsx or Parquet) with one item a row"
    parser.add_argument("catalogues", type=Path, nargs=count, metavar="CATALOGUE", help=formats)
    parser.add_argument(
        "--id", metavar="COLUMN", help="the id column (default: id; 1 with --no-header)"
    )
    add_table_options(parser)
    add = parser.add_argument
    add("--embeddings", action="store_true", help="also use the texts' sentence embeddings")
    add("--embeddings-folder", type=Path, metavar="FOLDER", help="the same, with the model there")


def _add_context_options(parser: argparse.ArgumentParser) -> Any:
    """Add the two ways to give a context, and return the group in which they exclude each other."""
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument("--context", type=Path, metavar="ROWS", help="a table of contexts")
    about = "one cell of a context; repeatable"
    ways.add_argument("--cell", action="append", type=_item_id, metavar="COLUMN=VALUE", help=about)
    add_file_options(parser)
    return ways


def _init(arguments: argparse.Namespace) -> None:
    with new_state(arguments.state) as state:
        items = _items(arguments)
        _use_embeddings(state, arguments)
        added, _, notes = add_items(state, items)
    tell(notes)
    print(printable(f"Made {arguments.state} with {counted(added, 'item')}."))


def _create(arguments: argparse.Namespace) -> None:
    create_state(arguments.state, items := _named(arguments.actions))
    print(printable(f"Made {arguments.state} with {counted(len(items), 'action')}."))


def _named(actions: Iterable[str]) -> list[Item]:
    for action in actions:
        check_id(action, "the actions")
    return [Item(action, "", {}) for action in dict.fromkeys(actions)]


def _add(arguments: argparse.Namespace) -> None:
    if not (arguments.catalogues or arguments.actions):
        raise ValueError("there is nothing to add; give a catalogue, or --actions with names")
    with open_state(arguments.state) as state:
        in_use = {name for fields in state.fields() for name in fields}
        if (roles := saved_roles(state)) and "recipe" not in state.settings():
            arguments.id = arguments.id or roles.get("id")
            arguments.ignore = [*arguments.ignore, roles.get("reward", "reward")]
        items = _items(arguments, in_use) + _named(arguments.actions or [])
        _use_embeddings(state, arguments)
        added, known, notes = add_items(state, items)
    tell(notes)
    print(f"Added {counted(added, 'item')}" + (f"; updated {known:,}." if known else "."))


def _use_embeddings(state: StateFile, arguments: argparse.Namespace) -> None:
    if folder := arguments.embeddings_folder:
        feature_cache.use(state, str(folder.resolve()))
    elif arguments.embeddings:
        feature_cache.use(state, HUB_MODEL)


def _items(arguments: argparse.Namespace, in_use: Iterable[str] = ()) -> list[Item]:
    """Read the catalogues named on the command line, and print what was skipped or assumed."""
    options = TableOptions(*(getattr(arguments, name) for name in TableOptions._fields))
    items, notes = read_catalogues(arguments.catalogues, options, in_use)
    tell(notes)
    if len(items) >= _LONG_WORK:
        tell([f"Computing the features of {len(items):,} items..."])
    return items


def _suggest(arguments: argparse.Namespace) -> None:
    """Print the best articles, the best items for some contexts, or the best items."""
    has_context = arguments.context or arguments.cell
    arguments.n = (1 if has_context else 5) if arguments.n is None else arguments.n
    if arguments.articles and arguments.among:
        raise ValueError("--among is for items, not articles; leave it out")
    if arguments.articles:
        return articles.suggest(arguments)
    if has_context and arguments.untried:
        raise ValueError("--untried is for items without a context; leave it out")
    with read_state(arguments.state) as state:
        columns = context_columns(state)
        given = contexts.given(state, columns, arguments) if has_context or columns.rules else None
        suggestions, notes = suggest(state, arguments.n, given, arguments.untried, arguments.among)
    print_suggestions(suggestions, arguments.json, "rewards" if given is None else "row")
    tell(notes)


def _record(arguments: argparse.Namespace) -> None:
    """Record a reward. It may have a decimal comma, unless that is ambiguous, as in 1,234."""
    text = arguments.reward.strip()
    reward = parse_number(text, "," if "," in text and "." not in text else ".")
    if reward is None or ("," in text and is_ambiguous(text)):
        problem = "is not a finite number" if reward is None else "could be read in two ways"
        raise ValueError(f"the reward {quoted(text)} {problem}; write it like 1, -1 or 1234.5")
    with open_state(arguments.state) as state:
        if arguments.context or arguments.cell or context_columns(state).rules:
            contexts.record(state, arguments.id, reward, arguments)
        elif state.has(arguments.id) or not store.record(state, arguments.id, reward):
            state.record(arguments.id, reward)
    print(printable(f"Recorded {reward:.15g} for {arguments.id}"))


def _remove(arguments: argparse.Namespace) -> None:
    with open_state(arguments.state) as state:
        removed = state.remove(arguments.ids)
    print(f"Removed {counted(removed, 'item')}; any rewards are kept.")


def _status(arguments: argparse.Namespace) -> None:
    """Print the counts of items and rewards, and how each column became features."""
    with read_state(arguments.state) as state:
        with state.transaction():
            version, entries, history = state.version_on_disk, state.items(), state.rewards()
        notes, further = current_features(state).notes, _further_figures(state)
    active, rewards = sum(entry.active for entry in entries), [reward for _, reward in history]
    figures = {
        "format_version": version,
        "items": active,
        "removed": len(entries) - active,
        "tried": len({item for item, _ in history}),
        "rewards": len(rewards),
        "mean_reward": sum(rewards) / len(rewards) if rewards else None,
    } | further
    if arguments.json:
        print_json({**figures, "features": notes})
        return
    for name, value in figures.items():
        if value is not None:
            shown = f"{value:.4g}" if name == "mean_reward" else value
            shown = ", ".join(shown) if isinstance(shown, list) else shown
            print(printable(f"{name.replace('_', ' ')}: {shown}"))
    print("features:", *map(printable, notes), sep="\n  ")


def _further_figures(state: StateFile) -> dict[str, Any]:
    """What only a state with a saved policy, embeddings or fetched feeds has."""
    figures: dict[str, Any] = {}
    if settings := saved_policy(state):
        figures["policy"] = f"{settings.name}, γ = {settings.gamma:.3g}, η = {settings.eta:.3g}"
    elif saved_roles(state):
        figures["policy"] = "KernelBandit"
    columns = context_columns(state)
    if rules := (Engine(state).model.columns if columns.is_open else columns).rules:
        figures["context"] = [f"{name} ({rule.kind})" for name, rule in rules.items()]
    if model := feature_cache.source_of(state):
        figures["embeddings"] = model.source
    if fetched := store.fetched_feeds(state):
        figures["unread_articles"] = len(store.unread(state))
        figures["failing_feeds"] = [url for url, problem in fetched if problem] or None
    if pinned := store.pinned_feeds(state):
        figures["pinned_feeds"] = pinned
    return figures


def _item_id(argument: str) -> str:
    """Spell a typed id as the catalogue does, even if the locale could not decode it."""
    if any("\udc80" <= character <= "\udcff" for character in argument):
        argument = os.fsencode(argument).decode(errors="replace")
    return tidy(argument)
