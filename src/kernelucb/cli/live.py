"""The commands on a state's items, contexts and rewards, and what they print."""

import argparse
import json
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from kernelucb.cli import articles
from kernelucb.recommender import feature_cache, records
from kernelucb.recommender.additions import (
    TableOptions,
    add_items,
    create_state,
    learn_outcomes,
    read_catalogues,
)
from kernelucb.recommender.articles import store
from kernelucb.recommender.contexts import Context, ContextColumns
from kernelucb.recommender.engine import Engine, suggestions
from kernelucb.recommender.model import saved_policy, saved_roles
from kernelucb.recommender.state_file import StateFile, new_state, open_state, read_state
from kernelucb.tables.cells import is_ambiguous, parse_number
from kernelucb.tables.grid import tidy
from kernelucb.tables.items import Item, check_id
from kernelucb.tables.table import Table, read_table, without_log_columns
from kernelucb.tables.texts import HUB_MODEL
from kernelucb.text import counted, listed, masked, printable, quoted, rows_like, tell

_LONG_WORK = 2000  # with this many items, warn the user that there will be a wait


def init(arguments: argparse.Namespace) -> None:
    with new_state(arguments.state) as state:
        items = _catalogue_items(state, arguments)
        _use_embeddings(state, arguments)
        added = add_items(state, items)
    tell(added.notes)
    print(printable(f"Made {arguments.state} with {counted(added.new, 'item')}."))


def create(arguments: argparse.Namespace) -> None:
    items = _named_items(arguments.actions)
    create_state(arguments.state, items)
    print(printable(f"Made {arguments.state} with {counted(len(items), 'action')}."))


def add(arguments: argparse.Namespace) -> None:
    if not (arguments.catalogues or arguments.actions):
        raise ValueError(
            "there is nothing to add; give a catalogue, a feed's address, or --actions with names"
        )
    with open_state(arguments.state) as state:
        roles = saved_roles(state)
        if roles and "recipe" not in state.settings():  # it was saved from a table of items
            arguments.id = arguments.id or roles.get("id")
            arguments.ignore = [*arguments.ignore, roles.get("reward", "reward")]
        items = _catalogue_items(state, arguments) + _named_items(arguments.actions or [])
        _use_embeddings(state, arguments)
        new, known, notes = add_items(state, items)
    tell(notes)
    print(f"Added {counted(new, 'item')}" + (f"; updated {known:,}." if known else "."))


def remove(arguments: argparse.Namespace) -> None:
    with open_state(arguments.state) as state:
        removed = state.remove(arguments.ids)
    print(f"Removed {counted(removed, 'item')}; any rewards are kept.")


def _catalogue_items(state: StateFile, arguments: argparse.Namespace) -> list[Item]:
    """Read the catalogues named on the command line, and print what was skipped or assumed."""
    options = TableOptions(*(getattr(arguments, name) for name in TableOptions._fields))
    items, notes = read_catalogues(state, arguments.catalogues, options)
    tell(notes)
    if len(items) >= _LONG_WORK:
        tell([f"Computing the features of {len(items):,} items..."])
    return items


def _named_items(actions: Iterable[str]) -> list[Item]:
    for action in actions:
        check_id(action, "the actions")
    return [Item(action, "", {}) for action in dict.fromkeys(actions)]


def _use_embeddings(state: StateFile, arguments: argparse.Namespace) -> None:
    if arguments.embeddings_folder:
        feature_cache.use_embeddings(state, str(arguments.embeddings_folder.resolve()))
    elif arguments.embeddings:
        feature_cache.use_embeddings(state, HUB_MODEL)


