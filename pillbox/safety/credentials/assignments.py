"""A literal that is given to a secret's name: in code or configuration, in a sentence, in a list or in a table."""

import re
from collections.abc import Iterator

from pillbox.safety.credentials.names import STEMS, SecretName, is_about_a_secret, secret_name
from pillbox.safety.credentials.values import Certainty, Credential, Value, compiled, credential_at, is_code, value_at

_LONGEST_NAME = 60
_FROM_STEM = rf"(?:{'|'.join(STEMS)})(?:\\_|[\w-]|\.(?=\w)){{0,40}}+"
# Read backwards from the stem. `API key` and `secret access key` are names too.
_UP_TO_STEM = r"(?i)(?:_\\|[\w.-])*+(?: (?:ipa|ssecca|terces|etavirp|tneilc|gningis|retsam|esnecil|noitpyrcne)\b)?"

_SPACE = r"[ \t]{0,60}+"
# A line break, with the next line's number, diff mark, quote mark or comment mark.
_BREAK = rf"{_SPACE}(?:(?:\\?\r?\n|\\n){{1,2}}(?:[ \t>#+-]|//|\d{{1,6}}[ \t:|→]){{0,60}}+)"
_GAP = rf"(?:{_BREAK}(?:(?:```|~~~)\w{{0,20}}+{_BREAK})?+|{_SPACE})"
_CLOSERS = r"""(?:\\?["'`*\])]|</(?:b|strong|code|em)>|&quot;){0,6}+"""
_QUOTE = r"""(?:[bruf@]|\[\]byte\(|(?:new[ ])?\w{0,9}Str(?:ing)?\()?\\?(?:"{3}|'{3}|["'](?!["']))"""
_MARKUP = r"(?:\*{1,3}|_{1,2})[ ]|[`“‘]|\*{1,2}|_(?=\S{4,200}_(?!\w))|<(?:code|b|strong)>|<!\[CDATA\[|&quot;"
_ODBC_BRACE = r"(?<==)\{(?=[^\s{}]{4,200}\};)"
_OPENERS = rf"(?:{_QUOTE}|{_MARKUP}|{_ODBC_BRACE}){{0,4}}+"
_SCHEME = r"(?i:bearer|basic|token|bot|api-?key|key|oauth|jwt|ntlm|negotiate|ssws|splunk|client-id)(?:[ ]{1,3}|%20)"

