"""Architecture decision records: Nygard's, MADR, and the many templates after them."""

import posixpath
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote

from pillbox.format import dates, names
from pillbox.importers import decision_facts, decision_status, notes, outlines
from pillbox.importers.batch import Batch, Item
from pillbox.importers.decision_languages import pattern_for
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.markdown import ADR_TITLE, Document, Section, plain

_FOLDER = re.compile(r"(?i)(?<![a-z])(?:adrs?|decisions?)(?![a-z])")
_DAY = re.compile(r"(?:19|20)\d\d-?[01]\d-?[0-3]\d(?!\d)")
_LABEL = r"(?:(?:[a-z]+[-_]){0,2}adr(?:[-_][a-z]+){0,2}|decision)[-_ #]*"
_NUMBERED = re.compile(rf"(?i)({_LABEL}|#)?(\d{{1,5}})(?!\d)")
_TITLE_NUMBER = re.compile(rf"(?i)^\[?(?:{_LABEL}\d+\]?[\s.:)–—-]*|#?\d+\]?(?:[.:)]\s|\s[:–—-]\s)|0\d+[\s-])\s*")
_PROJECT = re.compile(rf"(?i)^[^:]{{1,40}} [-–—] (?={_LABEL}\d+(?::| [-–—]) )")
_KIND = r"(?:architectur(?:e|al) decision records?|adr)"
_BOILERPLATE = re.compile(rf"(?i)^(?:[^:]{{0,40}} [-–—] )?{_KIND}(?: template)?(?:\s*[:–—]\s*|\s-\s|$)")
_TEMPLATE_WORD = re.compile(
    r"template|m?adr|architectur(?:e|al)|decision|record|title|short|long|bare|minimal|full|[xn]+|y+|m+|d+"
)
_CONTEXT = pattern_for("context")
_DECISION = pattern_for("decision")
_SECTION_NAME = re.compile(rf"(?i)title|{pattern_for('status', 'context', 'decision')}")
# What a record may have above its title: a call-out, a table, a link back to the index, or `Key: value`.
_ABOVE_A_TITLE = re.compile(r"\s*+(?:[>|\[]|!!!|:::|[^:]{1,30}:)|\s{4}")
_LONGEST_TITLE = 200
_LONGEST_QUOTE = 120
_INDEXES = {"readme", "index", "toc", "summary", "contents"}
_USED = ("title", "date", "created", "type", "author", "authors")


@dataclass(frozen=True)
class _Record:
    """A page that may be a decision record."""

    document: Document
    facts: decision_facts.Facts

    @property
    def name(self) -> str:
        return self.document.source.name

    @cached_property
    def status(self) -> decision_status.Status:
        return self.facts.status()


class Decisions(Importer):
    """A record is known partly by its neighbours, so this takes every page. Those that are not records are notes."""

    description = "decision records"

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self.documents: list[Document] = []

    def recognises(self, candidate: Candidate) -> bool:
        return candidate.is_markdown and not candidate.source.personal

    def read(self, candidate: Candidate) -> None:
        self.documents.append(candidate.document)

    def finish(self) -> None:
        pages = [_Record(document, decision_facts.read(document)) for document in self.documents]
        folders = {names.folder_of(page.name) for page in pages if _is_clearly_a_record(page)}
        record_folders = {folder for page in pages for folder in _folders_holding(page)}
        records, indexes, rest = [], [], []
        for page in pages:
            folder = names.folder_of(page.name)
            beside = folder in folders or bool(_FOLDER.search(folder))
            if (beside or folders) and _is_template(page, beside):
                self.batch.skip(page.name, "a template, not a decision")
            elif beside and _is_index(page) and not _is_its_folders_record(page, record_folders):
                self.batch.skip(page.name, "an index, not a decision")
                indexes.append(page.document)
            elif not _is_clearly_a_record(page) and not (beside and _fits_among_records(page)):
                rest.append(page)
            elif _is_empty(page):
                self.batch.skip(page.name, "empty")
            else:
                records.append(page)
        register = _Register(records)
        _fill_in_facts(records, indexes, register)
        _note_missing_statuses(records, self.batch)
        predecessors = _predecessors(records, register, self.batch)
        for record in records:
            self.batch.add(_item(record, predecessors[record.name], self.batch), record.document.source)
        for page in rest:
            notes.add_note(page.document, self.batch, dates.find(page.facts.first("date")))


