"""A sentence model in ONNX, from a hub or a folder."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
from callback import Failure
from tokenizers import Tokenizer, Truncation
from vectors import Floats

TOKENIZER = "tokenizer.json"
# The first that a model has is used.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MOST_TOKENS = 256
HUB_SECONDS = 30


def _weights_in(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)


def folder_of(name: str, hub_url: str, downloads: Path) -> Path:
    """The hub is asked only for what is not here yet."""
    if Path(name).is_absolute():
        return Path(name)
    folder = downloads / hashlib.sha256(f"{hub_url} {name}".encode()).hexdigest()[:16]
    if not _weights_in(folder):
        _download(name, hub_url, folder)
    return folder


def _download(name: str, hub_url: str, folder: Path) -> None:
    # Read as the client is imported. Plain HTTP is what every mirror serves.
    os.environ.update(HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    os.environ.update(HF_HUB_DOWNLOAD_TIMEOUT=str(HUB_SECONDS), HF_HUB_ETAG_TIMEOUT=str(HUB_SECONDS))
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    hf_hub_download(name, TOKENIZER, local_dir=folder, endpoint=hub_url)
    for weights in WEIGHTS:
        with suppress(RemoteEntryNotFoundError):
            hf_hub_download(name, weights, local_dir=folder, endpoint=hub_url)
            return


class LocalModel:
    def __init__(self, folder: Path) -> None:
        if not ((weights := _weights_in(folder)) and (folder / TOKENIZER).is_file()):
            raise Failure(f"It needs {TOKENIZER}, and one of {', '.join(WEIGHTS)}.")
        # By content, since a folder can be filled with another model.
        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha256((folder / TOKENIZER).read_bytes()))
        self.name = f"local {digest.hexdigest()}"
        tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._unknown = self._tokenizer.token_to_id("[UNK]")
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max(1, (os.cpu_count() or 1) // 2)
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.embed(["A model of another kind fails here, and not at the first document."])

    def can_read(self, text: str) -> bool:
        """To an English model, all Chinese looks much alike."""
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return bool(sum(id == self._unknown for id in ids) * 4 < len(ids))

    def embed(self, texts: list[str]) -> Floats:
        # One at a time: padding wastes work, and a quantised model's results vary with the batch.
        return np.stack([self._vector_of(text) for text in texts]).astype(np.float32)

    def _vector_of(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = np.asarray(self._session.run(None, {name: given[name] for name in self._inputs})[0])
        mean: Floats = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return mean
