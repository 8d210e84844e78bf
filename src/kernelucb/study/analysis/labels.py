"""A policy's label: its name, with maths between dollar signs, and where its settings came from."""

import re

# As in Pandoc, the maths touches both signs and no digit follows, so "$5 or $6" is text.
MATHS = re.compile(r"\$([^\s$](?:[^$]*[^\s$])?)\$(?!\d)")
_GROUP = r"{(?:[^{}]|{[^{}]*})*}"
_ACCENTED = re.compile(r"([\u0300-\u036f\u20d7])\s*({[^{}]*}|\w)")  # combining marks
ENDINGS = {"tuned": ", tuned", "theory": ", theory's settings", "fixed": ", fixed settings"}


def split_label(label: str) -> tuple[str, str]:
    """The name, and the words on its settings.

    >>> split_label("KernelUCB (γ = 1, η = 2), tuned"), split_label("Uniform play")
    (('KernelUCB (γ = 1, η = 2)', 'tuned'), ('Uniform play', ''))
    """
    ending = next(filter(label.endswith, ENDINGS.values()), "")
    return label.removesuffix(ending), ending[2:]


def in_a_sentence(label: str, capital: bool = False) -> str:
    """The label with its words in a sentence's order.

    >>> in_a_sentence("LinUCB, tuned"), in_a_sentence("OFUL, theory's settings")
    ('tuned LinUCB', "OFUL with theory's settings")
    """
    name, settings = split_label(label)
    if settings == "tuned":
        return f"{'T' if capital else 't'}uned {name}"
    return f"{name} with {settings}" if settings else name


def as_text(label: str) -> str:
    r"""For a page that cannot set LaTeX: each of the maths' commands becomes its symbol.

    >>> as_text(r"$\alpha$-greedy, for $5 or $6")
    'α-greedy, for $5 or $6'
    >>> as_text(r"$e^{\hat\mu/\tau}$ and $\frac{a}{b + c_{1}}$")
    'e^(μ̂/τ) and a/(b + c_1)'
    """
    return MATHS.sub(lambda maths: _maths_as_text(maths[1]), label)


def for_matplotlib(label: str) -> str:
    """Any dollar sign that marks no maths is escaped."""
    parts = MATHS.split(label)
    parts[::2] = [text.replace("$", r"\$") for text in parts[::2]]
    return "$".join(parts)


def check_maths(label: str) -> None:
    """Refuse maths that the figures could not draw."""
    for maths in MATHS.finditer(label):
        from matplotlib.mathtext import MathTextParser

        try:
            MathTextParser("path").parse(maths[0])
        except ValueError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ValueError(f"the maths {maths[0]} in its label is not valid: {cause}") from None


def _maths_as_text(maths: str) -> str:
    """An accent follows its letter, and braces round more than a word become brackets."""
    maths = re.sub(r"\\(?:math|text|operatorname)[a-z]*\s*{([^{}]*)}", r"\\,\1", maths)
    maths = re.sub(r"\\(?![dt]?frac|[{}])(?:[A-Za-z]+|.)", _symbol, maths)
    maths = _ACCENTED.sub(r"\2\1", maths)
    maths = re.sub(rf"\\[dt]?frac\s*({_GROUP})\s*({_GROUP})", r"\1/\2", maths)
    while (fewer := re.sub(r"(?<!\\){([^{}]*)(?<!\\)}", _group, maths)) != maths:
        maths = fewer
    return maths.replace("\\", "")


def _group(braces: re.Match[str]) -> str:
    return braces[1] if re.fullmatch(r"\w*", braces[1]) else f"({braces[1]})"


def _symbol(command: re.Match[str]) -> str:
    from matplotlib.mathtext import get_unicode_index

    name = command[0]
    if not name[1:].isalpha() or name.startswith((r"\math", r"\text")):
        return name[1:].strip(",;!") if len(name) == 2 else ""
    try:
        return "√" if name == r"\sqrt" else chr(get_unicode_index(name))
    except ValueError:  # a function, such as \log
        return name[1:]
