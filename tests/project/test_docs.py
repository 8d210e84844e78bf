"""The docs' code runs, their links lead somewhere, and their figures are the reference's."""

import doctest
import inspect
import json
import re
import subprocess
import sys

import jsonschema
import pandas as pd
import pytest
import yaml
from workflows import ROOT

import kernelucb
from kernelucb import confidence, kernels, service, theory
from kernelucb.study import datasets, policies
from kernelucb.study.analysis.wording import number

PUBLIC = (kernelucb, confidence, kernels, theory, service, policies, datasets)
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("[dr]*/README.md")]
PAGES += [page for page in ROOT.glob("data/*.md") if page not in PAGES]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", text(page), re.S)


def reference(name):
    return pd.read_csv(ROOT / f"reference/{name}.csv")


def test_ten_lines_show_the_counterexample(capsys):
    (example,) = python_blocks("docs/results.md")
    assert len(example.splitlines()) <= 10
    exec(example, {})
    printed, corrected = map(int, re.findall(r"\d+", capsys.readouterr().out))
    assert printed == 0
    assert corrected == pytest.approx(1000, abs=2)


def test_the_readmes_bandit_learns_its_rule():
    names = {}
    exec(python_blocks("README.md")[0], names)
    for value, best in (20, 0), (400, 1):
        means, _ = names["bandit"].predict({"channel": "email", "order_value": value})
        assert means[best] > means[1 - best] + 0.3


def test_five_lines_make_a_recommender_that_learns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example, _ = python_blocks("docs/deploy.md")
    assert len(example.splitlines()) <= 5
    exec(example, names := {})
    liked, hits = {"phone": "coupon", "desk": "points"}, []
    for device in ["phone", "desk"] * 250:
        (decision,) = names["recommender"].choose({"device": device, "basket": 42.5})
        hits.append(decision.item == liked[device])
        if hits[-1]:  # only clicks are reported
            names["recommender"].reward(decision.id, 1)
    assert sum(hits[-100:]) >= 90


def test_the_verdicts_are_the_references_and_say_where_they_are_amended():
    shown = re.findall(r"\| `(\w+)` \| \**([a-z ]+?)\** \|", text("docs/results.md"))
    claims = reference("claims")
    worded = claims["verdict"] + claims["amendment"].notna().map({True: " as amended", False: ""})
    assert sorted(shown) == sorted(zip(claims["claim"], worded, strict=True))
    theirs = worded[claims["source"].isin(["poster", "paper", "poster and paper"])].value_counts()
    assert theirs.to_dict() == {"supported": 6, "supported as amended": 6, "contradicted": 4}
    assert "6 are supported, and 6 are supported only as amended" in text("README.md")


def test_the_readme_opens_with_the_two_figures_and_their_numbers():
    page, landmarks = text("README.md"), reference("bound_landmarks")
    pictures = re.findall(r"!\[.*?\]\((.*?)\)", page)
    assert pictures[:2] == ["reference/regret_curves.png", "reference/bound.png"]
    for column in "learns_from", "printed_below_T_from", "corrected_below_T_from":
        assert f"{number(landmarks[column].min())} to {number(landmarks[column].max())}" in page
    assert f"about {number(landmarks['least_printed_over_regret'].min(), 2)} times" in page
    means = reference("regret_curves").set_index(["policy", "dataset"])["pseudo_regret_mean"]
    worst = max((means[tuned] / means["uniform"]).max() for tuned in ("kernel_ucb", "gp_ucb_tuned"))
    assert f"at most {worst:.0%} of uniform" in page


def test_the_certificates_figures_are_the_references():
    rows = reference("claim_regret_certificate").query("horizon == 1e5").filter(like="_mean")
    assert len(rows) == 6
    for row in rows.itertuples(False):
        assert " | ".join(number(mean, 2) for mean in row) in text("docs/results.md")


def interval(row, name, decimals=0, factor=1):
    ends = (
        format(factor * row[f"{name}_{end}"], f"z.{decimals}f") for end in ("mean", "low", "high")
    )
    return "{} [{}, {}]".format(*ends).replace("-", "−")


def test_the_findings_are_the_references():
    ranking = reference("ranking").set_index(["group", "policy"])
    shown = [
        interval(ranking.loc["study", policy], "relative_regret", 2)
        for policy in ("kernel_ucb", "gp_ucb_tuned", "thompson_sampling")
    ]
    untuned = [("study", "auto_kernel_ucb"), ("study", "kernel_bandit")]
    for row in *untuned, ("newsfeeds_real", "auto_kernel_ucb"):
        shown.append(interval(ranking.loc[row], "over_reference", 2))
    assert [each for each in shown if each not in text("docs/results.md")] == []


def test_the_gains_on_feeds_are_the_references():
    gains, cells = reference("claim_newsfeeds"), []
    for _, rows in gains.groupby([gains["dataset"].str.partition("--")[0], "policy"]):
        assert len(rows) == 4
        means = rows["difference_mean"]
        holds = rows["difference_low"].min() > 0 or rows["difference_high"].max() < 0
        cell = f"{means.min():z.0f} to {means.max():z.0f}".replace("-", "−")
        cells.append(f"**{cell}**" if holds else cell)
    shown = re.findall(r"\| (\**−?\d+ to −?\d+\**)(?= \|)", text("docs/results.md"))
    assert sorted(shown) == sorted(cells)


