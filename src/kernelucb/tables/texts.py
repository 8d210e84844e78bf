"""What a text is made into: its words, or its sentence embedding."""

import hashlib
import html
import unicodedata
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import regex

from kernelucb._types import Floats

# Chinese, Japanese, Thai, Lao, Khmer and Burmese put no spaces between words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=Complex_Context}]"
_TOKEN = regex.compile(
    rf"((?:{_UNSPACED}\p{{M}}*)+)|([\w--{_UNSPACED}]+(?:\+\+|#(?!\w))?|\p{{Emoji_Presentation}})",
    regex.VERSION1,
)
# Writers of these scripts often leave their marks out. In the others, marks are part of the word.
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+")
_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]+")
_TAG = regex.compile(r"</?[a-zA-Z][^<>]*>")
_MOST_CHARACTERS = 5000  # the rest of a longer text is not used

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"  # the ONNX export of sentence-transformers' model
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MOST_TOKENS = 256  # the length that the model was made for


def words(text: str) -> list[str]:
    """Return the words, without case or HTML tags.

    Where a script has no spaces, each character and each pair of neighbours stands for a word. A
    word with accents also counts without them: some writers leave them out, and yet in Vietnamese
    they tell words apart.

    >>> words("<b>Café</b> in C++, खेल, 火星")
    ['café', 'cafe', 'in', 'c++', 'खेल', '火', '星', '火星']
    """
    text = html.unescape(_TAG.sub(" ", text[:_MOST_CHARACTERS])).casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold())
    found = []
    for run, word in _TOKEN.findall(text):
        characters = regex.findall(r"\X", run) if run else [word]
        found += [*characters, *map("".join, pairwise(characters))]
        if not word.isascii():
            bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word))
            bare = unicodedata.normalize("NFC", bare)
            if bare != word:
                found.append(bare)
    return found


def count_words(text: str) -> int:
    """How many words of letters a text has. Codes such as A1, and single letters, do not count."""
    runs = _TOKEN.findall(text)
    return sum(len(run) or bool(_LETTERS.fullmatch(word)) for run, word in runs)


class SentenceModel:
    """Embeds texts as vectors, with a sentence model in ONNX.

    `source` is `HUB_MODEL`, or a folder with a model's files. With 0 `threads` it uses all cores.
    """

    def __init__(self, source: str, threads: int = 0) -> None:
        if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
            raise ValueError(
                'embeddings need an extra; install it with pip install ".[embeddings]"'
            )
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokens, weights = _from_hub() if source == HUB_MODEL else _from_folder(Path(source))
        self.sha256 = hashlib.sha256(tokens.read_bytes() + weights.read_bytes()).hexdigest()
        try:
            tokenizer = Tokenizer.from_file(tokens)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            self._session = onnxruntime.InferenceSession(
                str(weights), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # neither library has a base class of its own
            raise ValueError(f"{source} does not hold a usable model: {error}") from error

    def __call__(self, texts: Sequence[str]) -> Floats:
        """The mean of each text's token vectors, at unit length."""
        return np.array([self._embedding(text) for text in texts])

    def _embedding(self, text: str) -> Any:
        """One text at a time needs no padding, and so gives a vector that no other text affects."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        # Lengths that were 1 only to single precision would decide LinUCB's ties, by processor.
        mean = self._session.run(None, inputs)[0][0].mean(axis=0, dtype=float)
        return mean / np.linalg.norm(mean)


def _from_hub() -> list[Path]:
    """The revision is pinned, so after the first download the hub's cache answers alone."""
    from huggingface_hub import hf_hub_download

    try:
        files = ("tokenizer.json", "onnx/model.onnx")
        return [Path(hf_hub_download(HUB_MODEL, file, revision=_REVISION)) for file in files]
    except OSError as error:
        advice = "check the network, or name a folder with --embeddings-folder"
        raise ValueError(f"could not download {HUB_MODEL}; {advice}") from error


def _from_folder(folder: Path) -> list[Path]:
    tokens = folder / "tokenizer.json"
    for weights in (folder / "model.onnx", folder / "onnx/model.onnx"):
        if tokens.is_file() and weights.is_file():
            return [tokens, weights]
    needs = "tokenizer.json, and model.onnx or onnx/model.onnx"
    raise ValueError(f"{folder} needs {needs}; name the model's folder with --embeddings-folder")
