"""With the real model. These need the extra `embeddings`, and download it once."""

import shutil

import numpy as np
import pytest
from feeds import articles, feed, item, sql

from kernelucb import KernelUCB
from kernelucb.kernels import Linear
from kernelucb.recommender import feature_cache
from kernelucb.tables import texts
from kernelucb.tables.texts import HUB_MODEL, SentenceModel

TITLES = [
    "Astronomers spot a comet",
    "Bake sourdough bread",
    "Telescope images of Mars",
    "Easy pasta recipes",
]
PAGES = {"a": feed(*(item(title, f"https://a.example/{n}") for n, title in enumerate(TITLES)))}


@pytest.fixture
def embedded(monkeypatch):
    """All the texts that reach the model."""
    pytest.importorskip("onnxruntime")
    try:
        texts._from_hub()
    except ValueError as error:
        pytest.skip(str(error))
    seen, real = [], SentenceModel.__call__
    monkeypatch.setattr(SentenceModel, "__call__", lambda m, new: seen.extend(new) or real(m, new))
    return seen


def test_the_cosines_are_those_that_the_models_makers_publish(embedded):
    """From the quickstart of Sentence Transformers."""
    sentences = [
        "The weather is lovely today.",
        "It's so sunny outside!",
        "He drove to the stadium.",
    ]
    vectors = SentenceModel(HUB_MODEL)(sentences)
    assert (vectors @ vectors.T)[np.triu_indices(3, 1)] == pytest.approx(
        [0.6660, 0.1046, 0.1411], abs=2e-4
    )


def test_untried_texts_tie_under_the_linear_kernel(embedded):
    vectors = SentenceModel(HUB_MODEL)(TITLES)
    first = {KernelUCB(Linear(), seed=seed).select(vectors).arm for seed in range(40)}
    assert first == {0, 1, 2, 3}


def test_meaning_counts_without_a_shared_word_and_each_text_is_embedded_once(subscribe, embedded):
    shell = subscribe(PAGES, "--embeddings")
    shell("fetch")
    shell("record", "https://a.example/0", 1)
    shell("record", "https://a.example/1", -1)
    mean = {each["title"]: each["mean"] for each in articles(shell).values()}
    assert mean[TITLES[2]] > 0.01 > -0.01 > mean[TITLES[3]]
    shell("add", shell.file("id,title\nother,Gardening\n"))
    sql(shell, "DELETE FROM features")
    articles(shell)
    assert len(embedded) == len(set(embedded)) == 6
    assert shell.status()["embeddings"] == HUB_MODEL
    sql(shell, "UPDATE articles SET fetched = 0")
    shell("fetch")
    assert sql(shell, "SELECT count(*) FROM embeddings") == [(4,)]


def test_a_state_gains_a_model_from_a_folder_and_notices_another(subscribe, embedded, tmp_path):
    shell, folder = subscribe(PAGES), tmp_path / "model"
    folder.mkdir()
    add = "add", tmp_path / "feeds.opml", "--embeddings-folder", folder
    assert "needs tokenizer.json" in shell.fails(*add)
    for path in texts._from_hub():
        shutil.copyfile(path, folder / path.name)
    shell(*add)
    assert shell.status()["features"][-1] == f"embeddings: {folder}"
    with (folder / "tokenizer.json").open("a") as file:
        file.write("\n")
    feature_cache._loaded.cache_clear()
    assert "is no longer the model" in shell.fails("fetch")
    shell(*add)
    assert len(articles(shell)) == 4


def test_without_the_extra_the_message_says_what_to_install(shell, monkeypatch):
    monkeypatch.setattr(texts, "find_spec", lambda name: None)
    feature_cache._loaded.cache_clear()
    assert "[embeddings]" in shell.fails("init", shell.file("id\na\n"), "--embeddings")
    assert not shell.state.exists()
