"""Steps that make what people read. The slow imports stand in the one step that needs each."""

from pathlib import Path

import yaml

from kernelucb._files import atomic, write_text
from kernelucb._types import State
from kernelucb.study.analysis import plots
from kernelucb.study.analysis.readable import with_titles
from kernelucb.study.analysis.result_files import read_tables
from kernelucb.study.analysis.style import new_figure, save_figure, with_looks
from kernelucb.study.pipeline.job import Files
from kernelucb_workflow.documents.findings import RunDescription

WORKFLOW = Path(__file__).parents[2] / "workflow"


def figure(
    files: Files,
    plot: str,
    styles: dict[str, State],
    titles: dict[str, str],
    dataset: str | None,
    width: float | None,
) -> None:
    """Draw one of the study's figures, perhaps for one dataset alone."""
    drawn = new_figure(width)
    table = read_tables(files.inputs)
    if dataset:
        table = table[table["dataset"] == dataset]
    plain = {name: title.replace("$", r"\$") for name, title in titles.items()}
    getattr(plots, plot)(drawn, with_looks(with_titles(table, plain), styles))
    save_figure(drawn, files.outputs)


def resolved_config(files: Files, config: State) -> None:
    """Save the config of the run, with all that the default one adds to it."""
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None)
    write_text(files.outputs[0], text)


def notebook(files: Files, results: Path) -> None:
    """Execute one notebook into a page."""
    from kernelucb_workflow.documents.notebooks import execute_to_html

    write_text(files.outputs[0], execute_to_html(files.inputs[0], results))


def article(files: Files, run: RunDescription) -> None:
    """Typeset the replication as a paper."""
    from kernelucb_workflow.documents.article import typeset

    with atomic(files.outputs[0]) as partial:
        partial.write_bytes(typeset(files.inputs, run, WORKFLOW / "article"))


def report(files: Files, run: RunDescription, commit: str, left_out: list[str]) -> None:
    """Write the page that a reviewer reads, without the figures and tables that are `left_out`."""
    from kernelucb_workflow.documents.page import render

    shown = [path for path in files.inputs if path.stem not in left_out]
    write_text(files.outputs[0], render(shown, run, commit, WORKFLOW / "report" / "page.html"))
