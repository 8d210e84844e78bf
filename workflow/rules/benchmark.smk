"""The targets `benchmark` and `benchmark_quick`, outside the default run."""

from kernelucb_workflow.benchmark.timing import CASES, SUGGEST_CASES

# For each table: the part of the benchmark that it shows, and the cases.
BENCHMARKS = {
    "benchmark": ("case", range(len(CASES))),
    "benchmark_suggest": ("suggest", range(len(SUGGEST_CASES))),
    "benchmark_libraries": ("libraries", [0]),
    "benchmark_policies": ("policies", [0]),
    "benchmark_learner": ("learner", [0]),
    "benchmark_service": ("service", [0]),
    "benchmark_quick": ("case", [at for at, case in enumerate(CASES) if case.quick]),
    "benchmark_suggest_quick": ("suggest", [at for at, case in enumerate(SUGGEST_CASES) if case.quick]),
}


rule:
    name:
        "benchmark"  # a keyword, so it cannot follow `rule`
    input:
        [table_files(name) for name in BENCHMARKS if not name.endswith("quick")],
        expand(result("figures/cost_benchmark.{suffix}"), suffix=["png", "pdf"]),


rule benchmark_quick:
    input:
        [table_files(name) for name in BENCHMARKS if name.endswith("quick")],


use rule job as time_case with:
    output:
        result("summaries/benchmark/{part}_{case}.csv"),
    log:
        result("logs/time_case/{part}_{case}.log"),
    params:
        job=lambda w: plan.job("benchmark.time_case", **w, scale=plan.config.benchmark_scale),
    threads: 64  # it uses one, and claims the others so that no job disturbs the timing
    resources:
        mem_mb=lambda w: 2500 + int(8000 * plan.config.benchmark_scale**2),
        runtime=minutes(900 * plan.config.benchmark_scale),


use rule job as benchmark_table with:
    input:
        lambda w: expand(
            result("summaries/benchmark/{part}_{case}.csv"),
            part=BENCHMARKS[w.table][0],
            case=BENCHMARKS[w.table][1],
        ),
    output:
        table_files("{table}"),
    wildcard_constraints:
        table="|".join(BENCHMARKS),
    log:
        result("logs/benchmark_table/{table}.log"),
    params:
        job=constant(plan.job("tables.gather")),
