"""Save the config of the run, with all that the default one adds to it."""

import yaml

from kernelucb._files import write_text
from kernelucb.study.pipeline.job import Files, run
from kernelucb.study.pipeline.specs import Resolved


def main(spec: Resolved, files: Files) -> None:
    text = yaml.safe_dump(spec.config, sort_keys=False, allow_unicode=True, default_flow_style=None)
    write_text(files.outputs[0], text)


if __name__ == "__main__":
    run(main)
