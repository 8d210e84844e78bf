"""The wording of messages, and users' text within them.

Such text must not show a secret, move a terminal's cursor, or run as a spreadsheet's formula.
"""

import re
import sys
import zlib
from collections.abc import Iterable

# Control characters, line separators, the overrides of writing direction, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")
# What stands before an address's host: a user, and any password. That may hold a space, an @, or a
# / that was not escaped.
_LOGIN = re.compile(
    r'(?<=://)([^/?#\s":\[]{0,999}|[\w -]{1,60}(?=:))'
    r"(?::([^/?#\n]{0,999}|(?!\d*[/?])[^@\n]{1,999}))?(?=@)"
)
_SECRET_NAME = r"token|secret|passw(?:or)?d|api[_-]?key|auth|jwt|(?<![a-z])p(?:ass|wd?)"
_SECRET_PARAMETER = re.compile(
    rf"([?&;][\w.%\[-]{{0,40}}?(?:(?:{_SECRET_NAME})(?:\]|%5D)?="
    r'|(?:key|sig|signature|feed)=(?=[\w%+/=-]{16})))([^&#\s"]*[^&#\s".,])',
    re.IGNORECASE,
)
_LONG_TOKEN = 20  # characters, which are too many for a user's name
# A spreadsheet would run such text as a formula, so in our CSV it has one more apostrophe.
FORMULA = r"'*\s*[-=+@]"


def printable(text: str) -> str:
    """Mask secrets, and put a space for each run of characters that could control a terminal."""
    return _UNSAFE.sub(" ", masked(text))


def masked(text: str) -> str:
    """The text with *** for each password and token in its addresses.

    >>> masked("https://ann:my word@site.example/rss?page=2&auth=sesame")
    'https://ann:***@site.example/rss?page=2&auth=***'
    """
    if "://" not in text:
        return text
    text = _LOGIN.sub(_masked_login, text)
    return _SECRET_PARAMETER.sub(lambda found: found[1] + _masked_token(found[2]), text)


def _masked_login(login: re.Match[str]) -> str:
    """Some services take a token as the user, with no password or with a dummy."""
    user, password = login.groups("")
    is_token = len(user) >= _LONG_TOKEN and "@" not in user and "%40" not in user
    if is_token or password.lower() in ("", "x", "x-oauth-basic"):
        return _masked_token(user)
    return f"{user}:***"


def _masked_token(token: str) -> str:
    """Two feeds may differ only in a long token, so 16 bits of its checksum tell them apart."""
    if token.startswith("***"):
        return token
    checksum = zlib.crc32(token.encode(errors="replace")) % 2**16
    return f"***{checksum:04x}" if len(token) >= _LONG_TOKEN else "***"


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
