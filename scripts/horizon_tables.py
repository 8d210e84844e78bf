"""The tables of regret against the horizon, and of its slopes."""

from kernelucb.study.analysis.across import Across
from kernelucb.study.analysis.csv_files import read_tables
from kernelucb.study.analysis.sweeps import horizon_table, with_values
from kernelucb.study.analysis.table_files import write_table
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Tables

SLOPES = Across("slope", "The exponent p of a fit of pseudo-regret to c*T^p", decimals=2)
HORIZONS = Across("pseudo_regret", "Mean pseudo-regret at each horizon", by=("dataset", "horizon"))


def main(spec: Tables, files: Files) -> None:
    table = with_values(horizon_table(read_tables(files.inputs)), spec.swept)
    by_horizon = table.filter(regex="^(horizon$|pseudo_regret_|growth_)").columns
    slopes = table.drop(columns=by_horizon).drop_duplicates(["dataset", "policy"])
    write_table(table, files.outputs_named("horizons.*"), spec.labels, HORIZONS, spec.width)
    write_table(slopes, files.outputs_named("slopes.*"), spec.labels, SLOPES, spec.width)


if __name__ == "__main__":
    run(main)
