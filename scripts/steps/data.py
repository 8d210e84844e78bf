"""Steps that make or fetch the data."""

from pathlib import Path

import numpy as np
import pandas as pd

from kernelucb._types import State
from kernelucb.study.datasets.feeds import download, fetch_checked, read_manifest
from kernelucb.study.datasets.kind import dataset_kind
from kernelucb.study.game import save_dataset
from kernelucb.study.labelled_tables import JESTER, UPWORTHY
from kernelucb.study.pipeline.job import Files
from kernelucb.tables.writing import write_csv
from kernelucb.text import printable


def dataset(files: Files, settings: State) -> None:
    """Make one dataset, and its row of the table of datasets."""
    entry = dataset_kind(settings["kind"]).model_validate(settings)
    # Where each seed draws its own instance, this is that of seed 0.
    dataset = entry.instance(0) if entry.draws_instances() else entry.only_instance()
    save_dataset(files.outputs[0], dataset)
    numbers = {k: np.atleast_1d(v) for k, v in sorted(dataset.kernel.items()) if k != "kind"}
    kernel = [" ".join([k, *(f"{number:.3g}" for number in v)]) for k, v in numbers.items()]
    row = {
        "dataset": entry.name,
        "description": dataset.description,
        "kernel": ", ".join([dataset.kernel["kind"], *kernel]),
        "n_arms": dataset.n_arms,
        "instances": "one for each seed" if entry.draws_instances() else "one for all seeds",
        "theta_norm": dataset.theta_norm,
        "why_no_bound": dataset.no_bound,
        "notes": "\n".join(map(printable, dataset.notes)),
    }
    write_csv(pd.DataFrame([row]), files.outputs[1])
    for note in dataset.notes:  # the report has them all
        if note.startswith("WARNING"):
            print(f"{entry.name}: {printable(note)}")


def instances(files: Files, settings: State, tuning: bool, first: int, last: int) -> None:
    """Draw one instance of a dataset for each seed of a batch."""
    entry = dataset_kind(settings["kind"]).model_validate(settings)
    folder = files.outputs[0]
    folder.mkdir(exist_ok=True)
    for seed in range(first, last + 1):
        save_dataset(folder / f"{seed}.npz", entry.instance(seed, tuning))


def download_feeds(files: Files, url: str, folder: str) -> None:
    """Download the pinned files of the real newsfeeds."""
    download(read_manifest(files.inputs[0]), url, Path(folder))
    print(f"All checksums match. Add the feeds to a run with --config newsfeeds_dir={folder}")


def download_people(files: Files, url: str) -> None:
    """Download the pinned files of people's feedback."""
    for source, file in zip((UPWORTHY, JESTER), files.outputs, strict=True):
        fetch_checked(f"{url.rstrip('/')}/{source.path}", source.sha256, file, "people_dir")
