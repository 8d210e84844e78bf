"""Resume a policy from the file that it saved."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path
from typing import Any

from kernelucb import _files
from kernelucb.policies import file_format
from kernelucb.policies.policy import Policy

_MOVED = {  # the module and the class that an earlier release's file names, and today's
    ("kernelucb.study.policies.context_free", "_SharedConstant"): ("context_free", "SharedConstant")
}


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
    state = _files.read_archive(path, file_format.FORMAT, file_format.VERSION)
    settings = file_format.settings_of(state, path, kernel)
    named = state["module"], state["class"]
    cls = _policy_class(*_MOVED.get(named, named))
    if cls is None:
        raise ValueError(f"{path} holds a {state['class']}; import that class before loading it")
    file_format.resume(policy := cls(**settings), state)
    return policy


def _policy_class(module: str, name: str) -> Any:
    """A user's own subclass must be imported already: a file never decides what is imported."""
    if module in [found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)])]:
        module = importlib.import_module(f"{__package__}.{module}").__name__
    cls = getattr(sys.modules.get(module), name, None)
    return cls if isinstance(cls, type) and issubclass(cls, Policy) else None
