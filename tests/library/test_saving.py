import copy
import importlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.gaussian_process import kernels as sk

from kernelucb import (
    GPUCB,
    ArmSet,
    AutoKernelUCB,
    KernelUCB,
    LinUCB,
    Nystrom,
    SquareCB,
    SupKernelUCB,
    ThompsonSampling,
    load,
)
from kernelucb.confidence import AMM, IGP, OFUL
from kernelucb.kernels import RBF, Delta, Linear, Matern, Polynomial
from kernelucb.policies.context_free import ContextFree
from kernelucb.policies.dmm_ucb import DMMUCB
from kernelucb.policies.phased_elimination import PhasedElimination
from kernelucb.policies.uniform import Uniform

FIXTURES = Path(__file__).parents[1] / "fixtures/policies_v1"
EVERY_FORMAT = sorted(FIXTURES.parent.glob("policies_v*/*.npz"))
# Their choices were made otherwise.
EARLIER_FITTERS = [FIXTURES.parent / f"policies_v{version}/auto.npz" for version in (3, 4)]
EARLIER_FITTER = EARLIER_FITTERS[0]
X = np.modf(np.outer(np.arange(1, 13), [0.7548776662, 0.5698402910]))[0]
POLICIES = {
    "kernel_ucb": lambda: KernelUCB(RBF(0.5) + 2 * Polynomial().on([1]) * Delta(), seed=3),
    "tiny_gamma": lambda: KernelUCB(RBF(), gamma=1e-10),
    "nystrom": lambda: KernelUCB(RBF(0.3), approximation=Nystrom(size=6)),
    "linear": lambda: KernelUCB(Linear()),
    "gp_ucb": lambda: GPUCB(Matern(0.5, 2.5), agnostic=(1, 0.001)),
    "lin_ucb": lambda: LinUCB(0.5, 2.0, seed=1),
    "sup_kernel_ucb": lambda: SupKernelUCB(RBF(0.5), horizon=200, n_arms=12, eta=0.4, seed=2),
    "data_frame": lambda: warm(LinUCB(), pd.DataFrame(X, columns=["size", "cost"])),
    "norm_free": lambda: SupKernelUCB(RBF(0.5), horizon=9000, n_arms=12, norm_free=True),
    "known_gain": lambda: SupKernelUCB(RBF(), horizon=999, n_arms=12, norm_free=True, gain_bound=2),
    "corrected": lambda: SupKernelUCB(RBF(2.0), horizon=200, n_arms=12, norm_bound=0.5),
    "oful": lambda: KernelUCB(RBF([0.3, 2.0]), 0.1, OFUL(1.0, 0.2, 0.01)),
    "igp": lambda: KernelUCB(Matern([0.3, 2.0]), 1.1, IGP(1.0, 0.2)),
    "amm": lambda: KernelUCB(2 * Linear() + 1, 0.1, AMM(1.0, 0.2)),
    "thompson": lambda: ThompsonSampling(RBF(0.5), 0.5, 0.3, seed=6),
    "square_cb": lambda: SquareCB(RBF(0.5), seed=7, rate_scale=3),
    "auto": lambda: AutoKernelUCB(8),
    "context_free": lambda: ContextFree(seed=4),
    "dmm": lambda: DMMUCB(RBF(0.5), norm_bound=1.0, noise=0.2),
    "phased_elimination": lambda: PhasedElimination(RBF(0.5), 200, 12, eta=0.2),
    "uniform": lambda: Uniform(5),
}


def warm(policy, contexts):
    policy.observe(contexts, X[:, 0])
    return policy


def play(policy, arms, rounds):
    """Each reward arrives two rounds late, so two choices are always pending."""
    made = []
    for _ in range(rounds):
        made.append(policy.select(arms))
        if len(policy.pending) > 2:
            late = policy.pending[0]
            policy.update(late, float(np.sin(5 * X[late.arm].sum() + late.id % 3)))
    return [[choice.id, choice.arm, choice.level] for choice in made]


@pytest.mark.parametrize("rounds", [0, 40])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", POLICIES)
def test_a_loaded_policy_makes_the_same_later_choices(name, form, rounds, tmp_path):
    policy, arms = POLICIES[name](), ArmSet(form(X))
    play(policy, arms, rounds)
    never_saved = copy.deepcopy(policy)
    policy.save(tmp_path / "p")
    loaded = load(tmp_path / "p")
    assert type(loaded) is type(policy)
    assert loaded.pending == policy.pending
    for choice in policy.pending[:1]:  # made before the save, by the original
        for each in (loaded, policy, never_saved):
            each.update(choice, 0.3)
    later = play(policy, arms, 120)
    assert play(loaded, arms, 120) == later
    assert name == "tiny_gamma" or play(never_saved, arms, 120) == later


