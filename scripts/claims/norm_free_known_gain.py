from typing import Any

import pandas as pd

from kernelucb.study.analysis import bound_plots
from kernelucb.study.claims.search import Between
from kernelucb.study.simulation.long_runs import KNOWN_GAIN, PRINTED, UNIFORM
from kernelucb_workflow.claims.trials import BoundTrial

SOURCE = "this project"
TITLE = "Our Theorem 3, for a known gain"
STATEMENT = """Given the worst-case information gain Γ, but no bound on the norm, SupKernelUCB with
less regularisation in its coarse levels has regret Õ((1 + √γ‖θ*‖)·√(ΓT))."""
DATA = """Theorem 1's counterexamples, and a search over ‖θ*‖, γ, N, four kernels, fixed and
changing contexts, T from 10¹² to 10¹⁵, and a Γ that is up to 1,000 times too large"""

TRIAL = BoundTrial(
    KNOWN_GAIN,
    bound="known_gain_bound",
    controls={"uniform play": UNIFORM, "the printed policy": PRINTED},
    tries=1000,
    more_variables={"gain_margin": Between(1, 1000, ordinary=(1, 2))},
)


measure = TRIAL.measure


RULE = """The article has a proof. It is judged as `norm_free` is. Γ is the lesser of two
ceilings: the gain of T even pulls of orthogonal arms as long as the longest, and that of T pulls of
every context."""


decide = TRIAL.decide
tabulate = TRIAL.tabulate


CAPTION = """Does the bound hold for a policy that knows only the worst-case gain? Left: on the
counterexample to Theorem 1. Lines are medians, and bands span the middle 95% of the runs. Right:
one dot for each instance of the searches. The controls cross the bound, and the policy does not."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    bound_plots.trial(figure, evidence, TRIAL.policy, TRIAL.controls.values())
