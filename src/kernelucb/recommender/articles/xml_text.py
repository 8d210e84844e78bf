"""A feed's bytes as XML in which a bad character spoils only itself."""

import re
from contextlib import suppress

from feedparser.encodings import convert_to_utf8

from kernelucb.recommender.articles.download import Document

_DECLARED = re.compile(rb"""(?:<\?xml[^>]{0,80}encoding=["']([\w-]+))?""")
_REFERENCES = re.compile(r"(?:&#(?:\d+|[xX][0-9a-fA-F]+);)+")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def xml_text(document: Document) -> str:
    """feedparser decodes it, and guesses the encoding of a feed that declares a wrong one."""
    body, charset = document.body.lstrip(), document.charset or ""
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
