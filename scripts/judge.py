"""Turn one claim's evidence into its verdict, its table and its figure."""

import json
from pathlib import Path

from kernelucb._files import write_text
from kernelucb.study.analysis.csv_files import read_table
from kernelucb.study.analysis.style import new_figure, save_figure
from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.claims.context import load_claim, texts_of
from kernelucb.study.claims.meanings import meanings
from kernelucb.study.claims.verdicts import overall, worded
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Judge


def main(spec: Judge, files: Files) -> None:
    name, evidence = spec.claim, read_table(files.inputs[0])
    claim = load_claim(Path(__file__).parent / "claims" / f"{name}.py")
    parts = claim.decide(evidence)
    verdict, grounds = overall(parts)
    texts = texts_of(claim)
    record = {"claim": name, "verdict": verdict, "evidence": grounds} | texts
    record["worded"] = worded(verdict, texts["amendment"])
    rows = [part._asdict() for part in parts]
    write_text(files.outputs_named("*.json")[0], json.dumps(record | {"parts": rows}, indent=1))
    write_table(claim.tabulate(evidence), files.outputs_named("tables/claim_*"))
    write_table(meanings(claim, evidence), files.outputs_named("columns.md"))
    figure = new_figure()
    claim.draw(figure, evidence)
    save_figure(figure, files.outputs_named("figures/claim_*"))
    print(f"{name}: {record['worded']}")


if __name__ == "__main__":
    run(main)
