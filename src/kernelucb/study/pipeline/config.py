"""The config as a typed model, and the one place where it is merged with the default."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, TypeVar, cast

import pydantic
import yaml
from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, ValidationError

from kernelucb._types import State
from kernelucb.kernels import RBF, Linear
from kernelucb.study import settings
from kernelucb.study.analysis.wording import check_maths, symbol
from kernelucb.study.datasets.kind import DatasetKind, dataset_kind
from kernelucb.study.labelled_tables import (
    JESTER,
    PEOPLE_LABELS,
    PEOPLE_TASKS,
    PLAYERS,
    UPWORTHY,
    people_file,
)
from kernelucb.study.policies import policy_kind
from kernelucb.study.settings import (
    NUMBER,
    Checked,
    Count,
    Name,
    NonNegative,
    Positive,
    Text,
    blamed_on,
    require_known,
)

SHARED = ("gamma", "eta", "length_scale_factor")  # the config knows these of any policy
_EXAMPLE = {  # a run to try a policy's entry on
    "kernel": RBF(),
    "linear_kernel": Linear(),
    "horizon": 100,
    "n_arms": 10,
    "delta": 0.05,
    "seed": 0,
}
_MOST_VARIANTS = 100


class Variant(NamedTuple):
    """One combination of an entry's lists. `entry` is that entry, with these values in it."""

    entry: Any
    written: Any  # the entry as the config has it
    swept: list[str]  # the parameters that have a list there

    @property
    def values(self) -> State:
        return {key: self.entry[key] for key in self.swept}


class PolicyEntry(Checked, extra="allow"):
    """Any further key is a parameter of the policy, and is checked by its annotation there."""

    name: Name
    kind: Text
    tuned: bool = False
    label: Text | None = None
    gamma: Positive | None = None
    eta: NonNegative | None = None
    length_scale_factor: Positive | None = None

    _variant: Variant = pydantic.PrivateAttr(Variant(None, None, []))

    @property
    def parameters(self) -> State:
        """Uniform play may be given γ and η like the other built-in kinds, and ignores them."""
        keys = {"gamma", "eta", "label"} if self._takes_a_label else {"gamma", "eta"}
        shared = self.model_dump(include=keys, exclude_none=True)
        return ({} if self.kind == "uniform" else shared) | (self.model_extra or {})

    @property
    def pinned(self) -> list[str]:
        """The parameters that tuning would pick, if the entry did not give them."""
        given = [name for name in policy_kind(self.kind).tuned if name in self.parameters]
        stretch = ["length_scale_factor"] if self.length_scale_factor else []
        return [*given, *stretch] if self.tuned else []

    @property
    def written_name(self) -> str:
        """The name in the config, which all the variants of a sweep share."""
        return str(self._variant.written["name"]) if self._variant.swept else self.name

    @property
    def swept(self) -> State:
        """This variant's value of each parameter that has a list in the config."""
        return self._shown(self._variant.swept)

    def as_written(self) -> State:
        """The entry that a config needs in order to give this one, and its other variants."""
        return self._variant.written if self._variant.swept else self.model_dump(exclude_unset=True)

    def title(self, base: str | None = None) -> str:
        """Its name in figures, with the values that set it apart: "KernelUCB (γ = 1)"."""
        own = None if self._takes_a_label else self.label
        values = self.swept | ({} if own else self._shown(self.pinned))
        return _with_values(base or own or policy_kind(self.kind).label, values)

    @property
    def untuned_origin(self) -> str:
        """Where its parameters come from if no search picks them."""
        kind = policy_kind(self.kind)
        if not kind.parameters.model_fields or kind.traits.untuned == "self-tuned":
            return kind.traits.untuned or "none"
        if self.tuned or self.eta is not None or ":" in self.kind:
            return "fixed"
        return kind.traits.untuned or ("theory" if "eta" in kind.tuned else "fixed")

    @property
    def _takes_a_label(self) -> bool:
        return "label" in policy_kind(self.kind).parameters.model_fields

    def _shown(self, names: list[str]) -> State:
        """These parameters' values, as one cell of a table each."""
        shown = {}
        model = policy_kind(self.kind).parameters
        checked = model.model_validate(self.trial_parameters)
        for name in names:
            value = getattr(self if name in SHARED else checked, name)
            is_plain = isinstance(value, int | float | str)
            shown[name] = value if is_plain else json.dumps(self.parameters.get(name))
        return shown

    @property
    def trial_parameters(self) -> State:
        """Its parameters, with the first value of each that is to be tuned."""
        grids = policy_kind(self.kind).tuned if self.tuned else {}
        return {name: grid[0] if grid else 1.0 for name, grid in grids.items()} | self.parameters

    @pydantic.model_validator(mode="after")
    def _policy_can_be_built(self) -> Self:
        """Make one policy now, so that a bad parameter shows before any job starts."""
        kind = policy_kind(self.kind)
        if self.tuned and not kind.tuned and self.kind != "uniform":
            raise ValueError("it has nothing to tune; give it a gamma or an eta, or declare a grid")
        if self.length_scale_factor and not kind.has_kernel:
            raise ValueError("it has no kernel; remove length_scale_factor")
        kind.build(_EXAMPLE, self.trial_parameters)
        check_maths(self.title())
        return self


