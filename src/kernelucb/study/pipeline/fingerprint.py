"""A hash of the source that a job can reach, so that an edit reruns just the jobs it touches.

Imports are followed statically from the job's script, relative ones too. Modules that are chosen at
run time, such as the policy, are named by the rule. An installed library counts by its version.
"""

import ast
import hashlib
import importlib.util
import json
import re
import site
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypeAlias

_IMPORT = re.compile(r"^(?:from [\w.]+ )?import (?:\([^)]*\)|.*)", re.MULTILINE)
_OURS = "kernelucb", "kernelucb_workflow"
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}


Source: TypeAlias = Path | str | tuple[Path | str, str]  # a file, a module, or one name of either


@cache
def fingerprint(*sources: Source) -> str:
    """Hash these sources, with all they import and the versions of their libraries.

    Of a file or a module that comes with a name, only the parts that this name uses count.
    """
    digest = hashlib.sha256()
    waiting: list[Path | str] = []
    named = {*_OURS, *(s.partition(".")[0] for s in sources if isinstance(s, str))}
    for source in sources:
        if isinstance(source, tuple):
            statements = _used_by(*source)
            digest.update("\n".join(map(ast.unparse, statements)).encode())
            waiting += _imports(statements, "")
        else:
            waiting.append(source)
    parts: dict[Path | str, bytes] = {}
    while waiting:
        source = waiting.pop()
        if source in parts:
            continue
        package = source.partition(".")[0] if isinstance(source, str) else "kernelucb"
        if package in named or not _is_a_library(package):
            parts[source], imports = _read(source)
            waiting += imports
        else:
            parts[source] = _version(package).encode()
    for part in sorted(set(parts.values())):
        digest.update(part)
    return digest.hexdigest()[:16]


@cache
def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _read(source: Path | str) -> tuple[bytes, list[str]]:
    """The hash of one file or module, and the modules that it imports."""
    path = source if isinstance(source, Path) else _file_of(source)
    if path is None:  # a package without a file, or an optional one that is absent
        return b"", []
    parent = "" if isinstance(source, Path) else source.rpartition(".")[0]
    package = str(source) if path.name == "__init__.py" else parent
    text = path.read_bytes()
    code = [text] if path.suffix == ".py" else []
    if path.suffix == ".ipynb":  # only its imports need parse: a cell may also hold magics
        cells = (c["source"] for c in json.loads(text)["cells"] if c["cell_type"] == "code")
        code = [found.encode() for cell in cells for found in _IMPORT.findall("".join(cell))]
    imports = list(_imports((ast.parse(part, path) for part in code), package))
    # Python runs a module's packages first. Ours hold nothing that their modules depend on.
    imports += [parent] if parent and not parent.startswith("kernelucb") else []
    return hashlib.sha256(text).digest(), imports


@cache
def _version(package: str) -> str:
    try:
        return f"{package} {metadata.version(_DISTRIBUTIONS.get(package, package))}"
    except metadata.PackageNotFoundError:  # the standard library
        return ""


@cache
def _is_a_library(package: str) -> bool:
    """Whether it came with Python or was installed, as opposed to being a working copy."""
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    spec = importlib.util.find_spec(package) if package != "__main__" else None
    place = _file_of(package) or next(iter((spec and spec.submodule_search_locations) or ()), None)
    is_installed = not place or any(map(Path(place).is_relative_to, folders))
    return package in sys.stdlib_module_names or is_installed


@cache
def _file_of(module: str) -> Path | None:
    """Where a module's source is, found without running any of it."""
    top, *rest = module.split(".")
    spec = importlib.util.find_spec(top) if top != "__main__" else None
    if spec and not spec.submodule_search_locations:
        return Path(spec.origin) if spec.has_location and spec.origin and not rest else None
    bases = [Path(folder, *rest) for folder in (spec and spec.submodule_search_locations) or ()]
    files = (file for base in bases for file in (base / "__init__.py", base.with_suffix(".py")))
    return next(filter(Path.is_file, files), None)


def _imports(trees: Iterable[ast.AST], package: str) -> Iterator[str]:
    """The modules that this code imports. `package` is the one that relative imports start from."""
    for node in (node for tree in trees for node in _statements(tree)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:  # `from package import module` need not use the package
                inner = f"{module}.{alias.name}"
                file = _file_of(inner)
                if file:
                    yield inner
                if not (file and alias.name.islower()):
                    yield module


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, but it skips the expressions, which are most nodes and hold no import."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)


@cache
def _used_by(source: Path | str, name: str) -> list[ast.stmt]:
    """The top-level statements that `name` reaches, and any that are run for their effect."""
    path = source if isinstance(source, Path) else _file_of(source)
    assert path
    body = ast.parse(path.read_bytes(), path).body
    names = {name}
    used: set[int] = set()
    while fresh := {i for i, s in enumerate(body) if i not in used and _defines(s, names)}:
        used |= fresh
        names |= {n.id for i in fresh for n in ast.walk(body[i]) if isinstance(n, ast.Name)}
    return [body[i] for i in sorted(used)]


def _defines(statement: ast.stmt, names: set[str]) -> bool:
    """Whether this statement binds one of these names, or is run for its effect."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return statement.name in names
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return any((a.asname or a.name).partition(".")[0] in names for a in statement.names)
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return any(isinstance(n, ast.Name) and n.id in names for t in targets for n in ast.walk(t))
    return not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
