"""The target `benchmark`, outside the default run."""


rule:
    name:
        "benchmark"  # a keyword, so it cannot follow `rule`
    input:
        table_files("benchmark"),
        expand(result("figures/benchmark.{suffix}"), suffix=["png", "pdf"]),


rule time_methods:
    output:
        table_files("benchmark"),
    log:
        result("logs/time_methods/benchmark.log"),
    params:
        job=constant(plan.job("benchmark", scale=plan.config["benchmark_scale"])),
    threads: 64  # it uses one, and claims the others so that no job disturbs the timing
    resources:
        mem_mb=2500,
        runtime=costs.minutes(1500 * plan.config["benchmark_scale"]),
    shell:
        step("benchmark")
