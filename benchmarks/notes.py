"""Notes of real technical text, in any number, and queries about them."""

import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks import harness
from pillbox import Bottle, Pill, Prescription
from pillbox.format import documents, names
from pillbox.index.analysis import stop_words

LENGTH = 600
_START = datetime(2024, 1, 1, tzinfo=UTC)


class Note(NamedTuple):
    title: str
    content: str


def make_notes(corpus: Path, count: int, seed: int = 1) -> list[Note]:
    """Each is a record's title, numbered, over 600 characters from a random place in the corpus."""
    records = harness.json_lines(corpus)
    text = "\n".join(record["content"] for record in records)
    chance = random.Random(seed)
    notes = []
    for number in range(count):
        start = text.index(" ", chance.randrange(len(text) - 10 * LENGTH)) + 1
        title = f"{chance.choice(records)['title'][:90].strip()} {seed}.{number}"
        notes.append(Note(title, text[start : start + LENGTH].strip()))
    return notes


def make_queries(notes: list[Note], count: int, seed: int = 2) -> list[str]:
    """One to three words of a random note. Common words come up as often as they do in the text."""
    chance = random.Random(seed)
    queries: dict[str, None] = {}
    while len(queries) < count:
        words = re.findall(r"\b[a-z]{4,}\b", " ".join(chance.choice(notes)).lower())
        if len(words := [word for word in words if word not in stop_words("en")]) >= 3:
            queries[" ".join(chance.sample(words, chance.randint(1, 3)))] = None
    return list(queries)


def prescription_files(
    number: int, notes: list[Note], cited: tuple[str, ...] = (), seen: tuple[str, ...] = ()
) -> Iterator[tuple[str, bytes]]:
    """A closed prescription as Pillbox would write it. Its last pill is its summary."""
    opened = _START + timedelta(hours=2 * number)
    id = names.derived_id("r", str(number))
    folder = f"{names.BOTTLE}/{opened:%Y-%m}/{names.name_for(notes[0].title, id)}"
    prescription = Prescription(id=id, title=notes[0].title, author="Benchmark", opened=opened)
    yield f"{folder}/{names.PRESCRIPTION}", documents.write_prescription(prescription)
    yield f"{folder}/{names.CLOSED}", b""
    for place, (title, content) in enumerate(notes):
        pill = Pill(
            id=names.derived_id("p", f"{number} {place}"),
            title=title,
            content=content,
            compound="summary" if place == len(notes) - 1 else "note",
            author="Benchmark",
            created=opened + timedelta(minutes=place),
            files=cited[place : place + 1],
            seen=seen[place : place + 1],
        )
        yield f"{folder}/{names.name_for(title, pill.id)}.md", documents.write_pill(pill)


def make_project(project: Path, notes: list[Note]) -> Path:
    """A repository with the notes committed, ten to a prescription."""
    harness.git(project.parent, "init", "--quiet", "--initial-branch=main", project)
    Bottle.create(project).close()
    for number, start in enumerate(range(0, len(notes), 10)):
        for path, data in prescription_files(number, notes[start : start + 10]):
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_bytes(data)
    harness.commit_all(project)
    return project
