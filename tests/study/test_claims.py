"""Doctored evidence turns the verdict of every part of every claim."""

import functools

import numpy as np
import pandas as pd
import pytest
from workflows import ROOT

from kernelucb.trial.claim import Trial, load_claim
from kernelucb.trial.verdicts import Part, overall

TOTALS = pd.DataFrame(
    {"dataset": "feeds", "horizon": 10, "policy": policy, "seed": seed, "pseudo_regret": regret}
    for policy, base in (("kernel_ucb", 10), ("lin_ucb", 20), ("context_free", 30))
    for seed, regret in enumerate(base * np.array([1.0, 1.1, 1.2]))
)
FEEDS = [{"name": "feeds", "kind": "generated_feeds", "pool": 11}]


@functools.cache
def tried(name):
    claim = load_claim(ROOT / f"scripts/claims/{name}.py")
    evidence = claim.measure(Trial(name, 0.02, FEEDS, TOTALS))
    if name in ("theorem_1", "independent_levels"):  # a rate needs more runs than a test can afford
        evidence = pd.concat([evidence] * 80, ignore_index=True)
    return claim, evidence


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


S, C, U = "supported", "contradicted", "inconclusive"
OURS = "policy == 'sup_kernel_ucb'"
DOCTORS = [  # claim, part ("" for the whole), doctor, honest verdict, doctored verdict
    ("kernel_trick", "", change("width", 1e-6, "index == 3"), S, C),
    ("linear_case", "", change("different", 1, "index == 0"), S, C),
    ("linear_case", "", change("control_different", 0), S, U),
    ("linear_case", "", change("effective_dim", "dimension + 1", "index == 0"), S, C),
    ("gp_ucb_special_case", "", change("different", 1, "index == 0"), S, C),
    ("gp_ucb_special_case", "", change("control_different", 0), S, U),
    ("subspace", "", change("effective_dim", "subspace + 1", "index == 0"), S, C),
    ("subspace", "regret ignores", change("pseudo_regret", "dimension * 1.0"), None, C),
    ("subspace", "regret ignores", change("pseudo_regret", "subspace * 1.0"), None, S),
    ("polynomial_decay", "", change("printed", "corrected", "alpha < 2"), C, S),
    ("polynomial_decay", "the printed limit for", change("printed", 0.5), S, C),
    ("polynomial_decay", "the limit with", change("corrected", "printed"), S, C),
    ("theorem_1", "", change("violated", True, f"{OURS} and horizon == 1e14 and seed == 0"), S, C),
    ("theorem_1", "", change("violated", False, "policy == 'uniform'"), S, U),
    ("theorem_1", "", change("violated", False, "policy == 'sup_kernel_ucb_broken'"), S, U),
    ("theorem_1", "", lambda evidence: evidence.drop_duplicates(), S, U),
    ("theorem_1", "", lambda evidence: evidence.query("horizon <= 1e8"), S, "vacuous"),
    ("regret_rate", "rate in T", change("pseudo_regret", "horizon ** 0.7"), S, C),
    ("regret_rate", "rate in d̃", change("pseudo_regret", "effective_dim * 1.0"), S, C),
    ("gamma_choice", "", change("value", "theta_norm ** 0.5"), C, S),
    ("gamma_choice", "", change("value", "horizon", "horizon > 0"), C, "vacuous"),
    ("gamma_choice", "printed bound,", change("value", "theta_norm"), S, C),
    ("gamma_choice", "norm inside", change("value", "theta_norm"), S, C),
    ("gamma_choice", "measured", change("value", "theta_norm"), None, C),
    ("gamma_choice", "measured", change("value", "theta_norm ** 0.5"), None, S),
    ("independent_levels", "", change("misfiled", 1, "index == 0"), S, C),
    ("independent_levels", "", change("dependent", True, "index == 0"), S, C),
    ("independent_levels", "", change("dependent", False), S, U),
    ("independent_levels", "", change("missed", True, "index < 200"), S, C),
    ("independent_levels", "", change("noise", 2.0, "index < 200"), S, C),
    ("information_gain", "", change("floor", "gain * 1.01", "index == 5"), S, C),
    ("agnostic_bound", "", change("bound", "effective_dim"), S, C),
    ("agnostic_bound", "", change("gp_bound", "gain ** 0.5"), S, C),
    ("agnostic_bound", "lower", change("pseudo_regret", 1e4, OURS), None, C),
    ("agnostic_bound", "lower", change("pseudo_regret", -1e4, OURS), None, S),
    ("rbf_growth", "growth of I", change("gain", "log(horizon) ** 0.5"), U, S),
    ("rbf_growth", "growth of √d̃", change("root", "log(horizon) ** 3"), None, C),
    ("rbf_growth", "growth of √d̃", change("root", "log(horizon) ** 0.4"), None, S),
    ("fast_updates", "", change("different", 1, "index == 2"), U, C),  # too short to be lazy
    ("fast_updates", "", change("all_widths_operations", "2 * operations"), U, S),
    ("fast_updates", "", change("operations", "dense_operations", "index == 1"), U, C),
    ("newsfeeds", "", flip_differences, S, C),
    ("newsfeeds", "", change("difference_low", -1.0, "policy == 'lin_ucb'"), S, U),
    ("newsfeeds", "", change("real", True), S, "not testable"),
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


def test_every_claim_has_a_doctor():
    files = {path.stem for path in (ROOT / "scripts/claims").glob("*.py")}
    assert files == {name for name, *_ in DOCTORS}


def test_only_the_parts_as_printed_decide():
    parts = [Part("a", S, "x"), Part("b", U, "y"), Part("c", C, "z", as_printed=False)]
    assert overall(parts) == (U, "x; y")
