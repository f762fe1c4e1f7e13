"""Everyday ways to write a definition, and which edits flag a pill about it."""

import pytest

from pillbox.drift.parsing.outlines import outline
from tests.drift.shells import drift
from tests.drift.test_subject import differences

RUST_TESTS = "fn parse() -> u8 { 11 }\n#[cfg(test)]\nmod checks {\n  fn parse() { 22; }\n  fn empty() { 33; }\n}"
GO_STATUSES = "package a\nconst (\n  New Status = iota + 11\n  Paid\n  Sent\n)\n"

# In each source, 11 belongs to the symbol and 22 to a neighbour.
FORMS = [
    ("A.cs", "namespace Shop;\nclass Cart {\n int Max() { return 11; }\n int Min() { return 22; }\n}", "Cart.Max"),
    ("a.rb", "included do\n LIMIT = 11\n def g; 22; end\nend", "LIMIT"),
    ("a.js", "(function () { var wait = 11; var tries = 22 }());", "wait"),
    ("a.js", "define(['a'], function (a) { var LIMIT = 11; go(22) });", "LIMIT"),
    ("a.js", "Sentry.init({\n retry: {\n  max: 11,\n },\n rate: 22 });", "retry"),
    ("a.js", "class A { static limits = { tries: 11, size: 22 } }", "A.limits.tries"),
    ("a.js", "try { var wait = 11 } catch { go(22) }", "wait"),
    ("a.ts", "export const LIMITS = { tries: 11, size: 22 } as const;", "LIMITS.tries"),
    ("a.ts", "const LIMITS = ({ tries: 11, size: 22 }) as const satisfies Limits;", "LIMITS.tries"),
    ("a.ts", "const LIMITS = <const>{ tries: 11, size: 22 };", "LIMITS.tries"),
    ("a.ts", "export default { tries: 11, size: 22 } satisfies Config;", "tries"),
    ("a.ts", "enum E { A = 11, B, C = 22 }", "E.B"),
    ("a.c", "enum e { A = 11,\n#ifdef X\nB,\n#endif\nC = 22 };", "e.B"),
    ("A.cs", "enum E { A = 22, B = 11, C }", "E.C"),
    ("a.rs", "enum E { A = 11, B, C = 22 }", "E.B"),
    ("a.go", GO_STATUSES + "const Other = 22", "Paid"),
    ("a.py", "HOSTS = [1]\nPORTS = [22]\nHOSTS += [11]", "HOSTS"),
    ("a.py", "HOSTS = [1]\nPORTS.append(22)\nif DEBUG:\n    HOSTS.append(11)", "HOSTS"),
    ("a.py", "from .base import *\nDB['a'] = {\n  'port': 11,\n}\nCACHE['port'] = 22", "DB"),
    ("a.py", "DB = {}\nDB['a']['port'] = 11\nCACHE['port'] = 22", "DB"),
    ("a.py", "class A:\n  def __init__(self):\n    self.x, self.y = 11, 0\n    self.z = 22", "A.x"),
    ("a.py", "class A:\n  def __init__(self):\n    self.x = self.y = 11\n    self.z = 22", "A.y"),
    ("a.py", "match os:\n  case 'a':\n    def f(): return 11\n  case _:\n    go(22)", "f"),
    ("a.php", "<?php if (!$a): function f() { return 11; } go(22); endif;", "f"),
    ("a.php", "<?php \\define('LIMIT', 11); go(22);", "LIMIT"),
    ("a.rs", RUST_TESTS, "parse"),
    ("a.rs", RUST_TESTS.replace("11", "0").replace("22", "11").replace("33", "22"), "checks.parse"),
]


