"""Run one job of the workflow. The functions that do the work are in `steps/`."""

from kernelucb.study.pipeline.job import run

if __name__ == "__main__":
    run()
