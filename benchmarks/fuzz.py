"""Fuzzes the header, query and import parsers. Install `atheris` first: it is no dependency.

    python -m benchmarks.fuzz header|query|import [--seconds 90]

A target may refuse its input with Pillbox's own error. Any other exception is a finding, and the input
is kept as `crash-*` in the working directory. `TARGETS` also run without atheris, in the tests.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pillbox.store.bottle import Bottle

_PILL = """\
---
id: p8h2m4qzt7c
title: "Use PKCE: why" # short
compound: decision
created: Fri, 25 Dec 2026 02:00:00 +0200
files:
  - src\\a.py # main
  - 'b.py'
supersedes: [p2c6tq0mz4e]
source: >-
  somewhere
pinned: yes
---

# Heading
"""
_OBSERVATION = {"id": 1, "session_id": "s", "title": "T", "content": "C", "type": "bugfix", "project": "shop"}
_SESSION = {"id": "s", "project": "shop", "started_at": "2025-02-03 09:00:00", "summary": "Done"}
# The first byte of an import's input chooses the file's name.
_SOURCES = [
    (
        "adr/0002-store.md",
        "# 2. Store\n\nDate: 2024-03-15\n\n## Status\n\nSupersedes [1](0001-a.md)\n\n## Context\n\nA",
    ),
    ("CLAUDE.md", "# Shop\n\n@AGENTS.md\n<!-- x -->\n## Tests\n\n```sh\n# make\n```\n"),
    ("rule.mdc", "---\ndescription: Types\nglobs: **/*.{ts,tsx}, *.css\nalwaysApply: true\n---\nNo any.\n"),
    ("note.md", "---\ntitle: Hours\ntype: guide\ntags:\n- ops\ncreated: 2024-03-15\n---\n\nTill 5.\n"),
    ("engram.json", json.dumps({"sessions": [_SESSION], "observations": [_OBSERVATION]})),
    (
        "memory.jsonl",
        '{"type":"entity","name":"A","entityType":"b","observations":["c"]}\n'
        '{"type":"relation","from":"A","to":"B","relationType":"uses"}',
    ),
    ("export.jsonl", ""),
]


def header(data: bytes, bottle: "Bottle") -> None:
    """A file is read or refused, and an edit of one that is read changes nothing but its own field."""
    from pillbox import PillboxError
    from pillbox.format import documents, editing, fields
    from pillbox.format.text import Unreadable

    for name in ("bottle.yaml", "a/_prescription.md", "a/_discarded"):
        with suppress(Unreadable):
            documents.parse(f".pillbox/{name}", data)
    try:
        pill = documents.parse(".pillbox/a.md", data).pill
    except Unreadable:
        return
    for changes in ({"title": "New: #1"}, {"files": ("b.py", "c.py")}, {"discarded": True, "pinned": False}):
        # A store, too, reads an edit back first, and refuses to write one that does not read.
        with suppress(Unreadable, PillboxError):
            edited = documents.parse(".pillbox/a.md", editing.edit(data, changes, fields.PILL_KEYS)).pill
            assert edited == replace(pill, **changes), (edited, pill, changes)


def query(data: bytes, bottle: "Bottle") -> None:
    """No query within the limit is refused, and the marks of a hit lie inside its text."""
    for hit in bottle.search(data.decode(errors="replace")[:2000]).hits:
        assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.snippet_matches)
        assert all(0 <= start < end <= len(hit.pill.title) for start, end in hit.title_matches)


def import_(data: bytes, bottle: "Bottle") -> None:
    """A source is planned, or refused for what it holds."""
    from pillbox import PillboxError
    from pillbox.importers.run import run
    from pillbox.store.capsules import Capsules

    path = bottle.directory / _SOURCES[sum(data[:1]) % len(_SOURCES)][0]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data[1:])
    try:
        with closing(Capsules(bottle.home)) as capsules:
            run([path], bottle, capsules, dry_run=True)
    except PillboxError as error:
        assert error.code in ("validation_error", "unsupported_format"), error


TARGETS: dict[str, Callable[[bytes, "Bottle"], None]] = {"header": header, "query": query, "import": import_}


def prepare(bottle: "Bottle") -> dict[str, list[bytes]]:
    """Fill the bottle. Returns each target's first inputs."""
    from pillbox.store.export import write

    texts = ["Retry the C++ webhook", "getUserById in src/app.py", "部署前先清理redis缓存", "Straße łódź ﬁle İ डेटाबेस"]
    work = bottle.open_prescription("Work").prescription.id
    for text in texts:
        bottle.store(work, text, " ".join(reversed(text.split())), files=["a.py"])
    export = "\n".join(write(bottle)[0])
    return {
        "header": [_PILL.encode(), _PILL.replace("\n", "\r\n").encode("utf-16"), b"format: 1\n", b"Title\n===\n"],
        "query": [text.encode() for text in (*texts, '"the webhook" retyr', "authn")],
        "import": [bytes([number]) + (text or export).encode() for number, (_, text) in enumerate(_SOURCES)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=90)
    options = parser.parse_args()
    import atheris

    with atheris.instrument_imports(include=["pillbox"]):
        import pillbox.importers.run
        import pillbox.store.bottle
    from benchmarks.harness import scratch

    with scratch() as folder:
        # In a child, since libFuzzer ends its process without unwinding.
        if child := os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        for name in ("shop", "corpus"):
            (folder / name).mkdir()
        bottle = pillbox.store.bottle.Bottle.create(folder / "shop", folder / "home")
        for number, seed in enumerate(prepare(bottle)[options.target]):
            Path(folder, "corpus", str(number)).write_bytes(seed)
        flags = [f"-max_total_time={options.seconds}", "-max_len=3000", "-timeout=30", "-seed=1"]
        atheris.Setup([sys.argv[0], *flags, str(folder / "corpus")], lambda data: TARGETS[options.target](data, bottle))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
