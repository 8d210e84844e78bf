"""Reading a finished run: its `Results` for notebooks, and a `ClaimTrail` for a reviewer.

The results may be whole, in part, or the copy in `reference/`. A trail has one claim's verdict, its
evidence, and the replay of a row.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from io import BytesIO
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd
from IPython.display import Image, Markdown

from kernelucb._types import State
from kernelucb.study.analysis import plots
from kernelucb.study.analysis.result_files import read_table, read_tables
from kernelucb.study.analysis.style import new_figure, with_looks
from kernelucb.study.analysis.summaries import summarise
from kernelucb.study.claims.context import (
    FIRST_ROW,
    ClaimContext,
    load_claim,
    meanings,
    own_bound_file,
    replay,
    texts_of,
)
from kernelucb.study.claims.verdicts import overall, worded
from kernelucb.study.game import Trace
from kernelucb.study.palette import EVERY
from kernelucb.study.pipeline.config import read_yaml
from kernelucb.study.pipeline.descriptions import Descriptions
from kernelucb.study.pipeline.launch import workflow_root
from kernelucb.study.pipeline.plan import Plan
from kernelucb.study.settings import require_known

RESULTS_VARIABLE = "KERNELUCB_RESULTS"


class Results:
    """The run in `folder`. What it lacks is never filled in from another run.

    The default is the folder that KERNELUCB_RESULTS names; or else `results/`, here or one level
    up, if the default run has begun; or else `reference/`.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        nearby = Path("../results" if Path.cwd().name == "notebooks" else "results")
        has_begun = any((nearby / part).is_dir() for part in ("runs", "claims"))
        usual = nearby if has_begun else workflow_root() / "reference"
        self.folder = Path(folder or os.environ.get(RESULTS_VARIABLE) or usual)
        if not self.folder.is_dir():
            raise FileNotFoundError(f"{self.folder.resolve()} is not a folder; give one of results")

    def __repr__(self) -> str:
        counts = {"tables": "tables/*.csv", "runs": "runs/*/*", "claims": "claims/*/evidence.csv"}
        if self.folder.name == "reference":
            return "The summary tables in reference/. Rounds and evidence are computed on request."
        found = (f"{kind}: {len(list(self.folder.glob(files)))}" for kind, files in counts.items())
        return f"The run in {self.folder.resolve().name}/ ({', '.join(found)})"

    def has(self, table: str) -> bool:
        """Whether the run has this table, with a row in it."""
        path = self._file("tables", f"{table}.csv")
        return path.is_file() and not read_table(path).empty

    def table(self, name: str) -> Any:
        """A DataFrame, or a note if the run lacks it."""
        path = self._file("tables", f"{name}.csv")
        return read_table(path) if path.is_file() else _absent(name)

    def figure(self, name: str) -> Any:
        """A figure as the run drew it, or a note if the run lacks it."""
        path = self._file("figures", f"{name}.png")
        return Image(path.read_bytes()) if path.is_file() else _absent(name)  # type: ignore[no-untyped-call]

    def draw(self, plot: str, table: pd.DataFrame) -> Any:
        """One of the study's plots, such as "comparison", of any of its table's rows."""
        figure = new_figure()
        getattr(plots, plot)(figure, with_looks(table, Descriptions(self._plan).styles))
        return _image(figure)

    def playable(self) -> list[tuple[str, str]]:
        """Each dataset and policy with regret whose settings are known, and so can be played."""
        is_default = self.folder.name in ("results", "reference")
        if not (is_default or (self.folder / "config.yaml").is_file()):
            return []
        plan = self._plan
        pairs = [(d, p) for d in plan.shown if d in plan.with_regret for p in plan.policies_on(d)]
        return [pair for pair in pairs if self.settings(*pair) is not None]

    def settings(self, dataset: str, policy: str) -> dict[str, Any] | None:
        """A policy's parameters on a dataset, or None if its tuning has not been done yet."""
        spec = self._plan.simulate(dataset, policy, "0-0")
        path = self.folder / "tuning" / dataset / f"{policy}.json"
        if path.is_file():
            best = json.loads(path.read_bytes())
        else:
            best = self._tuned.get((dataset, policy), {})
        if not set(spec.tuned) <= set(best):
            return None
        return spec.setting.parameters | {name: best[name] for name in spec.tuned}

    def rounds(self, dataset: str, policy: str, seeds: Iterable[int] = range(5)) -> pd.DataFrame:
        """One row a round. They are read from the run, or played again if it has not kept them."""
        files = sorted((self.folder / "runs" / dataset / policy).glob("*.parquet"))
        if not files:
            return self.play(dataset, policy, seeds)
        kept = pd.read_parquet(files, filters=[("seed", "in", list(seeds))])
        return kept.drop_duplicates(["seed", "round"]).reset_index(drop=True)

    def play(
        self, dataset: str, policy: str, seeds: Iterable[int] = range(5), **changes: Any
    ) -> pd.DataFrame:
        """Play the same rounds now, with `changes` to the policy's parameters or to `horizon`."""
        settings = self.settings(dataset, policy)
        if settings is None:
            raise ValueError(f"{self.folder} has not tuned {policy} on {dataset} yet")
        if "eta" in changes:
            settings.pop("eta_over_root_gamma", None)
        experiment = self._plan.experiment(dataset, policy)
        horizon = changes.pop("horizon", experiment.horizon)
        experiment = replace(experiment, horizon=horizon, parameters=settings | changes)
        runs = [pd.DataFrame({"seed": seed} | experiment.run(seed)._asdict()) for seed in seeds]
        return pd.concat(runs, ignore_index=True)

    def draw_regret(self, dataset: str, runs: Mapping[str, pd.DataFrame]) -> Any:
        """The study's figure of regret by round, for tables of rounds under their labels."""
        curves = []
        looks = {}
        for at, (label, rounds) in enumerate(runs.items()):
            traces = (
                (seed, Trace(*(own[field].to_numpy() for field in Trace._fields)))
                for seed, own in rounds.groupby("seed")
            )
            curves.append(summarise(traces)[1].assign(dataset=dataset, policy=label))
            looks[label] = {"label": label, "color": EVERY[at % len(EVERY)], "linestyle": "-"}
        figure = new_figure()
        plots.regret(figure, with_looks(pd.concat(curves), looks))
        return _image(figure)

    def has_evidence(self, claim: str) -> bool:
        return (self.folder / "claims" / claim / "evidence.csv").is_file()

    def evidence(self, claim: str, effort: float | None = None) -> pd.DataFrame:
        """What a claim measured. It is measured now if the run lacks it, or `effort` is given."""
        if effort is None and self.has_evidence(claim):
            return read_table(self.folder / "claims" / claim / "evidence.csv")
        return self.claim(claim).measure(ClaimContext(claim, 1.0 if effort is None else effort))

    def meanings(self, claim: str, evidence: pd.DataFrame) -> pd.DataFrame:
        """What each column of the evidence means."""
        return meanings(self.claim(claim), evidence).set_index("column")

    def claim(self, name: str) -> ModuleType:
        """The claim's file, with its `measure`, `decide`, `tabulate` and `draw`."""
        return load_claim(claim_file(name))

    @cached_property
    def _plan(self) -> Plan:
        config = self.folder / "config.yaml"
        return Plan(read_yaml(config) if config.is_file() else {}, str(workflow_root()))

    @cached_property
    def _tuned(self) -> dict[tuple[str, str], State]:
        """The rows of the table `tuned`, by dataset and policy."""
        rows = self.table("tuned").to_dict("records") if self.has("tuned") else []
        return {(row["dataset"], row["policy"]): row for row in rows}

    def _file(self, kind: str, name: str) -> Path:
        """The reference keeps its tables and figures in one folder."""
        return self.folder / name if self.folder.name == "reference" else self.folder / kind / name


