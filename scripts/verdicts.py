"""Gather the claims' verdicts, and those of their parts."""

import json

from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.claims.verdicts import verdict_tables
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Spec


def main(spec: Spec, files: Files) -> None:
    claims = [json.loads(path.read_bytes()) for path in files.inputs]
    for name, table in verdict_tables(claims).items():
        write_table(table, files.outputs_named(f"{name}.*"))


if __name__ == "__main__":
    run(main)
