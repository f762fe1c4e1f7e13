"""A random value that follows a secret's name, in the syntax of any shell, language or configuration file."""

import re
from collections.abc import Iterator

from pillbox.files.credential_rules.names import STEMS, SecretName, secret_name
from pillbox.files.credential_rules.values import SHORTEST, Credential, compiled, value_at, whole

_LONGEST_NAME = 60
_STEM = "|".join(STEMS)
_REST_OF_NAME = r"(?:\\_|[\w-]|\.(?=\w)){0,40}+"
# Read backwards. `API key` and `secret access key` are names too.
_START_OF_NAME = r"(?i)(?:_\\|[\w.-])*+(?: (?:ipa|ssecca|terces|etavirp|tneilc|gningis|retsam|esnecil|noitpyrcne)\b)?"

_SPACE = r"[ \t]{0,60}+"
# A line break, with the next line's number, diff mark, quote mark or comment mark.
_BREAK = rf"{_SPACE}(?:(?:\\?\r?\n|\\n){{1,2}}(?:[ \t>#+-]|//|\d{{1,6}}[ \t:|→]){{0,60}}+)"
_FENCE = rf"(?:```|~~~)\w{{0,20}}+{_BREAK}"
_GAP = rf"(?:{_BREAK}(?:{_FENCE})?+|{_SPACE})"
_CLOSERS = r"""(?:\\?["'`*\])]|</(?:b|strong|code|em)>|&quot;){0,6}+"""
_TYPE = r"(?::[ ]?&?[\w.\[\]<>|' ]{1,30}?|[ ](?i:string)|\[\d{0,4}\]|[ ]\{[ ]get;[ a-z;]{0,20}\})"
_OPERATOR = r"(?::=|=>|\?=|:-|={1,3}|[:：→]|->|<-|%3[Dd])"
_SETTING = r"(?i:type|description|sensitive|nullable|secure|overwrite|repo|env|org|app|region|profile|vault-name|tier)"
_SETTING_VALUE = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w/.()][\w/.()-]{0,99}+)"""
_OTHER_FIELD = (
    rf"""(?:["']?{_SETTING}["']?{_SPACE}[:=]{_SPACE}{_SETTING_VALUE},?|--{_SETTING}(?:[ =]{_SETTING_VALUE})?)"""
)
# The name and the value are two fields of one record: XML properties, Kubernetes' `env`, Terraform's variables.
_VALUE_FIELD = (
    rf"""(?:</\w{{1,20}}>|,|[ ]?\{{)?{_GAP}(?:{_OTHER_FIELD}{_GAP}){{0,4}}+"""
    rf"""(?:<(?:value|string)>|["']?(?i:(?:parameter)?value|default|content)["']?{_SPACE}[:=]"""
    r"""|--(?:value|body|secret-string)[ =]|-b[ ])"""
)
_OPENERS = (
    r"""(?:(?:\*{1,3}|_{1,2})[ ]|(?:[bruf@]|\[\]byte\(|(?:new[ ])?\w{0,9}Str(?:ing)?\()?\\?["'`]{1,3}[ ]?|\*{1,2}"""
    r"""|_(?=\S{8,200}_(?!\w))|[\[(](?=["'])|(?<==)\{(?=[^\s{}]{8,200}\};)"""
    r"""|<(?:code|b|strong)>|<!\[CDATA\[|&quot;|[“‘]){0,4}+"""
)
_SCHEME_NAMES = r"bearer|basic|token|bot|api-?key|key|oauth|jwt|ntlm|negotiate|ssws|splunk|client-id"
_SCHEME = rf"(?:(?i:{_SCHEME_NAMES})(?:[ ]{{1,3}}|%20){_OPENERS})?+"
# As in "the password for the staging database is …".
_PURPOSE = r"[ ](?:for|of|on|to)(?:[ ][\w.@'`*-]{1,40}+){1,5}?"
_IS = r"[ ](?:is|was)(?:[ ](?:now|set[ ]to))?:?[ ]"
# A YAML tag, or the start of a call that wraps the value, such as pydantic's `Field(default=`.
_WRAPPER = r"(?:[ ]!![a-z]{3,6}|[ ]?\w{1,20}\((?:default|value)=)?+"
# What can stand between a name and its value, and whether that surely assigns it.
_JOINTS = (
    (_VALUE_FIELD, True),
    (rf"{_TYPE}{_SPACE}={_WRAPPER}", True),
    (rf"{_SPACE}{_OPERATOR}{_WRAPPER}(?:\*{{1,2}}(?=\s))?(?:[ ][|>][+-]?(?=\r?\n))?", True),
    (r"""(?:[ ][\w:]{1,20}="[^"\n]{0,60}"){0,3}>""", True),
    (rf"""{_SPACE}(?:,|[({{]|\|\||\?\?|or\b)(?={_GAP}\\?["'])""", True),
    (r"[ ]\([^()\n]{1,40}\)\**:", True),
    (_IS, True),
    (rf"{_PURPOSE}(?:{_IS}|:\**)", False),
    (r"[ ](?:to|from|[-–—])[ ]|[ \t]|[ ]\\(?=\n)|(?=\r?\n)", False),
)


def find(text: str, lowered: str) -> Iterator[Credential]:
    if not any(stem in lowered for stem in STEMS):
        return
    position = 0
    while stem := compiled(f"(?:{_STEM}){_REST_OF_NAME}").search(lowered, position):
        position = stem.end()
        if (name := _name_around(text, stem)) and (credential := _value_after(text, position, name)):
            yield credential
            position = credential.end


def _name_around(text: str, stem: re.Match[str]) -> SecretName | None:
    before = text[max(0, stem.start() - _LONGEST_NAME) : stem.start()]
    if compiled(r"\[redacted: [\w ]*$").search(before):
        return None
    start = compiled(_START_OF_NAME).match(before[::-1])
    assert start
    return secret_name(start[0][::-1] + text[stem.start() : stem.end()])


def _value_after(text: str, position: int, name: SecretName) -> Credential | None:
    for joint, assigned in _JOINTS:
        if lead := compiled(f"{_CLOSERS}(?:{joint}){_GAP}{_OPENERS}{_SCHEME}").match(text, position):
            value = value_at(text, lead.end())
            if len(value) < SHORTEST or _belongs_to_another_name(text, lead, value):
                continue
            if name.holds(value, assigned=assigned):
                return whole(text, lead.end(), value, name.kind)
    return None


def _belongs_to_another_name(text: str, lead: re.Match[str], value: str) -> bool:
    """After an empty value or a bare word comes the next setting, as in `PASSWORD=` above `BUILD=4f9c2b7e`."""
    if not lead[0][-1].isspace():
        return False
    if "\n" in lead[0] and text.startswith(":", lead.end() + len(value)):
        return True
    return bool(re.match(r"-{0,2}(?:[A-Z][A-Z_]{2,}|[a-z][a-z_.-]{2,}|[a-z]{3,}[A-Z][a-z]+)=[^=]", value))
