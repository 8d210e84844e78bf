"""From a config to the jobs of a run: which there are, what each is told, and what each costs."""

import ast
import inspect
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from kernelucb._types import State
from kernelucb.ridge.base import DEFAULT_BUDGET
from kernelucb.ridge.pools import LARGEST_POOL
from kernelucb.study.claims.context import own_bound_file
from kernelucb.study.datasets.kind import Size
from kernelucb.study.datasets.user_tables import TableKind
from kernelucb.study.game import play
from kernelucb.study.labelled_tables import (
    JESTER,
    PEOPLE_DOWNLOADS,
    PLAYERS,
    UPWORTHY,
    file_of,
    people_file,
)
from kernelucb.study.pipeline.config import resolve
from kernelucb.study.pipeline.fingerprint import Source, file_hash, fingerprint
from kernelucb.study.pipeline.run_specs import Bound, OwnBound, Runs, Setting, Simulate, Sweep, Tune
from kernelucb.study.policies import BUILT_IN, ON_ACTIONS, Regressor, policy_kind
from kernelucb.study.settings import blamed_on, find, module_of
from kernelucb.study.simulation.runs import Experiment
from kernelucb.study.simulation.tuning import TuningPlan

BASE_MB = 600  # the interpreter, the libraries and a dataset


class Cost(NamedTuple):
    megabytes: int
    seconds: float


def run_cost(size: Size, horizon: int, regressor: Regressor, regressors: int = 1) -> Cost:
    """One run of one policy, which keeps so many regressors."""
    distinct = min(horizon, size.pool or horizon) if regressor == "exact" else 0
    distinct = min(distinct, size.features) if size.primal else distinct
    rows = min(horizon, 5 * distinct + 64)  # repeats wait this long to be merged
    rows = distinct if (size.pool or math.inf) <= LARGEST_POOL else rows  # there they are counted
    factor = 8 * (3 * rows**2 + distinct**2)  # two buffers while it grows, and a merge
    pool = size.pool or 0
    columns = 2 * pool if pool <= LARGEST_POOL else rows  # a covariance, or the kernel values
    cache = min(DEFAULT_BUDGET, 8 * pool * columns) if regressor == "exact" else 0
    offers = 0 if size.pool == size.offered else size.offered * (3 * size.features + 8)
    memory = regressors * (factor + cache) + horizon * (8 * offers + 400)
    solves = size.offered * rows**2 / 3 / 1e10 if size.pool is None else size.pool * rows * 2e-10
    approximate = 1e-3 if regressor == "approximate" else 0
    seconds = regressors * horizon * (1.5e-4 + solves + approximate)
    return Cost(BASE_MB + math.ceil(memory / 1e6), seconds)


def minutes(seconds: float) -> int:
    """A time limit with room for a machine three times as slow, and for starting up."""
    return 2 + math.ceil(3 * seconds / 60)


_BATCH = re.compile(r"seeds_(\d+)-(\d+)\.\w+")
_MOST_ARMS_IN_BURSTS = 200  # the time of such a run grows as N⁴
_CHEAP_RUN = 2.0  # seconds, as estimated
# The replication proper: the paper's policies beside uniform play, on generated data.
_CORE_POLICIES = ("kernel_ucb", "sup_kernel_ucb", "gp_ucb", "uniform")
_CORE_DATASETS = ("synthetic", "generated_feeds")
_TRIAL_ROUNDS = 10
_TRIAL_OF_A_BOUND = {
    "horizon": 100,
    "n_arms": 10,
    "delta": 0.05,
    "gamma": 1.0,
    "theta_norm": 1.0,
    "effective_dim": 3,
    "information_gain": 5.0,
}


class TooLarge(ValueError):
    """A job would need more memory than the config allows."""


