"""Doctored evidence turns the verdict of every part of every claim."""

import functools

import numpy as np
import pandas as pd
import pytest
from workflows import ROOT

from kernelucb.study.claims.context import ClaimContext, load_claim
from kernelucb.study.claims.verdicts import Part, overall

TOTALS = pd.DataFrame(
    {"dataset": "feeds", "horizon": 10, "policy": policy, "seed": seed, "pseudo_regret": regret}
    for policy, base in (("kernel_ucb", 10), ("lin_ucb", 20), ("context_free", 30), ("stay", 40))
    for seed, regret in enumerate(base * np.array([1.0, 1.1, 1.2]))
).assign(parameters="tuned")
NAMES = ("feeds", "feeds--1")
TOTALS = pd.concat(TOTALS.assign(dataset=name) for name in NAMES)
FEEDS = [{"name": n, "kind": "generated_feeds", "offered": 11, "original": "feeds"} for n in NAMES]


@functools.cache
def tried(name):
    claim = load_claim(ROOT / f"scripts/claims/{name}.py")
    evidence = claim.measure(ClaimContext(name, 0.02, FEEDS, TOTALS))
    # A rate needs more runs than a test can afford, so those that it counts are repeated.
    counted = {"stage": "stage == 'confirmation'", "noise": "noise.notna()"}
    again = [evidence.query(rows) for column, rows in counted.items() if column in evidence]
    return claim, pd.concat([evidence, *again * 30], ignore_index=True)


def change(column, value, where=None):
    """Set a column to an expression, in the rows that a query picks."""

    def doctor(evidence):
        new = evidence.eval(value) if isinstance(value, str) else value
        rows = evidence.eval(where) if where else np.ones(len(evidence), bool)
        return evidence.assign(**{column: evidence[column].mask(rows, new)})

    return doctor


def flip_differences(evidence):
    low, high = evidence["difference_low"], evidence["difference_high"]
    return evidence.assign(difference_low=-high, difference_high=-low)


def regrets(*values):
    """IGP-UCB, OFUL, AMM-UCB and DMM-UCB get these regrets."""
    by_rule = dict(zip(("igp", "oful", "amm", "dmm"), values, strict=True))
    return lambda evidence: evidence.assign(pseudo_regret=evidence["policy"].map(by_rule))


def together(*doctors):
    return lambda evidence: functools.reduce(lambda table, doctor: doctor(table), doctors, evidence)


def breaks(*searches):
    return change("ratio", 2.0, f"search in {searches}")


def one_violation(search):
    def doctor(evidence):
        first = evidence.index == evidence["search"].eq(search).idxmax()
        return evidence.assign(ratio=evidence["ratio"].mask(first, 1.01))

    return doctor


def passes(*searches):
    return change("ratio", 0.5, f"search in {searches}")


def grows(ours, theirs):
    """Worst-case regret ÷ √T gets these exponents in d̃ and in I."""
    return together(
        change(
            "pseudo_regret", f"gap * horizon**0.5 * effective_dim**{ours}", f"gap > 0 and {OURS}"
        ),
        change(
            "pseudo_regret",
            f"gap * horizon**0.5 * information_gain**{theirs}",
            f"gap > 0 and not {OURS}",
        ),
    )


