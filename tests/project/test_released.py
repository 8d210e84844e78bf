"""What was public in a release keeps working. The fixtures were written by that release."""

import argparse
import importlib
import inspect
import json

import pytest
from workflows import ROOT

from kernelucb.cli.main import add_commands
from kernelucb.study.pipeline.config import read_yaml
from kernelucb.study.pipeline.plan import Plan

MODULES = ["kernelucb", "kernelucb.kernels", "kernelucb.theory", "kernelucb.confidence"]
MODULES += ["kernelucb.service", "kernelucb.study.datasets", "kernelucb.study.policies"]


@pytest.fixture(params=["779ce7c", "a83776f"])
def released(request):
    return json.loads((ROOT / f"tests/fixtures/released_api_{request.param}.json").read_bytes())


def public_signatures():
    """For each public function, class and member, its parameters without their annotations."""
    found = {}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            thing = found[f"{module.__name__}.{name}"] = getattr(module, name)
            members = inspect.getmembers(thing) if inspect.isclass(thing) else []
            found |= {f"{module.__name__}.{name}.{m}": v for m, v in members if m[0] != "_"}
    return {
        name: [
            [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
            for p in (inspect.signature(thing).parameters.values() if callable(thing) else ())
        ]
        for name, thing in found.items()
    }


def command_options():
    subparsers = argparse.ArgumentParser().add_subparsers()
    add_commands(subparsers)
    return {
        command: [word for action in parser._actions for word in action.option_strings]
        for command, parser in subparsers.choices.items()
    }


def test_every_released_name_keeps_its_parameters_and_gains_only_optional_ones(released):
    now = public_signatures()
    assert len(released["signatures"]) > 60
    for name, before in released["signatures"].items():
        assert now[name][: len(before)] == before, name
        assert all(default is not None for *_, default in now[name][len(before) :]), name


def test_every_released_command_keeps_its_options(released):
    now = command_options()
    assert len(released["options"]) >= 8
    for command, before in released["options"].items():
        assert set(before) <= set(now[command]), command


@pytest.mark.parametrize("name", ["released_config.yaml", "released_compare.yaml"])
def test_a_released_config_means_the_same(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    given = read_yaml(path := ROOT / "tests/fixtures" / name)
    resolved = Plan(given, ROOT, [path]).config.model_dump(exclude_unset=True)
    assert {key: resolved[key] for key in given} == given
