"""The random values in a list or a map that has a secret's name, such as `tokens = [...]` or `passwords:`."""

from collections.abc import Iterator

from pillbox.files.credential_rules.names import is_about_a_secret, secret_name
from pillbox.files.credential_rules.values import Credential, compiled, value_at, whole

_PLURALS = ("passwords", "secrets", "tokens", "keys", "credentials")
_IN_BRACKETS = r"[\[({][^\])}]{0,2000}+"
_LINE_BELOW = r"\r?\n(?P<indent>[ \t]*+)(?P<rest>.{0,300}+)"
_MOST_LINES = 50
_LIST = rf"""(?:{"|".join(_PLURALS)})["']?[ ]?[:=][ ]?(?P<items>{_IN_BRACKETS}|(?=\r?\n))"""
_NAME_BEFORE = r"[\w-]{0,60}$"
_ITEM = r"""[\[({,\n][\s-]{0,60}+(?:["']?(?P<key>[\w.-]{1,60}+)["']?[ ]?[:=][ ]?)?+["'`]?"""
# An item is one value. With words after it, it is the start of a sentence.
_END_OF_ITEM = r"""["'`]?[ ]*+(?:[,#\])}\r\n]|$)"""


def find(text: str, lowered: str) -> Iterator[Credential]:
    if not any(plural in lowered for plural in _PLURALS):
        return
    for listed in compiled(_LIST).finditer(lowered):
        before = compiled(_NAME_BEFORE).search(text[max(0, listed.start() - 60) : listed.start()])
        assert before
        name = secret_name(before[0] + text[listed.start() : listed.start("items")])
        # A list of plain `keys` is mostly of something else.
        if not name or name.vague:
            continue
        start, end = listed.span("items")
        if start == end:
            end = _end_of_block(text, listed.start(), start)
        for item in compiled(_ITEM).finditer(text, start, end):
            value = value_at(text, item.end()).partition(",")[0]
            is_one_value = compiled(_END_OF_ITEM).match(text, item.end() + len(value))
            if is_one_value and not is_about_a_secret(item["key"] or "") and name.holds(value, assigned=False):
                yield whole(text, item.end(), value, name.kind)


def _end_of_block(text: str, name_at: int, end: int) -> int:
    """The lines below a name belong to it while they are indented further, or are items at its own indent."""
    line = text[max(0, name_at - 200) : name_at].rpartition("\n")[2]
    indent = len(line) - len(line.lstrip(" \t-"))
    for _ in range(_MOST_LINES):
        below = compiled(_LINE_BELOW).match(text, end)
        if not below or len(below["indent"]) + below["rest"].startswith("- ") <= indent:
            break
        end = below.end()
    return end
