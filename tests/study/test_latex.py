"""Tables for a paper. Those that compile need pdflatex, and are skipped without it."""

import numpy as np
import pandas as pd
from latex import overfull_boxes

from kernelucb.study.analysis.readable import REGRETS, REWARDS, means_column
from kernelucb.study.analysis.table_files import escaped, write_table
from kernelucb.study.analysis.wording import as_text, for_matplotlib

LABELS = {"a": r"$\epsilon_t$-greedy, tuned", "b": "50% off, $5 or $6", "c": "C, tuned"}


def means(value="pseudo_regret"):
    mean = np.array([30.0, 12, 50, 0.25, 0.5, 0.125])
    half = np.array([4, 3, 5, 0.01, 0.02, 0.03])
    ends = {f"{value}_mean": mean, f"{value}_low": mean - half, f"{value}_high": mean + half}
    return pd.DataFrame({"dataset": ["my_data"] * 3 + ["x"] * 3, "policy": [*"abc"] * 2} | ends)


def test_policies_stand_by_datasets_with_the_best_in_bold(tmp_path):
    write_table(means(), [tmp_path / "t.tex"], LABELS, REGRETS)
    lines = (tmp_path / "t.tex").read_text().splitlines()
    assert lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")] == [
        r"Policy & my\_data & x \\",
        r"\midrule",
        r"\multicolumn{3}{@{}l@{}}{\textit{Tuned}} \\",
        r"$\epsilon_t$-greedy & 30 $\pm$ 4 & 0.25 $\pm$ 0.01 \\",
        r"C & 50 $\pm$ 5 & \textbf{0.12 $\pm$ 0.03} \\",
        r"\addlinespace",
        r"\multicolumn{3}{@{}l@{}}{\textit{Nothing to tune}} \\",
        r"50\% off, \$5 or \$6 & \textbf{12 $\pm$ 3} & 0.50 $\pm$ 0.02 \\",
    ]


def test_the_best_reward_is_the_highest(tmp_path):
    write_table(means("reward"), [tmp_path / "t.tex"], LABELS, REWARDS)
    assert r"C & \textbf{50 $\pm$ 5} & 0.12" in (tmp_path / "t.tex").read_text()


def test_no_interval_is_rounded_to_nothing():
    means, halves = np.array([0.388, 0.943, 7]), np.array([0.3, 0.043, 0])
    rows = pd.DataFrame({"x_mean": means, "x_low": means - halves, "x_high": means + halves})
    assert means_column("", rows, "x").cells == ["0.4 ± 0.3", "0.94 ± 0.04", "7.0 ± 0.0"]


def test_a_command_does_not_run_into_the_letters_after_it():
    written = r"$\sqrt{x}$ $\alpha\mathrm{UCB}$ $\eta\hat x$ ${\alpha}x$ $\{a, b\}$"
    assert as_text(written) == "√x αUCB ηx\u0302 αx {a, b}"


def test_only_a_label_has_maths():
    assert escaped("e\u0301 d̃") == r"é $\tilde{d}$"
    assert escaped("$a_b$ ε") == r"\$a\_b\$ $\varepsilon$"
    assert escaped("$γ_b$ a_b", has_maths=True) == r"$\gamma _b$ a\_b"
    assert for_matplotlib(r"$\eta$ at $5") == r"$\eta$ at \$5"


def test_awkward_tables_compile_and_fit(tmp_path):
    rng, paths = np.random.default_rng(0), []
    wide = pd.DataFrame(
        {"dataset": f"{'WM' * (1 + d)}_{d}", "policy": f"p{p}"}
        | {
            f"pseudo_regret_{end}": 10.0**d + shift
            for end, shift in {"mean": 0, "low": -2, "high": 2}.items()
        }
        for d in range(12)
        for p in range(70)
    )
    labels = {f"p{p}": f"[{'Wm' * (p % 30)} $x^{{{p}}}+\\alpha$ & ε, tuned" for p in range(70)}
    words = ["x^(a + b)", "‖θ*‖", "WWWWWW", "a", "i", "1,000,000", "http://example.org/" + "m" * 70]
    prose = pd.DataFrame({"claim": [*"ab"], "evidence": [" ".join(rng.choice(words, 900)), ""]})
    for name, table, across in [
        ("across", wide, REGRETS),
        ("long", wide.head(150), None),
        ("prose", prose.assign(statement="short", count=[1, 2]), None),
        ("empty", wide.head(0), REGRETS),
        ("marked", means(), REGRETS),
    ]:
        paths.append(tmp_path / f"{name}.tex")
        write_table(table, paths[-1:], labels | LABELS, across)
    assert overfull_boxes(paths, tmp_path) == []


def test_the_check_sees_a_table_that_is_too_wide(tmp_path):
    table = pd.DataFrame({f"column{at}": [123456.0] for at in range(8)})
    write_table(table, [tmp_path / "t.tex"], width=469)
    assert overfull_boxes([tmp_path / "t.tex"], tmp_path) != []
