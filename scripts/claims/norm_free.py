from typing import Any

import pandas as pd

from kernelucb.study.analysis import bound_plots
from kernelucb.study.simulation.long_runs import NORM_FREE, PRINTED, UNIFORM
from kernelucb_workflow.claims.trials import BoundTrial

SOURCE = "this project"
TITLE = "Our Theorem 4, with nothing known"
STATEMENT = """Without a bound on the norm, SupKernelUCB with less regularisation in its coarse
levels has regret Õ((1 + γ‖θ*‖²)·√(I·T)), for the information gain I of the played contexts."""
DATA = """Theorem 1's counterexamples, and a search over ‖θ*‖, γ, N, four kernels, fixed and
changing contexts, and T from 10¹² to 10¹⁵"""

TRIAL = BoundTrial(
    NORM_FREE,
    bound="norm_free_bound",
    controls={"uniform play": UNIFORM, "the printed policy": PRINTED},
    tries=500,
)


measure = TRIAL.measure


RULE = """The article has a proof. Each instance is judged alone, and one that breaks the bound more
often than δ allows contradicts it. It is supported if no counterexample's run breaks it, if the
search's worst instance keeps the exact 95% interval of its rate within δ on fresh runs, and if the
same search catches both controls. Below T = 10¹², the bound is seldom under T."""


decide = TRIAL.decide
tabulate = TRIAL.tabulate


CAPTION = """Does the bound hold for a policy that is told nothing? Left: on the counterexample to
Theorem 1. Lines are medians, and bands span the middle 95% of the runs. Right: one dot for each
instance of the searches. The controls cross the bound, and the norm-free policy does not."""


def draw(figure: Any, evidence: pd.DataFrame) -> None:
    bound_plots.trial(figure, evidence, TRIAL.policy, TRIAL.controls.values())