def _image(figure: Any) -> Any:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return Image(picture.getvalue())  # type: ignore[no-untyped-call]


def _absent(name: str) -> Any:
    return Markdown(f"*This run has no `{name}`.*")  # type: ignore[no-untyped-call]


def claim_file(name: str) -> Path:
    """The file of one of the project's claims."""
    files = {path.stem: path for path in sorted(workflow_root().glob("scripts/claims/*.py"))}
    require_known([name], files, "the claim {} is unknown")
    return files[name]


class ClaimTrail:
    """`results` is the folder of a run that has this claim."""

    def __init__(self, name: str, results: Path) -> None:
        self._name = name
        self._results = results
        self.folder = results / "claims" / name
        settings = self.folder / "measured_with.json"
        self._given = json.loads(settings.read_bytes()) if settings.is_file() else {}
        is_own_bound = self._given.get("bound")
        self._claim = load_claim(own_bound_file() if is_own_bound else claim_file(name))
        if not self._given:
            advice = f"build the target claim_{name}, or give another folder with --results"
            raise ValueError(f"{results} has no evidence on {name}; {advice}")

    @cached_property
    def evidence(self) -> pd.DataFrame:
        return read_table(self.folder / "evidence.csv")

    def texts(self) -> dict[str, str]:
        """The claim's own words, and its verdict."""
        texts = texts_of(self._claim)
        names = [name for name in ("statement", "amendment", "data", "rule") if texts[name]]
        verdict = worded(overall(self.parts())[0], texts["amendment"])
        return {name: texts[name] for name in names} | {"verdict": verdict}

    def parts(self) -> list[Any]:
        """The verdicts, decided anew from the evidence."""
        return list(self._claim.decide(self.evidence))

    def meanings(self) -> pd.DataFrame:
        return meanings(self._claim, self.evidence)

    def closest_rows(self) -> dict[str, int]:
        """For each search, the row with the largest ratio among those that its verdict rests on.

        They are those of its last stage, since a try before a confirmation may have been lucky.
        """
        if "search" not in self.evidence:
            return {}
        last_stages = self.evidence.groupby("search")["stage"].transform("last")
        judged = self.evidence[self.evidence["stage"] == last_stages]
        places = judged.groupby("search", sort=False)["ratio"].idxmax()
        return dict(places + FIRST_ROW)

    def replay(self, row: int) -> pd.DataFrame:
        """That of `claims.replay`, for the row with this number."""
        last = len(self.evidence) + FIRST_ROW - 1
        if not FIRST_ROW <= row <= last:
            rows = f"give one from {FIRST_ROW} to {last}" if len(self.evidence) else "it is empty"
            raise ValueError(f"{self.folder / 'evidence.csv'} has no row {row} of evidence; {rows}")
        names = (dataset["name"] for dataset in self._given["datasets"])
        totals = read_tables(self._results / "summaries" / name / "totals.csv" for name in names)
        context = ClaimContext(self._name, totals=totals, **self._given)
        return replay(self._claim, context, self.evidence, row - FIRST_ROW)
