"""Regret against a setting that has a list of values, and against the config's `horizons`."""

HORIZON_TUNING = result("tuning/{dataset}/{policy}/horizon_{horizon}.json")
HORIZON_RUNS = "summaries/{dataset}/horizons/{policy}/%d"


wildcard_constraints:
    horizon=r"\d+",
    sweep=one_of(describe.sweeps),
    dataset_sweep=one_of(describe.dataset_sweeps),


use rule tune as tune_horizon with:
    output:
        HORIZON_TUNING,
    log:
        result("logs/tune_horizon/{dataset}/{policy}/{horizon}.log"),


use rule job as simulate_horizon with:
    input:
        data_for(plan.simulate),
        lambda w: [HORIZON_TUNING] if plan.policies[w.policy].tuned else [],
    output:
        result("summaries/{dataset}/horizons/{policy}/{horizon}/seeds_{batch}.csv"),
    log:
        result("logs/simulate_horizon/{dataset}/{policy}/{horizon}/{batch}.log"),
    params:
        job=lambda w: plan.playing("runs.simulate_horizon", plan.simulate(**w)),
    resources:
        mem_mb=memory_for(plan.simulate),
        runtime=minutes_for(plan.simulate),


use rule job as horizon_tables with:
    input:
        [
            batches(HORIZON_RUNS % horizon, ".csv", [dataset], [policy])
            for dataset in plan.over_horizons
            for policy in plan.policies_on(dataset)
            for horizon in plan.config.horizons
        ],
    output:
        table_files("horizons"),
        table_files("slopes"),
    log:
        result("logs/horizon_tables/horizons.log"),
    params:
        job=constant(describe.tables("tables.horizons")),


use rule job as sweep_table with:
    input:
        expand(result("summaries/{dataset}/totals.csv"), dataset=plan.played),
    output:
        table_files("sweep_{sweep}"),
    log:
        result("logs/sweep_table/{sweep}.log"),
    params:
        job=lambda w: describe.tables("tables.sweep", w.sweep),


use rule figure as sweep_figure with:
    input:
        result("tables/sweep_{sweep}.csv"),
        result("tables/regret.csv"),
    output:
        report(result("figures/sweep_{sweep}.png"), caption("figure"), category="Study"),
        result("figures/sweep_{sweep}.pdf"),
    log:
        result("logs/figure/sweep_{sweep}.log"),
    params:
        job=constant(describe.figure("sweep")),
        caption=constant(describe.captions["sweep"]),


use rule job as dataset_sweep_table with:
    input:
        lambda w: expand(result("summaries/{name}/totals.csv"), name=describe.dataset_sweeps[w.dataset_sweep]),
    output:
        table_files("sweep_{dataset_sweep}"),
    log:
        result("logs/sweep_table/{dataset_sweep}.log"),
    params:
        job=lambda w: describe.tables("tables.dataset_sweep", w.dataset_sweep),


use rule figure as dataset_sweep_figure with:
    input:
        result("tables/sweep_{dataset_sweep}.csv"),
    output:
        report(result("figures/sweep_{dataset_sweep}.png"), caption("figure"), category="Study"),
        result("figures/sweep_{dataset_sweep}.pdf"),
    log:
        result("logs/figure/sweep_{dataset_sweep}.log"),
    params:
        job=constant(describe.figure("dataset_sweep")),
        caption=constant(describe.captions["dataset_sweep"]),


use rule figure as horizons_figure with:
    input:
        result("tables/horizons.csv"),
    output:
        report(result("figures/horizons_{dataset}.png"), caption("figure"), category="Regret"),
        result("figures/horizons_{dataset}.pdf"),
    log:
        result("logs/figure/horizons_{dataset}.log"),
    params:
        job=lambda w: describe.figure("horizons", w.dataset),
        caption=constant(describe.captions["horizons"]),
