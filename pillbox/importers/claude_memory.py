"""Claude Code's memory folders: MEMORY.md, and a file for each topic."""

import os
import re
from collections import Counter
from dataclasses import replace

from pillbox.importers import instructions
from pillbox.importers.batch import Batch, Item, Work
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.markdown import Document
from pillbox.importers.sources import CLAUDE_MEMORY, claude_project

_PERSONAL = ("user", "feedback")
_UNSORTED = (
    "may be your own taste or this project's rule, so it is neither a capsule nor a pill. "
    "Have your agent follow `pillbox learn`, or import it from a file with `type: user` or `type: project`"
)
_ABOUT_THE_USER = re.compile(
    r"(?i)\b(?:user(?:['’]s)?|personal|my) (?:pref|profile|feedback|background|info|context|notes)"
    r"|\b(?:about|who is|working with|feedback from|corrections from) (?:the user|user|me)\s*(?:$|[^\w\s])"
    r"|\bwho (?:the user is|i am)\b|\b(?:working|communication|collaboration) (?:style|pref)"
)
# These say so only as a whole title. Inside a topic, `## User` may be a table of the database.
_PERSONAL_TITLE = re.compile(
    r"(?i)(?:^|: )\W*(?:(?:the )?user|me|personal|profile|feedback|(?:[\w&]+ ){0,3}pref(?:erence)?s)\s*(?:[:(]|$)"
)
_INDEX_LINE = re.compile(r"(?i)\s*+(?:[-*+|]|\d+\.)?[\s*]*+(?:\[[^\[\]]*\]\((?:\./)?[^():/]+\.md\)|`?([\w.-]+\.md)\b)")


class ClaudeMemory(Importer):
    """Which project is ours can be told only when all of them are known."""

    description = "Claude Code memory"

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self.documents: list[Document] = []

    def recognises(self, candidate: Candidate) -> bool:
        return candidate.is_markdown and _is_memory(candidate.document)

    def read(self, candidate: Candidate) -> None:
        self.documents.append(candidate.document)

    def finish(self) -> None:
        # Claude Code names a project's folder after its path. That name is its slug.
        slugs = {it: place.name for it in self.documents if (place := claude_project(it.source.path))}
        was_asked_for = all(document.source.collection.startswith(CLAUDE_MEMORY) for document in slugs)
        ours = self.batch.ours(CLAUDE_MEMORY, dict.fromkeys(slugs.values(), ()), take_sole=was_asked_for)
        others: Counter[str] = Counter()
        for document in self.documents:
            slug = slugs.get(document)
            is_index = document.source.path.name.lower() == "memory.md"
            items = _sections(document) if is_index else _topic(document, self.batch)
            if not items:
                self.batch.skip(document.source.name, "an index, not a memory" if is_index else "empty")
            may_be_capsule = _holds_in_every_project(document)
            for item in items:
                # What is kept for one project may be the team's, though it lies in the user's folder.
                if document.source.personal and not slug:
                    item = replace(item, personal=True)
                if slug or item.personal:
                    # Two projects, or two teammates, may each have a user_role.md or an overview.md.
                    item = replace(item, key=f"{slug or document.source.path.parent}:{item.key}")
                if slug:
                    item = replace(item, work=Work(key=slug, title="Import Claude Code memory"))
                is_unsorted = item.personal and not may_be_capsule
                if is_unsorted:
                    self.batch.unsorted.append(item)
                if slug and slug not in ours and not may_be_capsule:
                    others[slug] += 1
                elif is_unsorted:
                    self.batch.skip(item.source, _UNSORTED)
                else:
                    self.batch.add(item, document.source)
        self.batch.skip_others(CLAUDE_MEMORY, others)


def _is_memory(document: Document) -> bool:
    path, fields = document.source.path, document.fields
    if claude_project(path) or path.name.lower() == "memory.md":
        return True
    if "permalink" in fields:
        return False
    kind = document.field("type").lower()
    typed = (kind in _PERSONAL and "title" not in fields) or (bool(kind) and "name" in fields)
    return typed or (path.parent.name.lower() == "memory" and (path.parent / "MEMORY.md").exists())


def _holds_in_every_project(document: Document) -> bool:
    """Whether the note says that it is about the user, or is kept for no project in particular."""
    source = document.source
    if document.field("type").lower() == "user":
        return True
    return source.personal and not claude_project(source.path) and "agent-memory-local" not in source.path.parts


def _sections(document: Document) -> list[Item]:
    """The notes that older versions kept here. A line of the index may sum up a personal memory, so none is kept."""
    source = document.source
    index = {
        number
        for number, line in enumerate(document.shown)
        if (entry := _INDEX_LINE.match(line[:1000])) and (not entry[1] or os.path.exists(source.path.parent / entry[1]))
    }
    has_personal_title = bool(document.heading and _is_personal(document.heading.title))
    all_personal = has_personal_title or document.field("type").lower() in _PERSONAL
    return [
        Item(
            key=source.name + anchor,
            source=source.name + anchor,
            work=source.work,
            title=title,
            content=content,
            personal=all_personal or _is_personal(title),
        )
        for anchor, title, content in instructions.sections(document, index)
        if content
    ]


def _topic(document: Document, batch: Batch) -> list[Item]:
    source = document.source
    # `user-service.md` counts too: a project's note left out does less harm than a personal one committed.
    named = re.match(r"(user|feedback|project|reference)(?:[-_ .]|$)", source.path.stem.lower())
    kind = document.field("type").lower() or (named[1] if named else "")
    title = document.field("name") or document.title()
    content = document.content(title, ("name", "title", "type", "created"))
    item = Item(
        key=source.name,
        source=source.name,
        work=source.work,
        title=title,
        content=content,
        compound=kind,
        created=batch.time(source.name, document.field("created", "modified")),
        personal=kind in _PERSONAL or (not kind and _seems_personal(document, title)),
    )
    return [item] if content else []


def _seems_personal(topic: Document, title: str) -> bool:
    """A topic is imported whole, so one section about the user keeps all of it out of the bottle."""
    name = re.sub(r"[-_]+", " ", topic.source.path.stem)
    has_such_a_section = any(_ABOUT_THE_USER.search(section.title) for section in topic.sections)
    return _is_personal(title) or _is_personal(name) or has_such_a_section


def _is_personal(title: str) -> bool:
    return bool(_ABOUT_THE_USER.search(title) or _PERSONAL_TITLE.search(title))
