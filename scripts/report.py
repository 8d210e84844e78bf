"""Write the page that a reviewer reads."""

from kernelucb._files import write_text
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Report
from kernelucb.study.report.page import render


def main(spec: Report, files: Files) -> None:
    config = files.inputs_named("config.yaml")[0].read_text(encoding="utf-8")
    write_text(files.outputs[0], render(files.inputs, spec, config))


if __name__ == "__main__":
    run(main)
