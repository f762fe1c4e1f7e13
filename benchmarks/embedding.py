"""Times `pillbox reindex` on pills that have no vectors, against ONNX Runtime alone on the same token ids.

CORPUS is a JSON Lines file of {title, content}, the text from which the notes are cut. The floor takes whichever
of several settings is fastest on a sample. It embeds half of the texts before Pillbox runs and half after, so that
a machine that slows down favours neither. Pillbox's time is the whole command's, with its start and its index.
"""

import argparse
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks import harness
from benchmarks.notes import make_notes, make_project
from pillbox.index.snapshot import Snapshot, query
from pillbox.search.semantic import models
from pillbox.search.semantic.embedding import CORES
from pillbox.search.semantic.vectors import Vectors
from pillbox.store.workspace import Workspace

TARGET = 1.3
MAX_TOKENS = 256
SAMPLE = 64 * CORES

TokenIds = list[int]
Matrix = NDArray[np.float32]


class Settings(NamedTuple):
    runs_at_once: int
    threads_in_a_run: int
    texts_in_a_run: int


CANDIDATES = [Settings(runs, threads, texts) for runs, threads in ((CORES, 1), (1, CORES)) for texts in (1, 4, 16)]


def floor(model: Path, texts: list[TokenIds], settings: Settings) -> tuple[float, Matrix]:
    """The seconds that the runtime takes once it is loaded, and the vectors. Texts sorted by length pad least."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.threads_in_a_run
    session = onnxruntime.InferenceSession(str(model / models.WEIGHTS), options, ["CPUExecutionProvider"])

    def run(inputs: dict[str, NDArray[np.int64]]) -> Matrix:
        return (inputs["attention_mask"][:, None].astype(np.float32) @ session.run(None, inputs)[0])[:, 0]

    size = settings.texts_in_a_run
    batches = [padded(texts[start : start + size]) for start in range(0, len(texts), size)]
    run(batches[-1])
    start = time.perf_counter()
    with ThreadPoolExecutor(settings.runs_at_once) as pool:
        sums = np.concatenate(list(pool.map(run, batches)))
    return time.perf_counter() - start, sums / np.linalg.norm(sums, axis=1, keepdims=True)


def padded(texts: list[TokenIds]) -> dict[str, NDArray[np.int64]]:
    ids, mask, types = np.zeros((3, len(texts), max(map(len, texts))), np.int64)
    for line, text in enumerate(texts):
        ids[line, : len(text)] = text
        mask[line, : len(text)] = 1
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}


@query
def english_texts(index: Snapshot) -> dict[int, str]:
    return dict(index.db.execute("SELECT text_hash, title || char(10) || content FROM pills WHERE english"))


def token_ids(home: Path, project: Path) -> dict[int, TokenIds]:
    """Of each text that Pillbox will embed, by its hash, shortest first."""
    import tokenizers

    workspace = Workspace(home, str(project), semantic=False)
    with workspace.bottle().snapshot() as view:
        texts = english_texts(view.index)
    workspace.close()
    tokenizer = tokenizers.Tokenizer.from_file(str(models.folder(home) / models.TOKENIZER)).compile()
    truncation = tokenizers.Truncation(MAX_TOKENS)
    ids = {key: tokenizer.encode(text, truncation=truncation, padding=None).ids for key, text in texts.items()}
    return dict(sorted(ids.items(), key=lambda item: len(item[1])))


def stored_vectors(home: Path, hashes: list[int]) -> Matrix:
    vectors = Vectors(models.vectors_folder(home), models.describe(home).fingerprint)
    stored = vectors.load(hashes)
    vectors.close()
    return np.array([np.frombuffer(stored[text_hash], np.float16) for text_hash in hashes], np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=lambda path: Path(path).resolve(), metavar="CORPUS")
    parser.add_argument("--pills", type=int, default=10_000)
    parser.add_argument("--model", default=models.DEFAULT, metavar="SOURCE", help="the default model, or its folder")
    arguments = parser.parse_args()
    with harness.scratch() as scratch:
        home = scratch / ".pillbox"
        model = models.folder(home)
        project = make_project(scratch / "project", make_notes(arguments.corpus, arguments.pills))
        harness.pillbox(Path.cwd(), "model", "download", arguments.model)
        by_hash = token_ids(home, project)
        texts = list(by_hash.values())

        step = max(1, len(texts) // SAMPLE)
        trials = {settings: floor(model, texts[::step], settings) for settings in CANDIDATES}
        best = min(trials, key=lambda settings: trials[settings][0])
        seconds_before, _ = floor(model, texts[0::2], best)
        reply, cost = harness.measured(project, "reindex", "--json")
        seconds_after, _ = floor(model, texts[1::2], best)
        if json.loads(reply)["embedded"] != len(texts):
            raise RuntimeError(f"The floor embedded {len(texts)} texts, but Pillbox said: {reply}")
        stored = stored_vectors(home, list(by_hash)[::step])

    harness.print_table(
        [
            "Runs at once",
            "Threads in a run",
            "Texts in a run",
            "ms a text",
            "Largest difference from Pillbox's vectors",
        ],
        [
            [*settings, f"{1000 * seconds / len(stored):.1f}", f"{abs(vectors - stored).max():.4f}"]
            for settings, (seconds, vectors) in trials.items()
        ],
    )
    ours, alone = cost.milliseconds / 1000, seconds_before + seconds_after
    figures = {
        "Texts": f"{len(texts):,}",
        "Mean tokens": f"{sum(map(len, texts)) / len(texts):.0f}",
        "Cores": CORES,
        "Pillbox, peak MB": f"{cost.megabytes:.0f}",
        "Pillbox, s": f"{ours:.1f}",
        "ONNX Runtime alone, s": f"{alone:.1f}",
        "Ratio": f"{ours / alone:.2f}",
        "At most": TARGET,
    }
    harness.print_table(list(figures), [list(figures.values())])


if __name__ == "__main__":
    main()
