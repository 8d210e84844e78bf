"""The executed notebooks, the report, the article, and the comparison with the reference."""

NOTEBOOKS = expand(result("notebooks/{name}.html"), name=plan.config.notebooks)
# The article is built around the two theorems.
HAS_THEOREMS = {"theorem_1", "theorem_1_corrected"} <= set(plan.config.claims)
ARTICLE = [result("article.pdf")] if HAS_THEOREMS else []

COMMITTED = [*(f"{contest}_summary.csv" for contest in CONTESTS[1:]), "cost_real_tables.pdf"]


rule resolved_config:
    output:
        result("config.yaml"),
    log:
        result("logs/resolved_config/config.log"),
    params:
        job=constant(describe.resolved_config()),
    priority: 1  # so that a notebook can read a run that was cut short
    localrule: True
    resources:
        mem_mb=costs.BASE_MB,
        runtime=costs.minutes(1),
    shell:
        step("resolved_config")


rule notebook:
    input:
        str(plan.root / "notebooks" / "{notebook}.ipynb"),
        result("config.yaml"),
        TABLES,
        FIGURES,
        CLAIMS,
    output:
        report(result("notebooks/{notebook}.html"), category="Notebooks"),
    log:
        result("logs/notebook/{notebook}.log"),
    params:
        job=lambda w: plan.notebook(w.notebook),
    resources:
        mem_mb=memory_by_input,
        runtime=minutes_by_input,
    shell:
        step("notebook")


if ARTICLE:

    rule article:
        input:
            # Nothing that holds a measured time, so that every run gives the same bytes.
            [file for file in TABLES + FIGURES if not Path(file).name.startswith(("cost", "small_tables"))],
            CLAIMS,
            # The target real_tables takes hours and a download, so its committed results are shown.
            [str(plan.root / "reference" / name) for name in COMMITTED],
        output:
            ARTICLE,
        log:
            result("logs/article/article.log"),
        params:
            job=constant(describe.article()),
        resources:
            mem_mb=memory_by_input,
            runtime=minutes_by_input,
        shell:
            step("article")


rule report_page:
    input:
        TABLES,
        FIGURES,
        CLAIMS,
        NOTEBOOKS,
        ARTICLE,
        RECOMMENDATIONS,
        result("config.yaml"),
    output:
        result("report.html"),
    log:
        result("logs/report_page/report.log"),
    params:
        job=constant(describe.report()),
    resources:
        mem_mb=memory_by_input,
        runtime=minutes_by_input,
    shell:
        step("report")


# It has no output, so it compares anew at each call.
rule verify:
    input:
        TABLES,
        CLAIMS,
    log:
        result("logs/verify/verify.log"),
    params:
        job=constant(plan.job("verify", specs.Verify(results=plan.results, update=False))),
    localrule: True
    resources:
        mem_mb=memory_by_input,
        runtime=minutes_by_input,
    shell:
        step("verify")


use rule verify as update_reference with:
    input:
        TABLES,
        CLAIMS,
        ARTICLE,
    params:
        job=constant(plan.job("verify", specs.Verify(results=plan.results, update=True))),


for name in CLAIM_NAMES:

    rule:
        name:
            f"verify_{name}"
        input:
            expand(CLAIM_FILES, claim=name),
        log:
            result(f"logs/verify/{name}.log"),
        params:
            job=lambda w, claim=name: plan.job(
                "verify", specs.Verify(results=plan.results, update=False, claim=claim)
            ),
        localrule: True
        resources:
            mem_mb=memory_by_input,
            runtime=minutes_by_input,
        shell:
            step("verify")
