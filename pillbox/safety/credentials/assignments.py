"""A value that is given to a secret's name: in code or configuration, in a sentence, in a list or in a table."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter

from pillbox.format.names import ID
from pillbox.safety.credentials.names import STEMS, SecretName, is_something_else, secret_name
from pillbox.safety.credentials.values import (
    SHORTEST_SECRET,
    Certainty,
    Credential,
    Value,
    compiled,
    is_hexadecimal,
    is_secret,
    value_at,
)

_LONGEST_NAME = 60
_FROM_STEM = r"(?:\\_|[\w-]){0,50}+"
# Read backwards from the stem: the start of the name, and the word before it, as in `API key`.
_UP_TO_STEM = r"(?P<start>(?:_\\|[\w.-])*+)(?P<word> [A-Za-z]++)?"

_SPACE = r"[ \t]{0,60}+"
# A line break, with the next line's number, diff mark, quote mark or comment mark.
_BREAK = rf"{_SPACE}(?:\\?\r?\n){{1,2}}[ \t>#+-]{{0,60}}+"
_GAP = rf"(?:{_BREAK}(?:```\w{{0,20}}+{_BREAK})?+|{_SPACE})"
_CLOSERS = r"""(?:\\?["'`*\]]){0,6}+"""
_OPENERS = r"""(?:(?:[bruf@]|\[\]byte\()?\\?(?:"{3}|["'](?!["']))|[`“]|\*{1,2}[ ]?){0,4}+"""
_SCHEME = r"(?i:bearer|basic|token|bot|api-?key|ssws)[ ]"

_TYPE = r"(?::[ ]?&?[\w.\[\]<>| ]{1,30}?|[ ]\{[ ]get;[ a-z;]{0,20}\})[ ]"
_OPERATOR = r":=|=>|\?=|:-|=(?!=)|:(?!:)|："
# A YAML block's mark, or a bracket before a string.
_WRAPPER = rf"""[ ][|>]-?(?=\r?\n)|[ ]?\((?={_GAP}["'])"""
# The name and the value are two fields of one record, as in XML properties, Kubernetes and Terraform.
_BEFORE_FIELD = r"""</name>|,(?:\s*+"type":[ ]?"\w{1,30}",)?|[ ]\{[^{}]{0,200}?"""
_VALUE_FIELD = rf"""(?:{_BEFORE_FIELD})?{_GAP}(?:<value>|["']?(?:value|default)["']?{_SPACE}[:=])"""
_ASSIGNS = rf"{_VALUE_FIELD}|(?:{_TYPE}=|{_SPACE}(?:{_OPERATOR}))(?:{_WRAPPER})?+|>(?=[^<]{{1,200}}+</)"
# As in `setPassword("…")`, `define("PASSWORD", "…")` and `env.PASSWORD || "…"`.
_PASSES = r"""\((?=["'])|,[ ](?=["'][^"'\n]{1,200}+["']\))|\)?[ ](?:\|\||\?\?|or)[ ](?=["'])"""
_WHOSE = r"[ ](?:for|of|on|to)(?:[ ][\w.@'`-]{1,40}+){1,4}?"
_SAYS = rf"(?:{_WHOSE})??[ ](?:is|was)(?:[ ]now|[ ]set[ ]to)?:?[ ]"
# All that stands between a name and its value.
_LEAD = (
    rf"{_CLOSERS}(?:(?P<assigns>{_ASSIGNS})|(?P<passes>{_PASSES})|(?P<says>{_SAYS})|(?=\s))"
    rf"(?P<gap>{_GAP}){_OPENERS}(?:{_SCHEME}{_OPENERS})?+"
)
# On the line below an empty value there may be the next setting or a sentence, which this does not match.
_ALONE_ON_LINE = r"(?m)(?![\w.-]+=[^=\s])\S+[ \t\r]*$"
# Syntaxes are countless, so a generated value counts whatever leads up to it, if it soon follows in the same clause.
_SAME_CLAUSE = r"(?:[^\n,;.|]|\.(?=\w)){1,60}"
_LONG_WORD = r"""(?<=[ "'`\[{])\**+(?P<value>\w(?:[\w!#$%&+/@^-]|\*(?=\w)){11,}+=*+)(?![.:(]?\w)"""
# A long string may be written as several, one on each line.
_NEXT_STRING = rf"""["']{_BREAK}["'](?=[^"'\n]{{1,200}}+["'](?![ ]?[:=]))"""

# In brackets, or on the lines below that start as the first does.
_LIST = (
    r"""["']?[ ]?[:=][ ]?(?:[\[({][^\])}]{0,2000}+"""
    r"|[\r\n]++(?P<indent>[ \t]*+-[ ]|[ \t]++).*+(?:[\r\n]++(?:(?P=indent)|[ \t]*+#).*+)*+)"
)
# With words after it, an item is the start of a sentence.
_ITEM = r"""(?<![^\s,"'`\[({])(?:(?P<key>[\w-]++)["']?:[ ])?["'`]?(?P<value>[\w!#-&*+./=@^-]{8,}+)["'`]?(?![ ]?[\w:])"""

_TABLE_RULE = r"[\s>]*+[|:-][ |:-]*+\s*"
_CELL = r"(?:\\\||[^|])++"


def find(text: str, lowered: str) -> Iterator[Credential]:
    # Most texts have few stems or none, and a search for one plain word is many times quicker than a pattern.
    stems = sorted(match.start() for stem in STEMS if stem in lowered for match in compiled(stem).finditer(lowered))
    position = end_of_list = end_of_last_value = 0
    clear_names: list[tuple[int, SecretName]] = []
    for stem in stems:
        if stem < position:
            continue
        word_before, written, position = _name_around(text, stem)
        if not (name := secret_name(word_before + written)):
            continue
        if name.certainty > Certainty.POSSIBLE:
            clear_names.append((position, name))
        if written[-1] in "sS" and position >= end_of_list and (listed := compiled(_LIST).match(text, position)):
            end_of_list = listed.end()
            yield from _in_list(text, listed, name)
        if not (lead := compiled(_LEAD).match(text, position)):
            continue
        value = value_at(text, lead.end())
        end = lead.end() + len(value.text)
        if len(value.text) >= SHORTEST_SECRET and _is_given(name, written, lead, value):
            for credential in _with_continuations(text, Credential(lead.end(), end, name.kind)):
                yield credential
                position = credential.end
        elif lead.end() < end_of_last_value:
            # A value may hold a name and a value of its own. Going deeper than that would take quadratic time.
            position = max(position, end)
        end_of_last_value = end
    if clear_names:
        yield from _soon_after(text, clear_names)
    if stems and "|" in text:
        yield from _in_tables(text)


def _name_around(text: str, stem: int) -> tuple[str, str, int]:
    """The word before the name with its space, the name as it is written, and its end. A marker holds no name."""
    before = text[max(0, stem - _LONGEST_NAME) : stem]
    backwards = compiled(_UP_TO_STEM).match(before[::-1])
    rest = compiled(_FROM_STEM).match(text, stem)
    assert backwards and rest
    if before.rfind("[redacted: ") > before.rfind("]"):
        return "", "", rest.end()
    return (backwards["word"] or "")[::-1], backwards["start"][::-1] + rest[0], rest.end()


def _is_given(name: SecretName, written: str, lead: re.Match[str], value: Value) -> bool:
    """Whether the value after this name is a secret."""
    certainty = min(name.certainty, _certainty(name, written, lead, value))
    if not is_secret(value.text, certainty):
        return False
    if "\n" in lead["gap"] and not value.quoted and not compiled(_ALONE_ON_LINE).match(lead.string, lead.end()):
        return False
    if certainty is Certainty.SURE or not compiled(r"[A-Za-z][a-z]*|[A-Z]+").fullmatch(written):
        return True
    # One word, such as `Auth`, may as well label a pill's id or a commit's.
    is_label = name.certainty is Certainty.POSSIBLE or not (lead["assigns"] or lead["says"] or lead["passes"])
    return not (ID.fullmatch(value.text) and name.kind != "password") and not (is_label and is_hexadecimal(value.text))


def _certainty(name: SecretName, written: str, lead: re.Match[str], value: Value) -> Certainty:
    """How surely the syntax gives a literal to the name. Prose assigns nothing."""
    if lead["assigns"]:
        is_shell = lead[0] == "=" and (written.isupper() or written.startswith("--"))
        is_element = lead["assigns"].endswith(">") and not lead["assigns"].endswith("=>")
        is_docstring = lead["assigns"] == ":" and "\n" in lead["gap"]
        return Certainty.SURE if is_shell or is_element or (value.quoted and not is_docstring) else Certainty.LIKELY
    # People end their passwords with a number, and no description of one ends so: "the password is hunter2".
    is_told = lead["says"] and name.kind == "password" and value.text.rstrip("!")[-1:].isdigit()
    return Certainty.LIKELY if lead["passes"] or written.startswith("--") or is_told else Certainty.POSSIBLE


def _with_continuations(text: str, credential: Credential) -> Iterator[Credential]:
    yield credential
    while joint := compiled(_NEXT_STRING).match(text, credential.end):
        credential = Credential(joint.end(), joint.end() + len(value_at(text, joint.end()).text), credential.kind)
        if credential.end > credential.start:
            yield credential


def _soon_after(text: str, names: list[tuple[int, SecretName]]) -> Iterator[Credential]:
    """Generated values that follow one of these names, each of which is given with its end."""
    for word in compiled(_LONG_WORD).finditer(text, names[0][0]):
        end_of_name, name = names[bisect_right(names, word.start(), key=itemgetter(0)) - 1]
        is_near = compiled(_SAME_CLAUSE).fullmatch(text, end_of_name, word.start())
        # A commit's id and a ticket's number do not mix cases and digits.
        is_mixed = is_near and all(compiled(kind).search(word["value"]) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
        if is_mixed and is_secret(word["value"], Certainty.POSSIBLE):
            yield Credential(*word.span("value"), name.kind)


def _in_list(text: str, listed: re.Match[str], name: SecretName) -> Iterator[Credential]:
    for item in compiled(_ITEM).finditer(text, *listed.span()):
        if _holds(item["value"], Certainty.POSSIBLE) and not is_something_else(item["key"] or ""):
            yield Credential(*item.span("value"), name.kind)


def _in_tables(text: str) -> Iterator[Credential]:
    """The cells of a Markdown table that lie in the row or the column of a secret's name."""
    header: dict[int, SecretName] = {}
    names_in_row: dict[int, SecretName] = {}
    for row in re.finditer(".*\n?", text):
        if "|" not in row[0]:
            header = {}
            continue
        if compiled(_TABLE_RULE).fullmatch(row[0]):
            header = names_in_row
            continue
        # Amid a line, a bar may as well be a shell's pipe.
        has_border = row[0].lstrip().startswith("|")
        names_in_row, row_name = {}, None
        for column, cell in enumerate(compiled(_CELL).finditer(text, *row.span())):
            content = cell[0].strip(" \t\r\n`*\"'")
            name = header.get(column) or row_name
            if name and content.isascii() and _holds(content, min(name.certainty, Certainty.LIKELY)):
                start = cell.start() + cell[0].index(content)
                yield Credential(start, start + len(content), name.kind)
            elif compiled(r"[\w\\.-]{1,40}(?: \w{1,20}){0,2}").fullmatch(content) and (named := secret_name(content)):
                names_in_row[column] = named
                row_name = named if has_border else None


def _holds(item: str, certainty: Certainty) -> bool:
    return is_secret(item, certainty) and not ID.fullmatch(item)
