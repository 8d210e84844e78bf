"""Draw one of the study's figures."""

from kernelucb.study.analysis import plots, sweep_plots
from kernelucb.study.analysis.csv_files import read_tables
from kernelucb.study.analysis.style import new_figure, save_figure, with_looks
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Figure


def main(spec: Figure, files: Files) -> None:
    figure, table = new_figure(), read_tables(files.inputs)
    if spec.dataset:
        table = table[table["dataset"] == spec.dataset]
    plot = getattr(plots, spec.plot, None) or getattr(sweep_plots, spec.plot)
    plot(figure, with_looks(table, spec.styles))
    save_figure(figure, files.outputs)


if __name__ == "__main__":
    run(main)
