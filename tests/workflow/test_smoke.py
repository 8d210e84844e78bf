import json
import re

import pandas as pd
import pypdf
import pytest
from latex import overfull_boxes
from workflows import ROOT, SMOKE, snakemake

from kernelucb.study.claims.context import UNDESCRIBED
from kernelucb.study.game import load_dataset
from kernelucb.study.report.results import Results
from kernelucb.theory import corrected_regret_bound, regret_bound
from kernelucb_workflow import reference


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke")
    snakemake(folder, "--configfile", SMOKE)
    return folder


def table(folder, name):
    return pd.read_csv(folder / f"results/smoke/tables/{name}.csv")


def test_a_second_run_has_nothing_to_do(folder):
    assert "Nothing to be done" in snakemake(folder, "--configfile", SMOKE)


def test_it_writes_to_its_own_folder_only(folder):
    assert [path.name for path in (folder / "results").iterdir()] == ["smoke"]


def test_the_regret_table_is_the_mean_of_the_traces(folder):
    rows = table(folder, "regret")
    assert len(rows) == 16
    for row in rows.itertuples():
        traces = pd.read_parquet(folder / f"results/smoke/runs/{row.dataset}/{row.policy}")
        assert len(traces) == row.seeds * row.horizon
        assert row.regret_mean == pytest.approx(traces["regret"].sum() / row.seeds)
        assert row.regret_low <= row.regret_mean <= row.regret_high


def test_each_bound_follows_from_its_row(folder):
    rows = table(folder, "bound")
    assert "newsfeed_like" not in set(rows["dataset"])
    terms = rows[["horizon", "n_arms", "effective_dim", "gamma", "theta_norm", "delta"]]
    expected = [regret_bound(**row) for row in terms.to_dict("records")]
    assert rows["bound"].tolist() == pytest.approx(expected)
    terms = rows[["horizon", "n_arms", "information_gain", "gamma", "norm_bound", "delta"]]
    expected = [corrected_regret_bound(**row) for row in terms.to_dict("records")]
    assert (rows["norm_bound"] >= rows["theta_norm"]).all()
    assert rows["corrected_bound"].tolist() == pytest.approx(expected)
    assert rows["vacuous"].equals(rows["bound"] >= rows["horizon"])


def test_the_notebooks_ran_and_need_no_network(folder):
    pages = list((folder / "results/smoke/notebooks").glob("*.html"))
    assert pages
    for page in pages:
        text = page.read_text(encoding="utf-8")
        assert "data:image/png" in text
        assert not re.search(r'src="http|<link[^>]*href="http', text)


def test_core_waits_only_for_the_papers_policies(tmp_path):
    printed = snakemake(tmp_path, "core", "-n")
    played = set(re.findall(r"output: results/runs/(\w+)/(\w+)/", printed))
    datasets, policies = map(set, zip(*played, strict=True))
    assert (len(played), len(datasets), len(policies)) == (56, 8, 7)
    assert all(re.search("kernel_ucb|gp_ucb|uniform", policy) for policy in policies)
    figures = set(re.findall(r"results/figures/(\w+)", printed))
    assert figures == {"regret_curves", "bound"}
    assert not re.search("claims/|digits|auto_kernel", printed)


def test_the_bound_reaches_1e15_on_the_studys_own_arms(folder):
    rows = table(folder, "bound_summary").set_index("horizon")
    assert list(rows.index) == [20, 60, *(10**power for power in range(2, 16))]
    assert rows["regret_mean"][60] > 0.7 * rows["uniform_regret_mean"][60]
    last = rows.iloc[-1]
    assert last["regret_mean"] < 1e7 < last["corrected_bound_mean"] < last["bound_mean"] < 1e15


def test_a_misspelt_key_starts_no_job(tmp_path):
    printed = snakemake(tmp_path, "--config", "seed=3", succeeds=False)
    assert "did you mean 'seeds'" in printed
    assert "Traceback" not in printed
    assert not (tmp_path / "results").exists()