def variants(written: Any, section: str) -> list[Variant]:
    """An entry of `policies` or `datasets` for each combination of the values that it lists.

    An entry that is malformed is passed on as it is, for its model to say what is wrong.
    """
    if not (isinstance(written, dict) and {"name", "kind"} <= written.keys()):
        return [Variant(written, written, [])]
    try:
        lists = _lists(written, section)
    except ValueError as error:
        raise ValueError(f"config.{section}[{written['name']}]: {error}") from None
    found = []
    for point in product(*map(enumerate, lists.values())):
        pairs = list(zip(lists, point, strict=True))
        ending = "".join(f"-{key}_{_in_a_name(*place_and_value)}" for key, place_and_value in pairs)
        values = {key: value for key, (_, value) in pairs}
        entry = written | values | {"name": f"{written['name']}{ending}"}
        if lists and section == "datasets":
            entry.setdefault("seeded_as", written["name"])
        found.append(Variant(entry, written, list(lists)))
    return found


def _lists(entry: State, section: str) -> dict[str, list[Any]]:
    own_keys = ("name", "kind", "tuned", "label", "policies")
    lists = {k: v for k, v in entry.items() if isinstance(v, list) and k not in own_keys}
    if lists:
        kind = str(entry["kind"])
        model = dataset_kind(kind) if section == "datasets" else policy_kind(kind).parameters
        lists = {k: v for k, v in lists.items() if k in SHARED or not takes_a_list(model, k, v)}
    empty = [key for key, values in lists.items() if not values]
    if empty:
        raise ValueError(f"the list for {empty[0]} is empty; give at least one value")
    count = math.prod(map(len, lists.values()))
    if count > _MOST_VARIANTS:
        raise ValueError(f"its lists make {count:,} variants, and the limit is {_MOST_VARIANTS}")
    return lists


def takes_a_list(model: type[Checked], name: str, values: list[Any]) -> bool:
    """Whether this list is one value of the setting, and so no sweep over several."""
    field = model.model_fields.get(name)
    if field is None:
        return False
    if field.annotation is Any:
        return not isinstance(field.default, int | float | str)
    try:
        model.model_validate({name: values})
    except ValidationError as error:
        return all(fault["loc"][:1] != (name,) for fault in error.errors())
    return True


def _in_a_name(place: int, value: Any) -> str:
    """The value if it fits a file's name, as 0p5 for 0.5, and otherwise its place in the list."""
    text = str(value).replace(".", "p")
    return text if re.fullmatch(r"[\w-]{1,20}", text) else f"no{place + 1}"


def _with_values(title: str, values: State) -> str:
    """As in "KernelUCB (γ = 1)"."""
    listed = ", ".join(f"{symbol(name)} = {_short(value)}" for name, value in values.items())
    return f"{title} ({listed})" if listed else title


