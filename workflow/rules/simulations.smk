"""The jobs that play runs. Each takes a batch of seeds, since starting a job costs a second."""

TUNING = RESULTS + "/tuning/{dataset}/{policy}.json"


rule tune:
    input:
        DATASET,
    output:
        TUNING,
    log:
        LOGS + "/tune/{dataset}/{policy}.log",
    params:
        job=lambda w: plan.tune(**w),
    threads: 1
    resources:
        mem_mb=memory_for(plan.tune),
        runtime=minutes_for(plan.tune),
    shell:
        step("tune")


rule simulate:
    input:
        DATASET,
        lambda w: [TUNING] if w.policy in plan.tuned else [],
    output:
        RESULTS + "/runs/{dataset}/{policy}/seeds_{batch}.parquet",
    log:
        LOGS + "/simulate/{dataset}/{policy}/{batch}.log",
    params:
        job=lambda w: plan.simulate(**w),
    threads: 1
    resources:
        mem_mb=memory_for(plan.simulate),
        runtime=minutes_for(plan.simulate),
    shell:
        step("simulate")


rule bound:
    input:
        DATASET,
    output:
        RESULTS + "/summaries/{dataset}/bound/seeds_{batch}.csv",
    log:
        LOGS + "/bound/{dataset}/{batch}.log",
    params:
        job=lambda w: plan.bound(**w),
    threads: 1
    resources:
        mem_mb=memory_for(plan.bound),
        runtime=minutes_for(plan.bound),
    shell:
        step("bound")


rule sensitivity:
    input:
        DATASET,
    output:
        RESULTS + "/summaries/{dataset}/sensitivity/seeds_{batch}.csv",
    log:
        LOGS + "/sensitivity/{dataset}/{batch}.log",
    params:
        job=lambda w: plan.sensitivity(**w),
    threads: 1
    resources:
        mem_mb=memory_for(plan.sensitivity),
        runtime=minutes_for(plan.sensitivity),
    shell:
        step("sensitivity")


rule spectrum:
    input:
        DATASET,
    output:
        RESULTS + "/summaries/{dataset}/spectrum.csv",
    log:
        LOGS + "/spectrum/{dataset}.log",
    params:
        job=lambda w: plan.spectrum(**w),
    threads: 1
    resources:
        mem_mb=memory_for(plan.spectrum),
        runtime=minutes_for(plan.spectrum),
    shell:
        step("spectrum")
