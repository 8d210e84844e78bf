"""What the study knows about a kind of policy, and how it makes one."""

import inspect
import json
import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import import_module
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from pydantic import create_model

from kernelucb._types import State
from kernelucb.study.arm_table import OnFeatures
from kernelucb.study.game import Environment
from kernelucb.study.palette import PALETTE
from kernelucb.study.settings import NUMBER, Checked, find, require_built_in

__all__ = ["declare"]

Maker = TypeVar("Maker", bound=Callable[..., Any])
Regressor: TypeAlias = Literal["exact", "approximate", "none"]

# What the study gives to a policy whose signature names it.
PROVIDED = ("kernel", "linear_kernel", "horizon", "n_arms", "delta", "seed")
# These two are imported by name, so that a job's hash covers only the policy that it plays.
BUILT_IN, ON_ACTIONS = f"{__name__}.built_in", f"{__name__}.on_actions"
_COLUMNS = ("dataset", "policy", "runs", "on_grid_edge")  # of tuned.csv, beside the parameters


class Traits(NamedTuple):
    """What only some of the built-in policies have to say of themselves."""

    untuned: str | None = None  # where its settings come from, without tuning or a given η
    # It reads arms only through its kernel, if at all. So row numbers can stand for them, with a
    # kernel that looks its values up, which is quicker and changes no choice.
    takes_row_numbers: bool = False
    fixed_arms_only: bool = False
    needs_actions: bool = False  # it chooses among the same named actions in every round
    most_arms: float = math.inf  # on offer in a round
    regressors: int = 1  # it costs at most as much as so many


@dataclass(frozen=True)
class PolicyKind:
    """A declared policy. `parameters` is a model of its arguments other than the provided ones."""

    make: Callable[..., Any]
    label: str
    color: str
    provided: list[str]
    parameters: type[Checked]
    tuned: Mapping[str, Sequence[Any] | None]  # None stands for the config's grid
    regressor: Regressor
    traits: Traits

    @property
    def has_kernel(self) -> bool:
        return "kernel" in self.provided or "linear_kernel" in self.provided

    def build(self, provided: State, parameters: State, playing: Environment | None = None) -> Any:
        """A new policy for an environment's offers. Its parameters get their declared types."""
        checked = self.parameters.model_validate(parameters)
        own = {name: getattr(checked, name) for name in parameters}
        make = partial(self.make, **{name: provided[name] for name in self.provided}, **own)
        if self.traits.needs_actions:
            return import_module(ON_ACTIONS).OnActions(make, playing)
        if playing and playing.arm_table and not self.traits.takes_row_numbers:
            return OnFeatures(make(), playing.arm_table)
        return make()


def declare(
    label: str,
    color: str | None = None,
    *,
    tuned: Mapping[str, Sequence[Any]] | None = None,
    regressor: Regressor = "exact",
) -> Callable[[Maker], Maker]:
    """Tell the study about a policy's class, or about a function that returns a policy.

    The study calls it with those of `kernel`, `linear_kernel`, `horizon`, `n_arms`, `delta` and
    `seed` that its signature names. Its other arguments are parameters, which a config can set.

    Parameters
    ----------
    label : str
        Its name in figures.
    color : str, optional
        Its colour in figures, in any form that Matplotlib reads.
    tuned : mapping from a parameter's name to its values, optional
        What `tuned: true` searches over: numbers, text or None. `gamma` and `eta` need no entry:
        they are tuned on the config's grid whenever the signature names them, and so is the length
        scale of its kernel.
    regressor : {"exact", "approximate", "none"}
        What kernel regression it does. This only sets the estimate of a job's memory and time.

    Returns
    -------
    callable
        A decorator that returns the class or function itself.

    Examples
    --------
    >>> from kernelucb import KernelUCB
    >>> @declare("Greedy", "#56B4E9", tuned={"scale": [0.5, 1, 2]})
    ... def greedy(kernel, seed, gamma=1.0, scale=1.0):
    ...     return KernelUCB(scale * kernel, gamma, eta=0.0, seed=seed)
    """

    def decorate(make: Maker) -> Maker:
        _DECLARED[make] = _described(make, label, color, tuned or {}, regressor, Traits())
        return make

    if not isinstance(label, str):
        raise ValueError('declare takes a label first, as in @declare("My policy")')
    return decorate