def test_every_claim_has_a_verdict_and_only_our_theorems_are_marked_as_ours(folder):
    claims = table(folder, "claims")
    assert set(claims["claim"]) == {path.stem for path in ROOT.glob("scripts/claims/*.py")}
    assert claims["evidence"].notna().all()
    ours = {"theorem_1_corrected", "norm_free", "norm_free_known_gain", "norm_free_lower_bound"}
    assert set(claims.query("source == 'this project'")["claim"]) == {*ours, "regret_certificate"}


def test_the_bound_table_holds_the_counterexamples_changing_contexts_and_the_controls(folder):
    rows = table(folder, "bound").query("horizon >= 1e12")
    known = rows.query("dataset.str.startswith('counterexample') and horizon == 1e15")
    printed, corrected = (
        known[known["policy"] == f"sup_kernel_ucb{e}"] for e in ("", "_corrected")
    )
    assert printed["dataset"].nunique() == corrected["dataset"].nunique() == 5
    assert (printed["regret"] > printed["bound"]).all()
    assert (
        known[known["policy"].str.endswith(("norm_free", "known_gain"))]["regret"] < 1e6
    ).sum() == 6
    assert (corrected["regret"] < corrected["corrected_bound"]).all()
    assert set(rows["contexts"]) == {"fixed", "changing"}
    assert {"uniform", "sup_kernel_ucb_broken", "sup_kernel_ucb_understated"} < set(rows["policy"])


def test_every_released_column_is_still_there(folder):
    released = json.loads((ROOT / "tests/fixtures/released_columns.json").read_bytes())
    assert len(released) > 20
    for name, columns in released.items():
        assert set(columns) <= set(table(folder, name)), name


def test_the_latex_tables_of_the_claims_have_no_unknown_symbol(folder):
    tables = (folder / "results/smoke/tables").glob("*.tex")
    used = set("".join(path.read_text(encoding="utf-8") for path in tables))
    assert {symbol for symbol in used if not symbol.isascii()} <= {"é"}


def test_every_latex_table_fits_an_article(folder, tmp_path):
    assert overfull_boxes(sorted(folder.glob("results/smoke/tables/*.tex")), tmp_path) == []


def test_every_column_of_the_evidence_is_explained(folder):
    pages = list(folder.glob("results/smoke/claims/*/columns.md"))
    assert len(pages) == len(table(folder, "claims"))
    assert [p.parent.name for p in pages if UNDESCRIBED in p.read_text(encoding="utf-8")] == []


def test_a_notebook_plays_the_rounds_that_the_run_kept(folder):
    results = Results(folder / "results/smoke")
    for dataset, policy in ("rbf_fixed", "kernel_ucb"), ("newsfeed_like", "lin_ucb"):
        kept, again = results.rounds(dataset, policy, [1]), results.play(dataset, policy, [1])
        pd.testing.assert_frame_equal(kept, again)
    assert not results.play(dataset, policy, [1], eta=50).equals(kept)


def test_one_claim_is_verified_alone(folder):
    printed = snakemake(folder, "verify_norm_free", "--configfile", SMOKE, succeeds=False)
    assert "claims.csv, norm_free, verdict: expected supported, got inconclusive" in printed
    assert "theorem_1" not in printed


def test_the_report_reaches_every_figure_and_table_and_needs_no_network(folder):
    results = folder / "results/smoke"
    page = (results / "report.html").read_text(encoding="utf-8")
    linked = {results / link for link in re.findall(r'href="([^#"]+)"', page)}
    assert all(path.is_file() for path in linked)
    assert {
        p for kind in ("figures", "tables", "notebooks") for p in (results / kind).iterdir()
    } <= linked
    assert re.findall(r'src="(.{5})', page) == ["data:"] * len(list(results.glob("figures/*.png")))


