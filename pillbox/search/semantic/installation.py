"""Downloads or copies an embedding model into the home store, once it has proved to work."""

import hashlib
import json
import os
import re
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from pillbox.errors import Message, PillboxError, invalid, storage_errors
from pillbox.format import paths
from pillbox.search.semantic.models import DEFAULT, INSTALL, TOKENIZER, WEIGHTS, Model, folder, has_extra, remove

_POOLING = "1_Pooling/config.json"
# Where publishers put the weights, smallest first.
_WEIGHTS_AT = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", WEIGHTS)
# An English model's vocabulary has about 30,000 entries, a multilingual one's 100,000 or more.
_MULTILINGUAL = 80_000


def install(home: Path, source: str) -> Model:
    """From a folder, or from Hugging Face. The old model stays until the new one has been seen to work."""
    import tempfile

    if not has_extra():
        raise invalid("Semantic search needs more packages. {install}", install=INSTALL)
    with storage_errors(Message("install the model in {folder}", folder=home)):
        paths.prepare_home_store(home)
        with tempfile.TemporaryDirectory(dir=home, prefix=".model-") as scratch:
            staged = Path(scratch, "staged")
            origin = Path(source) if os.path.isdir(source) else _download(source, Path(scratch, "download"))
            model = _stage(origin, staged, source)
            remove(home, keep_vectors=model.fingerprint)
            staged.rename(folder(home))
    return model


def _download(name: str, into: Path) -> Path:
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        raise PillboxError(
            "not_found",
            "{name!r} is neither a folder nor a Hugging Face model like {default}.",
            name=name,
            default=DEFAULT,
        )
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    failures: list[Exception] = []

    def fetch(path: str) -> bool:
        try:
            hf_hub_download(name, path, local_dir=into)
        except Exception as error:  # noqa: BLE001 - The hub passes on whatever its HTTP client raises.
            failures.append(error)
            return False
        return True

    if not (fetch(TOKENIZER) and any(map(fetch, _WEIGHTS_AT))):
        raise PillboxError(
            "not_found",
            "Could not download {name} ({reason}). "
            "Check the name and the network, or give a folder that holds {weights} and {tokenizer}.",
            name=name,
            reason=" ".join(str(failures[0]).split())[:300],
            weights=WEIGHTS,
            tokenizer=TOKENIZER,
        )
    fetch(_POOLING)
    return into


def _stage(origin: Path, staged: Path, source: str) -> Model:
    from pillbox.search.semantic.embedding import Embedder

    weights = next((origin / path for path in _WEIGHTS_AT if (origin / path).is_file()), None)
    if weights is None or not (origin / TOKENIZER).is_file():
        raise invalid(
            "{source} is not a model. It needs {tokenizer}, and {weights} or onnx/{weights}.",
            source=source,
            tokenizer=TOKENIZER,
            weights=WEIGHTS,
        )
    staged.mkdir()
    shutil.copyfile(weights, staged / WEIGHTS)
    shutil.copyfile(origin / TOKENIZER, staged / TOKENIZER)
    try:
        pooling = json.loads((origin / _POOLING).read_bytes()) if (origin / _POOLING).is_file() else {}
        model = Model(
            name=origin.resolve().name if os.path.isdir(source) else source,
            pooling="cls" if pooling.get("pooling_mode_cls_token") else "mean",
            multilingual=len(json.loads((staged / TOKENIZER).read_bytes())["model"]["vocab"]) > _MULTILINGUAL,
        )
        Embedder(staged, model)
    except Exception as error:  # The runtime's errors have no base class of their own.
        raise invalid(
            "{source} does not load as an embedding model ({error}). Try another.",
            source=source,
            error=str(error)[:300],
        ) from error
    digest = hashlib.sha256(model.pooling.encode())
    for name in (WEIGHTS, TOKENIZER):
        with (staged / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    model = replace(model, fingerprint=digest.hexdigest()[:16])
    (staged / paths.model_settings(staged).name).write_text(json.dumps(asdict(model)))
    return model
