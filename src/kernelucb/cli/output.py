"""How the live commands print."""

import json
from collections.abc import Sequence
from typing import Any

from kernelucb.text import masked, printable


def print_json(value: Any) -> None:
    print(masked(json.dumps(value, indent=2)))


def print_suggestions(rows: Sequence[dict[str, Any]], as_json: bool, number: str | None) -> None:
    """Print each row's mean, width, id and title, and its count called `number`; or all as JSON."""
    if as_json:
        print_json(rows)
        return
    room = min(60, max((len(printable(row["id"])) for row in rows), default=0))

    def line(mean: str, width: str, count: object, item: str, title: str) -> str:
        counts = f" {count:>7}" if number else ""
        item, title = printable(item), printable(title)[:120]
        return f"{mean:>10} {width:>10}{counts}  {item:<{room}}  {title}".rstrip()

    print(line("mean", "width", number or "", "id", "title"))
    for row in rows:
        estimates = f"{row['mean']:.4g}", f"{row['width']:.4g}"
        print(line(*estimates, row.get(number or "", ""), row["id"], row["title"]))
