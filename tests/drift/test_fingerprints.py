"""Users commit fingerprints of outlines, so an outline may change only together with its scheme."""

import hashlib
import subprocess
import sys

import pytest

from pillbox.drift.parsing import outlines
from pillbox.drift.parsing.outlines import outline, scheme
from tests.drift import test_parsing

SOURCES = {path: source for path, (source, _) in test_parsing.SAMPLES.items()} | {
    "model.py": "class Order(BaseModel):\n    amount: int = 0\n\nHOSTS = []\nHOSTS.append('a')\n",
    "branches.cs": "class A {\n#if X\n  int F() => 1;\n#else\n  int F() => 2;\n#endif\n}\n",
    "partial.cpp": test_parsing.WIDGET + "int after() { return 1; }\n",
    "partial.go": test_parsing.GO,
    "a.kt": "// Why.\nfun f(\n    a: Int,\n): Int\n{\n    return a /* why */ + 1\n}\n",
    "a.sh": "#!/bin/sh\nf() {\necho 'a # b' \\\nc # why\n}\n",
    "a.yml": "hosts:\n- name: a  # why\n  run: |\n    # text\nport: 1\n",
    "a.json": '{\n  "hosts": [\n    "a",\n    "b"\n  ],\n  "port": 1\n}\n',
    "a.toml": '[db]\nhosts = [\n"a",\n]\nquery = """\n# text\n"""\n[web]\nport = 1\n',
    "a.ini": "[db]\n# Why.\nport = 1 # text\n",
    "a.sql": "select a -- why\n  from b;\n",
    "a.md": "# Title\n\nSome   text:\n- one\n",
    "Makefile": "all: a # why\n\tcc a\n",
}

# For each source: its scheme, a hash of its definitions' names and digests, and a hash of its lines' texts and blocks.
FROZEN = {
    "a.py": "26 5bade27a831e f6ae5a7ce3e6",
    "a.js": "83 d36f9475d51d 6b07b656dbab",
    "a.ts": "c2 279b84562317 bbd2be32b21c",
    "a.tsx": "cd 22d4604a132d 5e2afbff84fc",
    "a.go": "b4 d3a40b85a260 bf240af00ce2",
    "a.rs": "d8 a3ad13910249 6f32f48cc004",
    "A.java": "35 d18d5b95a5e2 6c3ac1910764",
    "a.c": "bc 8a751c226c0f 026b638096a1",
    "a.h": "6f cfa88225c08b 940c3a3ceb75",
    "A.cs": "18 9fb3671df815 038841085448",
    "a.rb": "1e ac0590b0b53c 65530a540337",
    "a.php": "19 1d6dfa7f7c82 f93dd1b781ca",
    "model.py": "26 c6b1cac4e0bf 8cfd4cc6b412",
    "branches.cs": "18 9034c3b2fb82 a000ed6acf9e",
    "partial.cpp": "2a 62c0d0ddb4d6 8ef7e83907c3",
    "partial.go": "b4 ffaefb5e4e3a c8008d611b1c",
    "a.kt": "e4 4f53cda18c2b da0e99145bdc",
    "a.sh": "e4 4f53cda18c2b 0aff5e9fc437",
    "a.yml": "e4 4f53cda18c2b 0f65ecebe0e9",
    "a.json": "e4 4f53cda18c2b a1c76a8d9531",
    "a.toml": "e4 4f53cda18c2b 3e4d0ed4ad19",
    "a.ini": "e4 4f53cda18c2b c5eda4c62ab6",
    "a.sql": "e4 4f53cda18c2b 79fcd4a99ad1",
    "a.md": "e4 4f53cda18c2b 9864fd4ea0e0",
    "Makefile": "e4 4f53cda18c2b e7a6c60a71ac",
}


def fingerprint(path):
    result = outline(path, SOURCES[path].encode())
    definitions = [(definition.name, definition.digest) for definition in result.definitions]
    lines = [(line.text, line.block_end) for line in result.lines]
    return " ".join(
        [scheme(path), *(hashlib.sha256(repr(it).encode()).hexdigest()[:12] for it in (definitions, lines))]
    )


@pytest.mark.parametrize("path", SOURCES)
def test_digests_and_lines_stay_as_users_have_stored_them(path):
    assert fingerprint(path) == FROZEN[path], (
        "If the first two digits differ, the grammar or RULES_VERSION is new: update FROZEN. If they are the same, "
        "stored pills would be flagged: undo the change, or raise RULES_VERSION in parsing/outlines.py first."
    )


@pytest.mark.parametrize("path", SOURCES)
def test_crlf_a_byte_order_mark_and_a_missing_last_newline_change_nothing(path):
    source = SOURCES[path]
    for variant in (source.replace("\n", "\r\n"), "\ufeff" + source, source.removesuffix("\n")):
        assert outline(path, variant.encode()) == outline(path, source.encode())


def test_a_scheme_depends_on_the_kind_of_file_and_not_on_its_name():
    assert scheme("src/A.PY") == scheme("b.py") != scheme("b.go")


def test_raising_the_version_of_the_rules_changes_every_scheme(monkeypatch):
    before = {path: scheme(path) for path in SOURCES}
    monkeypatch.setattr(outlines, "RULES_VERSION", outlines.RULES_VERSION + 1)
    assert [path for path in SOURCES if scheme(path) == before[path]] == []


def test_a_missing_grammar_changes_the_scheme_of_its_files():
    paths = list(test_parsing.SAMPLES)
    script = (
        "import sys\nsys.modules['tree_sitter'] = None\nfrom pillbox.drift.parsing.outlines import scheme\n"
        "print(*map(scheme, sys.argv[1:]))"
    )
    without = subprocess.check_output([sys.executable, "-c", script, *paths], text=True).split()
    assert [path for path, other in zip(paths, without, strict=True) if scheme(path) == other] == []


@pytest.mark.parametrize("path", SOURCES)
def test_a_definition_read_by_itself_is_as_the_whole_outline_has_it(path):
    whole = outline(path, source := SOURCES[path].encode())
    for name in {"absent", *(it.name for it in whole.definitions)}:
        expected = [it for it in whole.definitions if it.name == name and whole.is_whole]
        assert outlines.definitions_called(name, path, source) == expected