@pytest.mark.parametrize("contest", ["real_tables", "noisy_tables"])
def test_the_mistakes_are_the_references(contest):
    page, summary = text("docs/tables.md"), reference(f"{contest}_summary")
    for _, row in summary.iterrows():
        mean, high = row["mistakes_mean"], row["mistakes_high"]
        if not row["table"].startswith("("):
            assert f"{mean:,.0f} ± {high - mean:,.0f}" in page
        elif row["policy"] != "kernel_bandit":
            assert interval(row, "ratio", 2) in page


def test_the_figures_on_peoples_feedback_are_the_references():
    *rows, overall = (row for _, row in reference("people_summary").iterrows())
    shown = [interval(overall, "ratio", 2)]
    for row in rows:
        is_ours = row["policy"] == "kernel_bandit"
        shown.append(interval(row, "regret" if is_ours else "difference", 0))
        if is_ours or row["policy"] == "vowpal_wabbit":
            shown.append(f"| {row['cpu_seconds']:.2g} |")
    page = re.sub(r"(?<=\d),(?=\d)", "", text("docs/people.md"))
    assert [each for each in shown if each not in page] == []


def test_the_ablations_ratios_are_the_references():
    variants = reference("ablation_summary").query("table.str.startswith('(')").iloc[1:]
    assert len(variants) == 6
    assert all(
        interval(row, "ratio", 2) in text("docs/tables.md") for _, row in variants.iterrows()
    )


def test_the_figures_on_reading_are_the_references():
    page = text("docs/articles.md")
    for rows, names, factor in [
        (reference("reading").query("week == 2 or articles == 'liked'"), ["ranked"], 100),
        (reference("embeddings"), ["tf_idf", "embeddings", "saved"], 1),
    ]:
        for _, row in rows.iterrows():
            assert all(interval(row, name, 0, factor) in page for name in names)


def test_the_services_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(python_blocks("docs/deploy.md")[1], {})
    assert pd.read_csv("decisions.csv")["reward"].fillna(-1).tolist() == [1, -1, -1]


def test_the_ratios_to_plain_are_the_references():
    plain = reference("benchmark").query("method == 'plain'")
    assert len(plain) > 10
    for row in plain.itertuples():
        shown = re.search(rf"\| {row.case} \| [\d.]+ \| \*\*([\d.]+)", text("docs/performance.md"))
        assert float(shown[1]) == pytest.approx(row.relative, rel=0.05)


@pytest.mark.parametrize("part", ["learner", "service"])
def test_the_learners_and_the_recommenders_costs_are_the_references(part):
    ratios = reference(f"benchmark_{part}").set_index("measure")["relative"]
    shown = re.findall(r"^\| ([^|]+) \| .* \| ([\d.]+) \|$", text("docs/performance.md"), re.M)
    shown = {measure: float(ratio) for measure, ratio in shown if measure in ratios}
    assert len(shown) == len(ratios)
    assert shown == pytest.approx(ratios[list(shown)].to_dict(), rel=0.02)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text(page)):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_api_page_gives_every_public_name_with_its_real_signature():
    page = text("docs/api.md").replace('"', "'").replace("1e9", "1000000000.0")
    for module in PUBLIC:
        imported = " ".join(re.findall(rf"^from {module.__name__} import (.*)", page, re.M))
        assert sorted(re.findall(r"\w+", imported)) == sorted(module.__all__)
        for name in set(module.__all__) - {
            "__version__",
            "Choice",
            "Kernel",
            "Dataset",
            "DatasetKind",
            "Episode",
        }:
            signature = inspect.signature(getattr(module, name))
            plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
            assert f"{name}{inspect.Signature(plain)}`" in page, name


def test_every_config_key_is_explained():
    for key in yaml.safe_load(text("workflow/schemas/config.schema.yaml"))["properties"]:
        assert f"`{key}`" in text("docs/configuration.md")


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_are_committed_with_their_outputs(path):
    cells = [cell for cell in json.loads(text(path))["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not any(output.get("name") == "stderr" or "ename" in output for output in outputs)


def test_the_schema_is_the_one_that_the_models_give_and_accepts_our_configs():
    printed = subprocess.check_output([sys.executable, ROOT / "scripts/schema.py"])
    schema = yaml.safe_load(text("workflow/schemas/config.schema.yaml"))
    assert yaml.safe_load(printed) == schema
    for path in ROOT.glob("workflow/config/*.yaml"):
        jsonschema.validate(yaml.safe_load(text(path)), schema)
    few = {"name": "f", "kind": "generated_feeds", "feeds": 29}
    for wrong in ({"seeds": 1}, {"seeds": 10**6}, {"delta": 1}, {"datasets": [few]}, {"sedes": 3}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)


@pytest.mark.parametrize("module", PUBLIC, ids=lambda module: module.__name__)
def test_every_public_name_has_an_example(module):
    for name in set(module.__all__) - {"__version__"}:
        examples = doctest.DocTestParser().get_examples(getattr(module, name).__doc__)
        assert any(name in example.source for example in examples) or name == "Choice", name
