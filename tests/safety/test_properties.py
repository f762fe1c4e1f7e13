"""What holds for any input."""

import re

import pytest
import yaml
from hypothesis import assume, example, given
from hypothesis import strategies as st

from benchmarks import fuzz
from pillbox.format import documents
from pillbox.model import Pill
from pillbox.safety.credentials import redact
from tests.safety.effort import examples

SYNTAX = [
    *"\"'[]{}|>&*!%@`,#:-?\\=~ \t\n\r\0\x1b\x85\xa0\u2028\ufeff",
    *("---", "...", "\n---\n", "<<<<<<< ", ">>>>>>>", "|||||||", "=======", ": ", " #", "- ", "\n  ", "\\n", "<<"),
    *("null", "No", "true", "0x1F", "1_000", "12:30", "1e3", ".inf", ".5", "2026-03-01", "discarded: true", "é", "a"),
]
texts = st.lists(st.sampled_from(SYNTAX) | st.text(max_size=5), max_size=10).map("".join)
titles = texts.filter(str.strip)


def as_a_line(text):
    return " ".join(filter(None, (line.strip() for line in re.split(r"[\r\n]", text))))


def as_content(text):
    return re.sub(r"\A\s*\n", "", re.sub(r"\r\n?", "\n", text)).rstrip()


def yaml_header(data):
    return yaml.safe_load(data.decode().split("\n---\n")[0])


@examples(60)
@given(title=titles, content=texts, revised=st.booleans())
def test_any_title_and_content_read_back_exactly_and_yaml_agrees(project, title, content, revised):
    assume(not redact(title)[1] and not redact(content)[1])
    if revised:
        id = project.bottle.revise(project.store("Old").id, title=title, content=content).pill.id
    else:
        id = project.store(title, content).id
    pill = project.bottle.read(id)
    header = yaml_header((project.path / pill.path).read_bytes())
    project.bottle.purge(id)
    assert (pill.title, pill.content, pill.discarded) == (as_a_line(title), as_content(content), False)
    assert (header["title"], header["id"], header["created"]) == (pill.title, id, pill.created)


@examples(200)
@given(
    value=titles.map(as_a_line), name=st.text(st.characters(codec="utf-8", min_codepoint=32, exclude_characters="\\/"))
)
def test_every_field_is_written_so_that_we_and_yaml_read_it_alike(value, name):
    fields = {"title": value, "compound": value, "author": value, "source": value}
    pill = Pill(id="p8h2m4qzt7c", content="", path=".pillbox/a.md", files=(f"{name}.py".strip(),), **fields)
    data = documents.write_pill(pill)
    assert documents.parse(pill.path, data) == documents.Parsed(pill=pill)
    assert yaml_header(data) == {"id": pill.id, "files": list(pill.files), **fields}


@examples(150)
@given(
    title=titles.map(as_a_line),
    files=st.lists(
        st.sampled_from(["a.py", "src/b c/d e.py", "*.py", "x, y.md", "[id].tsx", "12", "é 缓"]), unique=True
    ),
    style=st.sampled_from([None, '"', "'", "|", ">"]),
    flow=st.booleans(),
    unicode=st.booleans(),
    width=st.sampled_from([8, 80]),
)
def test_a_header_that_a_yaml_library_wrote_reads_as_it_meant(title, files, style, flow, unicode, width):
    # To YAML 1.1, though not to 1.2 or to an editor, these end a line.
    assume(not re.search("[\x85\u2028\u2029]", title))

    def entry(key, value):
        node = yaml.SafeDumper(None, default_style=style, default_flow_style=flow).represent_data(value)
        pair = yaml.ScalarNode("tag:yaml.org,2002:str", key), node
        return yaml.serialize(yaml.MappingNode("tag:yaml.org,2002:map", [pair]), allow_unicode=unicode, width=width)

    pill = documents.parse(".pillbox/a.md", f"---\n{entry('title', title)}{entry('files', files)}---\n".encode()).pill
    assert (pill.title, pill.files) == (title, tuple(files))


@pytest.fixture
def bottle(project):
    return project.core


@pytest.fixture
def seeds(bottle):
    return fuzz.prepare(bottle)


@examples(100)
@given(query=st.lists(st.sampled_from([*SYNTAX, "retry", "NEAR(", " OR ", "^", "缓", "C++", "İ"]) | st.text()))
@example(query=['"a b" ' * 333])
@example(query=[f"w{number:03} " for number in range(400)])
@example(query=[chr(0x4E00 + number) for number in range(2000)])
@example(query=["ﷺ" * 2000])
def test_no_query_raises(bottle, seeds, query):
    fuzz.query("".join(query).encode(), bottle)


@pytest.mark.parametrize(("target", "count"), [("header", 200), ("import", 40)])
def test_a_damaged_file_is_read_or_refused(bottle, seeds, target, count):
    splices = st.tuples(st.integers(1, 300), st.integers(0, 9), st.sampled_from(SYNTAX))

    @examples(count)
    @given(st.sampled_from(seeds[target]), st.lists(splices, max_size=4))
    def attempt(data, splices):
        for start, length, piece in splices:
            data = data[:start] + piece.encode() + data[start + length :]
        fuzz.TARGETS[target](data, bottle)

    attempt()
