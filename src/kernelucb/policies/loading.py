"""Resume a policy from the file that it saved."""

import os
import sys
from typing import Any

from kernelucb import _files
from kernelucb._types import State
from kernelucb.confidence import _from_spec
from kernelucb.kernels._specs import from_spec

# The package imports the public policies. Importing these gives the others their stable names.
from kernelucb.policies import bounded_ucb, context_free, dmm_ucb, phased_elimination, uniform  # noqa: F401
from kernelucb.policies.policy import FORMAT, STABLE_NAMES, VERSION, Policy
from kernelucb.ridge.approximate import Nystrom

# One release saved this policy under the name of its module.
STABLE_NAMES["kernelucb.study.policies.built_in", "_SharedConstant"] = context_free.SharedConstant


def load(path: str | os.PathLike[str], kernel: Any = None) -> Any:
    """Resume a saved policy, at O(m³) for m distinct contexts. The file imports nothing of yours.

    Parameters
    ----------
    path : path
        A file that `save` wrote, in this release or an earlier one.
    kernel : object, optional
        A kernel from outside this library is not stored, so pass it again here.

    Returns
    -------
    policy
        It accepts the choices that were pending at the save.

    Examples
    --------
    >>> import tempfile
    >>> from kernelucb import LinUCB
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     LinUCB(gamma=0.5).save(f"{folder}/policy.npz")
    ...     load(f"{folder}/policy.npz").gamma
    0.5
    """
    state = _files.read_archive(path, FORMAT, VERSION)
    settings = _settings_of(state, path, kernel)
    module, name = state["module"], state["class"]
    # A user's own subclass must be imported already: a file never decides what is imported.
    cls = STABLE_NAMES.get((module, name)) or getattr(sys.modules.get(module), name, None)
    if not (isinstance(cls, type) and issubclass(cls, Policy)):
        raise ValueError(f"{path} holds a {name}; import that class before loading it")
    policy = cls(**settings)
    policy._resume(state)
    return policy


def _settings_of(state: State, path: str | os.PathLike[str], kernel: Any) -> State:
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