S, C, U = "supported", "contradicted", "inconclusive"
OURS = "policy == 'sup_kernel_ucb'"
CONTROLS = ("uniform play", "a policy that is told 1 − r", "a norm bound of ‖θ*‖/100")
BEYOND = "a γ above 1/B"
CAUGHT = breaks(*CONTROLS, BEYOND)  # at this size, a search may be too short to catch its control
ALSO_PRINTED = breaks("uniform play", "the printed policy")
TOLD_TOO_LITTLE = ("a tenth of the norm", "a tenth of the noise")
SPOILED = ("short arms that are ten times too long", "a quarter as many short arms")
NO_VIOLATION = together(change("violated", False), passes("all instances"), CAUGHT)
LEMMA_CONTROLS = (
    "the algorithm's own interval",
    *(f"Lemma {n} without its constant and logarithm" for n in (4, 5)),
)
LEMMAS_HOLD = together(
    breaks(*LEMMA_CONTROLS), passes("Lemma 7, the best arm", "Lemma 7, live arms")
)
ADVICE_HOLDS = together(
    change("violated", False),
    change("bound", "theta_norm ** 0.5", "stage == 'formula'"),
    passes("γ = 1/‖θ*‖", "γ = 1"),
    CAUGHT,
)
MATCHES = change("over_floor", "dimension ** 0.5 * 100", "policy != 'sup_kernel_ucb'")
MATCHES = together(MATCHES, change("over_floor", 100.0, OURS))
ROOT_RATE = together(
    change("pseudo_regret", "(effective_dim * horizon) ** 0.5"),
    change("pseudo_regret", "n_arms ** 0.05", "sweep == 'n_arms'"),
    change("ratio", 30.0),
)
LOW_SPECTRA = change("effective_dim", 1, "stage == 'example'")
RULES = ("IGP-UCB", "OFUL", "AMM-UCB", "DMM-UCB")
RULES_HOLD = together(passes(*RULES), breaks("two standard deviations"))
DOCTORS = [  # claim, part ("" for the whole), doctor, honest verdict, doctored verdict
    ("kernel_trick", "", change("width", 1e-6, "index == 3"), S, C),
    ("kernel_trick", "", breaks("searched fits"), S, C),
    ("linear_case", "", change("different", 1, "index == 0"), S, C),
    ("linear_case", "", change("control_different", 0), S, U),
    ("linear_case", "", change("effective_dim", "dimension + 1", "index == 0"), S, C),
    ("linear_case", "", breaks("searched problems"), S, C),
    ("gp_ucb_special_case", "", change("different", 1, "index == 0"), S, C),
    ("gp_ucb_special_case", "", change("control_different", 0), S, U),
    ("gp_ucb_special_case", "", breaks("searched problems"), S, C),
    ("subspace", "", change("effective_dim", "subspace + 1", "index == 0"), S, C),
    ("subspace", "", breaks("searched subspaces"), S, C),
    ("subspace", "regret ignores", change("pseudo_regret", "dimension * 1.0"), None, C),
    ("subspace", "regret ignores", change("pseudo_regret", "subspace * 1.0"), None, S),
    ("polynomial_decay", "", passes("the printed limit"), C, C),
    ("polynomial_decay", "", together(LOW_SPECTRA, passes("the printed limit")), C, S),
    ("polynomial_decay", "", together(LOW_SPECTRA, breaks("the printed limit")), C, C),
    ("polynomial_decay", "the printed limit for", breaks("the printed limit for α ≥ 2"), S, C),
    ("polynomial_decay", "the limit with", breaks("the limit with C/(α − 1) for C"), S, C),
    ("theorem_1", "", NO_VIOLATION, C, S),
    ("theorem_1", "", together(NO_VIOLATION, breaks("all instances")), C, C),
    (
        "theorem_1",
        "",
        together(NO_VIOLATION, change("violated", "dataset == 'counterexample_rbf'")),
        C,
        C,
    ),
    (
        "theorem_1",
        "",
        together(NO_VIOLATION, change("violated", "stage == 'grid'")),
        C,
        U,
    ),  # one run each
    *(("theorem_1", "", together(NO_VIOLATION, passes(name)), C, U) for name in CONTROLS[:2]),
    ("theorem_1", "the safe region", CAUGHT, None, S),
    ("theorem_1", "the safe region", breaks("the safe region"), None, C),
    ("theorem_1_corrected", "", CAUGHT, None, S),
    ("theorem_1_corrected", "", breaks("all instances"), None, C),
    ("theorem_1_corrected", "", breaks("long horizons"), None, C),
    (
        "theorem_1_corrected",
        "",
        change("regret", "2 * corrected_bound", "dataset == 'counterexample_rbf'"),
        None,
        C,
    ),
    *(
        ("theorem_1_corrected", "", together(CAUGHT, passes(name)), None, U)
        for name in (*CONTROLS, BEYOND)
    ),
    ("theorem_1_corrected", "", one_violation("within the printed bound for γ ≤ 1/B"), None, C),
    ("regret_certificate", "", breaks(*TOLD_TOO_LITTLE), None, S),
    ("regret_certificate", "", breaks("all instances"), None, C),
    (
        "regret_certificate",
        "",
        change("certificate", "pseudo_regret / 2", "stage.isna() and horizon == 100"),
        None,
        C,
    ),
    *(
        ("regret_certificate", "", together(breaks(*TOLD_TOO_LITTLE), passes(name)), None, U)
        for name in TOLD_TOO_LITTLE
    ),
    ("theorem_1_corrected", "below T", change("corrected_bound", "bound"), S, C),
    *(
        row
        for name, bound in [
            ("norm_free", "norm_free_bound"),
            ("norm_free_known_gain", "known_gain_bound"),
        ]
        for row in [
            (name, "", ALSO_PRINTED, None, S),
            (name, "", breaks("all instances"), None, C),
            (
                name,
                "",
                change("regret", f"2 * {bound}", "dataset == 'counterexample_rbf'"),
                None,
                C,
            ),
            (name, "", together(ALSO_PRINTED, passes("the printed policy")), None, U),
            (name, "", together(ALSO_PRINTED, change(bound, "2 * horizon")), None, U),
        ]
    ),
    ("norm_free_lower_bound", "", breaks(*SPOILED), None, S),
    ("norm_free_lower_bound", "", one_violation("no policy beats the floor"), None, C),
    ("norm_free_lower_bound", "", passes(SPOILED[0]), None, U),
    ("norm_free_lower_bound", "a computed", change("bound", "horizon"), S, C),
    ("norm_free_lower_bound", "our own", change("bound", "floor / 2"), S, C),
    ("lemmas", "", LEMMAS_HOLD, None, S),
    *(
        ("lemmas", "", together(LEMMAS_HOLD, breaks(f"Lemma {name}")), None, C)
        for name in (1, 4, 5, "7, the best arm", "7, live arms")
    ),
    *(("lemmas", "", together(LEMMAS_HOLD, passes(name)), None, U) for name in LEMMA_CONTROLS),
    ("regret_rate", "", ROOT_RATE, None, S),
    (
        "regret_rate",
        "rate in T",
        change("pseudo_regret", "horizon ** 0.7", "family == 'RBF'"),
        None,
        C,
    ),
    (
        "regret_rate",
        "rate in d̃",
        change("pseudo_regret", "effective_dim * horizon ** 0.5"),
        None,
        C,
    ),
    ("regret_rate", "rate in N", change("pseudo_regret", "n_arms ** 0.5"), None, C),
    ("regret_rate", "", together(ROOT_RATE, change("ratio", "horizon ** 0.2")), None, C),
    ("lower_bound", "", MATCHES, None, S),
    ("lower_bound", "", together(MATCHES, change("over_floor", "horizon ** 0.2", OURS)), None, C),
    ("lower_bound", "", change("over_floor", "dimension ** 0.5"), None, C),
    ("lower_bound", "", change("over_floor", 100.0), None, U),
    ("lower_bound", "", together(MATCHES, breaks("no policy is below the floor")), None, U),
    ("gamma_choice", "", ADVICE_HOLDS, C, S),
    ("gamma_choice", "", together(ADVICE_HOLDS, breaks("γ = 1/‖θ*‖")), C, C),
    ("gamma_choice", "", together(ADVICE_HOLDS, breaks("γ = 1")), C, C),
    ("gamma_choice", "γ = 1/‖θ*‖ on two", change("violated", False), C, S),
    ("gamma_choice", "the derivation", change("bound", "horizon"), C, "vacuous"),
    ("gamma_choice", "γ = 1/‖θ*‖²", CAUGHT, None, S),
    ("gamma_choice", "γ = 1/‖θ*‖²", breaks("γ = 1/‖θ*‖²"), None, C),
    ("gamma_choice", "γ = 1/‖θ*‖ with", change("pseudo_regret", "theta_norm * (1 + gap)"), None, C),
    (
        "gamma_choice",
        "γ = 1/‖θ*‖ with",
        change("pseudo_regret", "theta_norm ** 0.5 * (1 + gap)"),
        None,
        S,
    ),
    ("independent_levels", "", breaks("disjoint and independent"), S, C),
    ("independent_levels", "", passes("KernelUCB's dependence"), S, U),
    ("independent_levels", "", change("noise", 2.0, "noise.notna() and index % 2 == 0"), S, C),
    ("independent_levels", "", change("noise", 0.0, "noise.notna()"), S, U),
    ("information_gain", "", change("floor", "gain * 1.01", "index == 5"), S, C),
    ("information_gain", "", breaks("searched spectra"), S, C),
    ("agnostic_bound", "", grows(0.5, 1.0), None, S),
    ("agnostic_bound", "", grows(1.0, 1.0), None, C),
    ("agnostic_bound", "", grows(0.5, 0.5), None, C),
    (
        "agnostic_bound",
        "lower regret at long",
        change("pseudo_regret", "pseudo_regret * 1e4", OURS),
        S,
        C,
    ),
    (
        "agnostic_bound",
        "lower regret at T",
        change("pseudo_regret", 1e4, f"{OURS} and seed >= 0"),
        None,
        C,
    ),
    (
        "agnostic_bound",
        "lower regret at T",
        change("pseudo_regret", -1e4, f"{OURS} and seed >= 0"),
        None,
        S,
    ),
    ("rbf_growth", "", change("gain", "log_horizon ** 2.1"), S, C),
    ("rbf_growth", "", change("gain", "log_horizon ** 2.1", "source == 'ceiling'"), S, U),
    ("rbf_growth", "the comparison", change("gain", "root ** 0.9", "source == 'floor'"), S, U),
    ("rbf_growth", "stated rate of I", change("gain", "log_horizon ** 0.9"), C, S),
    ("rbf_growth", "growth of √d̃", change("root", "log_horizon ** 0.6"), S, C),
    ("rbf_growth", "the ceiling", breaks("the ceiling on d̃"), S, C),
    ("rbf_growth", "growth of √d̃", breaks("the ceiling on d̃"), S, U),
    ("lemmas", "Lemma 5", one_violation("Lemma 5"), None, C),
    ("fast_updates", "", change("different", 1, "index == 2"), U, C),  # too short to be lazy
    ("fast_updates", "", change("all_widths_operations", "2 * operations"), U, S),
    ("fast_updates", "", change("operations", "dense_operations", "index == 1"), U, C),
    ("fast_updates", "", breaks("searched problems"), U, C),
    ("newsfeeds", "", flip_differences, S, C),
    ("newsfeeds", "", change("difference_low", -1.0, "policy == 'lin_ucb'"), S, U),
    ("newsfeeds", "", change("difference_low", -1.0, "policy == 'stay'"), S, U),
    ("newsfeeds", "", change("real", True), S, "not testable"),
    ("newsfeeds", "", change("difference_low", -1.0, "dataset == 'feeds--1'"), S, U),
    ("newsfeeds", "", change("n_arms", 10), S, "not testable"),
    ("flynn_reeb", "", regrets(4.0, 3.0, 2.0, 1.0), None, S),
    ("flynn_reeb", "", regrets(4.0, 2.0, 3.0, 1.0), None, C),
    ("matlab_demo", "", change("pseudo_regret", "uniform - 1"), None, S),
    ("matlab_demo", "", change("pseudo_regret", "uniform + 1"), None, C),
    ("confidence_rules", "", RULES_HOLD, None, S),
    *(("confidence_rules", "", together(RULES_HOLD, breaks(rule)), None, C) for rule in RULES),
    ("confidence_rules", "", passes(*RULES, "two standard deviations"), None, U),
]


@pytest.mark.parametrize(("name", "part", "doctor", "honest", "doctored"), DOCTORS)
def test_doctored_evidence_turns_the_verdict(name, part, doctor, honest, doctored):
    """Where `honest` is None it is a matter of chance at this size, and both turns are listed."""
    claim, evidence = tried(name)

    def verdict(table):
        parts = claim.decide(table)
        (found,) = (
            [p.verdict for p in parts if p.part.startswith(part)] if part else overall(parts)[:1]
        )
        return found

    assert verdict(doctor(evidence)) == doctored
    assert honest in (None, verdict(evidence))


@pytest.mark.parametrize("path", sorted(ROOT.glob("scripts/claims/*.py")), ids=lambda p: p.stem)
def test_every_claim_is_shown_to_give_both_verdicts(path):
    whole = [row[3:] for row in DOCTORS if row[:2] == (path.stem, "")]
    assert {S, C} <= {verdict for pair in whole for verdict in pair}


def test_only_the_parts_as_printed_decide():
    parts = [Part("a", S, "x"), Part("b", U, "y"), Part("c", C, "z", as_printed=False)]
    assert overall(parts) == (U, "x y")