def _short(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


SomeModel = TypeVar("SomeModel", bound=Checked)

_ON_ALL_FEEDS = ["kernel_ucb", "lin_ucb", "context_free", "stay", "auto_kernel_ucb", "uniform"]
# Folders of the default run, which another config's folder must not fall into.
_RESERVED = ("claims", "figures", "logs", "notebooks", "runs", "summaries", "tables", "tuning")


def _distinct(entries: list[Any]) -> list[Any]:
    """Names that differ only in case would share a folder on some systems."""
    names = [str(getattr(entry, "name", entry)).lower() for entry in entries]
    repeated = [name for name in names if names.count(name) > 1]
    if repeated:
        raise ValueError(f"{repeated[0]} is used twice")
    return entries


def _of_its_kind(entry: Any) -> Any:
    """Check a dataset's entry by the model of its own kind."""
    if not (isinstance(entry, dict) and "kind" in entry):
        raise ValueError("give a default dataset's name, or an entry with a name and a kind")
    dataset = dataset_kind(str(entry["kind"])).model_validate(entry)
    missing = [path for path in dataset.inputs() if not path.is_file()]
    if missing:
        others = f", and {len(missing) - 1} more" if missing[1:] else ""
        raise ValueError(f"the file {missing[0]} is missing{others}")
    return dataset


def _none_or_several(horizons: list[int]) -> list[int]:
    if len(horizons) == 1:
        raise ValueError("a slope needs at least two horizons")
    return sorted(horizons)


_DISTINCT, _SOME = AfterValidator(_distinct), Field(min_length=1)
DistinctNames = Annotated[list[Name], _DISTINCT]
DatasetEntry = Annotated[SerializeAsAny[DatasetKind], BeforeValidator(_of_its_kind)]


Positives = Annotated[list[Positive], _SOME, _DISTINCT]
NonNegatives = Annotated[list[settings.NonNegative], _SOME, _DISTINCT]


class Tuning(Checked):
    seeds: Count
    horizon: settings.AtLeastTwo | None = None
    screening_runs: Annotated[int, Field(ge=0, le=1000), NUMBER] = 0
    gamma: Positives
    eta: NonNegatives | None = None
    eta_over_root_gamma: NonNegatives | None = None
    length_scale_factor: Positives | None = None

    @pydantic.model_validator(mode="after")
    def _eta_is_given_once(self) -> Self:
        if (self.eta is None) == (self.eta_over_root_gamma is None):
            raise ValueError("give one of eta and eta_over_root_gamma")
        return self


class Sensitivity(Checked):
    gamma: Positives
    eta: NonNegatives
    datasets: DistinctNames


class LongBound(Checked):
    horizon: Annotated[int, Field(ge=2, le=10**15), NUMBER]
    seeds: settings.AtLeastTwo


class TableContest(Checked):
    """Labelled tables, and the policies that play them. The others are paired with the first."""

    tables: DistinctNames
    policies: Annotated[DistinctNames, _SOME]
    horizon: settings.AtLeastTwo
    seeds: Annotated[int, Field(ge=2, le=1000), NUMBER]

    @pydantic.model_validator(mode="after")
    def _policies_are_known(self) -> Self:
        require_known(self.policies, PLAYERS, "the policy {} is unknown")
        return self


class PeopleContest(Checked):
    """Tasks on people's feedback, played for a share of their horizons."""

    tasks: DistinctNames
    policies: Annotated[DistinctNames, _SOME]
    share: Annotated[float, Field(ge=0.001, le=1), NUMBER]
    seeds: Annotated[int, Field(ge=2, le=1000), NUMBER]

    @pydantic.model_validator(mode="after")
    def _names_are_known(self) -> Self:
        require_known(self.tasks, PEOPLE_TASKS.split(), "the task {} is unknown")
        require_known(self.policies, PEOPLE_LABELS, "the policy {} is unknown")
        return self


class BoundEntry(Checked):
    """A bound on the pseudo-regret of one of the config's policies."""

    name: Name
    policy: Name
    function: Text  # as module:name
    datasets: DistinctNames | None = None  # by default, all that the policy plays


class Config(Checked):
    """A run's settings. docs/configuration.md explains each key."""

    name: Name
    horizon: settings.AtLeastTwo
    seeds: Annotated[int, Field(ge=2, le=100_000), NUMBER]
    seeds_per_job: Count
    delta: Annotated[float, Field(gt=0, lt=1)]
    memory_limit_gb: Positive
    datasets: Annotated[list[DatasetEntry], _SOME, _DISTINCT]
    policies: Annotated[list[PolicyEntry], _SOME, _DISTINCT]
    tuning: Tuning
    horizons: Annotated[list[settings.AtLeastTwo], _DISTINCT, AfterValidator(_none_or_several)]
    table_width: Annotated[float, Field(ge=200, le=2000), NUMBER]
    figure_width: Annotated[float, Field(ge=200, le=2000), NUMBER] | None = None
    sensitivity: Sensitivity
    bounds: Annotated[list[BoundEntry], _DISTINCT] = Field(default=[])
    bound_horizons: Annotated[list[settings.AtLeastTwo], _SOME, _DISTINCT]
    long_bound: LongBound
    claims: DistinctNames
    claim_effort: Positive
    notebooks: DistinctNames
    benchmark_scale: Annotated[float, Field(gt=0, le=1), NUMBER]
    small_tables: TableContest
    real_tables: TableContest
    noisy_tables: TableContest
    ablation: TableContest
    real_tables_dir: settings.Location | None = None
    small_people: PeopleContest
    people: PeopleContest
    people_dir: settings.Location | None = None
    people_url: Text
    # Once its datasets are added it is left out, so that a resolved config can be read again.
    newsfeeds_dir: settings.Location | None = Field(default=None, exclude=True)
    newsfeeds_readers: DistinctNames
    newsfeeds_embeddings: bool = False
    newsfeeds_url: Text
    newsfeeds_manifest: settings.Location | None = None

    _dataset_variants: dict[str, Variant] = pydantic.PrivateAttr({})

    def variant_of(self, dataset: str) -> Variant:
        return self._dataset_variants[dataset]

    def titles(self) -> dict[str, str]:
        """Those of the datasets that have a label, or that are variants of a sweep.

        A dataset that is only named like the real feeds gets one too, or it would get theirs.
        """
        titles = {}
        for entry in self.datasets:
            variant = self.variant_of(entry.name)
            if entry.title() or variant.swept:
                base = entry.title() or str(variant.written["name"])
                titles[entry.name] = _with_values(base, variant.values)
            elif entry.name.startswith("newsfeeds_") and entry.kind != "real_feeds":
                titles[entry.name] = entry.name.replace("_", " ")
        return titles

    def grid_of(self, entry: PolicyEntry) -> dict[str, list[Any]]:
        """What is searched for a policy: what it does not pin, by default on `tuning`'s values."""
        if not entry.tuned:
            return {}
        kind = policy_kind(entry.kind)
        grid: dict[str, list[Any]] = {}
        if kind.has_kernel and self.tuning.length_scale_factor and not entry.length_scale_factor:
            grid["length_scale_factor"] = list(self.tuning.length_scale_factor)
        for name, own in kind.tuned.items():
            if name in entry.pinned:
                continue
            ratio = name == "eta" and own is None and self.tuning.eta is None
            key = "eta_over_root_gamma" if ratio else name
            grid[key] = list(getattr(self.tuning, key) if own is None else own)
        return grid

    def origin_of(self, entry: PolicyEntry) -> str:
        """The tables' column `parameters`. A grid of one point tunes nothing."""
        searched = any(len(values) > 1 for values in self.grid_of(entry).values())
        return "tuned" if searched else entry.untuned_origin


def resolve(overrides: State, root: Path, files: Sequence[Path] = ()) -> Config:
    """The default config under `root` with `overrides`, which came from `files` or --config."""
    default_file = root / "workflow/config/default.yaml"
    default = read_yaml(default_file)
    name = re.sub(r"[^\w-]", "_", files[-1].stem) if files else "default"
    merged: State = default | {"name": name}
    tuning = overrides.get("tuning")
    if isinstance(tuning, dict) and tuning.get("eta"):
        # A grid of η itself is searched as it stands: by halving, at the dataset's length scale.
        merged["tuning"] = {key: default["tuning"][key] for key in ("seeds", "gamma")}
    if "datasets" in overrides:  # a config with its own data plays only the tables that it names
        merged["small_tables"] = default["small_tables"] | {"tables": []}
        merged["small_people"] = default["small_people"] | {"tasks": []}
    for key, value in overrides.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both else value
    for key in ("datasets", "policies"):  # a bare name stands for the default's entry
        entries = merged[key]
        if isinstance(entries, list):
            known = {entry["name"]: entry for entry in default[key]}
            bare = [entry for entry in entries if isinstance(entry, str)]
            complaint = "is unknown to the default config, so its entry needs a name and a kind"
            require_known(bare, known, f"config.{key}: {{}} {complaint}")
            merged[key] = [known[e] if isinstance(e, str) else e for e in entries]
    config = _with_variants(merged)
    if config.newsfeeds_dir:
        merged["datasets"] += _real_feeds(config, root)
        config = _with_variants(merged)
    if config.real_tables_dir and not Path(config.real_tables_dir).is_dir():
        raise ValueError(f"config.real_tables_dir: {config.real_tables_dir} is not a folder")
    if config.people_dir:
        for source in UPWORTHY, JESTER:
            people_file(source, config.people_dir)
    own = files and files[-1].resolve() != default_file.resolve() and "name" not in overrides
    if config.name.lower() in _RESERVED or (own and config.name == "default"):
        raise ValueError(f"config.name: {config.name!r} is a folder of the default run; set name")
    datasets = [d.name for d in config.datasets] + [d["name"] for d in default["datasets"]]
    swept = config.sensitivity.datasets
    require_known(swept, datasets, "config.sensitivity.datasets: {} is unknown")
    policies = [name for p in config.policies for name in (p.written_name, p.name)]
    policies = list(dict.fromkeys(policies + [p["name"] for p in default["policies"]]))
    for entry in config.datasets:
        place = f"config.datasets[{entry.name}].policies"
        require_known(entry.policies or [], policies, f"{place}: {{}} is unknown")
    for key, pattern in (("claims", "scripts/claims/*.py"), ("notebooks", "notebooks/*.ipynb")):
        present = sorted(path.stem for path in root.glob(pattern))
        require_known(getattr(config, key), present, f"config.{key}: {{}} is unknown")
    for bound in config.bounds:
        place = f"config.bounds[{bound.name}]"
        if (root / "scripts" / "claims" / f"{bound.name.lower()}.py").exists():
            raise ValueError(f"{place}: one of the project's claims has this name; choose another")
        played = [policy.name for policy in config.policies]
        require_known([bound.policy], played, f"{place}: the policy {{}} is not in `policies`")
        written = [str(config.variant_of(d.name).written["name"]) for d in config.datasets]
        require_known(bound.datasets or [], written, f"{place}: the dataset {{}} is unknown")
    return config


def newsfeeds_manifest(config: Config, root: Path) -> str:
    return config.newsfeeds_manifest or str(root / "data/newsfeeds_files.csv")


def read_yaml(path: Path) -> State:
    try:
        return pydantic.TypeAdapter(State).validate_python(yaml.safe_load(path.read_bytes()) or {})
    except (yaml.YAMLError, ValidationError) as error:
        raise ValueError(f"{path} must hold keys and values in YAML: {error}") from None


def dataset_entry(entry: State) -> DatasetKind:
    """One entry of `datasets`, checked by itself."""
    return _validated(dataset_kind(entry["kind"]), entry, entry["name"])


def _with_variants(merged: State) -> Config:
    """The config in which each entry of `policies` and of `datasets` has become its variants."""
    found = {
        section: [variant for entry in merged[section] for variant in variants(entry, section)]
        for section in ("policies", "datasets")
        if isinstance(merged[section], list)
    }
    entries = {section: [variant.entry for variant in own] for section, own in found.items()}
    config = _validated(Config, merged | entries)
    for entry, variant in zip(config.policies, found["policies"], strict=True):
        entry._variant = variant
    names = (entry.name for entry in config.datasets)
    config._dataset_variants = dict(zip(names, found["datasets"], strict=True))
    # A sweep's figure and table bear its name, whichever section it is from.
    sweeps = {variant.written["name"] for variant in found["datasets"] if variant.swept}
    with blamed_on("config.policies"):
        _distinct([*sweeps, *(entry["name"] for entry in merged["policies"])])
    with blamed_on("config.datasets"):
        _distinct([entry["name"] for entry in merged["datasets"]])
        _distinct(list(config.titles().values()))
    return config


def _validated(model: type[SomeModel], given: State, place: str = "config") -> SomeModel:
    """Turn pydantic's first complaint into one line that names the place and the cause."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        value = cast(Any, given)
        for step in first["loc"]:  # an entry of a list goes by its name, if it has one
            with suppress(LookupError, TypeError):
                value = value[step]
            name = value.get("name", step) if isinstance(value, dict) else step
            place += f"[{name}]" if isinstance(step, int) else f".{step}"
        cause = f"{first['msg'][0].lower()}{first['msg'][1:]}, got {first['input']!r}"
        causes = {
            "value_error": first.get("ctx", {}).get("error"),
            "missing": "this key is required",
            "model_type": f"expected keys and values in braces, got {first['input']!r}",
        }
        raise ValueError(f"{place}: {causes.get(first['type'], cause)}") from None


def _real_feeds(config: Config, root: Path) -> list[State]:
    """For each reader in `newsfeeds_dir`: a few feeds on offer, all, and perhaps all embedded."""
    folder = Path(config.newsfeeds_dir or "")
    if not folder.is_dir():
        raise ValueError(f"config.newsfeeds_dir: {folder} is not a folder")
    own = folder / "manifest.csv"
    shared = {
        "kind": "real_feeds",
        "folder": str(folder / "posts" if (folder / "posts").is_dir() else folder),
        "manifest": str(own) if own.is_file() else newsfeeds_manifest(config, root),
    }
    few = [{"name": f"newsfeeds_{r}", "reader": r} | shared for r in config.newsfeeds_readers]
    names = dict.fromkeys(policy.written_name for policy in config.policies)
    players = [name for name in names if name in _ON_ALL_FEEDS]
    every: State = {"read_once": True, "policies": players}
    tasks = {"all": every} if players else {}
    embedded = [name for name in players if name in ("kernel_ucb", "lin_ucb")]
    if embedded and config.newsfeeds_embeddings:
        tasks["embedded"] = every | {"embeddings": True, "policies": embedded}
    return few + [
        entry | settings | {"name": f"{entry['name']}_{ending}"}
        for ending, settings in tasks.items()
        for entry in few
    ]
