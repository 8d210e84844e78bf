"""Datasets, and the download of the real newsfeeds."""

from kernelucb.study.config import newsfeeds_manifest


rule dataset:
    input:
        lambda w: plan.input_files(w.dataset),
        RECORDS,
    output:
        DATASET,
        RESULTS + "/summaries/{dataset}/dataset.csv",
    log:
        LOGS + "/dataset/{dataset}.log",
    params:
        job=lambda w: plan.dataset(w.dataset),
    threads: 1
    resources:
        mem_mb=memory_by_input,
        runtime=minutes_by_input,
    shell:
        step("dataset")


# It has no output, so each call checks every file again, and fetches only what is missing or wrong.
rule newsfeeds:
    input:
        newsfeeds_manifest(plan.config, plan.root),
    log:
        LOGS + "/newsfeeds/download.log",
    params:
        job=constant(
            plan.job("download", url=plan.config["newsfeeds_url"], folder="data/downloads/newsfeeds")
        ),
    localrule: True
    threads: 1
    resources:
        mem_mb=costs.BASE_MB,
        runtime=30,
    shell:
        step("download")