def built_in_kind(
    label: str,
    color: str,
    *,
    tuned: Mapping[str, Sequence[Any]] | None = None,
    regressor: Regressor = "exact",
    **traits: Any,
) -> Callable[[Callable[..., Any]], PolicyKind]:
    """Like `declare`, with `Traits`. It leaves the class unmarked, for a user to declare again."""
    return lambda make: _described(make, label, color, tuned or {}, regressor, Traits(**traits))


def _described(
    make: Callable[..., Any],
    label: str,
    color: str | None,
    tuned: Mapping[str, Sequence[Any]],
    regressor: Regressor,
    traits: Traits,
) -> PolicyKind:
    try:
        arguments = dict(inspect.signature(make, eval_str=True).parameters)
    except NameError:  # an annotation that only a type checker can see
        arguments = dict(inspect.signature(make).parameters)
    ancestors = {each.__name__ for each in _ancestors(make)}  # by name, which imports nothing
    if ancestors & {"AutoKernelUCB", "KernelBandit"}:
        traits = traits._replace(untuned="self-tuned")
    if "actions" in arguments and "KernelBandit" in ancestors:
        del arguments["actions"]  # the dataset has them
        traits = traits._replace(needs_actions=True)
    named = [p for p in arguments.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    fields: State = {p.name: _field(p) for p in named if p.name not in PROVIDED}
    grids: State = {name: None for name in ("gamma", "eta") if name in fields}
    for name, values in tuned.items():
        if name not in fields or name in _COLUMNS or not len(values):
            raise ValueError(f"{label} cannot tune {name!r}; give values for a parameter")
        # Jobs are told the values as JSON, so anything else had better fail here.
        text = json.dumps(list(values), allow_nan=False, default=np.generic.item)
        grids[name] = json.loads(text)
    provided = [name for name in PROVIDED if name in arguments]
    model = create_model("Parameters", __base__=_Parameters, **fields)
    shade = color or PALETTE[zlib.crc32(label.encode()) % len(PALETTE)]
    return PolicyKind(make, label, shade, provided, model, grids, regressor, traits)


def _ancestors(make: object) -> tuple[type, ...]:
    return getattr(make, "__mro__", ())


class _Parameters(Checked, arbitrary_types_allowed=True):
    """The base of each policy's model."""


def _field(argument: inspect.Parameter) -> tuple[Any, Any]:
    """An argument's type and default. Without an annotation, a numeric default means a number."""
    kind = argument.annotation
    default = argument.default
    if kind is argument.empty or isinstance(kind, str):
        kind = Annotated[Any, NUMBER] if type(default) in (int, float) else Any
    kind = Annotated[int, NUMBER] if kind is int else kind
    return kind, ... if default is argument.empty else default


_DECLARED: dict[object, PolicyKind] = {}


@cache
def built_in_policies() -> dict[str, PolicyKind]:
    """The kinds that a config can name without a module."""
    members = vars(import_module(BUILT_IN))
    return {name: kind for name, kind in sorted(members.items()) if isinstance(kind, PolicyKind)}


@cache
def policy_kind(kind: str) -> PolicyKind:
    """The policy that a config's `kind` names. An undeclared class tunes what its parent does."""
    if ":" not in kind:
        require_built_in(kind, built_in_policies())
        return built_in_policies()[kind]
    make = find(kind)
    if isinstance(make, PolicyKind):  # a built-in one as a user's, which sees the arms' features
        return replace(make, traits=make.traits._replace(takes_row_numbers=False))
    if make not in _DECLARED:
        parents = (_DECLARED[c].tuned for c in _ancestors(make) if c in _DECLARED)
        own = inspect.signature(make).parameters
        tuned = {name: grid for name, grid in next(parents, {}).items() if grid and name in own}
        declare(kind.rpartition(":")[2], tuned=tuned)(make)
    return _DECLARED[make]
