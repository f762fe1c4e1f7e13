"""The entries that teach an agent the habit: an Agent Skill, and a marked block in an instruction file."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pillbox.format.documents import WITH_GREP
from pillbox.render import learning
from pillbox.render.instructions import INSTRUCTIONS
from pillbox.setup.entries import Unsafe, WholeFile, line_end, with_paragraph, without_paragraph

_GUIDANCE = f"{INSTRUCTIONS}\n\nWithout these tools, use the command line: `pillbox --help`."
_SKILL = f"""\
---
name: pillbox
description: Recall and save this project's memory with Pillbox. Use when the user asks you to remember, recall or \
forget something, or to learn from past conversations, or when you have a rule, a correction or a finding to keep \
and have not been told how.
---

# Pillbox

{_GUIDANCE}

## Learn, only when the user asks for it

{learning.STEPS}
"""
_FRONT_MATTER = re.compile(r"---\r?\n.*?\n---\r?\n", re.DOTALL)
_START, _END = "<!-- pillbox:start -->", "<!-- pillbox:end -->"
_BLOCK = f"{_START}\n\n## Project memory\n\n{_GUIDANCE}\n\n{WITH_GREP}\n\n{_END}"


@dataclass(frozen=True)
class Block:
    """`content` opens and closes with its markers. It goes last, or first if it would end past `limit` bytes."""

    path: Path
    noun: str = "the Pillbox section"
    content: str = _BLOCK
    limit: int | None = None

    def span(self, text: str) -> tuple[int, int] | None:
        first, *_, last = self.content.split("\n")
        return _span(text, first, last)

    def is_in(self, text: str) -> bool:
        return self.span(text) is not None

    def added(self, text: str) -> str:
        edited = self._updated_or_appended(text)
        if self.limit is None or not (span := self.span(edited)) or len(edited[: span[1]].encode()) <= self.limit:
            return edited
        rest, end = self.removed(edited), line_end(text)
        content = self.content.replace("\n", end) + end
        if header := _FRONT_MATTER.match(rest):
            return header[0] + end + content + rest[header.end() :]
        return content + end + rest if rest else edited

    def _updated_or_appended(self, text: str) -> str:
        if span := self.span(text):
            start, stop = span
            return text[:start] + self.content.replace("\n", line_end(text)) + text[len(text[:stop].rstrip()) :]
        # Where links cannot be made, git checks one out as a file that holds the target's name.
        if text and "\n" not in text and os.path.isfile(self.path.parent / text):
            raise Unsafe(f"it stands for a link to {text}")
        return with_paragraph(text, self.content)

    def removed(self, text: str) -> str:
        return without_paragraph(text, *span) if (span := self.span(text)) else text


def skill(path: Path) -> WholeFile:
    return WholeFile(path, "the skill", _SKILL, "<!-- {} -->")


# Setup asks about the same text many times, and a long one is slow to parse.
@lru_cache(maxsize=16)
def _span(text: str, start: str, end: str) -> tuple[int, int] | None:
    """The block's lines. Markers in code are only quoted."""
    # Imported only now: the parser is slow to load.
    from pillbox.format.markdown import without_code

    marks = [line for line in re.finditer(r".*\n|.+", without_code(text)) if line[0].strip() in (start, end)]
    if not marks:
        if not without_code(f"{text}\n\n{start}").endswith(start):
            raise Unsafe("it ends inside a code fence")
        return None
    if [mark[0].strip() for mark in marks] != [start, end]:
        raise Unsafe(f"it does not have one `{start}` and then one `{end}`")
    return marks[0].start(), marks[1].end()
