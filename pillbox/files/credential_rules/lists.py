"""The random values in a list or a map that has a secret's name, such as `tokens = [...]` or `passwords:`."""

from collections.abc import Iterator

from pillbox.files.credential_rules.names import is_about_a_secret, secret_name
from pillbox.files.credential_rules.values import Credential, compiled, value_at, whole

_PLURALS = ("passwords", "secrets", "tokens", "keys", "credentials")
_IN_BRACKETS = r"[\[({][^\])}]{0,2000}+"
# A few blank lines and comments may stand before it.
_LINE_BELOW = r"(?:\r?\n[ \t]*+(?:#.{0,300}+)?(?=\r?\n)){0,5}+\r?\n(?P<line>.{0,300}+)"
_MOST_LINES = 50
_LIST = rf"""(?:{"|".join(_PLURALS)})["']?[ ]?[:=][ ]?(?P<items>{_IN_BRACKETS}|(?=\r?\n))"""
_NAME_BEFORE = r"[\w-]{0,60}$"
_ITEM = r"""[\[({,\n][\s-]{0,60}+(?:["']?(?P<key>[\w.-]{1,60}+)["']?[ ]?[:=][ ]?)?+["'`]?"""
# An item is one value. With words after it, it is the start of a sentence.
_END_OF_ITEM = r"""["'`]?[ ]*+(?:[,#\])}\r\n]|$)"""
# Design tokens are often colours, and a keyboard's keys are escape sequences.
_OTHER_MEANING = r"(?i)#[0-9a-f]{8}$|\\x1b"


def find(text: str, lowered: str) -> Iterator[Credential]:
    if not any(plural in lowered for plural in _PLURALS):
        return
    for listed in compiled(_LIST).finditer(lowered):
        before = compiled(_NAME_BEFORE).search(text[max(0, listed.start() - 60) : listed.start()])
        assert before
        name = secret_name(before[0] + text[listed.start() : listed.start("items")])
        if not name:
            continue
        start, end = listed.span("items")
        if start == end:
            end = _end_of_block(text, listed.start(), start)
        for item in compiled(_ITEM).finditer(text, start, end):
            value = value_at(text, item.end()).partition(",")[0]
            is_one_value = compiled(_END_OF_ITEM).match(text, item.end() + len(value))
            is_something_else = is_about_a_secret(item["key"] or "") or compiled(_OTHER_MEANING).match(value)
            if is_one_value and not is_something_else and name.holds(value, assigned=False):
                yield whole(text, item.end(), value, name.kind)


def _end_of_block(text: str, name_at: int, end: int) -> int:
    """The first line below a name belongs to it if it lies deeper. So do the lines that then keep that depth."""
    least = _depth(text[max(0, name_at - 200) : name_at].rpartition("\n")[2]) + 1
    for number in range(_MOST_LINES):
        below = compiled(_LINE_BELOW).match(text, end)
        if not below or _depth(below["line"]) < least:
            break
        if number == 0:
            least = _depth(below["line"])
        end = below.end()
    return end


def _depth(line: str) -> int:
    """In YAML, a list's items may have the same indent as its name, so an item counts as a little deeper."""
    words = line.lstrip(" \t")
    indent = len(line) - len(words)
    return indent + 1 if words.startswith("- ") else indent
