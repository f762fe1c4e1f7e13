"""Plain Markdown notes, and basic-memory's: a pill for each file."""

from pillbox.importers.batch import Batch, Item, dated
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.markdown import Document

_DATES = ("created", "date", "created_at")


class Notes(Importer):
    description = "Markdown notes"

    def recognises(self, candidate: Candidate) -> bool:
        return candidate.is_markdown

    def read(self, candidate: Candidate) -> None:
        add_note(candidate.document, self.batch)


def add_note(document: Document, batch: Batch) -> None:
    source = document.source
    title = document.title()
    created = batch.time(source.name, document.field(*_DATES) or dated(source.path.name[:10]))
    content = document.content(title, ("title", "type", "compound", "author", "authors", *(_DATES if created else ())))
    if not content and not document.heading and not document.field("title"):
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
        )
    )
