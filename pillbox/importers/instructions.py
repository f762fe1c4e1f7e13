"""What agents are told: CLAUDE.md, AGENTS.md and their kin, a pill for each section."""

import re
from collections import Counter
from collections.abc import Iterator

from pillbox.format import names, text
from pillbox.importers import wording
from pillbox.importers.batch import Item, Work
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.markdown import Document

COMPOUND = "convention"

_OURS = "only Pillbox's own instructions"
_POINTER = re.compile(r"(?i)@\S+|(?:[-*+] +)?@\S+\.md|(?:see |read )?\W{0,4}(?:agents|claude)\.md(?:\]\(\S+\))?\W{0,3}")
_OUR_MARKER = re.compile(r"\s*<!-- pillbox:(digest:)?(start|end) -->\s*")
# claude-mem rewrites this block with its recent activity, in every folder that an agent has worked in.
_ACTIVITY_LOG = re.compile(r"\s*<(/?)(claude-mem-context)>\s*")


class Instructions(Importer):
    description = "agents' instructions"

    def recognises(self, candidate: Candidate) -> bool:
        return candidate.source.is_instructions or (candidate.is_markdown and _is_our_skill(candidate.document))

    def read(self, candidate: Candidate) -> None:
        document, source, batch = candidate.document, candidate.source, self.batch
        if _is_our_skill(document):
            batch.skip(source.name, _OURS)
            return
        own_lines, log_lines = _generated_lines(document)
        folder = names.folder_of(source.name)
        nested = batch.project and source.path.is_relative_to(batch.project) and not re.search(r"(^|/)\.", folder)
        found = list(sections(document, own_lines | log_lines))
        for anchor, title, content in found:
            if content and (reason := why_no_instruction(content)):
                batch.skip(source.name + anchor, reason)
                continue
            batch.add(
                Item(
                    key=source.key + anchor,
                    source=source.name + anchor,
                    work=Work(key=source.name, title=f"Import {source.name}"),
                    title=title,
                    content=content,
                    wording=wording.fingerprint(content, title),
                    compound=COMPOUND,
                    files=(folder,) if nested and folder else (),
                    personal=source.personal,
                ),
                source,
            )
        if log_lines:
            batch.skip(source.name, "its <claude-mem-context> block, which is a generated log")
        elif not found:
            batch.skip(source.name, _OURS if own_lines else "empty")
        if not source.personal:
            batch.instruction_files[source.name] = source.path


def _is_our_skill(document: Document) -> bool:
    return document.source.path.name == "SKILL.md" and document.field("name") == "pillbox"


def _generated_lines(document: Document) -> tuple[set[int], set[int]]:
    """The numbers of the lines of setup's section and the digest, and of those of claude-mem's log."""
    own: set[int] = set()
    log: set[int] = set()
    starts: dict[str | None, int] = {}
    for number, line in enumerate(document.lines):
        if number in document.code:
            continue
        if marker := _OUR_MARKER.fullmatch(line):
            block, opens, found = marker[1], marker[2] == "start", own
        elif marker := _ACTIVITY_LOG.fullmatch(line):
            block, opens, found = marker[2], not marker[1], log
        else:
            continue
        if opens:
            starts.setdefault(block, number)
        elif block in starts:
            found.update(range(starts.pop(block), number + 1))
    return own, log


def why_no_instruction(content: str) -> str | None:
    said = wording.lines(content)
    if not said:
        return "only markup"
    return "only points to another file" if all(map(_POINTER.fullmatch, said)) else None


def sections(document: Document, without: set[int]) -> Iterator[tuple[str, str, str]]:
    """Each section's anchor, title and text, `without` these lines.

    A title starts with the headings above it, as in `Tests: Fixtures`, except the one that titles the whole file.
    """
    listed = [section for section in document.sections if not section.level or section.top not in without]
    top = document.first_heading if sum(section.level == 1 for section in listed) < 2 else None
    trail: dict[int, str] = {}
    anchors: Counter[str] = Counter()
    for place, section in enumerate(listed, 1):
        stop = listed[place].top if place < len(listed) else len(document.lines)
        lines = [document.lines[number] for number in range(section.start, stop) if number not in without]
        content = re.sub(r"(?:\A|\n\n)-{3,}\Z", "", text.trim("\n".join(lines))).rstrip()
        trail = {level: title for level, title in trail.items() if level < section.level}
        title = ": ".join([*trail.values(), section.title]) or document.field("title") or document.source.path.name
        if section.level and section is not top:
            trail[section.level] = section.title.rstrip(":")
        has_children = place < len(listed) and listed[place].level > section.level
        # A heading with nothing under it may be the whole instruction.
        if content or (section.level and section is not top and not has_children and stop == section.stop):
            anchor = "-".join(re.findall(r"\w+", title.casefold()))[:100] if section.level else ""
            anchors[anchor] += 1
            anchor += f"~{anchors[anchor]}" if anchors[anchor] > 1 else ""
            yield f"#{anchor}" if anchor else "", title, content