def _stem(name: str) -> str:
    """A record that is a folder's README goes by the folder's name."""
    stem = posixpath.splitext(names.name_of(name))[0]
    folder = names.name_of(names.folder_of(name))
    return folder if stem.lower() in _INDEXES and _NUMBERED.match(folder) else stem


def _number(name: str) -> int | None:
    match = None if _DAY.match(_stem(name)) else _NUMBERED.match(_stem(name))
    return int(match[2]) if match else None


def _has_heading(record: _Record, pattern: str) -> bool:
    return any(re.match(rf"(?i)[\W\d]*(?:{pattern})", section.title) for section in record.document.sections)


def _decides(record: _Record) -> bool:
    return _has_heading(record, rf"(?:{_DECISION})(?: ?\(decision\))?\W*$")


def _has_status_or_decision(record: _Record) -> bool:
    return "status" in record.facts.values or _decides(record)


def _fits_among_records(record: _Record) -> bool:
    """log4brains names a record after its day, and needs neither a status nor any heading."""
    return _number(record.name) is not None or bool(_DAY.match(_stem(record.name))) or _has_status_or_decision(record)


def _is_empty(record: _Record) -> bool:
    """Headings with nothing under them decide nothing."""
    document = record.document
    has_text = any("".join(document.shown[section.start : section.stop]).strip() for section in document.sections)
    has_title = document.field("title") or _heading(record)
    return not (
        has_text or document.code or document.field("description") or (has_title and record.facts.first("status"))
    )


def _heading(record: _Record) -> Section | None:
    """Unlike a note's title, a record's may follow its status, and have `# Context` at the same level."""
    first = record.document.first_heading
    if not first or _TITLE_NUMBER.match(first.title):
        return first
    return first if all(map(_ABOVE_A_TITLE.match, record.document.text_above(first))) else None


def _is_clearly_a_record(record: _Record) -> bool:
    """Its type, name or title says so, or it has two of a number, a status, a decision and a context."""
    if (kind := record.document.field("type").lower()) not in ("", "note"):
        return bool(_FOLDER.search(kind))
    label = _NUMBERED.match(_stem(record.name))
    heading = _heading(record)
    if (label and len(label[1] or "") > 1) or (heading and ADR_TITLE.match(heading.title)):
        return True
    is_numbered = bool(re.match(r"#?(?:\d{3,5}(?!-?\d\d)|\d{8}-)", _stem(record.name)))
    signs = [is_numbered, "status" in record.facts.values, _decides(record), _has_heading(record, _CONTEXT)]
    return signs.count(True) >= 2


def _is_template(record: _Record, beside: bool) -> bool:
    stem = _stem(record.name).lower()
    words = re.findall(r"[a-z]+", stem)
    is_blank = re.search(r"template|nnn|xxx", stem) and all(map(_TEMPLATE_WORD.fullmatch, words))
    is_called_one = words[-1:] == ["template"] or record.document.title().lower() == "adr template"
    if is_blank or (_number(record.name) == 0 and is_called_one):
        return beside or _has_status_or_decision(record)
    return (
        _folder_name(record) in ("template", "templates")
        and _number(record.name) is None
        and _has_status_or_decision(record)
    )


def _is_index(record: _Record) -> bool:
    words = re.findall(r"[a-z]+", _stem(record.name).lower())
    return len(words) == 1 and words[0] in _INDEXES and not _number(record.name)


def _is_its_folders_record(readme: _Record, record_folders: set[str]) -> bool:
    """As `use-kafka/README.md` is. An index may explain statuses too, but it has records below it."""
    folder = names.folder_of(readme.name) or "."
    return (
        _has_status_or_decision(readme) and folder not in record_folders and not _FOLDER.fullmatch(_folder_name(readme))
    )


