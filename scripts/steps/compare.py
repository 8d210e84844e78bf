"""Steps on a user's own table."""

import json

from kernelucb._files import write_text
from kernelucb._types import State
from kernelucb.compare.offline import evaluate
from kernelucb.compare.recommendation import from_log, from_runs
from kernelucb.study.analysis.result_files import read_table
from kernelucb.study.game import load_dataset
from kernelucb.study.pipeline.job import Files
from kernelucb.tables.writing import write_csv


def offline(files: Files, dataset: str) -> None:
    """Judge policies on the later half of one log, and recommend one."""
    log = load_dataset(files.inputs[0])
    evaluation = evaluate(log)
    evaluation.table.insert(0, "dataset", dataset)
    write_csv(evaluation.table, files.outputs[0])
    write_text(files.outputs[1], json.dumps(from_log(log, evaluation)._asdict()) + "\n")


def recommend(
    files: Files, kinds: dict[str, str], given: dict[str, State], labels: dict[str, str]
) -> None:
    """Recommend a policy for one labelled table, or table of items."""
    tuned = {path.stem: json.loads(path.read_bytes()) for path in files.inputs_named("*.json")}
    parameters = {policy: own | tuned.get(policy, {}) for policy, own in given.items()}
    dataset = load_dataset(files.inputs[0])
    totals = read_table(files.inputs[1])
    found = from_runs(dataset, totals, kinds, parameters, labels)
    write_text(files.outputs[0], json.dumps(found._asdict()) + "\n")
