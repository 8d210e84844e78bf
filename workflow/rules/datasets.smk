"""Datasets, and the download of the real newsfeeds."""

from kernelucb.study.pipeline.config import newsfeeds_manifest


use rule job as dataset with:
    input:
        # Snakemake would take braces for a wildcard. The files' hashes in `job` cover those too.
        lambda w: [str(f) for f in plan.datasets[w.dataset].inputs() if "{" not in str(f)],
        RECORDS,
    output:
        DATASET,
        result("summaries/{dataset}/dataset.csv"),
    log:
        result("logs/dataset/{dataset}.log"),
    params:
        job=lambda w: plan.dataset(w.dataset),


use rule job as instances with:
    input:
        DATASET,
    output:
        directory(str(Path(plan.generated, "{dataset}", "{use}_{batch}"))),
    wildcard_constraints:
        use="seeds|tuning",
    log:
        result("logs/instances/{dataset}/{use}_{batch}.log"),
    params:
        job=lambda w: plan.instances(**w),
    resources:
        mem_mb=memory_by_input,
        runtime=lambda w, input: minutes(plan.config.seeds_per_job * (1 + input.size_mb)),


# It has no output, so each call checks every file again, and fetches only what is missing or wrong.
use rule job as newsfeeds with:
    input:
        newsfeeds_manifest(plan.config, plan.root),
    log:
        result("logs/newsfeeds/download.log"),
    params:
        job=constant(
            plan.job("data.download_feeds", url=plan.config.newsfeeds_url, folder="data/downloads/newsfeeds")
        ),
    localrule: True
    resources:
        mem_mb=BASE_MB,
        runtime=30,
