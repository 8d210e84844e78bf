"""Replicates "Finite-Time Analysis of Kernelised Contextual Bandits": snakemake --cores all"""

import sys

from kernelucb.study.pipeline import require_posix

try:
    require_posix()
    from kernelucb.study.pipeline.descriptions import Descriptions
    from kernelucb.study.pipeline.launch import RECORDS, guard
    from kernelucb.study.pipeline.plan import Plan

    # workflow/config/default.yaml, with whatever --configfile and --config change
    plan = Plan(config, workflow.basedir, workflow.overwrite_configfiles or ())
    describe = Descriptions(plan)
except ValueError as error:
    sys.exit(f"Error: {error}")

if workflow.is_main_process:
    guard("results", "data/generated")
    for note in plan.notes():
        print(f"Note: {note}")


include: "workflow/rules/jobs.smk"


# The other rules take their command from this one, and their resources unless they know better.
rule job:
    log:
        result("logs/job.log"),
    resources:
        mem_mb=memory_by_input,
        runtime=minutes_by_input,
    shell:
        COMMAND


include: "workflow/rules/datasets.smk"
include: "workflow/rules/simulations.smk"
include: "workflow/rules/compare.smk"
include: "workflow/rules/real_tables.smk"
include: "workflow/rules/people.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/sweeps.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/benchmark.smk"


rule all:
    default_target: True
    input:
        TABLES,
        FIGURES,
        CLAIMS,
        NOTEBOOKS,
        result("report.html"),


# The paper's three policies, and Theorem 1 against regret: two figures and their tables.
rule core:
    input:
        CORE_FIGURES,
        CORE_TABLES,