def suggest(arguments: argparse.Namespace) -> None:
    """Print the best articles, the best items for some contexts, or the best items."""
    has_context = arguments.context or arguments.cell
    if arguments.atom:
        if has_context or arguments.among or arguments.json:
            raise ValueError("--atom writes articles as a feed; leave out all options but -n")
        return articles.atom(arguments)
    count = arguments.n
    if count is None:
        count = 1 if has_context else 5
    if arguments.articles and arguments.among:
        raise ValueError("--among is for items, not articles; leave it out")
    if has_context and arguments.untried:
        raise ValueError("--untried is for items without a context; leave it out")
    with read_state(arguments.state) as state:
        if arguments.articles:
            rows, notes = articles.suggestions(state, count)
        else:
            contexts = _contexts(state, arguments) if _needs_contexts(state, arguments) else None
            rows, notes = suggestions(state, count, contexts, arguments.untried, arguments.among)
    if arguments.json:
        _print_json(rows)
    elif rows and arguments.articles:
        articles.print_suggestions(rows)
    elif rows:
        _print_suggestions(rows)
    tell(notes)


def _print_suggestions(rows: Sequence[dict[str, Any]]) -> None:
    """Print each mean, width, id and title, with the context's row or the count of rewards."""
    number = "row" if "row" in rows[0] else "rewards"
    room = min(60, max(len(printable(row["id"])) for row in rows))

    def print_line(mean: str, width: str, count: object, id: str, title: str) -> None:
        figures = f"{mean:>10} {width:>10} {count:>7}"
        print(f"{figures}  {printable(id):<{room}}  {printable(title)[:120]}".rstrip())

    print_line("mean", "width", number, "id", "title")
    for row in rows:
        mean = f"{row['mean']:.4g}"
        width = f"{row['width']:.4g}"
        print_line(mean, width, row[number], row["id"], row["title"])


def _print_json(value: Any) -> None:
    print(json.dumps(_without_secrets(value), indent=2))


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_secrets, value))
    return masked(value) if isinstance(value, str) else value


def record(arguments: argparse.Namespace) -> None:
    """Record a reward for an item in a context, for an item, or for an article."""
    reward = _typed_reward(arguments.reward)
    with open_state(arguments.state) as state:
        if _needs_contexts(state, arguments):
            state.number(arguments.id)  # so that a mistake changes nothing
            records.allow_contexts(state)
            context = _chosen_row(_contexts(state, arguments), arguments.row)
            records.add_rewards(state, [records.Reward(arguments.id, reward, context)])
        elif state.has(arguments.id) or not store.record(state, arguments.id, reward):
            state.record(arguments.id, reward)
    print(printable(f"Recorded {reward:.15g} for {arguments.id}"))


def _typed_reward(text: str) -> float:
    """A reward may have a decimal comma, unless that is ambiguous, as in 1,234."""
    reward = parse_number(text, "," if "," in text and "." not in text else ".")
    if reward is None or ("," in text and is_ambiguous(text)):
        problem = "is not a finite number" if reward is None else "could be read in two ways"
        raise ValueError(f"the reward {quoted(text)} {problem}; write it like 1, -1 or 1234.5")
    return reward


def _chosen_row(contexts: list[Context], row: int | None) -> Context:
    if row is None and len(contexts) == 1:
        return contexts[0]
    if row is None or not 1 <= row <= len(contexts):
        raise ValueError(f"give --row with the number of the context, from 1 to {len(contexts):,}")
    return contexts[row - 1]


def learn(arguments: argparse.Namespace) -> None:
    """Record a reward, or a label, for each row of a file."""
    with open_state(arguments.state) as state:
        table = _table(arguments.file, records.context_columns(state), arguments)
        given = arguments.id, arguments.reward, arguments.again
        rewards, notes = learn_outcomes(state, table, *given)
    tell(notes)
    are_labels = any(each.is_label for each in rewards)
    print(f"Recorded {counted(len(rewards), 'label' if are_labels else 'reward')}.")


def _needs_contexts(state: StateFile, arguments: argparse.Namespace) -> bool:
    return bool(arguments.context or arguments.cell or records.context_columns(state).rules)


