"""Compare this run with the committed reference."""

from pathlib import Path

from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.reference import differences, update
from kernelucb.study.pipeline.specs import Verify
from kernelucb.text import counted

REFERENCE = Path(__file__).parents[1] / "reference"


def main(spec: Verify, files: Files) -> None:
    results = Path(spec.results)
    if spec.update:
        update(results, REFERENCE)
    checked, found = differences(results, REFERENCE, spec.claim)
    what = f"{spec.claim} in {results}" if spec.claim else results
    if found:
        shown = "\n  ".join(found[:40])
        if len(found) > 40:
            shown += f"\n  ... and {len(found) - 40} more"
        places = counted(len(found), "place")
        raise ValueError(f"{what} differs from the reference in {places}:\n  {shown}")
    print(f"Verified: {what} matches the reference in all {checked:,} cells and figures.")


if __name__ == "__main__":
    run(main)
