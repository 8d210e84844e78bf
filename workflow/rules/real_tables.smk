"""Labelled tables played as bandits. Each contest is a key of the config."""

CONTESTS = ["small_tables", "real_tables", "noisy_tables", "ablation"]


rule real_tables:
    input:
        [contest_files(contest) for contest in CONTESTS[1:]],
        expand(result("figures/{name}.{suffix}"), name=["real_tables", "cost_real_tables"], suffix=["png", "pdf"]),


use rule job as play_table with:
    input:
        RECORDS,
    output:
        result("summaries/contests/{contest}/{table}/{policy}.csv"),
    wildcard_constraints:
        contest=one_of(CONTESTS),
        table=r"[\w-]+",
    log:
        result("logs/play_table/{contest}/{table}/{policy}.log"),
    params:
        job=lambda w: plan.play_table(**w),
    resources:
        mem_mb=lambda w: BASE_MB + getattr(plan.config, w.contest).horizon // 3,
        runtime=minutes_for_table,


use rule job as contest_table with:
    input:
        contest_runs,
    output:
        result("tables/{contest}.csv"),
        table_files("{contest}_summary"),
    wildcard_constraints:
        contest=one_of(CONTESTS),
    log:
        result("logs/contest_table/{contest}.log"),
    params:
        job=constant(plan.job("tables.contest_table")),
