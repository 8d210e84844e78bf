"""Kernels as plain data, for config files and saved policies."""

import dataclasses
import importlib
import pkgutil
from functools import cache
from inspect import isabstract
from pathlib import Path

from kernelucb._types import State
from kernelucb.kernels._base import Foreign, Kernel


@cache
def _kinds() -> dict[str, type[Kernel]]:
    """Every dataclass of this package that is a kernel, under its name in lower case."""
    files = pkgutil.iter_modules([str(Path(__file__).parent)])
    modules = (importlib.import_module(f"{__package__}.{file.name}") for file in files)
    classes = (c for m in modules for c in vars(m).values() if isinstance(c, type))
    kernels = (c for c in classes if issubclass(c, Kernel) and dataclasses.is_dataclass(c))
    return {c.__name__.lower(): c for c in kernels if c is not Foreign and not isabstract(c)}


def to_spec(kernel: Kernel) -> State | None:
    """The kernel as nested dicts, or None if any part of it is not a kernel of this package."""
    kind = type(kernel).__name__.lower()
    if _kinds().get(kind) is not type(kernel) or not dataclasses.is_dataclass(kernel):
        return None
    spec: State = {"kind": kind}
    for field in dataclasses.fields(kernel):
        value = getattr(kernel, field.name)
        spec[field.name] = to_spec(value) if isinstance(value, Kernel) else value
    return None if any(value is None for value in spec.values()) else spec


def from_spec(spec: State) -> Kernel:
    """The kernel that `to_spec` describes. Nothing from outside this package is ever imported."""
    settings = {k: from_spec(v) if isinstance(v, dict) else v for k, v in spec.items()}
    kind = settings.pop("kind", None)
    if kind not in _kinds():
        raise ValueError(f"unknown kernel {kind!r}; choose from {', '.join(_kinds())}")
    try:
        return _kinds()[kind](**settings)
    except TypeError as error:
        raise ValueError(f"kernel {kind}: {error}") from None
