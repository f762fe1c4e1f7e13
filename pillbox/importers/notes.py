"""Plain Markdown notes, and basic-memory's: a pill for each file."""

import re

from pillbox.format import dates
from pillbox.importers.batch import Batch, Item
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.markdown import Document

_DATES = ("created", "date", "created_at")
_COMPACT_DAY = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?=[-_ .])")


class Notes(Importer):
    description = "notes in Markdown, AsciiDoc or reStructuredText"

    def recognises(self, candidate: Candidate) -> bool:
        return candidate.is_markdown

    def read(self, candidate: Candidate) -> None:
        add_note(candidate.document, self.batch)


def add_note(document: Document, batch: Batch, date_in_text: str = "") -> None:
    source = document.source
    title = document.title()
    day_in_name = _COMPACT_DAY.match(source.path.name)
    date_in_name = day_in_name[0] if day_in_name else dates.find(source.path.name[:10])
    created = batch.time(source.name, document.field(*_DATES) or date_in_text or date_in_name)
    content = document.content(title, ("title", "type", "compound", "author", "authors", *(_DATES if created else ())))
    if document.is_blank and not document.field("title", "description"):
        batch.skip(source.name, "empty")
        return
    batch.add(
        Item(
            key=source.key,
            source=source.name,
            work=source.work,
            title=title,
            content=content,
            compound=document.field("compound", "type").lower(),
            author=document.field("author", "authors") or None,
            created=created,
            personal=source.personal,
        ),
        source,
    )
