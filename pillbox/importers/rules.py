"""The rules of Cursor, Copilot, Kiro, Windsurf, Cline and their kin: a pill for each file."""

import re
from pathlib import Path

from pillbox.format import names
from pillbox.importers import wording
from pillbox.importers.agent_files import GLOB_KEYS, RULE_SUFFIXES, RULES_FOLDER
from pillbox.importers.batch import Batch, Item
from pillbox.importers.globs import ProjectFiles
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.instructions import COMPOUND, why_no_instruction
from pillbox.importers.markdown import Document

APPLIES_TO = "\n\nApplies to: "

# Kiro's `inclusion`, and Windsurf's `trigger`.
_MODE_KEYS = ("inclusion", "trigger")
_RULE_KEYS = ("alwaysapply", "globs", "applyto", "filematchpattern")
_ALWAYS = ("always", "always_on")
_BY_FILE = ("filematch", "glob")
_MODES = (*_ALWAYS, *_BY_FILE, "manual", "auto", "model_decision")
_LONGEST_TITLE = 120
_IN_RULES_FOLDER = re.compile(rf"/(?:{RULES_FOLDER.pattern})/")
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")


class Rules(Importer):
    description = "agents' rules"

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self.project_files = ProjectFiles(batch.project)

    def recognises(self, candidate: Candidate) -> bool:
        if not candidate.is_markdown:
            return False
        if candidate.file_name.endswith(RULE_SUFFIXES) or _IN_RULES_FOLDER.search(candidate.source.path.as_posix()):
            return True
        document = candidate.document
        # Decision records and memories list `paths` too, but they state a status or a type.
        has_paths = "paths" in document.fields and not document.field("status", "type")
        return has_paths or not document.fields.keys().isdisjoint(_RULE_KEYS) or _mode(document) in _MODES

    def read(self, candidate: Candidate) -> None:
        document, source = candidate.document, candidate.source
        title, title_key = _title(document)
        mode = _mode(document)
        used = ("title", title_key, "alwaysapply", *GLOB_KEYS, *(_MODE_KEYS if mode in _ALWAYS + _BY_FILE else ()))
        content = document.content(title, used)
        body, description = document.content(title, tuple(document.fields)), document.field("description")
        if not source.personal:
            self.batch.instruction_files[source.name] = source.path
        if reason := why_no_instruction(body or description):
            self.batch.skip(source.name, reason if body else "empty")
            return
        globs = [glob.strip() for glob in _GLOB.findall(document.field(*GLOB_KEYS)) if glob.strip()]
        if globs:
            content += APPLIES_TO + ", ".join(f"`{glob}`" for glob in globs)
        is_cited = not source.personal and mode != "manual"
        self.batch.add(
            Item(
                key=source.key,
                source=source.name,
                work=source.work,
                title=title,
                content=content,
                wording=wording.fingerprint(body, description),
                when=(description,) if description else (),
                compound=COMPOUND,
                files=self.project_files.cite(globs, self._folder_ruled(source.path)) if is_cited else (),
                pinned=_always_applies(document, globs),
                personal=source.personal,
            ),
            source,
        )

    def _folder_ruled(self, rule: Path) -> str:
        """The globs of `web/.cursor/rules/a.mdc` start from `web`. The project's root is the empty string."""
        if not self.batch.project or not rule.is_relative_to(self.batch.project):
            return ""
        path = f"/{rule.relative_to(self.batch.project).as_posix()}"
        rules_folder = _IN_RULES_FOLDER.search(path)
        return path[1 : rules_folder.start()] if rules_folder else ""


def _title(document: Document) -> tuple[str, str]:
    """The title, and the key of the front matter that gave it."""
    if not document.heading and not document.field("title"):
        for key in ("description", "name"):
            if 0 < len(document.field(key)) <= _LONGEST_TITLE:
                return document.field(key), key
        # Cursor also keeps a rule as a folder, in which the file always has this name.
        if document.source.path.stem.upper() == "RULE" and document.source.path.parent.name != "rules":
            return names.implied_title(document.source.path.parent.name), "title"
    return document.title(), "title"


def _mode(document: Document) -> str:
    return document.field(*_MODE_KEYS).lower()


def _always_applies(document: Document, globs: list[str]) -> bool:
    if document.field("alwaysapply").lower() in ("true", "yes") or _mode(document) in _ALWAYS:
        return True
    if document.field("applyto"):
        return "**" in globs or "**/*" in globs
    # Kiro always includes a steering file that does not say otherwise.
    return "/.kiro/steering/" in document.source.path.as_posix() and not _mode(document) and not globs
