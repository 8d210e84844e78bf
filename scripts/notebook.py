"""Execute one notebook into a page."""

from pathlib import Path

from kernelucb._atomic import write_text
from kernelucb.report.notebooks import execute_to_html
from kernelucb.study.job import Job, run


def main(job: Job) -> None:
    write_text(job.outputs[0], execute_to_html(job.inputs[0], Path(job.spec["results"])))


if __name__ == "__main__":
    run(main)