class Plan:
    """The rules ask it what each job is to be told.

    `root` is the folder of the Snakefile, and `overrides` came from `files` or from --config.
    """

    def __init__(self, overrides: State, root: str, files: Sequence[str | Path] = ()) -> None:
        self.root = Path(root)
        self.config = config = resolve(overrides, self.root, [Path(file) for file in files])
        self.datasets = {entry.name: entry for entry in config.datasets}
        self.shown = list(self.datasets)  # the others are copies, for claims alone
        self.policies = {entry.name: entry for entry in config.policies}
        self.logs = [entry.name for entry in config.datasets if entry.is_log]
        self.own_tables = [e.name for e in config.datasets if isinstance(e, TableKind)]
        self.played = [entry.name for entry in config.datasets if entry.is_played()]
        self.with_regret = [name for name in self.datasets if name not in self.logs]
        self.swept = [name for name in config.sensitivity.datasets if name in self.with_regret]
        self.bounded = [entry.name for entry in config.datasets if entry.has_bound()]
        self.results = "results" if config.name == "default" else f"results/{config.name}"
        self.generated = f"data/generated/{config.name}"
        self.over_horizons = self.with_regret if config.horizons else []
        self.changed = set(overrides)  # the keys that the config gives
        self.has_theorem = any(entry.kind == "sup_kernel_ucb" for entry in config.policies) or any(
            claim.startswith("theorem_1") for claim in config.claims
        )
        self.bounds = {entry.name: entry for entry in config.bounds}
        self.claims = [*config.claims, *self.bounds]
        self._batches: dict[str, list[str]] = {}
        self._originals: dict[str, str] = {}  # of the copies
        if "policies" not in overrides:
            self._leave_out_large_policies()
        for claim in config.claims:
            self._add_copies(claim)
        self._check()
        self._try_own_code()

    def job(self, step: str, *sources: Source, reads: Sequence[Path] = (), **arguments: Any) -> str:
        """A job's one parameter, as JSON. Snakemake runs the job again whenever this changes.

        `step` names a function of scripts/steps, as in "runs.simulate". Beside its `arguments`, the
        job has the hashes of the files that it `reads`, and of all the source that it can reach
        from that function or from `sources`.
        """
        module, function = step.split(".")
        source = fingerprint((self.root / "scripts/steps" / f"{module}.py", function), *sources)
        hashes = [source, *(file_hash(file)[:16] for file in reads)]
        return to_json({"step": step, "arguments": arguments, "hashes": hashes}).decode()

    def playing(self, step: str, runs: Runs) -> str:
        """A job that plays runs. It depends on the code of its dataset and of its policy."""
        modules = self.datasets[runs.setting.dataset].modules()
        return self.job(step, *modules, *self._code_of(runs.setting.kind), runs=runs)

    def _code_of(self, policy: str) -> list[Source]:
        """The sources of a kind of policy."""
        own: Source = module_of(policy) if ":" in policy else (BUILT_IN, policy)
        return [own, ON_ACTIONS] if policy_kind(policy).traits.needs_actions else [own]

    def dataset(self, name: str, step: str = "data.dataset", **more: Any) -> str:
        entry = self.datasets[name]
        settings = entry.model_dump(exclude={"horizon", "policies"}, exclude_unset=True)
        if entry.title():
            del settings["label"]  # so that a new title reruns nothing
        return self.job(step, *entry.modules(), reads=entry.inputs(), settings=settings, **more)

    def instances(self, dataset: str, use: str, batch: str) -> str:
        first, last = batch.split("-")
        return self.dataset(
            dataset, "data.instances", tuning=use == "tuning", first=first, last=last
        )

    def data_for(self, spec: Runs) -> list[str]:
        """The dataset's file, and the folder with these seeds' instances if it draws any."""
        name = spec.setting.dataset
        use = "tuning" if isinstance(spec, Tune) else "seeds"
        files = [f"{self.generated}/{name}.npz"]
        if self.datasets[name].draws_instances():
            files.append(f"{self.generated}/{name}/{use}_{spec.batch}")
        return files

    def horizon(self, dataset: str) -> int:
        return self.datasets[dataset].horizon or self.config.horizon

    def policies_on(self, dataset: str) -> list[str]:
        """Those that the dataset lists, or else all that can play it."""
        entry = self.datasets[dataset]
        if not entry.is_played():
            return []
        if entry.policies is not None:
            listed = set(entry.policies)
            return [name for name, p in self.policies.items() if listed & {name, p.written_name}]
        return [name for name in self.policies if not self._obstacle(name, dataset)]

    def notes(self) -> list[str]:
        """Which of the policies that the config lists sit out which datasets, and why."""
        open_to_all = [d for d in self.played if self.datasets[d].policies is None]
        pairs = product(self.policies if "policies" in self.changed else [], open_to_all)
        reasons = {pair: self._obstacle(*pair) for pair in pairs}
        return [f"{p} does not play {d}, as it {why}." for (p, d), why in reasons.items() if why]

    def _obstacle(self, policy: str, dataset: str) -> str | None:
        traits = policy_kind(self.policies[policy].kind).traits
        size = self.datasets[dataset].size()
        if size.offered > traits.most_arms:
            return f"takes at most {traits.most_arms:,} arms"
        if traits.fixed_arms_only and size.pool != size.offered:
            return "needs the same arms in every round"
        if traits.needs_actions and not size.has_actions:
            return "needs the same actions in every round, with dense features"
        return None

    @cached_property
    def core(self) -> dict[str, list[str]]:
        """The datasets of the figure `regret_curves`, each with the policies that it shows.

        Of several policies with one kind and one origin of their settings, it shows the first.
        """
        if "curves" in self.with_regret:  # that dataset's own figure has the name
            return {}
        firsts: dict[tuple[str, str], str] = {}
        for name, entry in self.policies.items():
            if entry.kind in _CORE_POLICIES:
                firsts.setdefault((entry.kind, self.config.origin_of(entry)), name)
        core = {}
        for dataset in self.shown:
            shown = [name for name in self.policies_on(dataset) if name in firsts.values()]
            learns = any(self.policies[name].kind != "uniform" for name in shown)
            if learns and self.datasets[dataset].kind in _CORE_DATASETS:
                core[dataset] = shown
        return core

    def tuned_on(self, dataset: str) -> list[str]:
        return [name for name in self.policies_on(dataset) if self.policies[name].tuned]

    def tune(self, dataset: str, policy: str, horizon: str | int | None = None) -> Tune:
        """`horizon` is one of the config's `horizons`, or None for the dataset's own."""
        entry = self.policies[policy]
        tuning = self.config.tuning
        grid = self.config.grid_of(entry)
        schedule = TuningPlan.of(grid, tuning.seeds, tuning.screening_runs)
        rounds = int(horizon or self.horizon(dataset))
        return Tune(
            setting=self.setting(dataset, policy, horizon=min(rounds, tuning.horizon or rounds)),
            batch=f"0-{max(schedule.instances - 1, 0)}",
            grid=grid,
            policy=policy,
            pinned=entry.pinned,
            halving_seeds=tuning.seeds,
            screening_runs=tuning.screening_runs,
        )

    def simulate(
        self, dataset: str, policy: str, batch: str, horizon: str | int | None = None
    ) -> Simulate:
        paired = {"horizon": int(horizon), "longest": max(self.config.horizons)} if horizon else {}
        setting = self.setting(dataset, policy, **paired)
        tuned = list(self.config.grid_of(self.policies[policy]))
        return Simulate(setting=setting, batch=batch, policy=policy, tuned=tuned)

    def sensitivity(self, dataset: str, batch: str) -> Sweep:
        grid = self.config.sensitivity.model_dump(exclude={"datasets"})
        return Sweep(setting=self._plain(dataset, "kernel_ucb"), batch=batch, grid=grid)

    def bound(self, dataset: str, batch: str) -> Bound:
        """Fixed synthetic arms reach every long horizon, in bursts. Others reach the cheap ones."""
        entry = self.datasets[dataset]
        setting = self._as_in_the_theorem(dataset, "sup_kernel_ucb")
        size = entry.size()
        long_bound = self.config.long_bound
        in_bursts = entry.kind == "synthetic" and (size.pool or math.inf) <= _MOST_ARMS_IN_BURSTS
        powers = (10**power for power in range(1, 16))
        long_horizons = [
            T
            for T in powers
            if self.has_theorem
            and setting.horizon < T <= long_bound.horizon
            and (in_bursts or run_cost(size, T, "exact").seconds <= _CHEAP_RUN)
        ]
        return Bound(
            setting=setting,
            batch=batch,
            horizons=sorted(self.config.bound_horizons),
            long_horizons=long_horizons,
            long_seeds=long_bound.seeds,
            in_bursts=in_bursts,
        )

    def spectrum(self, dataset: str) -> Runs:
        kind = "sup_kernel_ucb" if self.has_theorem else "uniform"
        return Runs(setting=self._as_in_the_theorem(dataset, kind), batch="0-4")

    def summarise(self, dataset: str, policies: list[str]) -> str:
        origins = {name: self.config.origin_of(self.policies[name]) for name in policies}
        horizon = self.horizon(dataset)
        return self.job(
            "tables.summarise_dataset", dataset=dataset, horizon=horizon, policies=origins
        )

    def play_table(self, contest: str, table: str, policy: str) -> str:
        """`contest` is a key of the config. The small tables are never taken from the folder."""
        folder = None if contest == "small_tables" else self.config.real_tables_dir
        file = file_of(table, folder)
        own = getattr(self.config, contest)
        return self.job(
            "runs.play_table",
            PLAYERS[policy].kind.partition(":")[0],
            reads=[file] if file else [],
            table=table,
            folder=folder,
            policy=policy,
            horizon=own.horizon,
            seeds=own.seeds,
            noisy=contest == "noisy_tables",
        )

    def play_task(self, contest: str, task: str, policy: str) -> str:
        """`contest` is a key of the config. The small one's data is generated."""
        own = getattr(self.config, contest)
        folder = self.config.people_dir
        files = [people_file(source, folder) for source in (UPWORTHY, JESTER) if folder]
        if contest == "small_people":
            folder = None
            files = []
        elif not folder:
            folder = PEOPLE_DOWNLOADS
        return self.job(
            "runs.play_task",
            reads=files,
            task=task,
            policy=policy,
            folder=folder,
            share=own.share,
            seeds=own.seeds,
        )

    def notebook(self, name: str) -> str:
        file = self.root / "notebooks" / f"{name}.ipynb"
        return self.job("pages.notebook", file, results=self.results)

    def claim_file(self, claim: str) -> Path:
        return (
            own_bound_file() if claim in self.bounds else self.root / f"scripts/claims/{claim}.py"
        )

    def claim_text(self, claim: str, name: str, otherwise: Any) -> Any:
        """A constant of a claim's file, read without running it."""
        for node in ast.parse(self.claim_file(claim).read_bytes()).body:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
                return ast.literal_eval(node.value)
        return otherwise

    def used_by(self, claim: str) -> list[str]:
        """The datasets whose runs this claim reads."""
        kinds = self.claim_text(claim, "USES_KINDS", ())
        return [name for name, entry in self.datasets.items() if entry.kind in kinds]

    def measure(self, claim: str) -> str:
        """Only `measure` and what it uses is hashed, so editing the figure reruns no run."""
        datasets = [
            {
                "name": entry.name,
                "kind": entry.kind,
                "offered": entry.size().offered,
                "original": self._originals.get(entry.name, entry.name),
            }
            for entry in map(self.datasets.__getitem__, self.used_by(claim))
        ]
        sources: list[Source] = [(self.claim_file(claim), "measure")]
        files = []
        bound = self.own_bound(claim) if claim in self.bounds else None
        if bound:
            sources += [*self._code_of(bound.kind), module_of(bound.function)]
            for settings in bound.datasets:
                entry = self.datasets[settings["name"]]
                sources += entry.modules()
                files += entry.inputs()
        return self.job(
            "claims.measure",
            *sources,
            reads=files,
            name=claim,
            effort=self.config.claim_effort,
            datasets=datasets,
            bound=bound,
        )

    def own_bound(self, name: str) -> OwnBound:
        """The policy plays with the values that its entry gives, and is not tuned."""
        bound = self.bounds[name]
        config = self.config
        entry = self.policies[bound.policy]
        kind = policy_kind(entry.kind)
        fields = kind.parameters.model_fields
        values = {name: field.default for name, field in fields.items()} | entry.parameters
        numbers = {name: value for name, value in values.items() if isinstance(value, int | float)}
        is_named = "gamma" in inspect.signature(find(bound.function)).parameters
        datasets = [
            dataset.model_dump(exclude_unset=True)
            for dataset in config.datasets
            if not dataset.is_log and bound.policy in self.policies_on(dataset.name)
            if bound.datasets is None
            or str(config.variant_of(dataset.name).written["name"]) in bound.datasets
        ]
        return OwnBound(
            function=bound.function,
            policy=bound.policy,
            kind=entry.kind,
            parameters=entry.parameters,
            gamma=numbers.get("gamma", 1.0),
            eta=numbers.get("eta"),
            searches_gamma=is_named and "gamma" in fields and entry.gamma is None,
            needs_fixed_arms=kind.traits.fixed_arms_only or kind.traits.needs_actions,
            datasets=datasets,
            titles=config.titles(),
            horizons=sorted(config.bound_horizons),
            seeds=config.seeds,
            delta=config.delta,
        )

    def batches(self, folder: str, suffix: str) -> list[str]:
        """The files that hold the seeds. Those on disk are kept, so more seeds only add files."""
        if folder not in self._batches:
            names = (path.name for path in Path(folder).glob(f"seeds_*{suffix}"))
            found = [(int(m[1]), int(m[2])) for m in map(_BATCH.fullmatch, names) if m]
            first = 0
            total = self.config.seeds
            files = []
            while first < total:
                usual = min(first + self.config.seeds_per_job, total) - 1
                last = max((b for a, b in found if a == first <= b < total), default=usual)
                files.append(f"{folder}/seeds_{first}-{last}{suffix}")
                first = last + 1
            self._batches[folder] = files
        return self._batches[folder]

    def cost(self, spec: Runs) -> Cost:
        """The memory and the time of a job that plays runs."""
        setting = spec.setting
        size = self.datasets[setting.dataset].size()
        kind = policy_kind(setting.kind)
        if not kind.has_kernel:  # any kernel of its own is not the linear one
            size = size._replace(primal=False)
        one = run_cost(size, setting.horizon, kind.regressor, kind.traits.regressors)
        return Cost(one.megabytes, spec.count() * one.seconds)

    def all_runs(self) -> list[Runs]:
        """All tuning and all reported runs, as if each had its seeds in one job."""
        every = f"0-{self.config.seeds - 1}"
        over_horizons = [
            (dataset, policy, horizon)
            for dataset in self.over_horizons
            for policy in self.policies_on(dataset)
            for horizon in self.config.horizons
        ]
        return [
            *(self.tune(d, p) for d in self.datasets for p in self.tuned_on(d)),
            *(self.simulate(d, p, every) for d in self.datasets for p in self.policies_on(d)),
            *(self.tune(d, p, T) for d, p, T in over_horizons if self.policies[p].tuned),
            *(self.simulate(d, p, every, T) for d, p, T in over_horizons),
            *(self.sensitivity(d, every) for d in self.swept),
            *(self.bound(d, every) for d in self.bounded),
            *map(self.spectrum, self.played),
        ]

    def setting(self, dataset: str, policy: str, **changes: Any) -> Setting:
        entry = self.policies[policy]
        stretch = entry.model_dump(include={"length_scale_factor"}, exclude_none=True)
        return self._plain(dataset, entry.kind, parameters=entry.parameters | stretch, **changes)

    def experiment(self, dataset: str, policy: str) -> Experiment:
        """A policy with the parameters of its entry, on a dataset that is made here and now."""
        environments = self.datasets[dataset].environments()
        return self.setting(dataset, policy).on(environments)

    def _as_in_the_theorem(self, dataset: str, kind: str) -> Setting:
        horizon = max(self.config.bound_horizons)
        return self._plain(dataset, kind, horizon=horizon, learns_constant=False)

    def _plain(self, dataset: str, kind: str, **changes: Any) -> Setting:
        """A kind of policy in the comparison, with no parameter set."""
        entry = self.datasets[dataset]
        setting = Setting(
            dataset=dataset,
            dataset_kind=entry.kind,
            kind=kind,
            horizon=self.horizon(dataset),
            delta=self.config.delta,
            seeded_as=entry.seeded_as,
        )
        return setting.model_copy(update=changes)

    def _leave_out_large_policies(self) -> None:
        """A default policy with several regressors does not stop a run that the others fit."""
        for dataset in self.shown:
            for name in self.policies_on(dataset):
                needed = self.cost(self.simulate(dataset, name, "0-0")).megabytes / 1e3
                several = policy_kind(self.policies[name].kind).traits.regressors > 1
                if several and needed > self.config.memory_limit_gb:
                    self.config.policies.remove(self.policies.pop(name))

    def _add_copies(self, claim: str) -> None:
        """A claim's `RENAMED` policies are tuned and played again under three other names."""
        wanted = self.claim_text(claim, "RENAMED", ())
        for name in [name for name in self.used_by(claim) if name in self.shown]:
            players = [policy for policy in self.policies_on(name) if policy in wanted]
            if players:
                for copy in (f"{name}--{number}" for number in (1, 2, 3)):
                    if copy in self.shown:
                        raise ValueError(f"config.datasets: the claim {claim} uses the name {copy}")
                    changes = {"name": copy, "policies": players, "seeded_as": None}
                    self.datasets[copy] = self.datasets[name].model_copy(update=changes)
                    self._originals[copy] = name

    def _try_own_code(self) -> None:
        """Let each of a researcher's policies play a few rounds, and call each of their bounds."""
        for name, entry in self.policies.items():
            datasets = [d for d in self.with_regret if name in self.policies_on(d)]
            if ":" in entry.kind and datasets:
                whole = self.experiment(datasets[0], name)
                with blamed_on(f"config.policies[{name}], on {datasets[0]}"):
                    make = whole.with_parameters(entry.trial_parameters).policy
                    episode = replace(whole, horizon=_TRIAL_ROUNDS).episode(0)
                    if (play(make(0), episode).arm != play(make(0), episode).arm).any():
                        raise ValueError("one seed gives different choices; draw them from `rng`")
        for name, bound in self.bounds.items():
            with blamed_on(f"config.bounds[{name}]"):
                own = self.own_bound(name)
                own.value(_TRIAL_OF_A_BOUND | {"eta": own.eta})
                entry = self.policies[bound.policy]
                policy_kind(entry.kind).parameters.model_validate(entry.parameters)

    def _check(self) -> None:
        """Refuse a dataset that nothing plays, and a job that needs more than `memory_limit_gb`."""
        for name in self.played:
            if not self.policies_on(name):
                raise ValueError(f"config.datasets[{name}]: none of the policies can play it")
            for policy in self.policies_on(name):
                needs_actions = policy_kind(self.policies[policy].kind).traits.needs_actions
                if needs_actions and not self.datasets[name].size().has_actions:
                    advice = "remove it from the dataset's policies, or use auto_kernel_ucb"
                    raise ValueError(f"config.datasets[{name}]: {policy} cannot play it; {advice}")
        for spec in self.all_runs():
            needed = self.cost(spec).megabytes / 1e3
            run = spec.setting
            if needed > self.config.memory_limit_gb:
                key = "horizons" if run.horizon in self.config.horizons else "bound_horizons"
                key = "horizon" if run.horizon == self.horizon(run.dataset) else key
                raise TooLarge(
                    f"config: {run.kind} on {run.dataset} for {run.horizon:,} rounds needs about "
                    f"{needed:,.1f} GB of memory, and memory_limit_gb is "
                    f"{self.config.memory_limit_gb:g}. Lower {key}, raise memory_limit_gb, or use "
                    "the approximate policy kind nystrom_ucb in place of the exact ones"
                )