_TYPE = r"(?::[ ]?&?[\w.\[\]<>|' ]{1,30}?[ ]|:\w{1,20}|[ ](?i:string)|\[\d{0,4}\]|[ ]\{[ ]get;[ a-z;]{0,20}\})"
_OPERATOR = r"(?::=|=>|\?=|:-|={1,3}|:(?!:)|：|%3[Dd])"
# Between the operator and the value: a YAML tag or block mark, `Field(default=`, or a bracket before a string.
_WRAPPER = (
    rf"""(?:[ ]!![a-z]{{3,6}}|[ ][|>][+-]?(?=\r?\n)|[ ]?\w{{1,20}}\((?:default|value)=|[ ]?\((?={_GAP}\w?["']))?+"""
)
_SETTING = r"(?i:type|description|sensitive|nullable|secure|overwrite|repo|env|org|app|region|profile|vault-name|tier)"
_OTHER_FIELD = (
    rf"""(?:--|["'])?{_SETTING}["']?(?:(?:{_SPACE}[:=]|[ ]){_SPACE}(?:"[^"\n]{{0,200}}+"|\w[\w/.()-]{{0,99}}+))?,?"""
)
# The name and the value are two fields of one record: XML properties, Kubernetes' `env`, Terraform's variables.
_VALUE_FIELD = (
    rf"""(?:</\w{{1,20}}>|,|[ ]?\{{)?{_GAP}(?:{_OTHER_FIELD}{_GAP}){{0,4}}+"""
    rf"""(?:<(?:value|string)>|["']?(?i:(?:parameter)?value|default|content)["']?{_SPACE}[:=]"""
    r"""|--(?:value|body|secret-string)[ =]|-b[ ])"""
)
_END_OF_TAG = r"""(?:[ ][\w:]{1,20}="[^"\n]{0,60}"){0,3}>(?=[^<]{1,200}+<[/!]|<!)"""
_ASSIGNS = rf"{_VALUE_FIELD}|(?:{_TYPE}{_SPACE}=|{_SPACE}{_OPERATOR}){_WRAPPER}(?:\*{{1,2}}(?=\s))?|{_END_OF_TAG}"
# As in `setPassword("…")`, `getenv("PASSWORD") or "…"`, "Password (staging): …" and "the password for staging is …".
_SAYS = (
    rf"""{_SPACE}(?:[({{]|\|\||\?\?|or\b)(?={_GAP}\\?["'])|,(?={_GAP}["'][^"'\n]{{1,200}}+["']\s{{0,60}}+\))"""
    r"|[ ]\([^()\n]{1,40}\)\**:|[ ](?:->|<-|→)[ ]"
    r"|(?:[ ](?:for|of|on|to)(?:[ ][\w.@'`*-]{1,40}+){1,5}?)??[ ](?:is|was)(?:[ ](?:now|set[ ]to))?:?[ ]"
)
_ADJOINS = r"[ ](?:for|of|on|to)(?:[ ][\w.@'`*-]{1,40}+){1,5}?:\**|[ ](?:to|from|[-–—])[ ]|(?=\r?\n)|[ \t]"
# All that stands between a name and its value.
_LEAD = (
    rf"{_CLOSERS}(?:(?P<assigns>{_ASSIGNS})|(?P<says>{_SAYS})|{_ADJOINS})(?P<gap>{_GAP}){_OPENERS}"
    rf"(?P<scheme>{_SCHEME}{_OPENERS})?+"
)
_END_OF_LINE = r"""(?m)["'`*)\]},; \t\r]{0,20}+(?:$|#|<|\\n)"""
_NEXT_SETTING = r"-{0,2}(?:[A-Z][A-Z_]{2,}|[a-z][a-z_.-]{2,}|[a-z]{3,}[A-Z][a-z]+)=(?!=)"
# A long string may be written as several, one on each line.
_NEXT_STRING = rf"""["'](?:[ ]\+)?{_BREAK}["'](?=[^"'\n]{{1,200}}+["'](?![ ]?[:=]))"""

# In brackets, or on the lines below that start as the first does. Blank lines and comments may stand between those.
_NEW_LINE = r"(?:\r?\n[ \t]*+(?:#.*+)?(?=\r?\n)){0,5}+\r?\n"
_LIST = (
    r"""["']?[ ]?[:=][ ]?(?:[\[({][^\])}]{0,2000}+"""
    rf"|{_NEW_LINE}(?P<indent>[ \t]*+-[ ]|[ \t]++).*+(?:{_NEW_LINE}(?P=indent).*+)*+)"
)
# An item is one value. With words after it, it is the start of a sentence.
_ITEM = (
    r"""(?:(?<![\w\])])[\[({]|[,\n])[\s-]{0,60}+(?:["']?(?P<key>[\w.-]{1,60}+)["']?[ ]?[:=][ ]?)?+["'`]?"""
    r"""(?P<value>[^\s,"'`\[\](){}]++)["'`]?[ ]{0,60}+(?=[,#\])}\r\n]|$)"""
)

_TABLE_RULE = r"[^|A-Za-z]*+(?:\|[ :-]*+)++\s*"
_CELL = r"(?:\\\||[^|])++"


def find(text: str, lowered: str) -> Iterator[Credential]:
    position = end_of_list = 0
    has_name = False
    while stem := compiled(_FROM_STEM).search(lowered, position):
        position = stem.end()
        written = _name_around(text, stem)
        if not (name := secret_name(written)):
            continue
        has_name = True
        if written[-1] in "sS" and position >= end_of_list and (listed := compiled(_LIST).match(text, position)):
            end_of_list = listed.end()
            for item in compiled(_ITEM).finditer(text, position, end_of_list):
                if not is_about_a_secret(item["key"] or "") and name.holds(item["value"], Certainty.LIKELY):
                    yield Credential(*item.span("value"), name.kind)
        for credential in _after_name(text, position, name, written):
            yield credential
            position = credential.end
    if has_name and "|" in text:
        yield from _in_tables(text)


