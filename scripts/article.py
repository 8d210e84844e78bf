"""Typeset the replication as a paper."""

from pathlib import Path

from kernelucb._files import atomic
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Article
from kernelucb.study.report.article import typeset


def main(spec: Article, files: Files) -> None:
    with atomic(files.outputs[0]) as partial:
        partial.write_bytes(
            typeset(files.inputs, spec, Path(__file__).parents[1] / "workflow/article")
        )


if __name__ == "__main__":
    run(main)
