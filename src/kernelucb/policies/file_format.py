"""What a saved policy's file holds.

Version 2 may hold SupKernelUCB's `norm_bound`, and version 3 the columns' names, a rule for η, a
length scale for each feature and a choice's probability. Version 4 may hold a KernelBandit, and has
AutoKernelUCB's rewards in another form. Earlier versions are read as they are.
"""

import os
from typing import TYPE_CHECKING, Any

from kernelucb._arms import Played
from kernelucb._types import State
from kernelucb.confidence import _from_spec, _Rule
from kernelucb.kernels._base import as_kernel
from kernelucb.kernels._specs import from_spec, to_spec
from kernelucb.policies.offers import Offers
from kernelucb.ridge.approximate import Nystrom

if TYPE_CHECKING:
    from kernelucb.policies.policy import Policy

FORMAT, VERSION = "kernelucb policy", 4


def described(policy: "Policy") -> State:
    """All of a policy but its caches, as plain values and arrays."""
    pending, generator = policy._pending, policy._generator
    return {
        "module": type(policy).__module__.removeprefix(f"{__package__}."),
        "class": type(policy).__name__,
        "settings": _plain_settings(policy._settings()),
        "identity": pending.identity,
        "decisions": pending.made,
        "discarded": pending.discarded,
        "dimension": policy._offers.dimension,
        "columns": policy._offers.columns,
        "rng": generator and generator.bit_generator.state,
        "pending": [
            [choice.arm, choice.id, choice.level, played.context, played.row, choice.probability]
            for choice, played in pending.waiting.values()
        ],
        "learnt": policy._state(),
    }


def resume(policy: "Policy", state: State) -> None:
    """Make a policy with these settings the one that `state` describes."""
    policy._restore(state["learnt"])
    policy._offers = Offers(state["dimension"], tuple(state.get("columns") or ()) or None)
    if policy._generator:
        policy._generator.bit_generator.state = state["rng"]
    pending = policy._pending
    pending.identity = state["identity"]
    pending.made, pending.discarded = state["decisions"], state["discarded"]
    pending.waiting = {
        serial: (policy._choice(arm, serial, level, *chance), Played(context, row))
        for arm, serial, level, context, row, *chance in state["pending"]
    }


def _plain_settings(settings: State) -> State:
    """A kernel from outside the library becomes None."""
    if "kernel" in settings:
        settings["kernel"] = to_spec(as_kernel(settings["kernel"]))
    if isinstance(settings.get("approximation"), Nystrom):
        settings["approximation"] = vars(settings["approximation"])
    if isinstance(rule := settings.get("eta"), _Rule):
        settings["eta"] = rule._spec()
    return settings


def settings_of(state: State, path: str | os.PathLike[str], kernel: Any) -> State:
    """The constructor's arguments. `kernel` is one that the file could not hold, or None."""
    settings = dict(state["settings"])
    if settings.get("kernel", False) is None:
        if kernel is None:
            raise ValueError(f"{path} was saved with a foreign kernel; pass load(path, kernel=...)")
        settings["kernel"] = kernel
    elif "kernel" in settings:
        settings["kernel"] = from_spec(settings["kernel"])
    if kernel is not None and kernel != settings.get("kernel"):
        raise ValueError(f"kernel differs from the one stored in {path}; leave it out")
    if isinstance(settings.get("approximation"), dict):
        settings["approximation"] = Nystrom(**settings["approximation"])
    if isinstance(settings.get("eta"), dict):
        settings["eta"] = _from_spec(settings["eta"])
    return settings
