import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pillbox.setup import jsonc
from pillbox.setup.entries import Unsafe

KEYS = ("servers", "pillbox")
ENTRY = {"command": "pillbox", "args": ["mcp"]}


@pytest.mark.parametrize(
    "text",
    [
        '{"a":1}',
        '{ "servers": { "b": {} } }',
        '{\n  "a": 1\n}',
        '{\r\n\t"a": 1, // why\r\n}\r\n',
        '// top\n{\n    "a": "http://x/*y*/" // last\n    // below\n}\n// end',
        '{\n  "servers": {\n    // none yet\n  },\n  "z": [1, 2,],\n}\n',
        '{\n  "a": 1 /* one\n two */ ,\n  "b": "\\"},"\n\n}\n',
        "{ // nothing\n}\n",
        '{"a": 1 // why\n}',
    ],
)
def test_adding_then_dropping_gives_back_every_character(text):
    added = jsonc.put(text, KEYS, ENTRY)
    before = jsonc.load(text)
    assert jsonc.load(added) == before | {"servers": before.get("servers", {}) | {"pillbox": ENTRY}}
    assert jsonc.drop(added, KEYS) == text


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\/*,{}[]\n é', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/", max_size=2), inner, max_size=3),
    max_leaves=6,
)


@settings(database=None, deadline=None, derandomize=True)
@given(st.dictionaries(st.text("abc", max_size=2), VALUES, min_size=1), st.sampled_from([None, 2, 4, "\t"]))
def test_strict_json_stays_strict(servers, indent):
    text = json.dumps({"servers": servers}, indent=indent)
    added = jsonc.put(text, KEYS, ENTRY)
    assert json.loads(added) == {"servers": servers | {"pillbox": ENTRY}}
    assert jsonc.drop(added, KEYS) == text
    for name in servers:
        rest = {key: value for key, value in servers.items() if key != name}
        assert json.loads(jsonc.drop(added, ("servers", name))) == {"servers": rest | {"pillbox": ENTRY}}


def test_an_addition_follows_the_files_indent_and_line_ends():
    added = jsonc.put('{\r\n\t"a": 1 // why\r\n}\r\n', ("b", "c"), ["d"])
    assert added == '{\r\n\t"a": 1, // why\r\n\t"b": {\r\n\t\t"c": ["d"]\r\n\t}\r\n}\r\n'


def test_dropping_keeps_the_comments_around_the_value():
    text = '{\n  // above\n  "a": 1, "b": 2, // beside\n  "c": 3\n}'
    assert jsonc.drop(text, ("a",)) == '{\n  // above\n   "b": 2, // beside\n  "c": 3\n}'
    assert jsonc.drop('// mine\n{"a": {"b": 1}}\n', ("a", "b")) == "// mine\n{}\n"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3 is not valid"),
        ('{"a": 1', "not valid"),
        ("{'a': 1}", "not valid"),
        ("{,}", "not valid"),
        ("{} {}", "not valid"),
        ("{} /* open", "not valid"),
        ('{"a":' + "[" * 5000, "not valid"),
        ("[]", "not a JSON object"),
        ('{"servers": []}', "`servers` on line 1 is not an object"),
        ('{"servers": {},\n"servers": {}}', "a second time on line 2"),
    ],
    ids=range(10),
)
def test_what_cannot_be_edited_safely_is_refused(text, reason):
    with pytest.raises(Unsafe, match=reason):
        jsonc.put(text, KEYS, ENTRY)