def _folders_holding(record: _Record) -> list[str]:
    """The folders that hold this one, if it looks like a record."""
    if _number(record.name) is None and not _has_status_or_decision(record):
        return []
    folders = [str(folder) for folder in PurePosixPath(record.name).parents]
    # A README stands for its own folder, and is not a record inside it.
    return folders[1:] if _is_index(record) else folders


def _folder_name(record: _Record) -> str:
    return names.name_of(names.folder_of(record.name)).lower().strip("_")


def _fill_in_facts(records: list[_Record], indexes: list[Document], register: "_Register") -> None:
    """Some collections keep a status or a date only in their index, or file records by status."""
    facts = {record.name: record.facts.values for record in records}
    for index in indexes:
        for link, row in decision_facts.listed(index):
            if (name := register.find(link, index.source.name)) in facts:
                for key in row.keys() & {"status", "date"}:
                    facts[name].setdefault(key, [row[key]])
    for record in records:
        if decision_status.meaning_of(_folder_name(record)) not in ("", "accepted"):
            record.facts.values.setdefault("status", [_folder_name(record)])


def _note_missing_statuses(records: list[_Record], batch: Batch) -> None:
    """Some templates have no status. Elsewhere it may be in words that the table lacks, and may say "rejected"."""
    stating = {record.name for record in records if record.facts.first("status") or record.status.meaning}
    with_status = Counter(map(names.folder_of, stating))
    in_all = Counter(names.folder_of(record.name) for record in records)
    for record in records:
        folder = names.folder_of(record.name)
        # MADR's status is optional, so one neighbour in twenty that has it says nothing about the others.
        is_usual = with_status[folder] * 3 >= in_all[folder]
        is_familiar = _has_heading(record, rf"(?:{_CONTEXT}|{_DECISION}|consequences|problem|dat[ae])\b")
        if record.name not in stating and (is_usual or not is_familiar):
            batch.note(record.name, "has no status that Pillbox can find, so it looks in force. Check that it is.")


def _title(record: _Record) -> str:
    heading = _heading(record)
    stated = (record.document.field("title"), heading.title if heading else "", record.facts.first("title"))
    for title in stated:
        title = _TITLE_NUMBER.sub("", _BOILERPLATE.sub("", _PROJECT.sub("", title[:2000]))).strip()
        title = title.removeprefix(f"{_number(record.name)} ")
        if title and not _SECTION_NAME.fullmatch(title):
            return title
    return _title_in_name(record.name)


def _title_in_name(name: str) -> str:
    stem = _stem(name)
    if stem.lower() in _INDEXES:
        stem = names.name_of(names.folder_of(name)) or stem
    prefix = _DAY.match(stem) or _NUMBERED.match(stem)
    words = re.sub(r"[-_\s]+", " ", stem[prefix.end() if prefix else 0 :]).strip(" .")
    return words[:1].upper() + words[1:] or stem


def _item(record: _Record, supersedes: set[str], batch: Batch) -> Item:
    document, facts = record.document, record.facts
    day = _DAY.match(_stem(record.name))
    stated = facts.date() or (day[0] if day else "")
    created = batch.time(record.name, stated)
    title, heading = _title(record), _heading(record)
    repeats = heading.title if heading and heading.title.endswith(title) else ""
    only_a_date = created and len(stated) <= len(dates.find(stated)) + 15
    without = (facts.date_line,) if only_a_date and facts.date_line is not None else ()
    used = _USED if created else tuple(key for key in _USED if key not in ("date", "created"))
    status = record.status
    if status.meaning == "unknown":
        batch.note(record.name, f"has a status that Pillbox does not understand, `{status.label}`. Its title shows it.")
    for line in status.unread:
        batch.note(record.name, f"says {_quoted(line)}, which is not read as its status. Check that it is in force.")
    return Item(
        key=record.name,
        source=record.name,
        work=document.source.work,
        title=_with_status(title, status.label),
        content=document.content(repeats if len(title) <= _LONGEST_TITLE else "", used, without),
        compound="decision",
        author=facts.first("author", "deciders") or None,
        created=created,
        supersedes=tuple(sorted(supersedes)),
    )


def _with_status(title: str, label: str) -> str:
    """A search shows only the title and a snippet, so that is where a status has to be."""
    if not label:
        return title
    if len(title) > _LONGEST_TITLE:
        title = f"{title[:_LONGEST_TITLE]}…"
    return f"{title} ({label})"


