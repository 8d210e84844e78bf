"""The wording of messages, and users' text within them.

Such text must not show a password, move a terminal's cursor, or run as a spreadsheet's formula.
"""

import re
import sys
from collections.abc import Iterable

# Control characters, line separators, the overrides of writing direction, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")
# What stands between an address's user and its host. It may hold an @, or a / that was not escaped.
_PASSWORD = re.compile(
    r'(://[^/?#\s":\[]{0,200}:)(?:[^/?#\s"]{1,200}|(?!\d*[/?#])[^@\s"]{1,200})(?=@)'
)
# A spreadsheet would run such text as a formula, so in our CSV it has one more apostrophe.
FORMULA = r"'*\s*[-=+@]"


def printable(text: str) -> str:
    """Mask passwords, and put a space for each run of characters that could control a terminal."""
    return _UNSAFE.sub(" ", masked(text))


def masked(text: str) -> str:
    """The text with *** for the password of each address in it."""
    return _PASSWORD.sub(r"\1***", text)


def tell(notes: Iterable[str]) -> None:
    """Print notes to standard error, one on each line, so that they stay out of piped output."""
    for note in notes:
        print(printable(note), file=sys.stderr, flush=True)


def quoted(text: str) -> str:
    """Put a user's text in quotes, shortened if need be to fit in a message."""
    text = masked(text)
    return f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'


def listed(names: list[str]) -> str:
    """The first 60 names, in quotes and with commas."""
    return ", ".join(map(quoted, names[:60])) + (", ..." if len(names) > 60 else "")


def plural(thing: str, count: int) -> str:
    """The noun for so many things: "item" or "items"."""
    return thing if count == 1 else f"{thing}s"


def counted(count: int, thing: str) -> str:
    """As in "1 item" and "1,200 items"."""
    return f"{count:,} {plural(thing, count)}"


def rows_like(numbers: list[int]) -> str:
    """Name the first of these rows, and count the others."""
    return f"row {numbers[0]}" + (f" (and {len(numbers) - 1:,} more)" if numbers[1:] else "")
