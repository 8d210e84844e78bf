"""Users' own tables: the offline evaluation of a log, and the policy to recommend."""

RECOMMENDATION = result("summaries/{dataset}/recommendation.json")
RECOMMENDATIONS = expand(RECOMMENDATION, dataset=plan.own_tables)


use rule job as offline with:
    input:
        DATASET,
    output:
        result("summaries/{dataset}/offline.csv"),
        RECOMMENDATION,
    wildcard_constraints:
        dataset=one_of(plan.logs),
    log:
        result("logs/offline/{dataset}.log"),
    params:
        job=lambda w: plan.job("compare.offline", **w),
    resources:
        mem_mb=lambda w, input: 2 * BASE_MB + int(30 * input.size_mb),
        runtime=lambda w, input: minutes(30 + 5 * input.size_mb),


use rule job as recommend with:
    input:
        DATASET,
        result("summaries/{dataset}/totals.csv"),
        lambda w: expand(TUNING, dataset=w.dataset, policy=plan.tuned_on(w.dataset)),
    output:
        RECOMMENDATION,
    wildcard_constraints:
        dataset=one_of(name for name in plan.own_tables if name not in plan.logs),
    log:
        result("logs/recommend/{dataset}.log"),
    params:
        job=lambda w: describe.recommend(w.dataset),
