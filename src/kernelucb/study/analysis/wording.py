"""What readers see in place of raw values: numbers, names of columns and datasets, and labels."""

import math
import re

EXPONENT = re.compile(r"\^\(([^()]*)\)")  # how the claims' sentences write a power: x^(y)
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, with a power of ten if the value is very large or small.

    >>> [number(value) for value in (0.03149, 1234, 1e15, 2.5e-7)]
    ['0.0315', '1,230', '10¹⁵', '2.5·10⁻⁷']
    """
    if not math.isfinite(value):
        return str(value).replace("inf", "∞").replace("-", "−")
    rounded = float(f"{value:.{digits}g}")
    if rounded == 0 or 1e-3 <= abs(rounded) < 1e5:
        return f"{rounded:,g}".replace("-", "−")
    mantissa, _, exponent = f"{rounded:.{digits}e}".partition("e")
    factor = "" if float(mantissa) == 1 else f"{number(float(mantissa), digits)}·"
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def rounded_to(value: float, decimals: int) -> str:
    """With so many decimals, a true minus sign, and no sign before a zero.

    >>> rounded_to(-1234.56, 1), rounded_to(-0.04, 1)
    ('−1,234.6', '0.0')
    """
    return f"{value:z,.{decimals}f}".replace("-", "−")


def interval(mean: float, low: float, high: float) -> str:
    """An estimate and its interval, with as many decimals as the interval's width warrants.

    An estimate below 10 keeps one, so that a wide interval still shows whether it covers 0 or 1.

    >>> interval(1.88, 0.73, 4.85)
    '1.9 [0.7, 4.8]'
    >>> interval(151.27, 83.1, 218.4), interval(1.2345, 1.21, 1.259), interval(-2.0, -2.0, -2.0)
    ('151 [83, 218]', '1.23 [1.21, 1.26]', '−2 [−2, −2]')
    """
    if math.isnan(high - low):
        return "" if math.isnan(mean) else number(mean)
    return "{} [{}, {}]".format(*interval_parts(mean, low, high))


def interval_parts(mean: float, low: float, high: float) -> list[str]:
    """The three numbers of `interval`."""
    decimals = max(0, math.ceil(0.6 - math.log10(high - low))) if high > low else 9
    decimals = max(decimals, int(abs(mean) < 10))
    plain = decimals < 5 and max(abs(low), abs(high)) < 1e5
    return [rounded_to(value, decimals) if plain else number(value) for value in (mean, low, high)]


_DATASETS = {
    "linear_fixed": "Linear, fixed",
    "linear_fresh": "Linear, fresh",
    "subspace": "Subspace",
    "rbf_fixed": "RBF, fixed",
    "rbf_fresh": "RBF, fresh",
    "matern_fixed": "Matérn, fixed",
    "discontinuous": "Discontinuous",
    "newsfeed_like": "Generated feeds",
    "digits": "Digits",
    "counterexample_short_arm": "Short best arm",
    "counterexample_small_gap": "Small gap",
    "counterexample_large_gamma": "Large γ",
    "counterexample_rbf": "Close pair, RBF",
    "counterexample_changing": "Changing contexts",
}
_FEED_TASKS = {"": "", "_all": ", all on offer", "_embedded": ", all, embedded"}
_HEADERS = {
    "as_printed": "Decides the claim",
    "bound_over_T": "Bound ÷ T",
    "cpu_seconds": "CPU seconds",
    "eta_over_root_gamma": "η/√γ",
    "horizon": "Horizon T",
    "largest_regret_over_bound": "Largest regret ÷ bound",
    "least_gain_over_floor": "Least gain ÷ floor",
    "learns_from": "Learns from T",
    "least_corrected_over_regret": "Least corrected bound ÷ regret",
    "least_printed_over_regret": "Least printed bound ÷ regret",
    "corrected_below_T_from": "Corrected bound below T from",
    "printed_below_T_from": "Printed bound below T from",
    "n_arms": "Arms on offer",
    "on_grid_edge": "On the grid's edge",
    "over_reference": "Regret ÷ the reference's",
    "peak_mb": "Peak MB",
    "relative_regret": "Regret ÷ the best",
    "time": "Time ÷ the reference's",
    "why_no_bound": "Why there is no bound",
    "worst_over_reference": "The same at its worst",
    "worst_relative_regret": "At its worst",
}
_WORDS = {
    "pseudo_regret": "pseudo-regret",
    "half_width": "half-width",
    "effective_dim": "d̃",
    "theta_norm": "‖θ*‖",
    **{"alpha": "α", "gamma": "γ", "delta": "δ", "epsilon": "ε", "eta": "η"},
    **{"beta": "β", "kappa": "κ", "lambda": "λ", "nu": "ν", "rho": "ρ", "sigma": "σ", "tau": "τ"},
}


def header(column: str) -> str:
    """A column's name in words.

    >>> header("pseudo_regret"), header("gamma"), header("matched_rounds")
    ('Pseudo-regret', 'γ', 'Matched rounds')
    """
    if column in _HEADERS:
        return _HEADERS[column]
    words = symbol(column)
    return words[:1].upper() + words[1:] if words[:2].isascii() else words


def symbol(name: str) -> str:
    """A parameter's or a column's name inside a sentence.

    >>> symbol("epsilon"), symbol("half_life")
    ('ε', 'half life')
    """
    known = rf"(?<![a-z])(?:{'|'.join(_WORDS)})(?![a-z])"
    return re.sub(known, lambda match: _WORDS[match[0]], name).replace("_", " ")


def dataset_title(name: str) -> str:
    """The title of one of the study's datasets. Any other keeps its name.

    >>> dataset_title("newsfeeds_food_all"), dataset_title("digits--2"), dataset_title("my_data")
    ('Real feeds, food, all on offer', 'Digits, copy 2', 'my_data')
    """
    copy = re.fullmatch(r"(.+)--(\d)", name)
    if copy:
        return f"{dataset_title(copy[1])}, copy {copy[2]}"
    real = re.fullmatch(r"newsfeeds_([a-z]+)(|_all|_embedded)", name)
    if real:
        return f"Real feeds, {real[1]}{_FEED_TASKS[real[2]]}"
    return _DATASETS.get(name, name)


# As in Pandoc, the maths touches both signs and no digit follows, so "$5 or $6" is text.
MATHS = re.compile(r"\$([^\s$](?:[^$]*[^\s$])?)\$(?!\d)")
_GROUP = r"{(?:[^{}]|{[^{}]*})*}"
_INNERMOST_GROUP = re.compile(r"(?<!\\){([^{}]*)(?<!\\)}")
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
    while _INNERMOST_GROUP.search(maths):
        maths = _INNERMOST_GROUP.sub(_group, maths)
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
