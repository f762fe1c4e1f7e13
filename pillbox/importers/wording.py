"""What an instruction says once its markup is set aside."""

import re

from pillbox.format import text
from pillbox.importers import blocks
from pillbox.safety.credentials import redact

_COMMENT_OR_CODE = re.compile(r"(`[^`\n]*`)|<!--(?:(?!<!--).)*?-->", re.DOTALL)
_TAG_OR_IMAGE = re.compile(r"</?[A-Za-z][\w-]*(?:\s[^<>]*)?/?>|\[?!\[[^\[\]]*\]\([^()]*\)(?:\]\([^()]*\))?|&nbsp;")
_PUNCTUATION_OF_MARKDOWN = " \t-*_=#>|:+"


def lines(content: str) -> list[str]:
    """Its code, and the lines that hold more than comments, tags, images and rules."""
    parsed = blocks.read(content)
    said: list[str] = []
    prose: list[str] = []
    for number, line in enumerate(content.split("\n")):
        if number in parsed.fenced:
            said += [*_without_markup(prose), line]
            prose = []
        else:
            prose.append(line)
    return said + _without_markup(prose)


def fingerprint(content: str, title: str) -> str:
    """The same for texts that differ only in markup and spacing. A heading counts only if it has no text."""
    said = " ".join(lines(content)) or title
    return text.digest(redact(said)[0].split())


def _without_markup(prose: list[str]) -> list[str]:
    shown = _COMMENT_OR_CODE.sub(lambda match: match[1] or "", "\n".join(prose)).split("\n")
    return [line.strip() for line in shown if _TAG_OR_IMAGE.sub("", line).strip(_PUNCTUATION_OF_MARKDOWN)]
