"""From a feed's bytes to its entries, in plain text and with links that are safe to open."""

import calendar
import hashlib
import io
import re
import signal
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urldefrag

import feedparser
from feedparser.encodings import convert_to_utf8

from kernelucb.recommender.articles.download import MOST_BYTES, Document, FeedError
from kernelucb.recommender.articles.store import FeedEntry, entry_keys, web_link
from kernelucb.tables.grid import tidy
from kernelucb.text import printable

MOST_SECONDS = 8.0  # of CPU time, for one feed
_MOST_ENTRIES = 2000
_LONGEST_TITLE = 300  # characters
_LONGEST_SUMMARY = 500
_MEDIA_PREFIX = re.compile(r"""xmlns:(\w+)=["']http://search\.yahoo\.com/mrss""")

_DECLARED = re.compile(rb"""(?:<\?xml[^>]{0,80}encoding=["']([\w-]+))?""")
_REFERENCES = re.compile(r"(?:&#(?:\d+|[xX][0-9a-fA-F]+);)+")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_INLINE = {"a", "abbr", "b", "code", "em", "i", "span", "strong", "sub", "sup", "u"}
_HIDDEN = {"figcaption", "script", "style", "svg"}
_CAPTIONS = {"wp-caption-text", "tr-caption"}  # the classes of WordPress and Blogger


def parse(feed: str, document: Document) -> list[FeedEntry]:
    """Return the entries of the feed with this id. If it is ill-formed, those that have a link."""
    try:
        with _cpu_limit(MOST_SECONDS):
            return _parsed(feed, _xml_text(document), document.url)
    except _OutOfTime:
        raise FeedError(f"it takes more than {MOST_SECONDS:g} s to parse") from None
    except FeedError:
        raise
    except Exception as error:  # feedparser lets errors of many kinds through
        raise FeedError("it cannot be parsed") from error


def _parsed(feed: str, xml: str, url: str) -> list[FeedEntry]:
    entities = re.findall(r"<!\s*ENTITY([^>]*)", xml)
    if max(map(len, entities), default=0) * xml.count("&") > MOST_BYTES:
        raise FeedError("its XML entities would make it too large")
    parsed = feedparser.parse(
        io.BytesIO(_with_captions_apart(xml).encode()),  # it would take text for a file's name
        response_headers={"content-location": url, "content-type": "application/xml"},
        sanitize_html=False,  # we keep no HTML
        resolve_relative_uris=False,
    )
    for each in parsed.entries:  # it makes a link of any id, by joining it to the feed's address
        is_made = each.get("link") not in [link.get("href") for link in each.get("links", [])]
        if each.get("guidislink") and is_made and each.link.partition("?")[0] not in xml:
            del each["link"]
    listed = [each for each in parsed.entries if _link(each) or not parsed.bozo]
    entries = _entries(feed, web_link(parsed.feed.get("link", "")), listed)
    if not entries and (parsed.bozo or not parsed.get("version")):
        raise FeedError("it is not a well-formed RSS or Atom feed")
    return entries


def _with_captions_apart(xml: str) -> str:
    """Rename Media RSS's descriptions, since feedparser takes them for those of the entries."""
    prefixes = "|".join({"media", *_MEDIA_PREFIX.findall(xml)})
    return re.sub(rf"<(/?)(?:{prefixes}):description\b[^<>]*?(/?)>", r"<\1mediacaption\2>", xml)


def _entries(feed: str, site: str | None, listed: list[Any]) -> list[FeedEntry]:
    """An entry without a page of its own gets its link, or the site's, with a fragment."""
    listed = listed[:_MOST_ENTRIES]
    links = [_link(each) for each in listed]
    ids = [each.get("id", "") for each in listed]
    titles = [_text(each.get("title_detail"))[:_LONGEST_TITLE] for each in listed]
    marks = [f"{title} {_published(each)}" for title, each in zip(titles, listed, strict=True)]
    shared_links = _shared(links, marks)
    shared_ids = _shared(ids, marks)
    entries = []
    for each, link, id, title in zip(listed, links, ids, titles, strict=True):
        summary = _summary(each)
        published = _published(each)
        id = "" if id in shared_ids else id
        if not (link or title or summary):
            continue
        listing = link, title, summary, published
        if not link or link == site or link in shared_links:
            own = ascii(id or (title, published or summary))
            mark = hashlib.sha256(own.encode()).hexdigest()[:10]
            link = f"{urldefrag(link or site or web_link(feed) or '').url}#{mark}"
        keys = entry_keys(feed, link, id, f"{title} {summary}", published, listing)
        entries.append(FeedEntry(link, title or summary[:100], summary, published, keys))
    return entries


