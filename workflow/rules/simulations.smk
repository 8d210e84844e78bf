"""The jobs that play runs. Each takes a batch of seeds, since starting a job costs a second."""

TUNING = result("tuning/{dataset}/{policy}.json")


use rule job as tune with:
    input:
        data_for(plan.tune),
    output:
        TUNING,
    log:
        result("logs/tune/{dataset}/{policy}.log"),
    params:
        job=lambda w: plan.playing("runs.tune_policy", plan.tune(**w)),
    resources:
        mem_mb=memory_for(plan.tune),
        runtime=minutes_for(plan.tune),


use rule job as simulate with:
    input:
        data_for(plan.simulate),
        lambda w: [TUNING] if plan.policies[w.policy].tuned else [],
    output:
        result("runs/{dataset}/{policy}/seeds_{batch}.parquet"),
        result("logs/seconds/{dataset}/{policy}/seeds_{batch}.log"),  # each run's CPU time
    log:
        result("logs/simulate/{dataset}/{policy}/{batch}.log"),
    params:
        job=lambda w: plan.playing("runs.simulate", plan.simulate(**w)),
    resources:
        mem_mb=memory_for(plan.simulate),
        runtime=minutes_for(plan.simulate),


use rule job as bound with:
    input:
        data_for(plan.bound),
    output:
        result("summaries/{dataset}/bound/seeds_{batch}.csv"),
    log:
        result("logs/bound/{dataset}/{batch}.log"),
    params:
        job=lambda w: plan.playing("runs.bound", plan.bound(**w)),
    resources:
        mem_mb=memory_for(plan.bound),
        runtime=minutes_for(plan.bound),


use rule job as sensitivity with:
    input:
        data_for(plan.sensitivity),
    output:
        result("summaries/{dataset}/sensitivity/seeds_{batch}.csv"),
    log:
        result("logs/sensitivity/{dataset}/{batch}.log"),
    params:
        job=lambda w: plan.playing("runs.sensitivity", plan.sensitivity(**w)),
    resources:
        mem_mb=memory_for(plan.sensitivity),
        runtime=minutes_for(plan.sensitivity),


use rule job as spectrum with:
    input:
        data_for(plan.spectrum),
    output:
        result("summaries/{dataset}/spectrum.csv"),
    log:
        result("logs/spectrum/{dataset}.log"),
    params:
        job=lambda w: plan.playing("runs.spectrum", plan.spectrum(**w)),
    resources:
        mem_mb=memory_for(plan.spectrum),
        runtime=minutes_for(plan.spectrum),
