"""One figure a job, as PDF and PNG. Captions are in workflow/report/captions.yaml."""

PLOTTED = {
    "comparison": [RESULTS + "/tables/regret.csv"],
    "bound": [RESULTS + "/tables/bound_summary.csv"],
    "spectra": expand(SUMMARIES + "/spectrum.csv", dataset=plan.datasets),
    "sensitivity": [RESULTS + "/tables/sensitivity.csv"],
    "replay": [RESULTS + "/tables/replay.csv"],
    "benchmark": [RESULTS + "/tables/benchmark.csv"],
}
SHOWN_FOR = {  # a figure is drawn if it has a dataset to show
    "comparison": plan.with_regret,
    "replay": plan.logs,
    "bound": plan.bounded,
    "spectra": plan.datasets,
    "sensitivity": plan.swept,
}
FIGURES = expand(
    RESULTS + "/figures/{name}.{suffix}",
    name=[*filter(SHOWN_FOR.get, SHOWN_FOR), *expand("regret_{name}", name=plan.with_regret)],
    suffix=["png", "pdf"],
)


rule figure:
    input:
        lambda w: PLOTTED[w.plot],
    output:
        report(RESULTS + "/figures/{plot}.png", caption("figure"), category="Study"),
        RESULTS + "/figures/{plot}.pdf",
    log:
        LOGS + "/figure/{plot}.log",
    wildcard_constraints:
        plot="|".join(PLOTTED),
    params:
        job=lambda w: plan.job("figure", plot=w.plot),
        caption=lambda w: plan.captions[w.plot],
    threads: 1
    resources:
        mem_mb=memory_by_input,
        runtime=minutes_by_input,
    shell:
        step("figure")


use rule figure as regret_figure with:
    input:
        SUMMARIES + "/curves.csv",
    output:
        report(RESULTS + "/figures/regret_{dataset}.png", caption("figure"), category="Regret"),
        RESULTS + "/figures/regret_{dataset}.pdf",
    log:
        LOGS + "/figure/regret_{dataset}.log",
    params:
        job=constant(plan.job("figure", plot="regret")),
        caption=constant(plan.captions["regret"]),
