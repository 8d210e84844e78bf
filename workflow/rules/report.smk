"""The executed notebooks, the report, the article, and the comparison with the reference."""

NOTEBOOKS = expand(result("notebooks/{name}.html"), name=plan.config.notebooks)
# The article is built around the two theorems.
HAS_THEOREMS = {"theorem_1", "theorem_1_corrected"} <= set(plan.config.claims)
ARTICLE = [result("article.pdf")] if HAS_THEOREMS else []

COMMITTED = [*(f"{contest}_summary.csv" for contest in CONTESTS[1:]), "cost_real_tables.pdf"]


use rule job as resolved_config with:
    output:
        result("config.yaml"),
    log:
        result("logs/resolved_config/config.log"),
    params:
        job=constant(describe.resolved_config()),
    priority: 1  # so that a notebook can read a run that was cut short
    localrule: True
    resources:
        mem_mb=BASE_MB,
        runtime=minutes(1),


use rule job as notebook with:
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


if ARTICLE:

    use rule job as article with:
        input:
            # Nothing that holds a measured time, so that every run gives the same bytes.
            [file for file in TABLES + FIGURES if not Path(file).name.startswith(("cost", "small_"))],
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


use rule job as report_page with:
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


# It has no output, so it compares anew at each call.
use rule job as verify with:
    input:
        TABLES,
        FIGURES,
        CLAIMS,
    log:
        result("logs/verify/verify.log"),
    params:
        job=constant(plan.job("claims.verify", results=plan.results)),
    localrule: True


use rule verify as update_reference with:
    input:
        TABLES,
        FIGURES,
        CLAIMS,
        ARTICLE,
    params:
        job=constant(plan.job("claims.verify", results=plan.results, renew=True)),


for name in CLAIM_NAMES:

    rule:
        name:
            f"verify_{name}"
        input:
            expand(CLAIM_FILES, claim=name),
        log:
            result(f"logs/verify/{name}.log"),
        params:
            job=constant(plan.job("claims.verify", results=plan.results, claim=name)),
        localrule: True
        shell:
            COMMAND