@pytest.mark.parametrize(
    "path",
    [path for path in EVERY_FORMAT if path.stem in POLICIES and path not in EARLIER_FITTERS],
    ids=lambda p: f"{p.parent.name}-{p.stem}",
)
def test_files_of_every_format_still_resume(path):
    """Each was saved after `play(policy, X, 40)`."""
    twin, loaded = POLICIES[path.stem](), load(path)
    play(twin, X, 40)
    assert play(loaded, X, 30) == play(twin, X, 30)
    assert loaded._offers.columns == twin._offers.columns
    for setting in ("eta", "norm_bound"):
        assert getattr(loaded, setting, None) == getattr(twin, setting, None)


def test_auto_kernel_ucb_of_version_3_keeps_every_reward(tmp_path):
    with np.load(EARLIER_FITTER) as file:
        state = json.loads(file["header"].tobytes())["state"]
        learnt = state["learnt"]
        contexts, counts, sums = (file[learnt[k]["$array"]] for k in ("contexts", "counts", "sums"))
    load(EARLIER_FITTER).save(tmp_path / "p")
    loaded = load(tmp_path / "p")
    rows = loaded._learner.settled
    steps, deviations = (rows.means - learnt["origin"]) / learnt["unit"], rows.deviations
    assert (rows.contexts.tolist(), rows.counts.tolist()) == (contexts.tolist(), counts.tolist())
    assert counts * steps == pytest.approx(sums)
    squares = counts @ (steps**2 + (deviations / learnt["unit"]) ** 2)
    assert squares == pytest.approx(learnt["squares"])
    assert [choice.id for choice in loaded.pending] == [38, 39]
    most_played = counts.argmax()
    assert loaded.predict(contexts)[0][most_played] == pytest.approx(
        rows.means[most_played], abs=0.1
    )
    assert len(play(loaded, X, 30)) == 30


def test_auto_kernel_ucb_of_version_4_keeps_every_reward():
    loaded = load(EARLIER_FITTERS[1])
    rows = loaded._learner._decayed()
    assert (rows.counts.sum(), [choice.id for choice in loaded.pending]) == (38, [38, 39])
    possible = np.sin(5 * rows.contexts.sum(axis=1)[:, None] + np.arange(3))
    assert np.isclose(possible, rows.means[:, None]).any(axis=1).all()
    assert len(play(loaded, X, 30)) == 30


@pytest.mark.parametrize("approximation", [None, Nystrom()])
def test_a_foreign_kernel_is_passed_again(approximation, tmp_path):
    policy = KernelUCB(RBF() + sk.WhiteKernel(0.1), approximation=approximation)
    play(policy, X, 30)
    policy.save(tmp_path / "p")
    with pytest.raises(ValueError, match=r"foreign kernel; pass load\(path, kernel="):
        load(tmp_path / "p")
    assert play(load(tmp_path / "p", kernel=policy.kernel), X, 20) == play(policy, X, 20)
    with pytest.raises(ValueError, match="differs from the one stored"):
        load(FIXTURES / "gp_ucb.npz", kernel=RBF())


def test_damaged_and_newer_files_are_refused(tmp_path):
    whole, path = (FIXTURES / "kernel_ucb.npz").read_bytes(), tmp_path / "p.npz"
    flipped = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
    for damaged in [b"", b"hello", flipped, *(whole[:end] for end in range(9, len(whole), 301))]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="truncated, damaged or not"):
            load(path)
    header = json.dumps({"kind": "kernelucb policy", "version": 6}).encode()
    np.savez(path, header=np.frombuffer(header, np.uint8))
    with pytest.raises(ValueError, match=r"format version 6.*upgrade"):
        load(path)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    LinUCB(gamma=7).save(tmp_path / "p")

    def disk_full(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match=r"No space left on device.*/p"):
        LinUCB(gamma=8).save(tmp_path / "p")
    assert load(tmp_path / "p").gamma == 7
    assert [path.name for path in tmp_path.iterdir()] == ["p"]


def test_a_file_never_decides_what_is_imported(tmp_path, monkeypatch):
    (tmp_path / "own_policy.py").write_text("import kernelucb\nclass Own(kernelucb.LinUCB): pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("own_policy").Own(gamma=3).save(tmp_path / "p")
    assert type(load(tmp_path / "p")).__name__ == "Own"
    del sys.modules["own_policy"]
    with pytest.raises(ValueError, match="holds a Own; import that class before loading it"):
        load(tmp_path / "p")
    assert "own_policy" not in sys.modules


def test_loading_needs_nothing_but_the_library():
    code = f"""import sys, kernelucb
kernelucb.load({str(FIXTURES / "uniform.npz")!r})
sys.exit(any(name.startswith(("kernelucb.study", "kernelucb.tables")) for name in sys.modules))"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
