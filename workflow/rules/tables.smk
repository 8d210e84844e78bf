"""From runs to the summary tables."""

STUDY_TABLES = ["ranking", "cost", "regret", "paired", "tuned", "datasets", "sensitivity"]
if plan.logs:
    STUDY_TABLES += ["offline", "replay"]
CORE_TABLES = [
    file for name in ("regret_curves", "bound_summary", "bound_landmarks") for file in table_files(name)
]
TABLES = [
    *CORE_TABLES,
    *(file for name in STUDY_TABLES for file in table_files(name)),
    result("tables/bound.csv"),
    *contest_files("small_tables"),
    *(people_files("small_people") if plan.config.small_people.tasks else []),
    *(file for sweep in describe.sweeps | describe.dataset_sweeps for file in table_files(f"sweep_{sweep}")),
    *(file for name in ("horizons", "slopes") if plan.over_horizons for file in table_files(name)),
]


use rule job as summarise with:
    input:
        lambda w: batches("runs/{dataset}/{policy}", ".parquet", [w.dataset], plan.policies_on(w.dataset)),
    output:
        result("summaries/{dataset}/totals.csv"),
        result("summaries/{dataset}/curves.csv"),
    log:
        result("logs/summarise/{dataset}.log"),
    params:
        job=lambda w: plan.summarise(w.dataset, plan.policies_on(w.dataset)),
    resources:
        mem_mb=lambda w: BASE_MB + plan.horizon(w.dataset) // 5000,  # one trace at a time
        runtime=minutes_by_input,


# The same for the paper's policies alone, so that `core` waits for no other.
use rule summarise as summarise_core with:
    input:
        lambda w: batches("runs/{dataset}/{policy}", ".parquet", [w.dataset], plan.core[w.dataset]),
    output:
        result("summaries/{dataset}/core/totals.csv"),
        result("summaries/{dataset}/core/curves.csv"),
    log:
        result("logs/summarise_core/{dataset}.log"),
    params:
        job=lambda w: plan.summarise(w.dataset, plan.core[w.dataset]),


use rule job as core_tables with:
    input:
        expand(result("summaries/{dataset}/core/totals.csv"), dataset=plan.core),
        batches("summaries/{dataset}/bound", ".csv", plan.bounded),
    output:
        CORE_TABLES,
    log:
        result("logs/core_tables/core_tables.log"),
    params:
        job=constant(describe.tables("tables.core_tables")),


use rule job as tables with:
    input:
        expand(result("summaries/{dataset}/dataset.csv"), dataset=plan.shown),
        expand(result("summaries/{dataset}/totals.csv"), dataset=plan.played),
        expand(result("summaries/{dataset}/offline.csv"), dataset=plan.logs),
        [TUNING.format(dataset=d, policy=p) for d in plan.shown for p in plan.tuned_on(d)],
        [
            result(f"logs/seconds/{dataset}/{policy}/{Path(runs).stem}.log")
            for dataset in plan.with_regret
            for policy in plan.policies_on(dataset)
            for runs in batches("runs/{dataset}/{policy}", ".parquet", [dataset], [policy])
        ],
        batches("summaries/{dataset}/sensitivity", ".csv", plan.swept),
    output:
        [report(table_files(name)[0], category="Tables") for name in STUDY_TABLES],
        [table_files(name)[1:] for name in STUDY_TABLES],
    log:
        result("logs/tables/tables.log"),
    params:
        job=constant(describe.tables("tables.comparison")),


use rule job as bound_table with:
    input:
        batches("summaries/{dataset}/bound", ".csv", plan.bounded),
        expand(
            result("claims/{claim}/evidence.csv"),
            claim=[c for c in ("theorem_1", "theorem_1_corrected") if c in plan.config.claims],
        ),
    output:
        report(result("tables/bound.csv"), category="Tables"),
    log:
        result("logs/bound_table/bound.log"),
    params:
        job=constant(plan.job("tables.bound_table")),
