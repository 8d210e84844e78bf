"""Text as LaTeX, and how wide LaTeX will set it. Text stays text, but for a label's maths."""

import re
import unicodedata

from kernelucb.study.analysis.labels import MATHS, as_text
from kernelucb.study.analysis.notation import EXPONENT

_SYMBOLS = r"""‖ \| ≤ \le ≥ \ge ≈ \approx × \times · \cdot ÷ \div − - ± \pm √ \surd ½ \frac12 ′ '
    ᵢ _i d̃ \tilde{d} Õ \tilde{O} ∞ \infty ¼ \frac14 ≪ \ll λ \lambda Λ \Lambda ε \varepsilon
    ϵ \epsilon ϕ \phi φ \varphi ℓ \ell"""
_GREEK = "αβγδζηθικμνξπρστυχψωΓΔΘΞΠΣΥΦΨΩ"
_WORDS = r"""\ backslash ~ asciitilde ^ asciicircum < less > greater | bar “ quotedblleft
    ” quotedblright"""


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1]
    return f"$\\{name.title() if letter.isupper() else name.lower()}$"


_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{c: rf"\text{word}{{}}" for c, word in re.findall(r"(\S+) (\S+)", _WORDS)},
    **{symbol: f"${command}$" for symbol, command in re.findall(r"(\S+) (\S+)", _SYMBOLS)},
    **{letter: _greek(letter) for letter in _GREEK},
    **{c: rf"\textsuperscript{{{n}}}" for n, c in [*enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹"), ("$-$", "⁻")]},
}
_SPECIAL = re.compile("|".join(map(re.escape, _ESCAPES)))

# In points, at least the widths of Computer Modern at 8 pt, which is \footnotesize in an article.
_WIDTHS = {
    character: width
    for characters, width in {
        "il.,:;![]'": 2.4,
        " fj-": 2.9,
        "rstI()": 3.4,
        "cez": 3.8,
        "ago0123456789/": 4.3,
        "bdhknpquvxyJS": 4.8,
        "m%": 7.2,
        "MW": 8.8,
    }.items()
    for character in characters
}
_OTHER, _BOLD, _SPACED_MATHS = 6.8, 1.17, 1.5


def escaped(text: str, prose: bool = False, has_maths: bool = False) -> str:
    """In our own `prose`, x^(y) is a power. In a label, maths stands between dollar signs."""
    text = unicodedata.normalize("NFC", text)  # pdfLaTeX knows é, but no combining accent
    parts = (EXPONENT if prose else MATHS).split(text) if prose or has_maths else [text]
    plain = [_SPECIAL.sub(lambda match: _ESCAPES[match[0]], part) for part in parts]
    if prose:
        plain[1::2] = [rf"\textsuperscript{{{part}}}" for part in plain[1::2]]
    else:
        plain[1::2] = [f"${_SPECIAL.sub(_in_maths, part)}$" for part in parts[1::2]]
    # After a row's \\, a bracket or a star would be read as its option.
    return re.sub(r"^[\[*]", r"{\g<0>}", "".join(plain))


def width_of(text: str, bold: bool = False) -> float:
    """In points, at least what the text takes on one line."""
    maths = sum(width_of(as_text(found[0])) for found in MATHS.finditer(text))
    plain = sum(_WIDTHS.get(character, _OTHER) for character in MATHS.sub("", text))
    return (plain + _SPACED_MATHS * maths) * (_BOLD if bold else 1)


def lines_of(text: str, width: float) -> list[str]:
    """The text in lines of at most this width. Each keeps the space that follows it, if any.

    A power or a formula is never split, and a word only if no line can hold it.
    """
    lines = [""]
    for word in re.findall(rf"((?:{EXPONENT.pattern}|{MATHS.pattern}|\S)+ ?)", text):
        whole = word[0]
        is_split = width_of(whole.rstrip()) > width and not (word[1] or word[2])
        for piece in _pieces(whole, width) if is_split else [whole]:
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return lines


def _pieces(word: str, width: float) -> list[str]:
    """A long word, cut after its separators, and wherever a piece would still be too wide."""
    longest = max(1, int(width / _WIDTHS["W"]))
    parts = re.findall(r"[^_/-]+[_/-]* ?|[_/-]+ ?", word)
    cuts = [
        [part] if width_of(part) <= width else re.findall(f".{{1,{longest}}}", part)
        for part in parts
    ]
    return [piece for pieces in cuts for piece in pieces]


def _in_maths(match: re.Match[str]) -> str:
    """In maths a symbol becomes its command, and LaTeX's own characters keep their meaning."""
    if match[0].isascii():
        return match[0]
    command = _ESCAPES[match[0]]
    return f"{command[1:-1]} " if command.startswith("$") else command
