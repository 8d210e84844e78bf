import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kernelucb import GPUCB, SupKernelUCB
from kernelucb._types import Floats, Ints, State
from kernelucb.policies.gp_ucb import agnostic_beta
from kernelucb.policies.uniform import Uniform
from kernelucb.study.analysis import style
from kernelucb.study.analysis.statistics import Interval, log_slope, mean_interval, worst_case
from kernelucb.study.analysis.summaries import with_intervals
from kernelucb.study.analysis.wording import number
from kernelucb.study.claims.context import ClaimContext
from kernelucb.study.claims.verdicts import Part, at_least, at_most, below_zero, holds, rows_with
from kernelucb.study.game import play
from kernelucb.study.simulation.instances import (
    hard_gap,
    largest_gain,
    one_good_arm_in_four,
    orthogonal_arms,
)
from kernelucb.study.simulation.long_runs import (
    PRINTED,
    batched_pulls,
    long_run,
    noiseless_pulls,
    spectrum,
)
from kernelucb.theory import information_gain

TITLE = "The advantage over GP-UCB"
STATEMENT = """For rewards that are not GP draws, the analysis improves on GP-UCB's: regret grows as
√d̃, against I for GP-UCB with its agnostic schedule."""
AMENDMENT = """Only where √γ·‖θ*‖ ≤ 0.43η, which is our condition. Without it, the
counterexample to Theorem 1 contradicts the statement."""
DATA = """8 to 48 orthogonal arms without noise, and 8 to 32 correlated ones with noise, for 10¹³
rounds an arm, at each policy's worst gap; runs on 20 arms with noise at T = 2,000"""

ROUNDS_AN_ARM, NOISE_VARIANCE, DELTA = 10**13, 0.25, 0.05
RIVAL = "gp_ucb_agnostic"
EXACT, NOISY = "orthogonal arms without noise", "correlated arms with noise"


def measure(context: ClaimContext) -> pd.DataFrame:
    return pd.DataFrame(_long_runs(context) + _noisy_runs(context) + _short_runs(context))


def _long_runs(context: ClaimContext) -> list[State]:
    """One arm in eight pays `gap` and the rest nothing, so ‖θ*‖ ≤ 1, and the printed η is safe.

    SupKernelUCB's regret has steps in T/N, as its thresholds halve. So T grows with N.
    """
    rows = []
    for n_arms in context.thinned([8, 16, 24, 32, 48]):
        horizon = ROUNDS_AN_ARM * n_arms
        eta = _agnostic_rate(n_arms, horizon)
        for gap in np.geomspace(1e-6, 0.1, context.count(40, least=16)):
            means = gap * (np.arange(n_arms) % 8 == 7)
            arms = replace(orthogonal_arms(np.ones(n_arms), means), noisy=False)
            pulls = noiseless_pulls(means, horizon, NOISE_VARIANCE, eta)
            theirs = _rival_row(means, pulls, eigenvalues=pulls)
            ours = long_run(arms, PRINTED, horizon, context.rng()).row
            names = {"arms": EXACT, "horizon": horizon, "n_arms": n_arms, "gap": gap}
            rows += [ours | names, theirs | names]
    return rows


def _noisy_runs(context: ClaimContext) -> list[State]:
    """RBF arms one length scale apart, with rewards of 0 or 1. No formula gives these regrets."""
    rows = []
    for n_arms in context.thinned([8, 12, 16, 24, 32]):
        horizon = ROUNDS_AN_ARM * n_arms
        shape = one_good_arm_in_four("RBF", n_arms, changing=False)
        rate = partial(_agnostic_rate, n_arms)
        rng = context.rng(n_arms)
        names = {"arms": NOISY, "horizon": horizon, "n_arms": n_arms}
        for gap in np.geomspace(1, 8, context.count(20)) * hard_gap(horizon, n_arms):
            ours = long_run(shape.with_small_gaps(gap), PRINTED, horizon, rng).row
            rows.append(ours | names | {"gap": gap})
        for gap in np.geomspace(0.5, 4, context.count(6)) * rate(horizon) / ROUNDS_AN_ARM**0.5:
            arms = shape.with_small_gaps(gap)
            pulls = batched_pulls(arms, horizon, NOISE_VARIANCE, rate, rng)
            theirs = _rival_row(arms.means[0], pulls, spectrum(arms.features, pulls))
            rows.append(theirs | names | {"gap": gap})
    return rows


def _rival_row(means: Floats, pulls: Floats | Ints, eigenvalues: Floats) -> State:
    """GP-UCB's row, from its pulls and the eigenvalues of the contexts that it played."""
    return {
        "policy": RIVAL,
        "information_gain": information_gain(eigenvalues, NOISE_VARIANCE),
        "pseudo_regret": pulls @ (means.max() - means),
    }


def _agnostic_rate(n_arms: int, round: int) -> float:
    """GP-UCB's η in this round, for a norm of at most 1."""
    gain = largest_gain(n_arms, NOISE_VARIANCE, ROUNDS_AN_ARM * n_arms)
    return math.sqrt(NOISE_VARIANCE * agnostic_beta(round, 1.0, gain, DELTA))