def _shared(names: list[Any], titles: list[str]) -> set[str]:
    """The links or ids that go with several dated titles. Some feeds have one for all entries."""
    counts = Counter(name for name, _ in set(zip(names, titles, strict=True)))
    return {name for name, count in counts.items() if count > 1}


def _link(entry: Any) -> str | None:
    """The entry's page. Some, such as a podcast's, have only an enclosure."""
    given = [entry.get("feedburner_origlink"), entry.get("link")]
    given += [each.get("href") for each in entry.get("enclosures", [])]
    return next(filter(None, map(web_link, filter(None, given))), None)


def _summary(entry: Any) -> str:
    """The first text among its summary, its content, and its caption, which is all a video has."""
    caption = {"value": entry.get("mediacaption", ""), "type": "text/html"}
    texts = map(_text, [entry.get("summary_detail"), *entry.get("content", []), caption])
    return next(filter(None, texts), "")[:_LONGEST_SUMMARY]


def _published(entry: Any) -> float | None:
    moment = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    return float(calendar.timegm(moment)) if moment and 1970 < moment.tm_year < 2500 else None


def _text(detail: Any) -> str:
    """A title or a summary as one line of plain text."""
    text = detail["value"] if detail else ""
    if detail and "html" in detail["type"]:
        text = _first_words(text, _LONGEST_SUMMARY)
    return " ".join(tidy(printable(text)).split())


def _first_words(html: str, length: int) -> str:
    """The text, at least as far as this many visible characters. A tag that is cut off is none."""
    parser = _VisibleText(length)
    with suppress(StopIteration):
        parser.feed(html.replace("<![", "&lt;![") + "\n")
    return "".join(parser.parts)


class _VisibleText(HTMLParser):
    def __init__(self, length: int) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._wanted = length
        self._hidden_by: str | None = None  # the element that is being passed over

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN or _CAPTIONS.intersection((dict(attrs).get("class") or "").split()):
            self._hidden_by = self._hidden_by or tag
        self.parts.append("" if tag in _INLINE else " ")

    def handle_endtag(self, tag: str) -> None:
        if tag in (self._hidden_by, "figure"):
            self._hidden_by = None
        self.parts.append("" if tag in _INLINE else " ")

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            self.parts.append(data)
            self._wanted -= sum(map(len, data.split()))
            if self._wanted <= 0:
                raise StopIteration


def _xml_text(document: Document) -> str:
    """feedparser decodes it, and guesses the encoding of a feed that declares a wrong one."""
    body = document.body.lstrip()
    charset = document.charset or ""
    declared = charset or _DECLARED.findall(body[:200])[0].decode() or "utf-8"
    headers = {"content-type": f"application/xml; charset={charset}"}
    text = convert_to_utf8(headers, _mended(body, declared), {}).decode(errors="replace")
    return _NOT_XML.sub(" ", _REFERENCES.sub(_allowed, text))


def _mended(body: bytes, encoding: str) -> bytes:
    """Replace stray bytes, which feedparser would take for proof of another encoding.

    They are no strays if they outnumber the good characters beyond ASCII.
    """
    with suppress(LookupError):
        text = body.decode(encoding, "replace")
        beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
        if 0 < 2 * text.count("\ufffd") <= beyond_ascii:
            return text.encode(encoding, "replace")
    return body


def _allowed(references: re.Match[str]) -> str:
    """References that XML allows. Two halves of a UTF-16 pair become their one character."""
    numbers = re.findall(r"#(x?)0*(\w+)", references[0].lower())
    codes = (int(digits[:9], 16 if is_hex else 10) for is_hex, digits in numbers)
    text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "".join(f"&#{ord(each)};" for each in _NOT_XML.sub(" ", text))


class _OutOfTime(BaseException):
    """No `Exception`, so that the interrupted code cannot swallow it."""


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """Raise _OutOfTime after so long. Only the main thread gets signals, and Windows lacks this."""
    if not hasattr(signal, "SIGPROF") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise _OutOfTime

    earlier = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)
