"""The executed notebooks."""

NOTEBOOKS = expand(RESULTS + "/notebooks/{name}.html", name=plan.config["notebooks"])


rule notebook:
    input:
        str(plan.root / "notebooks" / "{notebook}.ipynb"),
        TABLES,
        FIGURES,
    output:
        report(RESULTS + "/notebooks/{notebook}.html", category="Notebooks"),
    log:
        LOGS + "/notebook/{notebook}.log",
    params:
        job=lambda w: plan.notebook(w.notebook),
    threads: 1
    resources:
        mem_mb=memory_by_input,
        runtime=minutes_by_input,
    shell:
        step("notebook")
