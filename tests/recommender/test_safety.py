"""What must never happen to a running recommender: a leak, a lost file, a hang, or a blow-up."""

import math
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import uuid
from contextlib import closing
from itertools import count
from shutil import copy

import numpy as np
import pandas as pd
import pytest
from workflows import ROOT

from kernelucb import KernelBandit
from kernelucb.recommender import model, records
from kernelucb.recommender.contexts import learn_columns
from kernelucb.service import Recommender

PRIVATE = "https://me:my s3cret@site.example/feed"
FULL_DISK = """
import os, resource, signal, sys
from kernelucb.service import Recommender
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, [os.path.getsize(sys.argv[1]) + 50_000] * 2)
recommender = Recommender(sys.argv[1])
recommender.reward(recommender.choose({"x0": 1.0}), 1)
"""


@pytest.fixture
def fits(monkeypatch):
    calls, fit = [], model.Model.fit
    monkeypatch.setattr(model.Model, "fit", lambda *given: calls.append(1) or fit(*given))
    return calls


def test_a_restart_keeps_the_wait_until_another_is_given(shell):
    Recommender.create(shell.state, ["a", "b"], wait=2, default_reward=-1)
    for options, rewards in ({}, 7), ({"wait": 3}, 16), ({"wait": math.inf}, 16), ({}, 16):
        recommender = Recommender(shell.state, **options)
        for _ in range(10):
            recommender.choose()
        assert shell.status()["rewards"] == rewards
    assert shell.status()["mean_reward"] == -1


def test_names_that_are_given_are_never_merged(shell):
    recommender = Recommender.create(shell.state, ["5.0", "5.00", "7"])
    recommender.add_actions(["7.0"])
    shell("add", "--actions", "5", "5.000")
    assert len(recommender.choose(k=9)) == 6


@pytest.mark.parametrize("ending", ["", "-journal", "-wal"])
def test_no_file_is_written_over_a_state(shell, tmp_path, ending):
    Recommender.create(other := tmp_path / "other.csv", ["a"]).close()
    before = other.read_bytes()
    for write in Recommender.create(shell.state, ["a"]).export, KernelBandit([1, 2]).save:
        with pytest.raises(ValueError, match="is a state"):
            write(f"{other}{ending}")
    assert other.read_bytes() == before


@pytest.mark.parametrize("ending", ["-journal", "-wal"])
def test_a_new_state_takes_over_no_journal(shell, ending):
    shell.file("left over", shell.state.name + ending)
    assert f"{ending} is left from an earlier" in shell.fails("create", "a")


def test_a_cache_that_does_not_fit_on_the_disk_leaves_nothing_behind(shell):
    recommender, rng = Recommender.create(shell.state, [*"abcdef"]), np.random.default_rng(0)
    made = recommender.choose(pd.DataFrame(rng.random((600, 30))).add_prefix("x"))
    recommender.reward(made["id"], rng.random(600))
    with closing(sqlite3.connect(shell.state, isolation_level=None)) as connection:
        assert connection.execute("SELECT length(arrays) > 100000 FROM models").fetchone() == (1,)
        connection.executescript("DELETE FROM models; VACUUM")
    size = shell.state.stat().st_size
    subprocess.run([sys.executable, "-c", FULL_DISK, shell.state], check=True)
    assert shell.state.stat().st_size < size + 20_000
    assert shell.status()["rewards"] == 601


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_log_holds_no_secret_and_another_state_can_learn_it(shell, tmp_path, suffix):
    recommender = Recommender.create(tmp_path / "first.sqlite", [PRIVATE, "b"])
    recommender.reward(recommender.choose({"from": "https://a.example/?token=s3cret"}, k=2), [1, 0])
    recommender.export(path := tmp_path / f"log.{suffix}")
    table = pd.read_csv(path) if suffix == "csv" else pd.read_parquet(path)
    assert "s3cret" not in table.to_csv()
    shell("create", PRIVATE, "b")
    assert "Recorded 2" in shell("learn", path)


@pytest.mark.parametrize("way", ["create", "add", "upgrade"])
def test_only_its_owner_can_read_a_state_that_holds_a_secret(shell, way):
    if way == "upgrade":
        copy(ROOT / "tests/fixtures/state_v4.sqlite", shell.state)
        with closing(sqlite3.connect(shell.state)) as connection, connection:
            connection.execute("UPDATE items SET id = ? WHERE number = 0", [PRIVATE])
    else:
        shell("create", PRIVATE if way == "create" else "https://site.example/?page=2")
    if way != "create":
        shell.state.chmod(0o644)
        shell("add", "--actions", "plain")
        assert bool(shell.state.stat().st_mode & 0o044) == (way == "add")
        shell("add", "--actions", PRIVATE)
    assert not shell.state.stat().st_mode & 0o077


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("busy", ["choose", "refit", "add"])
def test_a_child_that_is_forked_during_a_call_goes_on_learning(shell, busy, fits):
    recommender, is_over = Recommender.create(shell.state, ["a", "b"]), threading.Event()
    (first,), turns = recommender.choose({"x": 0}), count()
    work = {
        "choose": lambda: recommender.choose({"x": 1}),
        "refit": lambda: recommender.reward(first, next(turns) % 2, correct=True),
        "add": lambda: recommender.add_actions(["a"]),
    }[busy]

    def repeat():
        while not is_over.is_set():
            work()

    (thread := threading.Thread(target=repeat)).start()
    is_over.wait(0.1)
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            fits.clear()
            for turn in range(6):
                recommender.reward(recommender.choose({"x": turn}), turn % 2)
            recommender.close()
            os._exit(0 if len(fits) > 1 else 2)
        finally:
            os._exit(1)
    is_over.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
    assert shell.status()["rewards"] == 6 + (busy == "refit")
    recommender.choose({"x": 1})


