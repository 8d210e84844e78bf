"""Measure daily reading, and the gain from embeddings, on the real feeds."""

import argparse
from pathlib import Path

import pandas as pd

from kernelucb.study.datasets.feeds import RealFeeds
from kernelucb.study.pipeline.config import resolve
from kernelucb.tables.writing import write_csv
from kernelucb_workflow.benchmark.reading import READERS, measure_embeddings, measure_reading

ROOT = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["reading", "embeddings"], help="for reference/WHAT.csv")
    parser.add_argument("folder", help="that of the real feeds, as for newsfeeds_dir")
    arguments = parser.parse_args()
    config = resolve({"newsfeeds_dir": arguments.folder}, ROOT)
    readers = [d for d in config.datasets if isinstance(d, RealFeeds) and d.policies is None]
    grid = config.grid_of(config.policies[0])
    tuning = config.tuning
    if arguments.what == "reading":
        posts = readers[0].posts()
        rows = [row for each in READERS for row in measure_reading(posts, each, range(10))]
    else:
        effort = tuning.seeds, tuning.screening_runs
        rows = [measure_embeddings(feeds, grid, effort, config.seeds) for feeds in readers]
    table = pd.DataFrame(rows).round(4)
    write_csv(table, ROOT / "reference" / f"{arguments.what}.csv")
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
