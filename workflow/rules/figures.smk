"""One figure a job, as PDF and PNG. Captions are in workflow/report/captions.yaml."""

PLOTTED = {
    "ranking": [result("tables/ranking.csv")],
    "comparison": [result("tables/regret.csv")],
    "bound": [result("tables/bound_summary.csv")],
    "spectra": expand(result("summaries/{dataset}/spectrum.csv"), dataset=plan.played),
    "sensitivity": [result("tables/sensitivity.csv")],
    "offline": [result("tables/offline.csv")],
    "replay": [result("tables/replay.csv")],
    "real_tables": [result("tables/real_tables_summary.csv")],
    "benchmark": [result("tables/benchmark.csv")],
}
SHOWN_FOR = {  # a figure is drawn if it has a dataset to show
    "ranking": plan.with_regret,
    "comparison": plan.with_regret,
    "offline": plan.logs,
    "replay": [name for name in plan.logs if name in plan.played],
    "bound": plan.bounded,
    "spectra": plan.played,
    "sensitivity": plan.swept,
}
FIGURES = expand(
    result("figures/{name}.{suffix}"),
    name=[
        *filter(SHOWN_FOR.get, SHOWN_FOR),
        *expand("sweep_{name}", name=describe.sweeps),
        *expand("horizons_{name}", name=plan.over_horizons),
        *expand("regret_{name}", name=plan.with_regret),
    ],
    suffix=["png", "pdf"],
)


rule figure:
    input:
        lambda w: PLOTTED[w.plot],
    output:
        report(result("figures/{plot}.png"), caption("figure"), category="Study"),
        result("figures/{plot}.pdf"),
    log:
        result("logs/figure/{plot}.log"),
    wildcard_constraints:
        plot="|".join(PLOTTED),
    params:
        job=lambda w: describe.figure(w.plot),
        caption=lambda w: describe.captions[w.plot],
    resources:
        mem_mb=memory_by_input,
        runtime=minutes_by_input,
    shell:
        step("figure")


use rule figure as regret_figure with:
    input:
        result("summaries/{dataset}/curves.csv"),
    output:
        report(result("figures/regret_{dataset}.png"), caption("figure"), category="Regret"),
        result("figures/regret_{dataset}.pdf"),
    log:
        result("logs/figure/regret_{dataset}.log"),
    params:
        job=constant(describe.figure("regret")),
        caption=constant(describe.captions["regret"]),