@pytest.mark.parametrize("call", ["choose", "reward"])
def test_ctrl_c_at_any_line_leaves_no_lock_held(shell, call):
    recommender, errors = Recommender.create(shell.state, ["a", "b"]), []
    watched = ("live_engine.py", "contextlib.py", "python_api.py")
    for stop in count(1):
        lines, (decision,) = count(1), recommender.choose()

        def trace(frame, event, _, lines=lines, stop=stop):
            if event == "line" and next(lines) == stop:
                raise KeyboardInterrupt
            return trace if frame.f_code.co_filename.endswith(watched) else None

        sys.settrace(trace)
        try:
            recommender.choose() if call == "choose" else recommender.reward(decision, 1)
            break
        except KeyboardInterrupt as error:
            errors.append(error)  # as a notebook does, which keeps all its frames alive
        finally:
            sys.settrace(None)
        (thread := threading.Thread(target=recommender.close, daemon=True)).start()
        thread.join(30)
        assert not thread.is_alive(), stop
    assert stop > 50


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ({"x": 1, "v": np.zeros(100_000)}, 'numbers in lists than the limit of 16,384.*"v"'),
        ({f"v{n}": [0.0] * (999 + n) for n in range(20)}, 'numbers in lists.*"v19"'),
        ({"t": "word " * 50_000}, 'characters than the limit of 200,000.*"t"'),
    ],
)
def test_a_context_past_a_limit_is_refused(shell, context, message):
    recommender = Recommender.create(shell.state, ["a", "b"])
    with pytest.raises(ValueError, match=message):
        recommender.choose(context)
    with pytest.raises(ValueError, match=message):
        recommender.add_actions({"c": context})
    cells = {name: [str(np.asarray(value).tolist())] for name, value in context.items()}
    log = pd.DataFrame(cells).assign(id="a", reward=1).to_csv(index=False)
    assert "row 2 has more" in shell.fails("learn", shell.file(log))


def test_a_long_list_that_few_contexts_have_is_left_out_until_more_do():
    plain, long = [{"x": 1.0}] * 3000, [{"v": [0.5] * 4096}]
    assert list(learn_columns(plain + long).rules) == ["x"]
    assert list(learn_columns(plain + long * 150).rules) == ["v", "x"]
    wide = [{f"k{n}": 1.0 for n in range(4000)}]
    assert "x" in (kept := learn_columns(wide + plain).rules)
    assert len(kept) < 400


def test_ids_and_a_constant_vector_do_not_bring_a_refit_with_every_reward(shell, fits):
    recommender = Recommender.create(shell.state, ["a", "b"])
    for turn in range(100):
        ids = {f"id{n}": uuid.UUID(int=100 * n + turn).hex for n in range(20)}
        recommender.reward(recommender.choose(ids | {"v": [0.1, 0.7]}), turn % 2)
    assert len(fits) < 30  # of 100 rewards


def test_an_interrupted_refit_leaves_the_file_unlocked_although_its_traceback_is_kept(
    shell, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    recommender = Recommender.create(shell.state, ["a", "b"])
    recommender.reward(made := recommender.choose(k=2), [0, 1])
    monkeypatch.setattr(records, "StoredReward", interrupt)
    with pytest.raises(KeyboardInterrupt) as kept:
        recommender.reward(made[0], 5, correct=True)
    with closing(sqlite3.connect(shell.state, timeout=0)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
    assert kept.traceback


def test_a_signals_handler_may_close_it_and_exit(shell, monkeypatch):
    recommender = Recommender.create(shell.state, ["a", "b"])
    monkeypatch.setattr(recommender, "_lists", lambda *_: sys.exit(recommender.close()))
    with pytest.raises(SystemExit):
        recommender.choose()


def test_an_address_as_it_is_printed_stands_for_its_feed(shell):
    shell("init", "https://me:s3cret@a.example/rss", "https://b.example/rss")
    shell("remove", printed := "https://me:***@a.example/rss")
    shell("add", printed)
    assert (list(shell.suggest("--among", printed)), shell.status()["removed"]) == ([printed], 0)
    assert "give the whole address" in shell.fails("add", "https://me:***@c.example/rss")
