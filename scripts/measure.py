"""Do the runs that one claim needs."""

from pathlib import Path

from kernelucb._files import write_text
from kernelucb.study.analysis.csv_files import read_tables
from kernelucb.study.claims.context import ClaimContext, load_claim
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Measure
from kernelucb.tables.writing import write_csv


def main(spec: Measure, files: Files) -> None:
    name = spec.claim
    context = ClaimContext(
        name, spec.effort, spec.datasets, read_tables(files.inputs_named("*.csv"))
    )
    claim = load_claim(Path(__file__).parent / "claims" / f"{name}.py")
    write_csv(claim.measure(context), files.outputs[0])
    write_text(files.outputs[1], spec.model_dump_json(include={"effort", "datasets"}) + "\n")


if __name__ == "__main__":
    run(main)
