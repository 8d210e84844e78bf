"""The config with which `kernelucb compare` runs a user's table, and the name that it goes by."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from kernelucb._files import atomic, write_text
from kernelucb.ridge.pools import LARGEST_POOL
from kernelucb.study.datasets.kind import dataset_kind
from kernelucb.study.datasets.log_table import replayable
from kernelucb.study.game import Dataset
from kernelucb.study.pipeline.config import read_yaml

RawConfig: TypeAlias = dict[str, Any]  # as in its YAML file
RawEntry: TypeAlias = dict[str, Any]  # one of its `datasets`

SELF_TUNED = "kernel_bandit"  # which is saved, unless another is clearly better
KERNELS = {
    SELF_TUNED: "fitted",
    **dict.fromkeys(["kernel_ucb", "approximate_ucb"], "rbf"),
    **dict.fromkeys(["lin_ucb", "approximate_lin_ucb"], "linear"),
    "context_free": "none",
}
NAMES = {
    "fitted": "KernelBandit",
    "rbf": "KernelUCB",
    "linear": "LinUCB",
    "none": "context-free UCB",
}

_TUNED = ["kernel_ucb", "sup_kernel_ucb_tuned", "gp_ucb_tuned", "lin_ucb", "context_free"]
_APPROXIMATE = {"kernel_ucb": "approximate_ucb", "lin_ucb": "approximate_lin_ucb"}
_FEWER_SEEDS = 5
_TUNING_HORIZON = 2000
_FEW_MATCHES = 2000


def name_of(kind: str) -> str:
    """What such a policy is called in a sentence."""
    return NAMES[KERNELS[kind]]


def table_entry(given: RawEntry) -> RawEntry:
    """The config's entry for the one kind of table whose settings are the options given."""
    if "label" in given and "id" in given:  # the id is then only kept out of the features
        given["ignore"] = [*given.get("ignore", []), given.pop("id")]
    name = re.sub(r"[^A-Za-z0-9]+", "_", Path(given["path"]).stem).strip("_")[:60] or "table"
    for kind in ("labelled_table", "item_table", "log_table"):
        entry = {"name": name, "kind": kind} | given
        fields = dataset_kind(kind).model_fields
        required = {key for key, field in fields.items() if field.is_required()}
        if required <= set(entry) <= set(fields):
            return entry
    raise ValueError(
        "say what the table is: --label COLUMN for a labelled table; --id COLUMN --reward COLUMN "
        "[--offered N] for items; or those two and --propensity COLUMN for a log, which may have "
        "--items, --eligible and --use"
    )


def table_config(
    entry: RawEntry, dataset: Dataset, horizon: int | None, seeds: int | None
) -> RawConfig:
    """A config that compares the policies on this one dataset, and does nothing else."""
    rows = len(dataset.data.get("labels", range(1000)))  # a row met twice could be memorised
    horizon = min(1000, rows) if horizon is None else horizon
    if entry["kind"] == "log_table" and not can_replay(dataset):
        entry = entry | {"replay": False}
    return {
        "name": f"compare_{entry['name']}",
        "datasets": [entry],
        "policies": [*_TUNED, SELF_TUNED, "uniform"],
        "horizon": horizon,
        "seeds": (5 if entry["kind"] == "log_table" else 30) if seeds is None else seeds,
        "bound_horizons": [min(horizon, 1000)],
        "claims": [],
        "notebooks": [],
        "sensitivity": {"datasets": []},
    }


def can_replay(log: Dataset) -> bool:
    """Whether enough rounds of this log would match."""
    return replayable(log.data["propensities"])


def untuned(config: RawConfig, seeds: int | None) -> RawConfig:
    """The config for a log that is too thin to rank policies, and so to tune them."""
    fixed = [{"name": n, "kind": n.removesuffix("_tuned"), "gamma": 1, "eta": 0.3} for n in _TUNED]
    return config | {
        "policies": [*fixed, SELF_TUNED, "uniform"],
        "seeds": 2 if seeds is None else seeds,
    }


def for_a_long_horizon(
    config: RawConfig, dataset: Dataset, seeds: int | None
) -> tuple[RawConfig, str]:
    """The config with runs whose rounds do not grow slower, and what to tell the user of it."""
    (entry,) = config["datasets"]
    seeds = _FEWER_SEEDS if seeds is None else seeds
    items = len(dataset.data.get("means", ()))
    propensities = dataset.data.get("propensities")
    kinds = {name: name for name in _APPROXIMATE}
    changes = []
    if 0 < items <= LARGEST_POOL:
        entry = entry | {"most_items": items}
    elif propensities is not None and len(propensities) * propensities.min() < _FEW_MATCHES:
        # About two thirds as many rounds match, so this horizon is not reached either.
        entry = entry | {"horizon": min(config["horizon"], _FEW_MATCHES)}
    else:
        kinds = _APPROXIMATE
        changes.append("KernelUCB and LinUCB change to landmarks where they must")
    if items > LARGEST_POOL and "offered" not in entry:
        entry = entry | {"offered": 20}
        changes.append("20 random items are on offer in a round")
    horizon = min(config["horizon"], _TUNING_HORIZON)
    changes += ["SupKernelUCB and GP-UCB are left out", f"tuning plays {horizon:,} rounds"]
    note = (
        f"To fit {config['horizon']:,} rounds, {'; '.join(changes)}; and there are {seeds} seeds."
    )
    policies = [{"name": name, "kind": kind, "tuned": True} for name, kind in kinds.items()]
    changed = {
        "datasets": [entry],
        "policies": [*policies, "context_free", SELF_TUNED, "uniform"],
        "seeds": seeds,
        "tuning": {"horizon": horizon},
    }
    return config | changed, note


def write_config(config: RawConfig, folder: Path) -> Path:
    """Write the config into `folder`, where its name decides the folder of its results.

    The first table to use a name keeps it. Another table's name gains a hash of its path.
    """
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{config['name']}.yaml"
    source = _source(config)
    with suppress(FileExistsError):
        with atomic(path, overwrite=False) as partial:  # of two runs at once, only one gets it
            partial.write_bytes(yaml.safe_dump(config, sort_keys=False).encode())
        return path
    if _source(read_yaml(path)) != source:
        path = path.with_stem(f"{path.stem}_{hashlib.sha256(source).hexdigest()[:8]}")
    write_text(path, yaml.safe_dump(config | {"name": path.stem}, sort_keys=False))
    return path


def _source(config: RawConfig) -> bytes:
    """Which file, and which of its sheets, a config reads. It is empty for any other config."""
    with suppress(LookupError, TypeError):
        entry = config["datasets"][0]
        return os.fsencode(f"{Path(entry['path']).resolve()}\n{entry.get('sheet', '').casefold()}")
    return b""
