"""A pill as one Markdown bullet of the digest, in which its text is only ever text."""

import re
from collections.abc import Sequence

from pillbox.model import Pill
from pillbox.safety.hidden import reveal

_OPENING = 400

# A code span is kept if every reader takes it for one, and it has nothing that a careless reader would act on.
_PLAIN_CODE = r"""(?<!\S)[("]?`(?:(?!\s@|<!)[^`])+`(?!`)"""
# These can open code, HTML, a link, a formula, an entity or an import of a file, or undo the next escape.
_MARKUP = r"[`<\[$@]|(?<=<)!|&(?=#?\w+;)|\\(?![^\W_])"
_CODE_OR_MARKUP = re.compile(f"({_PLAIN_CODE})|{_MARKUP}")
# Just before the character that would make a line a heading, a list, a quote, a fence, a rule or a table.
_OPENS_BLOCK = re.compile(r"^\s*(?:(?=[-+*_#>=|:~])|\d+(?=[.)]))")
_BULLET = re.compile(r"^- \[(\w+)\] .*(?:\n  .*)*", re.MULTILINE)


def whole(pill: Pill) -> str:
    return _bullet(pill, pill.content)


def short(pill: Pill) -> str:
    """A long text is cut, and the bullet says where the rest is."""
    cut = _bullet(pill, f"{pill.content[:_OPENING].rstrip()}…\n(The rest is in `{pill.path}`.)")
    return min(whole(pill), cut, key=len) if len(pill.content) > _OPENING else whole(pill)


def by_id(text: str) -> dict[str, str]:
    """The bullets in a text with Unix line ends."""
    return {found[1]: found[0] for found in _BULLET.finditer(text)}


def same_words(one: str, other: str) -> bool:
    """A formatter may have wrapped the lines anew."""
    return one.split() == other.split()


def _bullet(pill: Pill, content: str) -> str:
    moments = [*_moment("before running", pill.before_commands), *_moment("before editing", pill.before_edits)]
    title = f"{pill.title} ({'; '.join(moments)})" if moments else pill.title
    content = content.removeprefix(f"# {pill.title}\n")  # A file with no header has its title there.
    lines = [_OPENS_BLOCK.sub(r"\g<0>\\", _escaped(line)) for line in content.split("\n") if line.strip()]
    return "\n  ".join([f"- [{pill.id}] {_escaped(' '.join(title.split()))}", *lines])


def _moment(words: str, entries: Sequence[str]) -> list[str]:
    return [f"{words} {', '.join(f'`{entry}`' for entry in entries)}"] if entries else []


def _escaped(line: str) -> str:
    return _CODE_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", reveal(line.rstrip()))