# These are no definitions, so the block of the named line is watched.
BLOCKS = [
    ("a.rb", "class_methods do\n  def run\n    11\n  end\n  def stop\n    22\n  end\nend", "run"),
    ("a.rb", "Point = Struct.new(:x) do\n  def run\n    11\n  end\n  def stop\n    22\n  end\nend", "run"),
    ("a.rb", "class A\n  scope :old, -> {\n    where(age: 11)\n  }\n  scope :young, -> { 22 }\nend", "old"),
    ("a.rb", "class A\n  define_method(:run) do\n    11\n  end\n  X = 22\nend", "run"),
    ("a.js", "(function () {\n  function run() {\n    return 11\n  }\n  go(22)\n})();", "run"),
    ("a.js", "$(() => {\n  const run = () => {\n    return 11\n  };\n  go(22)\n});", "run"),
    ("a.js", "new Vue({\n  methods: {\n    save() {\n      go(11)\n    },\n    load() { go(22) },\n  },\n});", "save"),
    ("a.js", "export default defineConfig({\n  server: {\n    port: 11,\n  },\n  wait: 22,\n});", "server"),
    ("a.js", "const LIMITS = Object.freeze({\n  tries: 11,\n  size: 22,\n});", "tries"),
]


@pytest.mark.parametrize(("path", "source", "symbol"), FORMS + BLOCKS)
def test_a_pill_is_flagged_for_its_symbol_and_not_for_a_neighbour(path, source, symbol):
    assert differences(f"`{symbol}`", source, source.replace("11", "99"), path) == {symbol: "changed"}
    assert differences(f"`{symbol}`", source, source.replace("22", "99"), path) == {}


@pytest.mark.parametrize(
    ("path", "source", "old", "new", "is_flagged"),
    [
        ("a.go", GO_STATUSES, "  Paid", "  Held\n  Paid", True),
        ("a.go", GO_STATUSES, "  Paid", "  _\n  Paid", True),
        ("a.go", GO_STATUSES, "  Sent", "  Held\n  Sent", False),
        ("a.go", GO_STATUSES, "New", "Open", False),
        ("a.go", GO_STATUSES, "  Paid", "  // Why.\n  Paid", False),
        ("a.go", "package a\nconst (\n  Paid = iota\n)", "  Paid", "  Held = 7\n  Paid", True),
        ("a.go", "package a\nconst (\n  Paid = 2\n)", "  Paid", "  Held = iota\n  Paid", False),
        ("a.c", "enum { New, Paid };", "Paid", "Held, Paid", True),
        ("a.c", "enum { New, Paid = 2 };", "Paid", "Held, Paid", False),
        ("a.ts", "enum E { New, Paid }", "Paid", "Held, Paid", True),
        ("a.ts", "enum E { New = 1, Paid }", "New", "Held, New", False),
        ("A.cs", "enum E { New, Paid }", "Paid", "Held, Paid", True),
        ("a.rs", "enum E { New, Paid }", "Paid", "Held, Paid", False),
    ],
)
def test_a_new_constant_flags_another_only_if_it_shifts_its_value(path, source, old, new, is_flagged):
    assert bool(differences("`Paid`", source, source.replace(old, new), path)) == is_flagged


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.js", "app.get('/', (req, res) => { const user = find(); req.user = user; res.json({ user: 1 }) });"),
        ("a.rb", "describe User do\n  it 'works' do\n    user = create\n  end\nend"),
    ],
)
def test_the_variables_of_a_callback_are_no_definitions(path, source):
    assert outline(path, source.encode()).definitions == []


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        ("a.js", "db.connect(url, { timeout: 1 });\nfunction f() {\n  get({ timeout: 11 })\n}", "timeout"),
        ("a.py", "from loguru import logger\nlogger.add('a.log')\ndef f():\n    logger.info(11)", "logger.info"),
    ],
)
def test_a_statement_that_only_uses_a_name_does_not_stop_its_lines_from_being_watched(path, source, name):
    assert differences(f"`{name}`", source, source.replace("11", "99"), path) == dict.fromkeys(
        name.split("."), "changed"
    )


def test_a_rust_test_is_watched_when_nothing_else_has_its_name():
    assert differences("`empty`", RUST_TESTS, RUST_TESTS.replace("33", "99"), "a.rs") == {"checks.empty": "changed"}


def test_a_commit_that_shifts_a_constant_flags_the_pill_and_is_named_in_the_review(project):
    project.write("a.go", GO_STATUSES)
    pill = project.store("Paid is stored as 12", "The database holds `Paid` as a number.", files=["a.go"])
    project.commit()
    assert drift(project, pill) == []
    project.write("a.go", GO_STATUSES.replace("  Paid", "  Held\n  Paid"))
    project.commit("Add a status")
    review = project.run("review").stdout
    assert "Changed: Paid in a.go" in review
    assert "Add a status" in review
