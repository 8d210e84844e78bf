"""What figures, tables and captions are told of a run, so that they describe no other."""

import subprocess
from functools import cached_property
from pathlib import Path

import jinja2

from kernelucb._types import State
from kernelucb.study.analysis.comparisons import REAL_FEEDS, STUDY
from kernelucb.study.analysis.style import entry_styles
from kernelucb.study.analysis.wording import as_text, in_a_sentence
from kernelucb.study.pipeline.config import read_yaml
from kernelucb.study.pipeline.plan import Plan


def commit(root: Path) -> str:
    """The checkout's commit, or in words why it is not known."""
    if not (root / ".git").exists():  # and a repository further up would be someone else's
        return "unknown: not a git checkout"
    command = ["git", "--no-optional-locks", "-C", str(root)]
    try:
        head = subprocess.check_output([*command, "rev-parse", "HEAD"], stderr=subprocess.DEVNULL)
        changed = subprocess.check_output([*command, "status", "--porcelain", "-uno"])
    except (OSError, subprocess.CalledProcessError):
        return "unknown: git could not tell"
    return head.decode().strip() + (" with uncommitted changes" if changed else "")


class Descriptions:
    """The rules ask it for the jobs that present a plan's results."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._config = plan.config
        self._playing = {name for dataset in plan.played for name in plan.policies_on(dataset)}
        # The first is the reference, so one that can play no dataset comes last.
        entries = sorted(plan.policies.values(), key=lambda entry: entry.name not in self._playing)
        self._origins = {entry.name: plan.config.origin_of(entry) for entry in entries}
        self.styles = entry_styles((entry, self._origins[entry.name]) for entry in entries)
        self.labels: dict[str, str] = {name: look["label"] for name, look in self.styles.items()}
        # The ranking is over the datasets that are open to all policies.
        self._groups = {
            entry.name: REAL_FEEDS if entry.kind == "real_feeds" else STUDY
            for entry in plan.config.datasets
            if entry.policies is None and not entry.is_log
        }

    @cached_property
    def sweeps(self) -> dict[str, dict[str, State]]:
        """For each entry with a list that plays some dataset, its variants' values."""
        found: dict[str, dict[str, State]] = {}
        for name, entry in self._plan.policies.items():
            if entry.swept and name in self._playing:
                found.setdefault(entry.written_name, {})[name] = entry.swept
        return found

    @cached_property
    def dataset_sweeps(self) -> dict[str, dict[str, State]]:
        """The same for the entries of datasets."""
        found: dict[str, dict[str, State]] = {}
        for name in self._plan.shown:
            variant = self._config.variant_of(name)
            if variant.swept and name in self._plan.with_regret:
                found.setdefault(str(variant.written["name"]), {})[name] = variant.values
        return found

    @cached_property
    def captions(self) -> State:
        """Each is a template, which is filled in with this run's facts."""
        plan = self._plan
        written = read_yaml(self._plan.root / "workflow/report/captions.yaml")
        everywhere = set(plan.policies).intersection(*map(plan.policies_on, self._groups))
        facts = {
            "origins": {self._origins[name] for name in self._playing},
            "has_regret": bool(plan.with_regret),
            "has_own_policies": any(":" in plan.policies[name].kind for name in self._playing),
            "has_logs": bool(plan.logs),
            "reference": in_a_sentence(as_text(next(iter(self.labels.values())))),
            "some_sit_out": not self._playing <= everywhere,
            "filled": {"tuned", "self-tuned"},
            "open": {"theory", "fixed", "none"},
            "spectrum_rounds": f"{max(self._config.bound_horizons):,}",
            "seeds": self._config.seeds,
            "long_seeds": self._config.long_bound.seeds,
            "has_theorem": plan.has_theorem,
        }
        templates = jinja2.Environment(undefined=jinja2.StrictUndefined)

        def filled(text: str) -> str:
            return (
                " ".join(templates.from_string(text).render(facts).split()) if "{" in text else text
            )

        return {key: text if key == "tables" else filled(text) for key, text in written.items()}

    def recommend(self, dataset: str) -> str:
        plan = self._plan
        names = self._plan.policies_on(dataset)
        kinds = {name: plan.policies[name].kind for name in names}
        given = {name: plan.setting(dataset, name).parameters for name in names}
        labels = {name: as_text(self.labels[name]) for name in names}
        return plan.job("compare.recommend", kinds=kinds, given=given, labels=labels)

    def figure(self, plot: str, dataset: str | None = None) -> str:
        return self._plan.job(
            "pages.figure",
            plot=plot,
            styles=self.styles,
            titles=self._config.titles(),
            dataset=dataset,
            width=self._config.figure_width,
        )

    def judge(self, claim: str) -> str:
        """The project's own claims keep the width for which their figures were laid out."""
        width = self._config.figure_width if claim in self._plan.bounds else None
        return self._plan.job("claims.judge", self._plan.claim_file(claim), name=claim, width=width)

    def tables(self, step: str, sweep: str | None = None) -> str:
        """For the jobs that write the comparison's tables, or those of one sweep."""
        sweeps = [(self.sweeps | self.dataset_sweeps)[sweep]] if sweep else self.sweeps.values()
        swept = {name: values for variants in sweeps for name, values in variants.items()}
        look = {
            "labels": self.labels,
            "groups": self._groups,
            "swept": swept,
            "titles": self._config.titles(),
            "width": self._config.table_width,
        }
        return self._plan.job(step, look=look)

    def resolved_config(self) -> str:
        """It has each sweep as it was written, so that it can be run again."""
        written = {entry.written_name: entry.as_written() for entry in self._config.policies}
        config = self._config.model_dump(exclude_unset=True) | {"policies": list(written.values())}
        for at, entry in enumerate(self._config.datasets):
            variant = self._config.variant_of(entry.name)
            if variant.swept:
                lists = {key: variant.written[key] for key in ["name", *variant.swept]}
                config["datasets"][at] |= lists
        config["datasets"] = list({entry["name"]: entry for entry in config["datasets"]}.values())
        return self._plan.job("pages.resolved_config", config=config)

    def report(self) -> str:
        return self._plan.job(
            "pages.report",
            self._plan.root / "workflow/report/page.html",
            run=self._whole_run(),
            commit=commit(self._plan.root),
            left_out=self._left_out(),
        )

    def article(self) -> str:
        text = sorted((self._plan.root / "workflow" / "article").iterdir())
        return self._plan.job("pages.article", *text, run=self._whole_run())

    def _left_out(self) -> list[str]:
        """The side studies of a policy that this run lacks."""
        has_kernel_ucb = any(entry.kind == "kernel_ucb" for entry in self._config.policies)
        left_out = [] if has_kernel_ucb else ["sensitivity"]
        if not self._plan.has_theorem:
            left_out += ["bound", "bound_summary", "bound_landmarks"]
            left_out += ["regret_curves"] if self._plan.core else []
        return left_out

    def _whole_run(self) -> State:
        return {
            "results": self._plan.results,
            "captions": self.captions,
            "labels": {name: as_text(label) for name, label in self.labels.items()},
            "titles": self._config.titles(),
            "groups": self._groups,
            "dataset_sweeps": list(self.dataset_sweeps),
            "is_usual": not {"policies", "datasets"} & self._plan.changed,
            "config": self._config.model_dump(exclude_unset=True),
        }
