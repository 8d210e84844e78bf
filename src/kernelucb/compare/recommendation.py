"""Which policy to use on a user's table, in plain words, with the parameters to save."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from kernelucb.compare.config import KERNELS, SELF_TUNED, name_of
from kernelucb.compare.offline import CONSTANT, RESOLUTION, Evaluation
from kernelucb.study.analysis.statistics import Interval, around, mean_interval
from kernelucb.study.analysis.wording import in_a_sentence, interval, interval_parts, number
from kernelucb.study.game import Dataset
from kernelucb.text import printable, quoted

Parameters: TypeAlias = dict[str, Any]  # a policy's gamma, eta and the like


class Recommendation(NamedTuple):
    """KernelBandit, unless another policy that can be saved is clearly better.

    `kind` is None if the run had none of those. `options` has each one's `parameters`, and in
    `score` a sentence on what it earned.
    """

    text: str
    kind: str | None = None
    parameters: Parameters | None = None
    is_clear: bool = False  # whether the data show it to be a good choice
    options: dict[str, dict[str, Any]] | None = None


def from_runs(
    dataset: Dataset,
    totals: pd.DataFrame,
    kinds: dict[str, str],
    parameters: dict[str, Parameters],
    labels: dict[str, str] | None = None,
) -> Recommendation:
    """For a labelled table or a table of items. `parameters` has each tuned policy's γ and η."""
    default = next((p for p, kind in kinds.items() if kind == SELF_TUNED), None)
    usable = [
        p
        for p in kinds
        if kinds[p] == SELF_TUNED or (kinds[p] in KERNELS and "eta" in parameters[p])
    ]
    if not usable:
        return Recommendation("")
    horizon = int(totals["horizon"].max())
    losses = totals.pivot(index="seed", columns="policy", values="pseudo_regret") / horizon

    def beats(policy: str, other: str) -> bool:
        return bool(mean_interval(losses[other] - losses[policy]).low > 0)

    def name(policy: str) -> str:
        is_only = policy in usable and list(kinds.values()).count(kinds[policy]) == 1
        if is_only:
            return name_of(kinds[policy])
        return in_a_sentence((labels or {}).get(policy, policy))

    ahead = [policy for policy in usable if default is None or beats(policy, default)]
    best = str(losses[ahead].mean().idxmin() if ahead else default)
    describe = _against_the_commonest_class if "labels" in dataset.data else _against_the_best_item
    text, is_clear = describe(dataset, name(best), losses[best], horizon)
    leader = str(losses.mean().idxmin())
    rivals = usable if leader in usable else [*usable, leader]
    if leader not in usable and (beats(leader, best) or ":" in kinds[leader]):
        lead = interval(*mean_interval(losses[best] - losses[leader]))
        text = (
            f"The least regret is that of {name(leader)}, which earns {lead} a round more than "
            f"{name(best)}, but cannot be saved as a state. Of the policies that can, "
            f"{text[0].lower()}{text[1:]}"
        )
        rivals = usable
    if default and kinds[best] != SELF_TUNED:
        text += " With its settings for this table, it is clearly ahead of KernelBandit."
    rivals = [*rivals, *(p for p in losses if ":" in kinds[p] and p != leader)]  # the user's own
    level = [policy for policy in rivals if policy != best and not beats(best, policy)]
    if level:
        names = " or ".join(dict.fromkeys(map(name, level)))
        text += f" These runs do not separate it from {names}."
    if kinds[best].startswith("approximate"):
        text += " The runs were allowed to approximate."
    offset, scale = dataset.data.get("unit", (0.0, 1.0))
    options: dict[str, dict[str, Any]] = {
        kinds[policy]: {
            "parameters": {"gamma": 1.0} | parameters[policy] | {"offset": offset, "scale": scale},
            "score": f"In new runs it lost {interval(*mean_interval(losses[policy]))} a round.",
        }
        for policy in sorted(usable, key=lambda policy: policy == best)  # the best wins its kind
    }
    return Recommendation(text, kinds[best], options[kinds[best]]["parameters"], is_clear, options)


