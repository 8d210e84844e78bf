"""What a config can say: the typed fields of its models, and how a `kind` leads to its code.

A researcher's own kind is written `module:Name`. It is imported from wherever Python finds it, or
from the folder of the command.
"""

import difflib
import os
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from kernelucb._types import State
from kernelucb.kernels._base import Kernel, as_kernel
from kernelucb.kernels._specs import from_spec

START = "KERNELUCB_START"  # names the folder that the user started in, if the jobs run in another


def module_of(kind: str) -> str:
    """The module in a kind of the form `module:Name`, which Python can find from now on."""
    start = os.environ.get(START) or str(Path.cwd())
    if start not in sys.path:
        sys.path.append(start)  # last, so that a stray file there can hide no library
    return kind.partition(":")[0]


def require_built_in(kind: str, known: Iterable[str]) -> None:
    if kind not in known:
        listed = ", ".join(sorted(known))
        raise ValueError(f"unknown kind {kind!r}; choose from {listed}, or write module:Name")


def find(kind: str) -> Any:
    """The class or function that `module:Name` stands for."""
    module = module_of(kind)
    try:
        return pkgutil.resolve_name(kind)
    except Exception as error:  # the module may raise anything
        cause = f"{type(error).__name__}: {error}"
        place = traceback.extract_tb(error.__traceback__)[-1]
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            cause += "; install its package, or start in the folder that holds it"
        elif place.name != "resolve_name" and not isinstance(error, SyntaxError):
            cause += f" ({place.filename}, line {place.lineno})"
        raise ValueError(f"kind {kind!r} cannot be imported. {cause}") from error


@contextmanager
def blamed_on(place: str) -> Iterator[None]:
    """Turn any error of a researcher's code into one line, with their own file and line."""
    try:
        yield
    except Exception as error:
        cause = str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
        libraries = sys.prefix, sys.base_prefix, str(Path(__file__).parents[1])
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith(libraries)]
        where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        raise ValueError(f"{place}: {cause}{where}") from error


def kernel_of(spec: State) -> Kernel:
    """A config's kernel: one of the library's, or a researcher's class with its settings."""
    if ":" not in spec["kind"]:
        return from_spec(spec)
    try:
        return as_kernel(find(spec["kind"])(**{k: v for k, v in spec.items() if k != "kind"}))
    except TypeError as error:
        raise ValueError(f"kernel {spec['kind']}: {error}") from None


def _number_from_text(value: Any) -> Any:
    """YAML reads 1e3 as text, and pydantic would take that for a float but not for an integer."""
    if isinstance(value, bool):
        raise ValueError(f"expected a number, got {value}")
    with suppress(ValueError):
        return float(value) if isinstance(value, str) else value
    return value


def from_start(path: str | Path) -> Path:
    """A config's path, which is relative to the folder that the user started in."""
    return Path(os.environ.get(START, "")) / Path(path).expanduser()


NUMBER = BeforeValidator(_number_from_text)
Count = Annotated[int, Field(ge=1), NUMBER]
AtLeastTwo = Annotated[int, Field(ge=2), NUMBER]
Positive = Annotated[float, Field(gt=0), NUMBER]
NonNegative = Annotated[float, Field(ge=0), NUMBER]
# A column may be called 2024. But YAML has already read 1.10 as 1.1, so that needs quotes.
_DIGITS = BeforeValidator(lambda value: str(value) if type(value) is int else value)
Text = Annotated[str, Field(min_length=1), _DIGITS]
Name = Annotated[str, Field(pattern=r"^\w[\w-]*$", max_length=80), _DIGITS]  # fit for a file's name
Location = Annotated[Text, AfterValidator(lambda path: str(from_start(path)))]


class Checked(BaseModel):
    """Text becomes numbers where it should, and a key that is not declared is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            require_known(given, cls.model_fields, "unknown key {}")
        return given


def require_known(names: Iterable[Any], known: Iterable[str], complaint: str) -> None:
    """Refuse the first of `names` that is not `known`, and suggest what was meant."""
    options = list(known)
    for name in names:
        if name not in options:
            close = difflib.get_close_matches(str(name), options, n=1)
            others = f"choose from {', '.join(options)}" if options else "remove it"
            advice = f"did you mean {close[0]!r}?" if close else others
            raise ValueError(f"{complaint.format(repr(name))}; {advice}")
