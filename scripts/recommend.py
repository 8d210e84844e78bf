"""Recommend a policy for one labelled table, or table of items."""

import json

from kernelucb._files import write_text
from kernelucb.compare.recommendation import from_runs
from kernelucb.study.analysis.csv_files import read_table
from kernelucb.study.environments.base import load_dataset
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Recommend


def main(spec: Recommend, files: Files) -> None:
    tuned = {path.stem: json.loads(path.read_bytes()) for path in files.inputs_named("*.json")}
    parameters = {policy: given | tuned.get(policy, {}) for policy, given in spec.given.items()}
    dataset, totals = load_dataset(files.inputs[0]), read_table(files.inputs[1])
    found = from_runs(dataset, totals, spec.kinds, parameters, spec.labels)
    write_text(files.outputs[0], json.dumps(found._asdict()) + "\n")


if __name__ == "__main__":
    run(main)
