"""An entry of a config's `policies`, and the variants that its lists of values stand for."""

import json
import math
import re
from itertools import product
from typing import Any, NamedTuple, Self

import pydantic

from kernelucb._types import State
from kernelucb.kernels import RBF, Linear
from kernelucb.study.analysis.labels import check_maths
from kernelucb.study.analysis.names import symbol
from kernelucb.study.policies._declaration import policy_kind
from kernelucb.study.settings import Checked, Name, NonNegative, Positive, Text

SHARED = ("gamma", "eta", "length_scale_factor")  # the config knows these of any policy
_EXAMPLE: State = {"kernel": RBF(), "linear_kernel": Linear()}  # a run to try a policy's entry on
_EXAMPLE |= {"horizon": 100, "n_arms": 10, "delta": 0.05, "seed": 0}
_MOST_VARIANTS = 100


class Variant(NamedTuple):
    """One combination of an entry's lists. `entry` is that entry, with these values in it."""

    entry: Any
    written: Any  # the entry as the config has it
    swept: list[str]  # the parameters that have a list there


class PolicyEntry(Checked, extra="allow"):
    """Any further key is a parameter of the policy, and is checked by its annotation there."""

    name: Name
    kind: Text
    tuned: bool = False
    label: Text | None = None
    gamma: Positive | None = None
    eta: NonNegative | None = None
    length_scale_factor: Positive | None = None

    _variant: Variant = pydantic.PrivateAttr(Variant(None, None, []))

    @property
    def parameters(self) -> State:
        """Uniform play may be given γ and η like the other built-in kinds, and ignores them."""
        keys = {"gamma", "eta", "label"} if self._takes_a_label else {"gamma", "eta"}
        shared = self.model_dump(include=keys, exclude_none=True)
        return ({} if self.kind == "uniform" else shared) | (self.model_extra or {})

    @property
    def pinned(self) -> list[str]:
        """The parameters that tuning would pick, if the entry did not give them."""
        given = [name for name in policy_kind(self.kind).tuned if name in self.parameters]
        stretch = ["length_scale_factor"] if self.length_scale_factor else []
        return [*given, *stretch] if self.tuned else []

    @property
    def written_name(self) -> str:
        """The name in the config, which all the variants of a sweep share."""
        return str(self._variant.written["name"]) if self._variant.swept else self.name

    @property
    def swept(self) -> State:
        """This variant's value of each parameter that has a list in the config."""
        return self._shown(self._variant.swept)

    def as_written(self) -> State:
        """The entry that a config needs in order to give this one, and its other variants."""
        return self._variant.written if self._variant.swept else self.model_dump(exclude_unset=True)

    def title(self, base: str | None = None) -> str:
        """Its name in figures, with the values that set it apart: "KernelUCB (γ = 1)"."""
        own = None if self._takes_a_label else self.label
        values = self.swept | ({} if own else self._shown(self.pinned))
        listed = ", ".join(f"{symbol(name)} = {_short(value)}" for name, value in values.items())
        base = base or own or policy_kind(self.kind).label
        return f"{base} ({listed})" if listed else base

    @property
    def untuned_origin(self) -> str:
        """Where its parameters come from if no search picks them."""
        kind = policy_kind(self.kind)
        if not kind.parameters.model_fields or kind.traits.untuned == "self-tuned":
            return kind.traits.untuned or "none"
        if self.tuned or self.eta is not None or ":" in self.kind:
            return "fixed"
        return kind.traits.untuned or ("theory" if "eta" in kind.tuned else "fixed")

    @property
    def _takes_a_label(self) -> bool:
        return "label" in policy_kind(self.kind).parameters.model_fields

    def _shown(self, names: list[str]) -> State:
        """These parameters' values, as one cell of a table each."""
        shown, model = {}, policy_kind(self.kind).parameters
        checked = model.model_validate(self._first_grid_point() | self.parameters)
        for name in names:
            value = getattr(self if name in SHARED else checked, name)
            is_plain = isinstance(value, int | float | str)
            shown[name] = value if is_plain else json.dumps(self.parameters.get(name))
        return shown

    def _first_grid_point(self) -> State:
        grids = policy_kind(self.kind).tuned if self.tuned else {}
        return {name: values[0] if values else 1.0 for name, values in grids.items()}

    @pydantic.model_validator(mode="after")
    def _policy_can_be_built(self) -> Self:
        """Make one policy now, so that a bad parameter shows before any job starts."""
        kind = policy_kind(self.kind)
        if self.tuned and not kind.tuned and self.kind != "uniform":
            raise ValueError("it has nothing to tune; give it a gamma or an eta, or declare a grid")
        if self.length_scale_factor and not kind.has_kernel:
            raise ValueError("it has no kernel; remove length_scale_factor")
        kind.build(_EXAMPLE, self._first_grid_point() | self.parameters)
        check_maths(self.title())
        return self


def variants(written: Any) -> list[Variant]:
    """An entry for each combination of the values that its parameters list.

    An entry that is malformed is passed on as it is, for `PolicyEntry` to say what is wrong.
    """
    if not (isinstance(written, dict) and {"name", "kind"} <= written.keys()):
        return [Variant(written, written, [])]
    try:
        lists = _lists(written)
    except ValueError as error:
        raise ValueError(f"config.policies[{written['name']}]: {error}") from None
    found = []
    for point in product(*map(enumerate, lists.values())):
        pairs = list(zip(lists, point, strict=True))
        ending = "".join(f"-{key}_{_in_a_name(*place_and_value)}" for key, place_and_value in pairs)
        values = {key: value for key, (_, value) in pairs}
        name = {"name": f"{written['name']}{ending}"} if lists else {}
        found.append(Variant(written | values | name, written, list(lists)))
    return found


def _lists(entry: State) -> dict[str, list[Any]]:
    own_keys = ("name", "kind", "tuned", "label")
    lists = {k: v for k, v in entry.items() if isinstance(v, list) and k not in own_keys}
    if lists:
        kind = policy_kind(str(entry["kind"]))
        lists = {k: v for k, v in lists.items() if k in SHARED or not kind.takes_a_list(k, v)}
    if empty := [key for key, values in lists.items() if not values]:
        raise ValueError(f"the list for {empty[0]} is empty; give at least one value")
    if (count := math.prod(map(len, lists.values()))) > _MOST_VARIANTS:
        raise ValueError(f"its lists make {count:,} variants, and the limit is {_MOST_VARIANTS}")
    return lists


def _in_a_name(place: int, value: Any) -> str:
    """The value if it fits a file's name, as 0p5 for 0.5, and otherwise its place in the list."""
    text = str(value).replace(".", "p")
    return text if re.fullmatch(r"[\w-]{1,20}", text) else f"no{place + 1}"


def _short(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