def _short_runs(context: ClaimContext) -> list[State]:
    rows = []
    horizon = context.count(2000, least=50)
    kernel = {"kind": "rbf", "length_scale": 0.3}
    for seed in range(context.count(30)):
        world = context.synthetic(seed, kernel=kernel, arms=20, dimension=2)
        agnostic = ((world.dataset.theta_norm or 0) ** 2, largest_gain(20, NOISE_VARIANCE, horizon))
        policies = {
            PRINTED: SupKernelUCB(world.kernel, 1.0, horizon=horizon, n_arms=20),
            RIVAL: GPUCB(world.kernel, NOISE_VARIANCE, DELTA, agnostic=agnostic),
            "gp_ucb": GPUCB(world.kernel, NOISE_VARIANCE, DELTA),
            "uniform": Uniform(seed),
        }
        episode = world.episode(context.rng(seed), horizon)
        for name, policy in policies.items():
            regret = play(policy, episode).pseudo_regret.sum()
            names = {"policy": name, "horizon": horizon, "n_arms": 20, "seed": seed}
            rows.append(names | {"pseudo_regret": regret})
    return rows


MEANINGS = {
    "arms": "The family of the instance. It is empty in the short runs.",
    "gap": "How much more a good arm pays than the others.",
}

RULE = """The improvement is real if the two policies' regrets, and not only their bounds, grow at
those rates. Fit each one's worst-case regret ÷ √T as the arms increase. SupKernelUCB's exponent in
d̃ is supported if its 95% interval ends at or below 0.6, and contradicted if it lies above.
GP-UCB's exponent in I is supported if its interval starts at or above 0.9, and contradicted if it
lies below 0.6. On orthogonal arms without noise, GP-UCB's regret follows from its schedule's
formula, so both are also played on correlated arms with noise. The weakest decides. Beside them:
which policy has the lower regret, at each horizon."""


def decide(evidence: pd.DataFrame) -> list[Part]:
    worst = _worst(evidence).sort_values(["arms", "n_arms"])
    ours = rows_with(worst, policy=PRINTED)
    theirs = rows_with(worst, policy=RIVAL)
    parts = []
    for arms in (EXACT, NOISY):
        root = _exponent(rows_with(ours, arms=arms), "effective_dim")
        text = f"On {arms}, SupKernelUCB's regret has exponent {root:.2f} in d̃."
        numbers = {"exponent": f"{root:.2f}"}
        parts.append(Part(f"SupKernelUCB on {arms}", at_most(root, 0.6), text, numbers=numbers))
        linear = _exponent(rows_with(theirs, arms=arms), "information_gain")
        text = f"GP-UCB's has exponent {linear:.2f} in I."
        numbers = {"exponent": f"{linear:.2f}"}
        parts.append(
            Part(f"GP-UCB on {arms}", at_least(linear, 0.9, margin=0.3), text, numbers=numbers)
        )
    factor = (theirs["pseudo_regret"].to_numpy() / ours["pseudo_regret"].to_numpy()).min()
    short = evidence.dropna(subset="seed")
    horizon = number(short["horizon"].max())
    regret = short.pivot(index="seed", columns="policy", values="pseudo_regret")
    difference = mean_interval(regret[PRINTED] - regret[RIVAL])
    return [
        *parts,
        Part(
            "lower regret at long horizons",
            holds(factor > 1),
            f"GP-UCB's worst case is at least {number(factor)} times SupKernelUCB's.",
            False,
            {"factor": number(factor)},
        ),
        Part(
            f"lower regret at T = {horizon}",
            below_zero(difference),
            f"SupKernelUCB's regret less GP-UCB's is {difference:.1f}.",
            False,
            {"horizon": horizon, "difference": f"{difference:.1f}"},
        ),
    ]


def _exponent(worst: pd.DataFrame, column: str) -> Interval:
    return log_slope(worst[column], worst["over_root"])


def _worst(evidence: pd.DataFrame) -> pd.DataFrame:
    rows = worst_case(
        evidence.dropna(subset="gap"), ["arms", "policy", "n_arms"], "gap", "pseudo_regret"
    )
    return rows.assign(over_root=rows["pseudo_regret"] / np.sqrt(rows["horizon"]))


def tabulate(evidence: pd.DataFrame) -> pd.DataFrame:
    runs = pd.concat([evidence.dropna(subset="seed"), _worst(evidence)])
    runs["arms"] = runs["arms"].fillna("random RBF arms with noise")
    return with_intervals(runs, ["policy", "horizon", "n_arms", "arms"], ["pseudo_regret"])


CAPTION = """Does the better rate show in regret? Left: at long horizons, each policy's worst case
as the dimension grows. Circles are orthogonal arms without noise, and crosses correlated arms with
noise, one run each. Right: at an ordinary horizon, SupKernelUCB and the agnostic GP-UCB are both
near uniform play, and GP-UCB's usual schedule is far better. Bars are 95% intervals over seeds."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    left, right = style.panels(figure, 2)
    table = tabulate(evidence).query(f"horizon < {ROUNDS_AN_ARM}")
    for (arms, policy), rows in _worst(evidence).groupby(["arms", "policy"]):
        growth = rows["over_root"] / rows["over_root"].iloc[0]
        marker = "x" if arms == NOISY else "o"
        left.plot(rows["n_arms"], growth, marker=marker, **style.policy_style(policy))
    left.set(xlabel="number of arms", ylabel="worst-case regret ÷ √T, relative to 8 arms")
    looks = [style.policy_style(policy) for policy in table["policy"]]
    mean = table["pseudo_regret_mean"]
    colors = [look["color"] for look in looks]
    labels = [look["label"].replace(", ", ",\n") for look in looks]
    right.barh(labels, mean, xerr=table["pseudo_regret_high"] - mean, color=colors)
    right.set(xlabel=f"pseudo-regret at T = {number(table['horizon'].max())}")
    style.legend(figure)
