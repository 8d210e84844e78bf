"""Kernels as plain data, for config files and saved policies."""

import dataclasses

from kernelucb._types import State
from kernelucb.kernels._base import Columns, Constant, Kernel, Product, Sum
from kernelucb.kernels._dot_product import Linear, Polynomial
from kernelucb.kernels._stationary import RBF, Delta, Matern

KINDS: dict[str, type[Kernel]] = {
    "linear": Linear,
    "polynomial": Polynomial,
    "rbf": RBF,
    "matern": Matern,
    "delta": Delta,
    "constant": Constant,
    "sum": Sum,
    "product": Product,
    "columns": Columns,
}


def to_spec(kernel: Kernel) -> State | None:
    """The kernel as nested dicts, or None if any part of it is not listed in `KINDS`."""
    kind = next((name for name, cls in KINDS.items() if type(kernel) is cls), None)
    if kind is None or not dataclasses.is_dataclass(kernel):
        return None
    spec: State = {"kind": kind}
    for field in dataclasses.fields(kernel):
        value = getattr(kernel, field.name)
        spec[field.name] = to_spec(value) if isinstance(value, Kernel) else value
    return None if any(value is None for value in spec.values()) else spec


def from_spec(spec: State) -> Kernel:
    settings = {k: from_spec(v) if isinstance(v, dict) else v for k, v in spec.items()}
    kind = settings.pop("kind", None)
    if kind not in KINDS:
        raise ValueError(f"unknown kernel {kind!r}; choose from {', '.join(KINDS)}")
    try:
        return KINDS[kind](**settings)
    except TypeError as error:
        raise ValueError(f"kernel {kind}: {error}") from None
