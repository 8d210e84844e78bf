"""report.html: one page that holds its own figures and tables, and needs no network."""

import base64
import json
import platform
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from kernelucb._types import State
from kernelucb.study.analysis.readable import labels_in, readable
from kernelucb.study.analysis.wording import EXPONENT, dataset_title
from kernelucb.study.pipeline.job import job_costs
from kernelucb_workflow.documents.findings import RunDescription, RunFiles, findings

_COSTS = {"jobs": "size", "seconds": "sum", "peak_mb": "max"}  # how a rule's jobs are summed up
_HEADLINE = "regret_curves", "bound"  # the figures that open the page
_PACKAGES = "kernelucb numpy scipy scikit-learn pandas pyarrow matplotlib seaborn snakemake"
_LONGEST = 300  # rows shown of one table
_SYMBOLS = {  # as the claims' sentences write them, and in MathML
    "‖θ*‖": "<mo>‖</mo><msup><mi>θ</mi><mo>*</mo></msup><mo>‖</mo>",
    "d̃": '<mover accent="true"><mi>d</mi><mo>~</mo></mover>',
    "λᵢ": "<msub><mi>λ</mi><mi>i</mi></msub>",
}
_SYMBOL = "|".join(map(re.escape, _SYMBOLS))
_FORMULA = re.compile(rf"√\(((?:{_SYMBOL}|[·dT])+)\)|√({_SYMBOL}|[γd])|{_SYMBOL}")


def render(files: list[Path], spec: RunDescription, commit: str, template: Path) -> str:
    """Only `files` are shown, so nothing that an earlier config left behind gets in."""
    results = Path(spec.results)
    run = RunFiles(files, spec.labels, spec.titles)

    def links(folder: str, name: str) -> dict[str, str]:
        found = (p for p in files if p.parent == results / folder and p.stem == name)
        return {p.suffix[1:]: quote(f"{folder}/{p.name}") for p in found}

    def table(name: str) -> State:
        shown = run.tables[name].drop(columns="notes", errors="ignore")
        return _table(shown, labels_in(name, spec.labels)) | {"links": links("tables", name)}

    def figure(name: str) -> State:
        data = base64.b64encode((results / f"figures/{name}.png").read_bytes()).decode()
        return {"data": data, "links": links("figures", name)}

    def names(pattern: str) -> list[str]:
        found = (p.stem for p in files if p.match(pattern))
        return [name for name in found if not name.startswith("claim_")]

    jobs = pd.DataFrame(job_costs(results / "logs"), columns=["rule", *_COSTS])
    source = template.read_text(encoding="utf-8")
    noted = run.tables["datasets"].dropna(subset="notes").itertuples()
    figures = names("figures/*.png")
    replay = run.tables.get("replay")
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    pages.filters.update(typeset=_typeset, dataset_title=dataset_title, finding=findings(run).get)
    return pages.from_string(source).render(
        spec=spec,
        claims=list(run.claims.values()),
        recommendations={
            p.parent.name: json.loads(p.read_bytes())["text"]
            for p in files
            if p.name == "recommendation.json"
        },
        logs_of_own_policies=replay is not None
        and any(":" in policy["kind"] for policy in spec.config["policies"]),
        has_article=results / "article.pdf" in files,
        figures=figures,
        headline=[name for name in _HEADLINE if name in figures],
        tables={name: table(name) for name in names("tables/*.csv")},
        notebooks=[p.stem for p in files if p.match("notebooks/*.html")],
        thin_logs=[] if replay is None else replay.query("too_thin").dataset.unique(),
        notes={row.dataset: row.notes.split("\n") for row in noted},
        table=table,
        figure=figure,
        commit=commit,
        config=(results / "config.yaml").read_text(encoding="utf-8"),
        versions=_versions(),
        costs=_table(jobs.groupby("rule").agg(_COSTS).reset_index()) | {"links": {}},
    )


def _table(table: pd.DataFrame, labels: dict[str, str] | None = None) -> State:
    columns = readable(table.head(_LONGEST), labels)
    return {"columns": columns, "shown": min(len(table), _LONGEST), "length": len(table)}


def _typeset(sentence: str) -> Markup:
    """One of our own sentences, with its powers raised, and its roots and symbols in MathML."""
    raised = EXPONENT.sub(r"<sup>\1</sup>", str(escape(sentence)))
    return Markup(_FORMULA.sub(_mathml, raised))


def _mathml(formula: re.Match[str]) -> str:
    """One match of `_FORMULA`, which is a root or a single symbol."""
    under_root = formula[1] or formula[2]
    if not under_root:
        return f"<math>{_SYMBOLS[formula[0]]}</math>"
    tokens = re.findall(f"{_SYMBOL}|.", under_root)
    inside = "".join(_SYMBOLS.get(t, "<mo>·</mo>" if t == "·" else f"<mi>{t}</mi>") for t in tokens)
    return f"<math><msqrt>{inside}</msqrt></math>"


def _versions() -> dict[str, str]:
    system = {"system": platform.platform(), "python": platform.python_version()}
    return system | {name: metadata.version(name) for name in _PACKAGES.split()}
