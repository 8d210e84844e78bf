"""Argument checks. Each returns the value in its working type, or raises `ValueError`."""

import math
import secrets
from decimal import Decimal
from numbers import Integral, Rational, Real
from typing import Any

import numpy as np
from scipy import sparse

from kernelucb._types import Floats, Matrix

LARGEST = 1e150  # squares of larger values overflow
SMALLEST = 1e-300  # of the positive ones; reciprocals of smaller values overflow


def finite(value: Any, name: str) -> float:
    """A real number of at most `LARGEST` in size."""
    if not isinstance(value, float):
        if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
            value = value.item()
        if isinstance(value, Decimal):
            value = float(value)
        if not isinstance(value, Real):
            raise ValueError(f"{name} must be a number, got {value!r}")
    if not -LARGEST <= value <= LARGEST:  # compared before float(), which could overflow
        raise ValueError(f"{name} must be finite (at most {LARGEST:g} in size), got {shown(value)}")
    return float(value)


def shown(value: Any) -> str:
    """A number for a message. Python refuses to print an integer of thousands of digits."""
    if isinstance(value, Rational):
        top = int(value.numerator)
        bottom = int(value.denominator)
        if max(abs(top), bottom) > 10**20:
            return f"{Decimal(top) / bottom:.3e}"
    return repr(value) if isinstance(value, str) else str(value)


def positive(value: Any, name: str, least: float = SMALLEST) -> float:
    number = finite(value, name)
    if number < least:
        limit = f"at least {least:g}" if number > 0 else "positive"
        raise ValueError(f"{name} must be {limit}, got {number:g}")
    return number


def non_negative(value: Any, name: str) -> float:
    number = finite(value, name)
    if number < 0:
        raise ValueError(f"{name} must not be negative, got {number:g}")
    return number


def probability(value: Any, name: str) -> float:
    number = finite(value, name)
    if not 0 < number < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, got {number:g}")
    return number


def whole(value: Any, name: str, least: int = 1, most: float = LARGEST) -> int:
    """Accept 1e15 as well as 10**15."""
    round_float = isinstance(value, float | np.floating) and float(value).is_integer()
    if isinstance(value, bool) or not (round_float or isinstance(value, Integral)):
        raise ValueError(f"{name} must be a whole number, got {shown(value)}")
    number = int(value)
    if not least <= number <= most:
        limit = f"at least {least}" if number < least else f"at most {most:g}"
        raise ValueError(f"{name} must be {limit}, got {shown(value)}")
    return number


def seed(value: Any) -> int:
    """The seed of a policy that always draws at random. For None, one comes from the system."""
    return secrets.randbits(128) if value is None else whole(value, "seed", 0, math.inf)


def vector(values: Any, name: str) -> Floats:
    """A copy as a one-dimensional array of finite floats."""
    array = real_array(values, name)
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, got shape {array.shape}")
    if not _in_range(array):
        where = int(np.argmin(np.abs(array) <= LARGEST))
        finite(array[where], f"{name}[{where}]")
    return array


def matrix(values: Any, name: str) -> Matrix:
    """Return a private N × d float64 copy: C-ordered if dense, canonical CSR if sparse."""
    is_sparse = type(values) is not np.ndarray and sparse.issparse(values)
    array: Matrix = values if is_sparse else real_array(values, name)
    if array.shape[:1] == (0,):
        raise ValueError(f"{name} is empty; give at least one row")
    if array.ndim != 2 or array.shape[1] == 0:
        raise ValueError(
            f"{name} must be an N × d array with one context a row, got shape {array.shape}; "
            "for one feature use reshape(-1, 1), for one context reshape(1, -1)"
        )
    if is_sparse:
        if array.dtype.kind == "c":
            raise ValueError(f"{name} must hold real numbers, got complex ones")
        array = sparse.csr_array(array, dtype=np.float64, copy=True)
        array.sum_duplicates()
        array.eliminate_zeros()
    if not _in_range(array.data if is_sparse else array):
        cells = sparse.coo_array(array)
        first = np.argmin(np.abs(cells.data) <= LARGEST)
        finite(cells.data[first], f"{name}[{cells.row[first]}, {cells.col[first]}]")
    return array


def rounds_of_arms(values: Any, name: str) -> Floats:
    """A private rounds × N × d copy, as finite floats."""
    array = real_array(values, name)
    if array.ndim != 3:
        raise ValueError(f"{name} must be a rounds × N × d array, got shape {array.shape}")
    rounds, n_arms, dimension = array.shape
    return np.reshape(matrix(array.reshape(rounds * n_arms, dimension), name), array.shape)


def real_array(values: Any, name: str) -> Floats:
    """A copy as floats, of any shape. They may be infinite."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        if array.dtype.itemsize > 8:  # a long double beyond the range is then refused as infinite
            with np.errstate(over="ignore"):
                array = array.astype(np.float64)
        return np.array(array, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers ({error})") from None


def _in_range(array: Floats) -> bool:
    if not array.size:
        return True
    return bool(array.item(array.argmin()) >= -LARGEST and array.item(array.argmax()) <= LARGEST)
