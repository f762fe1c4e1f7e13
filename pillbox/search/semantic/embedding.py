"""Turns text into vectors, with an ONNX model on the CPU."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pillbox.search.semantic.models import TOKENIZER, WEIGHTS, Model

Vector = NDArray[np.float32]

# On Linux, a process may be allowed only some of the machine's cores.
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
_MAX_TOKENS = 256


class ModelFailure(Exception):
    """The model loaded, but could not embed one text."""


class Embedder:
    """Safe to share between threads."""

    def __init__(self, folder: Path, model: Model) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        self.model = model
        self._truncation = tokenizers.Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = max(1, min(4, CORES // 2))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(folder / WEIGHTS), options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.dimensions = len(self.embed("probe " * _MAX_TOKENS))

    def is_foreign(self, text: str) -> bool:
        """Whether the model has to spell most of these words out of small pieces."""
        with _failures():
            tokens = self._tokenizer.encode(text, add_special_tokens=False, truncation=None, padding=None)
        return len(tokens.ids) >= 2.5 * len(text.split())

    def knows(self, word: str) -> bool:
        """Whether the model has this word whole in its vocabulary, as it would no misspelt one."""
        try:
            with _failures():
                tokens = self._tokenizer.encode(word, add_special_tokens=False, truncation=None, padding=None)
        except ModelFailure:
            return False
        return len(tokens.ids) == 1

    def embed(self, text: str) -> Vector:
        """A vector of length 1.

        One text at a time: a quantised model scales by the whole batch, so a text's vector would depend on
        its neighbours, and clones would rank differently. On a CPU, a batch is no faster either.
        """
        with _failures():
            tokens = self._tokenizer.encode(text[: 10 * _MAX_TOKENS], truncation=self._truncation, padding=None)
            ids = np.array([tokens.ids], np.int64)
            given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        if output.ndim == 2:
            output = output[0] if self.model.pooling == "cls" else output.mean(axis=0)
        length = np.linalg.norm(output)
        if not 0 < length < np.inf:
            raise ModelFailure("its output is not a vector")
        vector: Vector = (output / length).astype(np.float32)
        return vector


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The runtime's errors have no base class of their own.
        raise ModelFailure(" ".join(str(error).split())[:300]) from error
