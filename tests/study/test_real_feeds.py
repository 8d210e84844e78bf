import functools
import hashlib
import socket
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from datasets import environment_of
from workflows import ROOT, snakemake

from kernelucb.study.datasets.feeds import download, read_manifest
from kernelucb.study.simulation.runs import Experiment

MANIFEST = ROOT / "data/newsfeeds_files.csv"
HEADER = "created_utc,score,domain,title,over_18,is_self,url\n"


class Handler(SimpleHTTPRequestHandler):
    """Ends as many connections early as the file `drops` says, before or within a reply."""

    def do_GET(self):
        drops = Path(self.directory, "drops")
        if not (left := int(drops.read_text()) if drops.exists() else 0):
            return super().do_GET()
        drops.write_text(str(left - 1))
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nri" * (left % 2))


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


@pytest.fixture
def server(tmp_path):
    """Serves tmp_path/served, which holds one file, listed in tmp_path/manifest.csv."""
    (tmp_path / "served").mkdir()
    (tmp_path / "served/a.csv").write_bytes(b"right")
    digest = hashlib.sha256(b"right").hexdigest()
    (tmp_path / "manifest.csv").write_text(f"file,topic,sha256\na.csv,food,{digest}\n")
    handler = functools.partial(Handler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_the_target_downloads_and_mends(server, tmp_path):
    kept = tmp_path / "data/downloads/newsfeeds/a.csv"
    kept.parent.mkdir(parents=True)
    kept.write_bytes(b"rotten")
    settings = [f"newsfeeds_url={server}", f"newsfeeds_manifest={tmp_path}/manifest.csv"]
    snakemake(tmp_path, "newsfeeds", "--config", *settings)
    assert kept.read_bytes() == b"right"


def test_a_corrupt_download_is_not_kept(server, tmp_path):
    (tmp_path / "served/a.csv").write_bytes(b"wrong")
    with pytest.raises(ValueError, match=r"a\.csv does not match its pinned checksum"):
        download(read_manifest(tmp_path / "manifest.csv"), server, tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


def test_dropped_connections_are_tried_again(server, tmp_path):
    (tmp_path / "served/drops").write_text("4")
    download(read_manifest(tmp_path / "manifest.csv"), server, tmp_path / "out")
    assert (tmp_path / "out/a.csv").read_bytes() == b"right"
    assert (tmp_path / "served/drops").read_text() == "0"


def test_no_network_names_the_way_out(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(OSError, match=r"could not download.*newsfeeds_dir"):
            download(read_manifest(MANIFEST), f"http://127.0.0.1:{deaf.getsockname()[1]}", tmp_path)


def test_the_recipe_on_a_small_case(tmp_path):
    def rows(domain, count, flags="False,False"):
        return "".join(
            f"{i},{50 * i},{domain},word{i},{flags},{domain}/{i}\n" for i in range(count)
        )

    dropped = rows("i.imgur.com", 6) + rows("few.org", 4) + rows("adult.org", 6, "True,False")
    (tmp_path / "a.csv").write_text(HEADER + rows("notimgur.com", 5) + dropped)
    (tmp_path / "b.csv").write_text(HEADER + rows("notimgur.com", 6))  # five of them again
    (tmp_path / "m.csv").write_text("file,topic\na.csv,food\nb.csv,sport\n")
    settings = {"folder": str(tmp_path), "manifest": str(tmp_path / "m.csv"), "reader": "food"}
    assert environment_of("real_feeds", None, **settings).dataset.data["means"].tolist() == [3 / 4]
    (tmp_path / "b.csv").write_text(HEADER + "1,n/a,x.org,t,False,False,u\n")
    with pytest.raises(ValueError, match=r"b\.csv, row 2: cannot read score 'n/a'"):
        environment_of("real_feeds", None, **settings)


def test_the_pinned_checksums_are_those_of_the_published_files(public_data):
    pinned = {entry.file: entry.sha256 for entry in read_manifest(MANIFEST)}
    for name in ("science.csv", "technology.csv"):
        published = (public_data / "newsfeeds/as-published" / name).read_bytes()
        assert hashlib.sha256(published).hexdigest() == pinned[name]


def test_the_real_feeds(public_data):
    folder = str(public_data / "newsfeeds/posts")
    made = environment_of(
        "real_feeds", None, folder=folder, manifest=str(MANIFEST), reader="technology"
    )
    dataset = made.dataset
    assert (len(dataset.data["means"]), len(dataset.data["outcomes"])) == (1284, 29531)
    experiment = Experiment(
        made, "feeds", "kernel_ucb", 1000, parameters={"gamma": 0.5, "eta": 0.35}
    )
    assert np.mean([experiment.run(seed).pseudo_regret.sum() for seed in range(5)]) < 200


def test_no_real_feed_is_perfect_for_ever(public_data):
    folder = str(public_data / "newsfeeds/posts")
    settings = {"folder": folder, "manifest": str(MANIFEST), "reader": "science", "read_once": True}
    made = environment_of("real_feeds", None, **settings)
    staying = Experiment(made, "feeds", "stay", 1000).run(0)
    given = {"parameters": {"gamma": 0.3, "eta": 0.1}, "learns_constant": True}
    assert (
        staying.reward.sum() + 100
        < Experiment(made, "feeds", "kernel_ucb", 1000, **given).run(0).reward.sum()
    )
