"""`kernelucb claim`: read one claim's verdict and evidence, or compute one of its rows again."""

import argparse
import textwrap

from kernelucb.study.report.claim_trail import ClaimTrail
from kernelucb.text import printable

_WIDTH = 100


def claim(arguments: argparse.Namespace) -> int:
    trail = ClaimTrail(arguments.id, arguments.results)
    if arguments.replay is None:
        _describe(trail)
        return 0
    table = trail.replay(arguments.replay)
    print(table.to_string(formatters={"agree": lambda agrees: "yes" if agrees else "NO"}))
    if differing := list(table.index[~table["agree"]]):
        print(f"\nRow {arguments.replay} came out differently in: {', '.join(differing)}.")
        return 1
    print(f"\nRow {arguments.replay} came out the same in all {len(table)} columns.")
    return 0


def _describe(trail: ClaimTrail) -> None:
    for name, text in trail.texts().items():
        _say(f"{name.capitalize()}: {text}")
    print("\nIts parts:")
    for part in trail.parts():
        _say(f"{part.part}: {part.verdict}. {part.evidence}", indent=2)
    path = printable(str(trail.folder / "evidence.csv"))
    print(f"\n{path} has {len(trail.evidence):,} rows, with these columns:")
    for column, meaning in trail.meanings().itertuples(False):
        _say(f"{column}: {meaning}", indent=2)
    if closest := trail.closest_rows():
        print("\nThe row with each search's largest ratio, for --replay:")
        for search, row in closest.items():
            _say(f"{row}: {search}", indent=2)


def _say(text: str, indent: int = 0) -> None:
    margins = {"initial_indent": " " * indent, "subsequent_indent": " " * (indent + 4)}
    print(textwrap.fill(printable(text), _WIDTH, **margins))  # type: ignore[arg-type]