def _quoted(line: str) -> str:
    words = plain(line).replace("`", "")
    return f"`{words}`" if len(words) <= _LONGEST_QUOTE else f"`{words[:_LONGEST_QUOTE]}…`"


def _predecessors(records: list[_Record], register: "_Register", batch: Batch) -> dict[str, set[str]]:
    """The records that each one supersedes. Each record that this hides is named, with the words that did it."""
    predecessors: dict[str, set[str]] = {record.name: set() for record in records}
    reasons: dict[str, str] = {}
    for record in records:
        for link in record.status.successors:
            if (successor := register.find(link.record, record.name)) in predecessors:
                predecessors[successor].add(record.name)
                reasons.setdefault(record.name, f"it says {_quoted(link.line)}")
    partly_in_force = {record.name for record in records if record.status.meaning == "partly superseded"}
    # A proposal replaces nothing until it is accepted.
    for record in (it for it in records if it.status.meaning not in ("proposed", "rejected", "unknown")):
        for link in record.status.predecessors:
            if (old := register.find(link.record, record.name)) and old not in partly_in_force:
                predecessors[record.name].add(old)
                reasons.setdefault(old, f"{names.name_of(record.name)} says {_quoted(link.line)}")
    for name, reason in sorted(reasons.items()):
        batch.note(name, f"is hidden from search, since {reason}.")
    for record in records:
        if record.status.meaning == "superseded" and record.name not in reasons:
            batch.note(record.name, "stays in search: this import has no one record that is its successor.")
    return predecessors


def _collection(folder: str) -> str:
    """`docs/adr` for `docs/adr/rejected`. It is empty if no folder above is named for records."""
    while folder and not _FOLDER.fullmatch(names.name_of(folder).strip("_")):
        folder = names.folder_of(folder)
    return folder


class _Register:
    """Finds the records that a status names. Their neighbours count too, which an earlier import may have brought."""

    def __init__(self, records: list[_Record]) -> None:
        self._names = {record.name for record in records}
        for folder, place in {names.folder_of(it.name): it.document.source.path.parent for it in records}.items():
            with suppress(OSError):
                pages = (path for path in place.iterdir() if path.suffix in (".md", *outlines.LANGUAGES))
                self._names.update(posixpath.join(folder, path.name) for path in pages)
        self._known: dict[tuple[str | None, str | int | None], list[str]] = defaultdict(list)
        for name in self._names:
            for number_or_stem in (_number(name), _stem(name).lower()):
                self._known[names.folder_of(name), number_or_stem].append(name)
                self._known[None, number_or_stem].append(name)

    def find(self, reference: str, origin: str) -> str:
        """The other record that a link, a file's name or a number leads to. It is empty if there is no one such."""
        folder = names.folder_of(origin)
        if link := re.fullmatch(r"\[([^\[\]]*)\]\(<?([^()<>]*)>?\)", reference):
            label, files = link[1], [unquote(link[2]), unquote(link[2].rpartition("#")[0])]
        else:
            label, files = reference, re.findall(r"[\w./-]+", reference)
        paths = [posixpath.normpath(posixpath.join(folder, file.replace("\\", "/"))) for file in files if file]
        found = [path if path in self._names else self._only(folder, _stem(path).lower()) for path in paths]
        number = re.search(r"(?i)(?:adr[a-z_-]{0,20}[ #]*|^[\W_]*|[`\[])(\d{1,5})(?!-?\d)", label)
        # On another site, a number is that of another project's record.
        if number and "://" not in reference:
            found.append(self._only(folder, int(number[1])))
        return next((name for name in found if name and name != origin), "")

    def _only(self, folder: str, number_or_stem: str | int) -> str | None:
        """A number that two records share names neither. Each collection of records has its own numbers."""
        found = self._known.get((folder, number_or_stem)) or self._known.get((None, number_or_stem), [])
        if isinstance(number_or_stem, int):
            found = [name for name in found if _collection(names.folder_of(name)) == _collection(folder)]
        return found[0] if len(found) == 1 else None