def test_the_report_opens_with_the_findings_and_is_typeset(folder):
    page = (folder / "results/smoke/report.html").read_text(encoding="utf-8")
    shown = re.sub(r"<pre>.*?</pre>|src=\".*?\"", "", page, flags=re.S)
    opening = shown.partition("<nav>")[0]
    assert re.findall(r'<img .*?alt="(\w+)"', opening) == ["regret_curves", "bound"]
    assert "Theorem 1 is false as printed" in opening
    assert "no person has read them" in opening
    assert re.search(r">Information gain<.*?>supported as amended<.*?Only for", shown)
    assert "<msqrt>" in shown
    assert "10¹⁵" in shown
    assert not re.search(r"\de\+\d|<th[^>]*>[^<]*_|>&#39;[-=+@]", shown)


def test_the_article_says_what_the_tables_say_and_has_the_same_bytes_twice(folder):
    path = folder / "results/smoke/article.pdf"
    reader, first = pypdf.PdfReader(path), path.read_bytes()
    words = "".join("".join(page.extract_text() for page in reader.pages).split())
    assert reader.metadata.author == "The kernelucb project"
    assert "Donotquoteitsfigures" in words
    for title, verdict in [
        ("Polynomialdecay", "contradicted"),
        ("Datainasubspace", "supported"),
        ("Informationgain", "supportedasamended"),
    ]:
        found = re.search(rf"{title}.{{20,400}}?(supported(?:asamended)?|contradicted)", words)
        assert found[1] == verdict
    assert words.index("Dothepaper’spolicieslearn") < words.index("Fromwhichhorizon")
    assert words.index("Boundagainstregret") < words.index("Acorrectedtheorem")
    for row in table(folder, "regret").itertuples():
        if (half := row.pseudo_regret_high - row.pseudo_regret_mean) >= 1:
            assert f"{row.pseudo_regret_mean:.0f}±{half:.0f}" in words
    timed = folder / "results/smoke/tables/cost.csv"
    times, played = timed.read_bytes(), "results/smoke/runs/rbf_fixed/uniform/seeds_0-2.parquet"
    snakemake(folder, "results/smoke/article.pdf", "--configfile", SMOKE, "--forcerun", played)
    assert timed.read_bytes() != times
    assert path.read_bytes() == first


def test_each_seed_plays_an_instance_of_its_own(folder):
    files = folder.glob("data/generated/smoke/rbf_fixed/*/*.npz")
    files = {(path.parent.name.partition("_")[0], path.stem): path for path in files}
    contexts = [load_dataset(path).data["contexts"].tobytes() for path in files.values()]
    assert len(contexts) == len(set(contexts)) >= 3 + 3  # to report on, and to tune on
    for seed, trace in pd.read_parquet(folder / "results/smoke/runs/rbf_fixed/uniform").groupby(
        "seed"
    ):
        means = load_dataset(folder / f"data/generated/smoke/rbf_fixed/seeds_0-2/{seed}.npz").data[
            "means"
        ]
        assert set(trace["pseudo_regret"]) <= set(means.max() - means)


def test_one_claim_can_be_rerun_alone_as_the_report_says(folder):
    page = (folder / "results/smoke/report.html").read_text(encoding="utf-8")
    (arguments,) = re.findall(r"snakemake --cores all (claim_rbf_growth [^<\n]*)", page)
    printed = snakemake(folder, "-n", *arguments.split())
    assert re.findall(r"^rule (\w+):", printed, re.M) == ["measure", "judge", "claim_rbf_growth"]


def test_snakemakes_own_report(folder):
    snakemake(folder, "--configfile", SMOKE, "--report", "own.html")
    assert "claim_theorem_1.png" in (folder / "own.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("target", ["verify", "update_reference"])
def test_without_an_earlier_run_it_builds_all_that_the_reference_has(tmp_path, target):
    printed = snakemake(tmp_path, target, "-n")
    outputs = " ".join(re.findall(r"^ +output: (.*)", printed, re.M))
    assert [name for name in reference.FIGURES if f"figures/{name}" not in outputs] == []
    assert [name for name in reference.TABLES if f"tables/{name}.csv" not in outputs] == []


def test_verify_fails_on_another_run_with_a_readable_difference(folder):
    printed = snakemake(folder, "verify", "--configfile", SMOKE, succeeds=False)
    assert (
        "claims.csv, theorem_1_corrected, verdict: expected supported, got inconclusive" in printed
    )
