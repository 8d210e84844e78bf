"""Tasks on people's feedback. Each contest is a key of the config."""

from kernelucb.study.labelled_tables import JESTER, PEOPLE_DOWNLOADS, UPWORTHY

PEOPLE_CONTESTS = ["small_people", "people"]
DOWNLOADED = [f"{PEOPLE_DOWNLOADS}/{source.path.rpartition('/')[2]}" for source in (UPWORTHY, JESTER)]


rule people:
    input:
        people_files("people"),


use rule job as download_people with:
    output:
        DOWNLOADED,
    log:
        result("logs/people/download.log"),
    params:
        job=constant(plan.job("data.download_people", url=plan.config.people_url)),
    localrule: True


use rule job as play_task with:
    input:
        RECORDS,
        lambda w: DOWNLOADED if w.contest == "people" and not plan.config.people_dir else [],
    output:
        result("summaries/people/{contest}/{task}/{policy}.csv"),
    wildcard_constraints:
        contest=one_of(PEOPLE_CONTESTS),
        task=r"\w+",
    log:
        result("logs/play_task/{contest}/{task}/{policy}.log"),
    params:
        job=lambda w: plan.play_task(**w),
    resources:
        mem_mb=BASE_MB + 500,
        runtime=lambda w: minutes_for_task(getattr(plan.config, w.contest)),


use rule job as people_table with:
    input:
        lambda w: [
            result(f"summaries/people/{w.contest}/{task}/{policy}.csv")
            for task in getattr(plan.config, w.contest).tasks
            for policy in getattr(plan.config, w.contest).policies
        ],
    output:
        people_files("{contest}"),
    wildcard_constraints:
        contest=one_of(PEOPLE_CONTESTS),
    log:
        result("logs/people_table/{contest}.log"),
    params:
        job=constant(plan.job("tables.people_table")),
