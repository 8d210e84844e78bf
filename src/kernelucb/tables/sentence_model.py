"""Sentence embeddings by all-MiniLM-L6-v2, through ONNX Runtime, from the extra `embeddings`."""

import hashlib
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from kernelucb._types import Floats

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"  # the ONNX export of sentence-transformers' model
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MOST_TOKENS = 256  # the length that the model was made for


class SentenceModel:
    """`source` is `HUB_MODEL`, or a folder with its files. With 0 `threads` it uses all cores."""

    def __init__(self, source: str, threads: int = 0) -> None:
        if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
            raise ValueError(
                'embeddings need an extra; install it with pip install ".[embeddings]"'
            )
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        words, weights = _from_hub() if source == HUB_MODEL else _from_folder(Path(source))
        self.sha256 = hashlib.sha256(words.read_bytes() + weights.read_bytes()).hexdigest()
        try:
            tokenizer = Tokenizer.from_file(words)
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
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
    weights = [
        path for path in (folder / "model.onnx", folder / "onnx/model.onnx") if path.is_file()
    ]
    if not (weights and (folder / "tokenizer.json").is_file()):
        needs = "tokenizer.json, and model.onnx or onnx/model.onnx"
        raise ValueError(
            f"{folder} needs {needs}; name the model's folder with --embeddings-folder"
        )
    return [folder / "tokenizer.json", weights[0]]
