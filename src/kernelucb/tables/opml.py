"""Read the feeds of an OPML file.

Many exports are not well-formed XML: they hold bare ampersands, quotes and HTML. An XML parser
stops at these, or drops feeds as it recovers, so this module scans for outline tags instead. It
reads no DTD, and so resolves no entity other than the standard characters.
"""

import html
import html.entities
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kernelucb.tables.grid import check_size, tidy
from kernelucb.tables.text_files import decode, read_bytes

_TAG = re.compile(r"<(/?)(?:\w{1,20}:)?outline(?=[\s/>])", re.IGNORECASE)
_PAIR = r"""\s*+([\w:.-]++)\s*+=\s*+("[^"]*+"|'[^']*+')"""
_PROPER_TAG = re.compile(rf"(?P<pairs>(?:{_PAIR})*+)\s*+(?P<slash>/?)>")
_KNOWN_NAME = re.compile(
    r"""(?<=[\s"'])(text|title|description|xmlurl|htmlurl|url|type|version|language|category"""
    r"|iscomment|isbreakpoint|created)\s*+=\s*+",
    re.IGNORECASE,
)
_DEEPEST = 10  # how many levels of nested folders are kept


class Feed(NamedTuple):
    """A feed as an outline describes it."""

    url: str
    title: str
    description: str
    folder: str  # nested ones are written as "News / Science", and categories follow after commas


def is_opml(path: Path) -> bool:
    """Return whether the file starts like OPML, or has the extension .opml or .xml."""
    # Without its zeros, UTF-16 looks like ASCII.
    start = read_bytes(path, 4096).replace(b"\0", b"").lower()
    tagged = start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"<") and b"<opml" in start
    return tagged or path.suffix.lower() in (".opml", ".xml")


def read_opml(path: Path, encoding: str | None = None) -> tuple[list[Feed], list[str]]:
    """Return the feeds in the order of the file, including repeats, and notes for the user.

    The `encoding` is guessed unless it is given.
    """
    check_size(path, path.stat().st_size, "bytes of OPML")
    data = read_bytes(path)
    check_size(path, len(data), "bytes of OPML")  # once it is unpacked
    text, notes = decode(path, data, encoding)
    feeds = []
    commented = unaddressed = 0
    for fields, folder in _leaves(_without_comments(text.replace("\0", ""))):
        url = _address(fields)
        if folder is None:
            commented += 1
        elif url:
            texts = (_title(fields), fields.get("description", ""), folder)
            feeds.append(Feed(url, *(" ".join(text.split()) for text in texts)))
        else:
            unaddressed += 1
    if not feeds:
        raise ValueError(
            f"{path.name} has no outline with an xmlUrl outside comments, so no feeds; "
            "export the subscriptions from your reader as OPML"
        )
    if commented:
        notes.append(f"{path.name}: outlines marked isComment were skipped: {commented} in all")
    if unaddressed:
        notes.append(f"{path.name}: outlines without an xmlUrl were skipped: {unaddressed} in all")
    if not re.search(r"</(\w+:)?opml", text[-4096:], re.IGNORECASE):
        notes.append(f"{path.name} does not end with </opml>, so it may have been cut short")
    return feeds, notes


def _without_comments(text: str) -> str:
    """Remove XML comments, so that a feed which was commented out is not read."""
    end = text.rfind("-->") + 3  # searching no further keeps the time linear
    return re.sub(r"(?s)(?<=[>\s])<!--.*?-->", "", text[:end]) + text[end:]


def _leaves(text: str) -> Iterator[tuple[dict[str, str], str | None]]:
    """Yield the attributes and the folder of each outline that is not merely a folder.

    The folder is None if the outline, or one around it, is a comment.
    """
    parts = _TAG.split(text)
    pieces = zip(parts[1::2], parts[2::2], strict=True)
    tags = [None if end else _attributes(rest) for end, rest in pieces]
    # A feed may have outlines inside it. But if closing tags are short, it is feeds that lack them.
    unclosed = sum(not tag[1] if tag else -1 for tag in tags) > 0
    around: list[dict[str, str]] = []
    comments: list[bool] = [False]  # for each depth, whether it lies within a comment
    for tag in tags:
        if around and (tag is None or (unclosed and _address(around[-1]))):
            del around[-1], comments[-1]
        if tag is None:
            continue
        fields, empty = tag
        comment = comments[-1] or fields.get("iscomment", "").lower() == "true"
        if empty or _address(fields):
            yield fields, None if comment else _folder(around[:_DEEPEST], fields)
        if not empty:
            around.append(fields)
            comments.append(comment)


def _folder(around: list[dict[str, str]], fields: dict[str, str]) -> str:
    """The path of folders, and then each path in a `category` such as "/Science/Space,/News"."""
    paths = [[_title(each) for each in around if not _address(each)]]
    for each in (*around, fields):
        paths += [category.split("/") for category in each.get("category", "").split(",")]
    names = (" / ".join(filter(None, map(str.strip, path))) for path in paths)
    return ", ".join(dict.fromkeys(filter(None, names)))


def _title(fields: dict[str, str]) -> str:
    return fields.get("title") or fields.get("text", "")


def _address(fields: dict[str, str]) -> str:
    """Return an outline's feed URL, or "". Some readers write `url` in place of `xmlUrl`."""
    typed = fields.get("type", "").lower() in ("rss", "atom")
    url = fields.get("xmlurl") or (fields.get("url", "") if typed else "")
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "", url)


def _attributes(rest: str) -> tuple[dict[str, str], bool]:
    """Return the attributes of an outline, and whether its tag ends with `/>`.

    `rest` is all the text between `<outline` and the next outline tag.
    """
    tag = _PROPER_TAG.match(rest)
    if tag and not _KNOWN_NAME.search(rest, tag.end()):
        pairs = re.findall(_PAIR, tag["pairs"])
        return {name.lower(): _unescaped(value[1:-1]) for name, value in pairs}, bool(tag["slash"])
    # Quotes cannot be trusted here, so a value runs up to the next name that OPML knows.
    fields: dict[str, str] = {}
    parts = _KNOWN_NAME.split(rest)
    for name, value in zip(map(str.lower, parts[1::2]), parts[2::2], strict=True):
        quote = value[:1]
        if quote not in ('"', "'"):
            value = re.split(r"\s|/?>", value, maxsplit=1)[0]
        elif name.endswith("url") or name == "type":
            value = value.split(quote)[1] if quote in value[1:] else ""
        else:
            value = value[1:].rsplit(quote, 1)[0]
        fields.setdefault(name, _unescaped(value))
    return fields, bool(re.search(r"/>\s*+(</\w+>\s*+)*+$", rest[-1000:]))


def _unescaped(value: str) -> str:
    """Resolve references such as `&amp;`. They need their `;`, so `?a=1&copy=2` stays intact."""
    return tidy(re.sub(r"&#?\w{1,32};", _character, value))


def _character(reference: re.Match[str]) -> str:
    known = reference[0][1] == "#" or reference[0][1:] in html.entities.html5
    return html.unescape(reference[0]) if known else reference[0]