def _contexts(state: StateFile, arguments: argparse.Namespace) -> list[Context]:
    """The contexts from --context, or the one from --cell."""
    columns = state.setting("recipe", ContextColumns)
    if columns is None and "policy" in state.settings():
        advice = "make a state that does with kernelucb create, or with compare --save on a log"
        raise ValueError(f"{state.path.name} takes no contexts; {advice}")
    columns = columns or ContextColumns(is_open=True)
    if arguments.context:
        table = _table(arguments.context, columns, arguments)
        gaps = [row + 1 for row, after in pairwise(table.row_numbers) if after > row + 1]
        if gaps:
            tell([f"{table.path.name}, {rows_like(gaps)}: no context, so not counted"])
    elif arguments.cell:
        table = Table(Path("--cell"), _cells(arguments.cell), [1], [], arguments.decimal)
    else:
        problem = f"{state.path.name} needs the columns {listed([*columns.rules])}"
        raise ValueError(f"{problem}; give --context FILE, or --cell COLUMN=VALUE for each")
    if columns.is_open:
        table = without_log_columns(table, [])
    contexts, notes = records.read_rows(state, columns, table)
    tell(notes)
    return contexts


def _cells(pairs: Sequence[str]) -> dict[str, list[str]]:
    cells: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or tidy(name) in cells:
            raise ValueError(f"--cell {quoted(name)} needs one value; write it like colour=red")
        cells[tidy(name)] = [tidy(value)]
    return cells


def _table(path: Path, columns: ContextColumns, arguments: argparse.Namespace) -> Table:
    """The context's columns help to find the header. Any that are missing are named later."""
    table = read_table(
        path,
        list(columns.rules),
        sheet=arguments.sheet,
        decimal=arguments.decimal,
        encoding=arguments.encoding,
        no_header=arguments.no_header,
        must_exist=False,
    )
    tell(table.notes)
    return table


def status(arguments: argparse.Namespace) -> None:
    """Print the counts of items and rewards, and how each column became features."""
    with read_state(arguments.state) as state:
        figures = _counts(state)
        notes = feature_cache.current_features(state).notes
        figures |= _further_figures(state)
    if arguments.json:
        _print_json(figures | {"features": notes})
        return
    for name, value in figures.items():
        if isinstance(value, float):
            value = f"{value:.4g}"
        elif isinstance(value, list):
            value = ", ".join(value)
        if value is not None:
            print(printable(f"{name.replace('_', ' ')}: {value}"))
    print("features:", *map(printable, notes), sep="\n  ")


def _counts(state: StateFile) -> dict[str, Any]:
    with state.transaction():
        items = state.items()
        history = state.rewards()
    active = sum(item.active for item in items)
    return {
        "format_version": state.version_on_disk,
        "items": active,
        "removed": len(items) - active,
        "tried": len({item for item, _ in history}),
        "rewards": len(history),
        "mean_reward": sum(reward for _, reward in history) / len(history) if history else None,
    }


def _further_figures(state: StateFile) -> dict[str, Any]:
    """What only a state with a saved policy, contexts, embeddings or fetched feeds has."""
    figures: dict[str, Any] = {}
    policy = saved_policy(state)
    if policy:
        figures["policy"] = f"{policy.name}, γ = {policy.gamma:.3g}, η = {policy.eta:.3g}"
    elif saved_roles(state):
        figures["policy"] = "KernelBandit"
    columns = records.context_columns(state)
    if columns.is_open:
        columns = Engine(state).model.columns
    if columns.rules:
        figures["context"] = [f"{name} ({rule.kind})" for name, rule in columns.rules.items()]
    embeddings = feature_cache.embedding_source(state)
    if embeddings:
        figures["embeddings"] = embeddings.source
    fetched = store.fetched_feeds(state)
    if fetched:
        figures["unread_articles"] = len(store.unread(state))
        figures["failing_feeds"] = [url for url, problem in fetched if problem] or None
    pinned = store.pinned_feeds(state)
    if pinned:
        figures["pinned_feeds"] = pinned
    return figures
