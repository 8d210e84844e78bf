"""What the rules share. A job calls the function of scripts/steps that its `params.job` names."""

from pathlib import Path

from kernelucb.study.pipeline.job import start_server
from kernelucb.study.pipeline.plan import BASE_MB, minutes

PYTHON = sys.executable
SCRIPTS = plan.root / "scripts"
DATASET = str(Path(plan.generated, "{dataset}.npz"))

# One BLAS thread whatever the environment says: more would oversubscribe, and change the bytes.
ENVIRONMENT = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "BLIS_NUM")
} | {"PYTHONUTF8": "1"}
COMMAND = (
    " ".join(map("=".join, ENVIRONMENT.items()))
    + " {PYTHON:q} {SCRIPTS:q}/start.py {SCRIPTS:q}/step.py {params.job:q}"
    + " --inputs {input:q} --outputs {output:q} --log {log:q} 2> {log:q}"
)


# The limit on jobs a second is meant for clusters. It leaves a timer running for every finished
# job, which slows a long local run, and no flag turns it off. So this reaches into the scheduler;
# tests/workflow/test_faults.py checks that it still has an effect.
onstart:
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
        start_server(ENVIRONMENT)


wildcard_constraints:
    dataset=r"[\w-]+",
    policy=r"[\w-]+",
    claim=r"[\w-]+",
    batch=r"\d+-\d+",


def result(path):
    return f"{plan.results}/{path}"


def one_of(names):
    """A wildcard's constraint. With no names, nothing matches."""
    return "|".join(names) or "(?!)"


def constant(job):
    """Snakemake would read the braces of a plain string as wildcards."""
    return lambda wildcards: job


def data_for(job):
    return lambda wildcards: plan.data_for(job(**wildcards))


def memory_for(job):
    return lambda wildcards: plan.cost(job(**wildcards)).megabytes


def minutes_for(job):
    return lambda wildcards: minutes(plan.cost(job(**wildcards)).seconds)


def memory_by_input(wildcards, input):
    return BASE_MB + int(10 * input.size_mb)


def minutes_by_input(wildcards, input):
    return minutes(10 + input.size_mb)


def table_files(name):
    return [result(f"tables/{name}.{suffix}") for suffix in ("csv", "md", "tex")]


def batches(folder, suffix, datasets, policies=("",)):
    """The files of seeds that the config asks for, in a fixed order."""
    return [
        file
        for dataset in datasets
        for policy in policies
        for file in plan.batches(result(folder.format(dataset=dataset, policy=policy)), suffix)
    ]


def contest_files(contest):
    if not getattr(plan.config, contest).tables:
        return []
    return [result(f"tables/{contest}.csv"), *table_files(f"{contest}_summary")]


def people_files(contest):
    return [result(f"tables/{contest}.csv"), *table_files(f"{contest}_summary")]


def contest_runs(wildcards):
    contest = getattr(plan.config, wildcards.contest)
    return [
        result(f"summaries/contests/{wildcards.contest}/{table}/{policy}.csv")
        for table in contest.tables
        for policy in contest.policies
    ]


def minutes_for_table(wildcards):
    """At 10 ms a round, with tuning as long as forty runs."""
    contest = getattr(plan.config, wildcards.contest)
    return minutes(0.01 * contest.horizon * (contest.seeds + 40))


def minutes_for_task(contest):
    """At five minutes a whole run, with tuning as long as seventy runs."""
    return minutes(300 * contest.share * (contest.seeds + 70))


def caption(name):
    return str(plan.root / "workflow" / "report" / f"{name}.rst")
