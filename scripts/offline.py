"""Judge policies on the later half of one log, and recommend one."""

import json

from kernelucb._files import write_text
from kernelucb.compare.offline import evaluate
from kernelucb.compare.recommendation import from_log
from kernelucb.study.environments.base import load_dataset
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Offline
from kernelucb.tables.writing import write_csv


def main(spec: Offline, files: Files) -> None:
    evaluation = evaluate(log := load_dataset(files.inputs[0]))
    evaluation.table.insert(0, "dataset", spec.dataset)
    write_csv(evaluation.table, files.outputs[0])
    write_text(files.outputs[1], json.dumps(from_log(log, evaluation)._asdict()) + "\n")


if __name__ == "__main__":
    run(main)
