"""The embedding model in the home store: where it is, what it is, and removing it."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from pillbox.errors import Message, storage_errors
from pillbox.format import paths

DEFAULT = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "model.onnx"
TOKENIZER = "tokenizer.json"
INSTALL = Message('Install the extra: `pipx install --force ".[semantic]"` (or pip) in a clone of Pillbox.')


@dataclass(frozen=True)
class Model:
    name: str
    fingerprint: str = ""
    pooling: str = "mean"
    multilingual: bool = False


def folder(home: Path) -> Path:
    return paths.model_settings(home).parent


def vectors_folder(home: Path) -> Path:
    return home / "cache" / "vectors"


def describe(home: Path) -> Model:
    return Model(**json.loads(paths.model_settings(home).read_bytes()))


def has_extra() -> bool:
    return all(find_spec(name) for name in ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"))


def remove(home: Path, keep_vectors: str = "") -> bool:
    """Whether there was a model."""
    present = folder(home).exists()
    with storage_errors(Message("remove {path}", path=folder(home))):
        if present:
            shutil.rmtree(folder(home))
        for path in vectors_folder(home).glob("*"):
            if not (keep_vectors and path.name.startswith(keep_vectors)):
                with suppress(OSError):
                    path.unlink()
    return present
