"""The words that a browser would show for an entry's HTML, without its pictures' captions."""

from contextlib import suppress
from html.parser import HTMLParser

_INLINE = {"a", "abbr", "b", "code", "em", "i", "span", "strong", "sub", "sup", "u"}
_HIDDEN = {"figcaption", "script", "style", "svg"}
_CAPTIONS = {"wp-caption-text", "tr-caption"}  # the classes of WordPress and Blogger


def first_words(html: str, length: int) -> str:
    """The text, at least as far as this many visible characters. A tag that is cut off is none."""
    parser = _Words(length)
    with suppress(StopIteration):
        parser.feed(html.replace("<![", "&lt;![") + "\n")
    return "".join(parser.parts)


class _Words(HTMLParser):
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
