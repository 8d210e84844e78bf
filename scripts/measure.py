"""Do the runs that one claim needs."""

from pathlib import Path

from kernelucb.analysis.csv_files import read_tables, write_csv
from kernelucb.study.job import Job, run
from kernelucb.trial.claim import Trial, load_claim


def main(job: Job) -> None:
    name = job.spec["claim"]
    trial = Trial(
        name, job.spec["effort"], job.spec["datasets"], read_tables(job.inputs_named("*.csv"))
    )
    claim = load_claim(Path(__file__).parent / "claims" / f"{name}.py")
    write_csv(claim.measure(trial), job.outputs[0])


if __name__ == "__main__":
    run(main)
