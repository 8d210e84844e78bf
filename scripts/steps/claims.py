"""Steps that try the claims, and that check a run against the reference."""

import json
from pathlib import Path
from types import ModuleType

from kernelucb._files import write_text
from kernelucb._types import State
from kernelucb.study.analysis.result_files import read_table, read_tables
from kernelucb.study.analysis.style import new_figure, save_figure
from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.claims.context import (
    ClaimContext,
    load_claim,
    meanings,
    own_bound_file,
    texts_of,
)
from kernelucb.study.claims.verdicts import overall, verdict_tables, worded
from kernelucb.study.pipeline.job import Files
from kernelucb.tables.writing import write_csv
from kernelucb.text import counted
from kernelucb_workflow.reference import differences, update

CLAIMS = Path(__file__).parents[1] / "claims"
REFERENCE = Path(__file__).parents[2] / "reference"


def _claim(name: str) -> ModuleType:
    """A bound from the config has no file of its own."""
    file = CLAIMS / f"{name}.py"
    return load_claim(file if file.exists() else own_bound_file(), name)


def measure(
    files: Files, name: str, effort: float, datasets: list[State], bound: State | None = None
) -> None:
    """Do the runs that one claim needs."""
    given: State = {"effort": effort, "datasets": datasets} | ({"bound": bound} if bound else {})
    context = ClaimContext(name, totals=read_tables(files.inputs_named("*.csv")), **given)
    write_csv(_claim(name).measure(context), files.outputs[0])
    write_text(files.outputs[1], json.dumps(given) + "\n")


def judge(files: Files, name: str, width: float | None) -> None:
    """Turn one claim's evidence into its verdict, its table and its figure."""
    evidence = read_table(files.inputs[0])
    claim = _claim(name)
    parts = claim.decide(evidence)
    verdict, grounds = overall(parts)
    texts = texts_of(claim)
    record = {"claim": name, "verdict": verdict, "evidence": grounds} | texts
    record["worded"] = worded(verdict, texts["amendment"])
    rows = [part._asdict() for part in parts]
    write_text(files.outputs_named("*.json")[0], json.dumps(record | {"parts": rows}, indent=1))
    write_table(claim.tabulate(evidence), files.outputs_named("tables/claim_*"))
    write_table(meanings(claim, evidence), files.outputs_named("columns.md"))
    figure = new_figure(width)
    claim.draw(figure, evidence)
    save_figure(figure, files.outputs_named("figures/claim_*"))
    print(f"{name}: {record['worded']}")


def verdicts(files: Files) -> None:
    """Gather the claims' verdicts, and those of their parts."""
    claims = [json.loads(path.read_bytes()) for path in files.inputs]
    for name, table in verdict_tables(claims).items():
        write_table(table, files.outputs_named(f"{name}.*"))


def own_bounds(files: Files) -> None:
    """Gather the verdicts on the config's bounds."""
    table = verdict_tables([json.loads(path.read_bytes()) for path in files.inputs])["claims"]
    shown = table[["claim", "verdict", "evidence"]].rename(columns={"claim": "bound"})
    write_table(shown, files.outputs)


def verify(files: Files, results: Path, renew: bool = False, claim: str | None = None) -> None:
    """Compare this run with the committed reference."""
    if renew:
        update(results, REFERENCE)
    checked, found = differences(results, REFERENCE, claim)
    what = f"{claim} in {results}" if claim else results
    if found:
        shown = "\n  ".join(found[:40])
        if len(found) > 40:
            shown += f"\n  ... and {len(found) - 40} more"
        places = counted(len(found), "place")
        raise ValueError(f"{what} differs from the reference in {places}:\n  {shown}")
    print(f"Verified: {what} matches the reference in all {checked:,} cells and figures.")
