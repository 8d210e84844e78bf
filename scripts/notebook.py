"""Execute one notebook into a page."""

from pathlib import Path

from kernelucb._files import write_text
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Results
from kernelucb.study.report.notebooks import execute_to_html


def main(spec: Results, files: Files) -> None:
    write_text(files.outputs[0], execute_to_html(files.inputs[0], Path(spec.results)))


if __name__ == "__main__":
    run(main)
