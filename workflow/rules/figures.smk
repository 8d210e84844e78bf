"""One figure a job, as PDF and PNG. Captions are in workflow/report/captions.yaml."""

PLOTTED = {
    "regret_curves": expand(result("summaries/{dataset}/core/curves.csv"), dataset=plan.core),
    "bound": [result("tables/bound_summary.csv")],
    "ranking": [result("tables/ranking.csv")],
    "comparison": [result("tables/regret.csv")],
    "spectra": expand(result("summaries/{dataset}/spectrum.csv"), dataset=plan.played),
    "sensitivity": [result("tables/sensitivity.csv")],
    "offline": [result("tables/offline.csv")],
    "replay": [result("tables/replay.csv")],
    "real_tables": [result("tables/real_tables_summary.csv")],
    # Only these show measured times, so all the others have the same bytes in every run.
    "cost": [result("tables/cost.csv")],
    "cost_real_tables": [result("tables/real_tables_summary.csv")],
    "cost_benchmark": [result("tables/benchmark.csv")],
}
if not plan.core:
    del PLOTTED["regret_curves"]
SHOWN_FOR = {  # a figure is drawn if it has a dataset to show
    "regret_curves": plan.core,
    "bound": plan.bounded,
    "ranking": plan.with_regret,
    "cost": plan.with_regret,
    "comparison": plan.with_regret,
    "offline": plan.logs,
    "replay": [name for name in plan.logs if name in plan.played],
    "spectra": plan.played,
    "sensitivity": plan.swept,
}
CORE_FIGURES = expand(
    result("figures/{name}.{suffix}"),
    name=[name for name in ("regret_curves", "bound") if SHOWN_FOR[name]],
    suffix=["png", "pdf"],
)
FIGURES = expand(
    result("figures/{name}.{suffix}"),
    name=[
        *filter(SHOWN_FOR.get, SHOWN_FOR),
        *expand("sweep_{name}", name=describe.sweeps | describe.dataset_sweeps),
        *expand("horizons_{name}", name=plan.over_horizons),
        *expand("regret_{name}", name=plan.with_regret),
    ],
    suffix=["png", "pdf"],
)


use rule job as figure with:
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


use rule figure as regret_figure with:
    input:
        result("summaries/{dataset}/curves.csv"),
    output:
        report(result("figures/regret_{dataset}.png"), caption("figure"), category="Regret"),
        result("figures/regret_{dataset}.pdf"),
    log:
        result("logs/figure/regret_{dataset}.log"),
    wildcard_constraints:
        dataset=one_of(plan.with_regret),
    params:
        job=constant(describe.figure("regret")),
        caption=constant(describe.captions["regret"]),
