"""The spectrum and effective dimension of the contexts that a policy plays."""

from kernelucb.study.analysis.summaries import spectrum_table
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.run_specs import Runs
from kernelucb.study.simulation.bound_check import GAMMA, run_with_spectrum
from kernelucb.tables.writing import write_csv


def main(spec: Runs, files: Files) -> None:
    experiment = spec.setting.experiment(files.inputs)
    spectra = [run_with_spectrum(experiment, seed)[1] for seed in spec.seeds]
    table = spectrum_table(spectra, GAMMA, experiment.horizon)
    write_csv(table.assign(dataset=experiment.dataset), files.outputs[0])


if __name__ == "__main__":
    run(main)