def _name_around(text: str, stem: re.Match[str]) -> str:
    before = text[max(0, stem.start() - _LONGEST_NAME) : stem.start()]
    if compiled(r"\[redacted: [\w ]*$").search(before):
        return ""
    start = compiled(_UP_TO_STEM).match(before[::-1])
    assert start
    return start[0][::-1] + text[stem.start() : stem.end()]


def _after_name(text: str, position: int, name: SecretName, written: str) -> Iterator[Credential]:
    if not (lead := compiled(_LEAD).match(text, position)):
        return
    value = value_at(text, lead.end())
    if _starts_something_else(text, lead, value) or not name.holds(value.text, _certainty(lead, value, name, written)):
        return
    credential = credential_at(text, lead.end(), value, name.kind)
    yield credential
    while value.quoted and (joint := compiled(_NEXT_STRING).match(text, credential.end)):
        value = value_at(text, joint.end())
        if value.quoted:
            credential = credential_at(text, joint.end(), value, name.kind)
            yield credential


def _certainty(lead: re.Match[str], value: Value, name: SecretName, written: str) -> Certainty:
    """How surely the value is given to the name, and is neither prose nor a variable."""
    if lead["assigns"]:
        is_shell = written.isupper() and lead[0] == "=" and not is_code(value.text)
        is_element = lead["assigns"].endswith(">") and lead["assigns"].strip() != "=>"
        is_docstring = lead["assigns"] == ":" and "\n" in lead["gap"]
        return Certainty.SURE if is_shell or is_element or (value.quoted and not is_docstring) else Certainty.LIKELY
    # As in `--token …`, `ENV API_TOKEN …` and "log in with password …", but not in "fix the token …".
    is_common_word = name.lone and name.kind != "password"
    takes_a_value = name.certainty is Certainty.SURE and not is_common_word
    is_argument = takes_a_value and "\n" not in lead[0]
    return Certainty.LIKELY if lead["says"] or is_argument else Certainty.POSSIBLE


def _starts_something_else(text: str, lead: re.Match[str], value: Value) -> bool:
    """After an empty value comes the next setting or sentence, as in `PASSWORD=` above `BUILD=4f9c2b7e`."""
    if "\n" in lead["gap"] and not value.quoted:
        end = lead.end() + len(value.text)
        if len(value.text) < _LONGEST_NAME and not compiled(_END_OF_LINE).match(text, end):
            return True
    return lead[0][-1:].isspace() and bool(compiled(_NEXT_SETTING).match(value.text))


def _in_tables(text: str) -> Iterator[Credential]:
    """The cells of a Markdown table that lie in the row or the column of a secret's name."""
    header: dict[int, SecretName] = {}
    names_in_row: dict[int, SecretName] = {}
    for row in re.finditer(".*\n?", text):
        if "-" in row[0] and compiled(_TABLE_RULE).fullmatch(row[0]):
            header = names_in_row
            continue
        if "|" not in row[0]:
            header = {}
        # Amid a line, a bar may as well be a shell's pipe.
        has_border = row[0].lstrip().startswith("|") or row[0].rstrip().endswith("|")
        names_in_row, row_name = {}, None
        for column, cell in enumerate(compiled(_CELL).finditer(text, *row.span())):
            content = cell[0].strip(" \t\r\n`*\"'")
            name = header.get(column) or row_name
            if name and content.isascii() and name.holds(content, Certainty.LIKELY):
                start = cell.start() + cell[0].index(content)
                yield Credential(start, start + len(content), name.kind)
            elif _is_label(content) and (named := secret_name(content)):
                names_in_row[column] = named
                row_name = named if has_border else None


def _is_label(cell: str) -> bool:
    return len(cell) <= _LONGEST_NAME and cell.count(" ") <= 3 and "[redacted" not in cell
