"""Limits on the size of a file, so that a huge one is refused before it fills the memory."""

from pathlib import Path

LIMITS = {
    "bytes": 250_000_000,
    "bytes when unpacked": 500_000_000,
    "times its size when unpacked": 200,  # real sheets shrink about tenfold
    "rows": 2_000_000,
    "columns": 10_000,
    "cells": 25_000_000,
    "characters in a cell": 1_000_000,
    "bytes of OPML": 50_000_000,
    "items": 100_000,
}


class TooLarge(ValueError):
    """A file, or one of its sheets, is over a limit."""


def check_size(path: Path, amount: int, unit: str, advice: str = "use a part of it") -> None:
    """Raise if `amount` is over the limit for `unit`, which is a key of `LIMITS`."""
    if amount > LIMITS[unit]:
        limit = f"more than {LIMITS[unit]:,} {unit}, which is the limit"
        raise TooLarge(f"{path.name}: {limit}; {advice}")


def check_shape(path: Path, rows: int, columns: int) -> None:
    """Raise if a table has too many rows, columns or cells."""
    check_size(path, rows, "rows")
    check_size(path, columns, "columns")
    check_size(path, rows * columns, "cells")


def check_unpacked(path: Path, size: int) -> None:
    """Raise if a compressed file unpacks to this many bytes, and that is too many."""
    check_size(path, size, "bytes when unpacked")
    ratio = size // path.stat().st_size if size > 10_000_000 else 0
    check_size(path, ratio, "times its size when unpacked", "save it as plain CSV")
