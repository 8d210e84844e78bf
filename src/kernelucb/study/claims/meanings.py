"""What the columns of a claim's evidence mean. A claim's own `MEANINGS` come before these."""

from types import ModuleType

import pandas as pd

UNDESCRIBED = "The claim's file does not describe it."
_OF_A_SEARCH = {
    "search": "The search that tried this instance. It is empty in a row that the claim lists.",
    "stage": "In a search: “search” for a try, and “confirmation” for a fresh run of the worst "
    "instance. Otherwise, the list that the row is from.",
    "ratio": "What the statement limits, over that limit: above 1 is a violation. For a statement "
    "that is simply true or false, it is 0 or infinite.",
    "instance": "The searched instance in words.",
    "layout": "The seed of whatever is random in the instance itself.",
}
_OF_A_PROBLEM = {
    "dataset": "The instance's name.",
    "seed": "The number of the repetition.",
    "policy": "The policy that played.",
    "horizon": "T, the number of rounds.",
    "rounds": "The number of rounds.",
    "round": "The round, counted from 1.",
    "n_arms": "N, the number of arms on offer.",
    "dimension": "d, the number of a context's coordinates.",
    "gamma": "γ, the regularisation.",
    "eta": "η, the exploration rate.",
    "delta": "δ, the probability with which the statement may fail.",
    "length_scale": "The length scale of the RBF kernel.",
    "fresh": "Whether each round has new contexts.",
    "different": "The rounds in which the policy's choice differs from the other method's.",
    "control_different": "The same for a control with a wrong γ, which has to differ.",
}
_OF_A_RANDOM_INSTANCE = {
    "blocks": "The number of stretches of the horizon, each with its own contexts.",
    "kernel": "The kernel.",
    "spread": "The side of the contexts' cube in length scales or, with the linear kernel, the "
    "size of the largest coordinate over the least.",
    "roughness": "The share of arbitrary values in the means, which raises the norm.",
    "shortest": "The least factor by which a context's features are shortened.",
    "reward_scale": "The factor on the means, whose largest is otherwise 1.",
    "baseline": "Whether the means lie above ½, where the noise is largest.",
    "noisy": "Whether a reward is 0 or 1 at random, or else exactly its mean.",
    "norm_margin": "The bound B that the corrected policy is told, over the true norm.",
    "gain_margin": "The gain Γ that the policy is told, over the instance's own bound on it.",
}
_OF_A_LONG_RUN = {
    "contexts": "Whether the contexts are “fixed” or “changing”.",
    "simulation": "Whether it was played in “bursts” of equal choices, or in single “rounds”.",
    "theta_norm": "‖θ*‖, the norm of the mean reward.",
    "effective_dim": "d̃, the effective dimension of the played contexts.",
    "information_gain": "I, the information gain of the played contexts.",
    "regret": "The best arm's rewards less those that were earned, over all rounds.",
    "pseudo_regret": "The best arm's mean less the played arm's, summed over the rounds.",
    "bound": "Theorem 1's bound as printed, for this run's d̃.",
    "vacuous": "Whether “bound” is at least T, which no regret can exceed.",
    "violated": "Whether “regret” exceeds “bound”.",
    "norm_bound": "B, the bound on the norm that the corrected theorem assumes.",
    "corrected_bound": "The corrected bound. It is a promise only for the corrected policy.",
    "corrected_violated": "Whether “regret” exceeds “corrected_bound”.",
    "norm_free_bound": "The bound of the norm-free policy that is told nothing.",
    "known_gain_bound": "The bound of the norm-free policy that is told the gain.",
}
_SHARED = _OF_A_SEARCH | _OF_A_PROBLEM | _OF_A_RANDOM_INSTANCE | _OF_A_LONG_RUN


def meanings(claim: ModuleType, evidence: pd.DataFrame) -> pd.DataFrame:
    """A row for each column of the evidence."""
    known = _SHARED | getattr(claim, "MEANINGS", {})
    rows = [(column, known.get(column, UNDESCRIBED)) for column in evidence]
    return pd.DataFrame(rows, columns=["column", "meaning"])
