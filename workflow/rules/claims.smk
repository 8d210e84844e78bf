"""One file of scripts/claims a claim: measure, then judge. `claim_<id>` builds one alone."""

EVIDENCE = result("claims/{claim}/evidence.csv")
VERDICT = result("claims/{claim}/verdict.json")
CLAIM_FIGURES = [result("figures/claim_{claim}.png"), result("figures/claim_{claim}.pdf")]
MEANINGS = result("claims/{claim}/columns.md")
CLAIM_NAMES = glob_wildcards(str(SCRIPTS / "claims" / r"{name,\w+}.py")).name
CLAIM_FILES = [VERDICT, MEANINGS, *table_files("claim_{claim}"), *CLAIM_FIGURES]
CLAIMS = [
    *expand(CLAIM_FILES, claim=plan.claims),
    *(file for name in ("claims", "parts") if plan.config.claims for file in table_files(name)),
    *(table_files("own_bounds") if plan.bounds else []),
]


use rule job as measure with:
    input:
        lambda w: expand(result("summaries/{dataset}/totals.csv"), dataset=plan.used_by(w.claim)),
        RECORDS,
    output:
        EVIDENCE,
        result("claims/{claim}/measured_with.json"),
    log:
        result("logs/measure/{claim}.log"),
    params:
        job=lambda w: plan.measure(w.claim),
    priority: 1  # one of these is the longest job, which should not be the last to start
    resources:
        mem_mb=memory_by_input,
        runtime=minutes(120 * plan.config.claim_effort),


use rule job as judge with:
    input:
        EVIDENCE,
    output:
        VERDICT,
        MEANINGS,
        report(CLAIM_FIGURES[0], caption("figure"), category="Claims"),
        CLAIM_FIGURES[1],
        table_files("claim_{claim}"),
    log:
        result("logs/judge/{claim}.log"),
    params:
        job=lambda w: describe.judge(w.claim),
        caption=lambda w: plan.claim_text(w.claim, "CAPTION", ""),


use rule job as verdicts with:
    input:
        expand(VERDICT, claim=plan.config.claims),
    output:
        report(table_files("claims")[0], category="Claims"),
        table_files("claims")[1:],
        table_files("parts"),
    log:
        result("logs/verdicts/verdicts.log"),
    params:
        job=constant(plan.job("claims.verdicts")),


use rule job as own_bounds with:
    input:
        expand(VERDICT, claim=plan.bounds),
    output:
        table_files("own_bounds"),
    log:
        result("logs/own_bounds/own_bounds.log"),
    params:
        job=constant(plan.job("claims.own_bounds")),


for name in [*CLAIM_NAMES, *plan.bounds]:

    rule:
        name:
            f"claim_{name}"
        input:
            expand(CLAIM_FILES, claim=name),
