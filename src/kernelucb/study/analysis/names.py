"""What readers see in place of the identifiers of columns and datasets."""

import re

_DATASETS = {
    "linear_fixed": "Linear, fixed",
    "linear_fresh": "Linear, fresh",
    "subspace": "Subspace",
    "rbf_fixed": "RBF, fixed",
    "rbf_fresh": "RBF, fresh",
    "matern_fixed": "Matérn, fixed",
    "discontinuous": "Discontinuous",
    "newsfeed_like": "Generated feeds",
    "digits": "Digits",
    "counterexample_short_arm": "Short best arm",
    "counterexample_small_gap": "Small gap",
    "counterexample_large_gamma": "Large γ",
    "counterexample_rbf": "Close pair, RBF",
    "counterexample_changing": "Changing contexts",
}
_FEED_TASKS = {"": "", "_all": ", all on offer", "_embedded": ", all, embedded"}
_HEADERS = {
    "as_printed": "Decides the claim",
    "bound_over_T": "Bound ÷ T",
    "cpu_seconds": "CPU seconds",
    "eta_over_root_gamma": "η/√γ",
    "horizon": "Horizon T",
    "largest_regret_over_bound": "Largest regret ÷ bound",
    "least_gain_over_floor": "Least gain ÷ floor",
    "learns_from": "Learns from T",
    "least_corrected_over_regret": "Least corrected bound ÷ regret",
    "least_printed_over_regret": "Least printed bound ÷ regret",
    "corrected_below_T_from": "Corrected bound below T from",
    "printed_below_T_from": "Printed bound below T from",
    "n_arms": "Arms on offer",
    "on_grid_edge": "On the grid's edge",
    "over_reference": "Regret ÷ the reference's",
    "peak_mb": "Peak MB",
    "relative_regret": "Regret ÷ the best",
    "time": "Time ÷ the reference's",
    "why_no_bound": "Why there is no bound",
    "worst_over_reference": "The same at its worst",
    "worst_relative_regret": "At its worst",
}
_WORDS = {
    "pseudo_regret": "pseudo-regret",
    "half_width": "half-width",
    "effective_dim": "d̃",
    "theta_norm": "‖θ*‖",
    **{"alpha": "α", "gamma": "γ", "delta": "δ", "epsilon": "ε", "eta": "η"},
    **{"beta": "β", "kappa": "κ", "lambda": "λ", "nu": "ν", "rho": "ρ", "sigma": "σ", "tau": "τ"},
}


def header(column: str) -> str:
    """A column's name in words.

    >>> header("pseudo_regret"), header("gamma"), header("matched_rounds")
    ('Pseudo-regret', 'γ', 'Matched rounds')
    """
    if column in _HEADERS:
        return _HEADERS[column]
    words = symbol(column)
    return words[0].upper() + words[1:] if words[:2].isascii() and words else words


def symbol(name: str) -> str:
    """A parameter's or a column's name inside a sentence.

    >>> symbol("epsilon"), symbol("half_life")
    ('ε', 'half life')
    """
    known = rf"(?<![a-z])(?:{'|'.join(_WORDS)})(?![a-z])"
    return re.sub(known, lambda match: _WORDS[match[0]], name).replace("_", " ")


def dataset_title(name: str) -> str:
    """The title of one of the study's datasets. Any other keeps its name.

    >>> dataset_title("newsfeeds_food_all"), dataset_title("digits--2"), dataset_title("my_data")
    ('Real feeds, food, all on offer', 'Digits, copy 2', 'my_data')
    """
    if copy := re.fullmatch(r"(.+)--(\d)", name):
        return f"{dataset_title(copy[1])}, copy {copy[2]}"
    if real := re.fullmatch(r"newsfeeds_([a-z]+)(|_all|_embedded)", name):
        return f"Real feeds, {real[1]}{_FEED_TASKS[real[2]]}"
    return _DATASETS.get(name, name)
