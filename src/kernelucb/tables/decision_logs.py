"""The columns of a log of decisions that are no part of its context."""

from collections.abc import Iterable
from dataclasses import replace

from kernelucb.tables.exported import FIRST, LAST, OF_DECISION
from kernelucb.tables.table import Table


def exported_column(table: Table, name: str) -> str | None:
    """The header of one of the `LAST` columns, if the table is an export that has them."""
    if not (table.like(FIRST[0]) and all(table.like(each) for each in LAST)):
        return None
    return (table.like(name + OF_DECISION) or table.like(name))[0]


def without_log_columns(table: Table, roles: Iterable[str | None]) -> Table:
    """The table without the columns that have these roles, and without an export's own."""
    dropped = {*roles, *(exported_column(table, name) for name in LAST)}
    if table.like(FIRST[0]):
        dropped.update(header for name in FIRST for header in table.like(name))
    return replace(table, columns={n: c for n, c in table.columns.items() if n not in dropped})