def from_log(log: Dataset, evaluation: Evaluation) -> Recommendation:
    """By the doubly robust estimates. One that rests on a few rows decides nothing."""
    table = evaluation.table.query("estimator != 'snips'").set_index("policy")
    options = {
        kind: {"parameters": parameters, "score": _held_out(table.loc[kind])}
        for kind, parameters in evaluation.parameters.items()
    }
    rivals = table.loc[list(options)].query("lead_low > 0 and not few_rows and not too_thin")
    kind = str(rivals["value"].idxmax()) if len(rivals) else SELF_TUNED
    own = table.loc[kind]
    logging = table.loc["logging"]
    parameters = evaluation.parameters[kind]
    if own["too_thin"] or own["few_rows"]:
        few = "The estimates rest on too few rows; log more decisions, or more random ones."
        reason = too_thin(log, own["rows_needed"]) if own["too_thin"] else few
        text = f"No policy can be recommended. {reason}"
        return Recommendation(text, kind, parameters, options=options)
    reason = "it is clearly ahead of KernelBandit" if len(rivals) else "no other is clearly better"
    text = (
        f"Use {name_of(kind)}, since {reason}. On the later half of the log, it would have earned "
        f"about {number(own['value'])} a round, and the logging policy earned "
        f"{number(logging['value'])}."
    )
    can_compare = kind != CONSTANT and not table.loc[CONSTANT, "few_rows"]
    if can_compare:
        gain = Interval.of(own, "gain")
        text += (
            " The best constant choice of the earlier half would have earned "
            f"{number(table.loc[CONSTANT, 'value'])}. {_how_sure(gain, 'that constant choice')}"
        )
    elif kind != CONSTANT:
        text += " Too few rows show what the best constant choice would have earned."
    if logging["low"] > own["high"]:
        text = f"Keep the logging policy, which is clearly ahead. Otherwise: {text}"
    is_clear = kind == CONSTANT or bool(can_compare and own["gain_low"] > 0)
    return Recommendation(text, kind, parameters, is_clear, options)


def _held_out(row: pd.Series) -> str:
    if row["few_rows"]:
        return "Its held-out score rests on too few rows to be given."
    earned = interval(row["value"], row["low"], row["high"])
    return f"Held out: trained on the earlier half, it earns {earned} a round on the later half."


def too_thin(log: Dataset, needed: float) -> str:
    """What to tell the owner of a log that cannot rank policies."""
    return (
        f"The log is too thin to rank policies: it has {len(log.data['rewards']):,} rows, and "
        f"would need about {needed:,.0f} like them to show that one earns {RESOLUTION:.0%} more."
    )


def _against_the_commonest_class(
    dataset: Dataset, name: str, losses: pd.Series, horizon: int
) -> tuple[str, bool]:
    """Seeds only reshuffle the table, so its own sampling error is added to theirs."""
    counts = np.bincount(dataset.data["labels"])
    rows = counts.sum()
    right = 1 - float(losses.mean())
    constant = counts.max() / rows
    # A row's gain is 1, 0 or −1. Its variance is largest if the two are seldom right together.
    differing = min(right + constant, 2 - right - constant)
    variance = losses.var() / len(losses) + (differing - (right - constant) ** 2) / rows
    gain = around(100 * (right - constant), 100 * math.sqrt(variance), len(losses) - 1)
    always = f"always choosing {quoted(printable(dataset.data['names'][counts.argmax()]))}"
    opening = f"Use {name}." if gain.low > 0 else f"No policy clearly beats {always}."
    repeats = ""
    if horizon > rows:
        repeats = (
            f" But the table's {rows:,} rows came more than once, so a policy may only have "
            f"remembered them. To rule that out, set the horizon to {rows:,}."
        )
    return (
        f"{opening} Starting from nothing, and told only whether each choice was right, "
        f"{'it' if gain.low > 0 else name} was right in {right:.0%} of {horizon:,} rounds. The "
        f"best constant choice, {always}, is right in {constant:.0%}. "
        f"{_how_sure(gain, 'that', ' percentage points')}{repeats}"
    ), bool(gain.low > 0)


def _against_the_best_item(
    dataset: Dataset, name: str, losses: pd.Series, horizon: int
) -> tuple[str, bool]:
    """Nothing can beat the best item here, so the policy is also set against a random one."""
    means = np.sort(dataset.data["means"])
    offered = dataset.n_arms
    # The chance that the item at each place is the best of those on offer, from the top down.
    places = np.arange(len(means), 1, -1)
    at_most = np.append(1.0, np.cumprod((places - offered).clip(0) / places))
    best = float(means[::-1] @ -np.diff(at_most, append=0.0))
    top = quoted(printable(dataset.data["names"][dataset.data["means"].argmax()]))
    which = f"constant choice, {top}," if offered == len(means) else "item on offer"
    gain = mean_interval(best - losses - means.mean())
    opening = f"Use {name}." if gain.low > 0 else "No policy clearly beats choosing at random."
    return (
        f"{opening} Starting from nothing, {'it' if gain.low > 0 else name} earned "
        f"{number(best - losses.mean())} a round over {horizon:,} rounds. The best {which} is "
        f"known only in hindsight, and earns {interval(*mean_interval(losses))} more. "
        f"{_how_sure(gain, 'a random choice')}"
    ), bool(gain.low > 0)


def _how_sure(gain: Interval, over: str, unit: str = "") -> str:
    if math.isclose(gain.low, gain.high):
        return f"The gain over {over} is {number(gain.mean)}{unit} in every run, with no noise."
    if gain.low > 0:
        verdict = "the gain is clear"
    elif gain.high < 0:
        verdict = "it is clearly a loss"
    else:
        verdict = "it may be chance"
    mean, low, high = interval_parts(*gain)
    sure = f"with 95% confidence from {low} to {high}"
    return f"The gain over {over} is {mean}{unit}, {sure}, so {verdict}."
