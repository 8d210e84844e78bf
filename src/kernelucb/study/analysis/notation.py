"""Numbers as a reader expects them in a sentence."""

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
    return [
        f"{value:z,.{decimals}f}".replace("-", "−") if plain else number(value)
        for value in (mean, low, high)
    ]
