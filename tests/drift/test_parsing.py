import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pillbox.drift.parsing.outlines import outline

# For each file: its source, and its definitions as `name:first line-last line`, with `+` after a container.
SAMPLES = {
    "a.py": (
        '''\
from os import path, sep
LIMIT: int = 10
a, b = c = 1, 2
@final
class Option(Base):
    """Docs."""
    kind = "x y"
    def __init__(self, n: int = 0) -> None:
        self.n = n
        local = 1
    async def get(self):
        def inner(): pass
        if self.n:
            one()
            two()
        return (a + b) * 3
if sep:
    def late(): return f"{a+b:>4} z"
type Pair[T] = list[T]
''',
        "LIMIT:2-2 a:3-3 b:3-3 c:3-3 Option:4-16+ Option.kind:7-7 Option.__init__:8-10 Option.n:9-9 Option.get:11-16 "
        "late:18-18",
    ),
    "a.js": (
        """\
const fs = require('fs');
export const f = x => x + 1,
  LIMIT = 10;
exports.g = function () { const local = new Map; };
res.set = res.header = function () { return a && b || c; };
View.prototype.render = function () { return `a ${b+c}`; };
class Box {
  size = 1.50;
  static open() { function inner() {} }
}
module.exports = { run() {}, 'port': 80 };
const Page = () => <p id="a">Some text</p>;
""",
        "f:2-2 LIMIT:2-3 g:4-4 res.set:5-5 res.header:5-5 View.render:6-6 Box:7-10+ Box.size:8-8 Box.open:9-9 "
        "run:11-11 port:11-11 Page:12-12",
    ),
    "a.ts": (
        """\
export interface Shape {
  area(): number;
  name: string;
}
type Mode = 'a' | 'b';
enum Color { Red, Green = 2 }
namespace Inner {
  export function f(x: bigint): void { go(x); }
}
class Box {
  constructor(private size: Size, other = 0) {}
  @log
  open(): boolean { return true; }
}
""",
        "Shape:1-4+ Shape.area:2-2 Shape.name:3-3 Mode:5-5 Color:6-6+ Color.Red:6-6 Color.Green:6-6 f:8-8 Box:10-14+ "
        "Box.constructor:11-11 Box.open:12-13",
    ),
    "a.tsx": ("export const Page = (p: Props) => <p>{p.title}</p>;\n", "Page:1-1"),
    "a.go": (
        """\
package gin
import ("os"; "fmt")
const (
	A = 1
	B = "b"
)
var x, y int
type Engine struct {
	*http.Server
	Port uint16
}
type Reader interface { Read() error }
func (e *Stack[T]) Push(v T) {
	var local = 0XFF
}
func New() {}
""",
        "A:4-4 B:5-5 x:7-7 y:7-7 Engine:8-11+ Engine.Port:10-10 Reader:12-12+ Reader.Read:12-12 "
        "Stack.Push:13-15 New:16-16",
    ),
    "a.rs": (
        """\
use std::{io, fmt};
const MAX: u8 = 1;
#[derive(Debug)]
pub struct Stack<T> { items: Vec<T> }
enum Kind { A, B(u8) }
trait Shape { fn area(&self) -> f32; }
impl<T> Shape for &Stack<T> {
    fn area(&self) -> f32 { match self.0 { 1 => go(|x| x + 1), _ => 2.0 } }
}
mod inner { type Id = u64; }
macro_rules! twice { ($e:expr) => { $e * 2 }; }
""",
        "MAX:2-2 Stack:3-4+ Stack.items:4-4 Kind:5-5+ Kind.A:5-5 Kind.B:5-5+ Shape:6-6+ Shape.area:6-6 Stack:7-9+ "
        "Stack.area:8-8 Id:10-10 twice:11-11",
    ),
    "A.java": (
        """\
package app;
class Box {
  static int a = 1, b = 2;
  Box() {}
  @Override
  int size() { int local = 0; return local; }
  int size(int n) { return n; }
  enum Color { RED; void mix() {} }
}
record Point(long x) {}
""",
        "Box:2-9+ Box.a:3-3 Box.b:3-3 Box.Box:4-4 Box.size:5-6 Box.size:7-7 Box.Color:8-8+ Box.Color.RED:8-8 "
        "Box.Color.mix:8-8 Point:10-10+",
    ),
    "a.c": (
        """\
#define MAX(a, b) ((a)>(b) ? (a) : (b))
static int count = 0, *cursor;
typedef struct { short x; } point;
struct node { struct node *next; } head;
enum color { RED };
#ifdef UNIX
char *name(void) {
  int local; return "a b";
}
#endif
typedef void (*callback)(int);
""",
        "MAX:1-1 count:2-2 cursor:2-2 point:3-3+ point.x:3-3 head:4-4 color:5-5+ color.RED:5-5 name:7-9 callback:11-11",
    ),
    "a.h": (
        """\
namespace app {
template <class T>
class Box {
 public:
  ~Box();
  bool operator==(const Box &) const;
  int size = 1;
};
int &Box<T>::get() { if (size) return size; }
using Id = long;
}
""",
        "Box:2-8+ Box.~Box:5-5 Box.operator==:6-6 Box.size:7-7 Box.get:9-9 Id:10-10",
    ),
    "A.cs": (
        """\
namespace App {
  class Box {
    const int Max = 1;
    [Required]
    public string Name { get; set; }
    void Open() { var local = $"a {Name}"; }
  }
  enum Color { Red }
  record Point(int X);
}
""",
        "Box:2-7+ Box.Max:3-3 Box.Name:4-5 Box.Open:6-6 Color:8-8+ Color.Red:8-8 Point:9-9",
    ),
    "a.rb": (
        """\
MAX = 1
class App::Box < Base
  attr_reader :size
  QUERY = <<~SQL
    select 1
  SQL
  def self.open(name)
    local = 'a'
    puts local
  end
  private def close; end
end
""",
        "MAX:1-1 Box:2-12+ Box.QUERY:4-6 Box.open:7-10 Box.close:11-11",
    ),
    "a.php": (
        """\
<?php
namespace App;
define('DEBUG', true);
class Box {
  const MAX = 1;
  private $size = 'a';
  function __construct(public int $id) { $local = "is $id"; }
}
enum Color { case Red; }
function open() {}
""",
        "Box:4-8+ Box.MAX:5-5 Box.size:6-6 Box.__construct:7-7 Color:9-9+ Color.Red:9-9 open:10-10",
    ),
}


def edited(path, old, new):
    source = SAMPLES[path][0]
    assert source.count(old) == 1
    return outline(path, source.encode()), outline(path, source.replace(old, new).encode())


def digests(result):
    return [(definition.name, definition.digest) for definition in result.definitions]


def texts(result):
    return [line.text for line in result.lines]


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_are_found_with_their_lines(path):
    source, expected = SAMPLES[path]
    result = outline(path, source.encode())
    found = [f"{d.name}:{d.first_line}-{d.last_line}{'+' if d.is_container else ''}" for d in result.definitions]
    assert result.is_parsed
    assert found == expected.split()


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "path, sep", "(\n    path,  # why\n    sep,\n)"),
        ("a.py", "LIMIT: int", "LIMIT"),
        ("a.py", '"""Docs."""', "'Other docs.'"),
        ("a.py", '"x y"', "(U'x '\n 'y')"),
        ("a.py", "n: int = 0) -> None", "\nn=0,\n)"),
        ("a.py", "= 1, 2", "= (1, 2)"),
        ("a.py", "return (a + b) * 3", "return ((a + b)\n * 3);"),
        ("a.py", "two()\n", "two()\n            # The end.\n"),
        ("a.py", 'f"{a+b:>4} z"', "F'{a + b:>4} z'"),
        ("a.js", "x => x + 1", "(x) =>\n /* next */ x + 1"),
        ("a.js", "new Map;", "new Map()"),
        ("a.js", "a && b || c", "(\n(a && b) ||\nc)"),
        ("a.js", "${b+c}", "${b + c}"),
        ("a.js", "1.50", "1.5"),
        ("a.js", "'port': 80", "port: 80,"),
        ("a.js", '<p id="a">Some text</p>', "(\n<p id='a'>\n  Some\n  text\n</p>\n)"),
        ("a.ts", "(x: bigint): void", "(x)"),
        ("a.ts", "'a' | 'b'", '\n  | "a"\n  | "b"'),
        ("a.tsx", "p: Props", "p"),
        ("a.go", '("os"; "fmt")', '(\n"fmt"\n"os"\n)'),
        ("a.go", '"b"', "`b` // why"),
        ("a.go", "0XFF", "0xFF"),
        ("a.rs", "io, fmt", "fmt,\nio,"),
        ("a.rs", "go(|x| x + 1),", "{\ngo(|x| { x + 1 })\n}"),
        ("a.rs", "pub struct", "/// Docs.\npub struct"),
        ("A.java", "return n;", "/** Docs. */\nreturn (n);"),
        ("a.c", "(a)>(b) ?", "(a) > (b) \\\n  ?"),
        ("a.c", "#ifdef", "#  ifdef"),
        ("a.c", '"a b"', '"a "\n"b"'),
        ("a.h", "int &Box", "// Why.\nint& Box"),
        ("A.cs", "{ get; set; }", "\n{\n/// <summary>\n/// Docs, <see cref='A'/>.\n/// </summary>\nget;\nset;\n}"),
        ("a.rb", "'a'", '"a" # why'),
        ("a.rb", "puts local", "puts(local)"),
        ("a.rb", "    select", "      select"),
        ("a.php", "'a';", '"a"; # why'),
    ],
)
def test_a_cosmetic_edit_changes_nothing(path, old, new):
    before, after = edited(path, old, new)
    assert texts(after) == texts(before)
    assert digests(after) == digests(before)


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.py", "            two()", "        two()", "Option Option.get"),
        ("a.py", '"x y"', '"x  y"', "Option Option.kind"),
        ("a.py", '"x y"', 'b"x y"', "Option Option.kind"),
        ("a.py", "(a + b) * 3", "a + b * 3", "Option Option.get"),
        ("a.py", "@final", "@other", "Option"),
        ("a.py", "    kind =", "    kind: str =", "Option Option.kind"),
        ("a.ts", "size: Size", "size: Size<1>", "Box Box.constructor"),
        ("a.py", ">4", ">5", "late"),
        ("a.py", 'f"{', '"{', "late"),
        ("a.py", "list[T]", "set[T]", ""),
        ("a.js", "10", "11", "LIMIT"),
        ("a.js", "a && b || c", "a && (b || c)", "res.set res.header"),
        ("a.js", "`a $", "`a  $", "View.render"),
        ("a.ts", "name: string", "name: number", "Shape Shape.name"),
        ("a.ts", "@log", "@trace", "Box Box.open"),
        ("a.ts", "'b'", "'c'", "Mode"),
        ("a.go", "uint16", "uint32", "Engine Engine.Port"),
        ("a.go", "A = 1", "A = 2", "A"),
        ("a.rs", "Debug", "Clone", "Stack"),
        ("a.rs", "* 2", "* 3", "twice"),
        ("A.java", "b = 2", "b = 3", "Box Box.b"),
        ("A.java", "static int", "static long", "Box Box.a Box.b"),
        ("a.c", "(a)>(b)", "(a)<(b)", "MAX"),
        ("a.c", "short", "long", "point point.x"),
        ("a.h", "size = 1", "size = 2", "Box Box.size"),
        ("A.cs", '"a {', '"a  {', "Box Box.Open"),
        ("a.rb", "select 1", "select 2", "Box Box.QUERY"),
        ("a.php", '"is $id"', "'is $id'", "Box Box.__construct"),
    ],
)
def test_a_real_edit_changes_only_its_own_definitions_and_line(path, old, new, expected):
    before, after = edited(path, old, new)
    assert [name for name, digest in digests(after) if (name, digest) not in digests(before)] == expected.split()
    assert 1 <= sum(a != b for a, b in zip(texts(before), texts(after), strict=True)) <= 2


def test_a_definition_keeps_its_digest_in_another_file_and_process():
    script = (
        "from pillbox.drift.parsing.outlines import outline\n"
        "print(outline('b.py', b'import os\\nif os:\\n  def f():\\n    return 1').definitions[0].digest)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == outline("a.py", b"def f(): return 1").definitions[0].digest


def test_tree_sitter_is_not_imported_for_other_files():
    script = (
        "import sys\nfrom pillbox.drift.parsing.outlines import outline\n"
        "outline('a.md', b'x')\nassert 'tree_sitter' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_small_syntax_error_keeps_the_other_definitions():
    result = outline("a.py", (SAMPLES["a.py"][0] + "x = $ 1\ndef last(): pass\n").encode())
    assert result.is_parsed
    assert {"Option.get", "last"} <= {definition.name for definition in result.definitions}


@pytest.mark.parametrize("source", [b"}} ?? $$ ((\n", b"x = 1\n" * 200_000], ids=["broken", "large"])
def test_a_broken_or_large_file_has_only_lines(source):
    result = outline("a.py", source)
    assert (result.is_parsed, result.definitions) == (False, [])
    assert result.lines


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "x = " + "[" * 20_000 + "]" * 20_000),
        ("a.js", "const x = " + "a + " * 20_000 + "a"),
        ("A.java", "class A {" * 20_000 + "}" * 20_000),
    ],
    ids=["lists", "sums", "classes"],
)
def test_deep_nesting_is_parsed(path, source):
    assert outline(path, source.encode()).definitions


def test_input_that_would_take_quadratic_time_is_not_parsed():
    assert not outline("a.py", b"def f():\n  x = 1\n" + b"  # c\n" * 50_000 + b"  y = 1\n").is_parsed


def test_threads_get_the_same_outlines():
    def read(path):
        return outline(path, SAMPLES[path][0].encode())

    paths = list(SAMPLES) * 10
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, paths)) == [read(path) for path in paths]


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.toml", '# why\n\na  =  "x # y" # why', [(3, 'a = "x # y"')]),
        ("a.sql", "/* a\nb */ select '--' -- why\nfrom t", [(2, "select '--'"), (3, "from t")]),
        ("a.md", "# Title\n\nSome   text", [(1, "# Title"), (3, "Some text")]),
        ("a.sh", "#!/bin/sh\necho $# # why", [(1, "#!/bin/sh"), (2, "echo $#")]),
        ("Dockerfile.dev", "# why\nFROM a", [(2, "FROM a")]),
        ("src/Makefile", "all: # why\n\tgo", [(1, "all:"), (2, "go")]),
        ("a.json", '{"a": "http://b"}', [(1, '{"a": "http://b"}')]),
        ("a.yml", "a: |\n  # text\n# why\nb: 1", [(1, "a: |"), (2, " # text"), (4, "b: 1")]),
    ],
)
def test_other_files_have_their_lines_without_comments(path, source, expected):
    result = outline(path, source.encode())
    assert (result.definitions, result.is_parsed) == ([], False)
    assert [(line.number, line.text) for line in result.lines] == expected


def test_yaml_nesting_counts_but_its_width_does_not():
    def read(source):
        return texts(outline("a.yaml", source))

    assert read(b"a:\n  b:\n  - c: 1\n    d: 2\n") == read(b"a:\n    b:\n        -   c: 1\n            d: 2\n")
    assert read(b"a:\n  b: 1\n  c: 2\n") != read(b"a:\n  b: 1\nc: 2\n")


@pytest.mark.parametrize("path", ["a.py", "a.txt"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_line_ends_make_no_difference(path, encoding):
    source = 'x = """é\nb"""\ny = 1\n'
    assert outline(path, source.replace("\n", "\r\n").encode(encoding)) == outline(path, source.encode())


@pytest.mark.parametrize("path", ["a.py", "a.txt"])
def test_a_changed_byte_of_a_code_page_is_a_change(path):
    old, new = (outline(path, f'def greet():\n    return "caf{it}"\n'.encode("cp1252")) for it in "éè")
    assert old.is_parsed == (path == "a.py")
    assert texts(old) != texts(new)


def test_a_binary_file_is_one_line():
    first, second = (outline("a.png", b"\x89PNG\n\0\n" + end) for end in (b"1", b"2"))
    assert len(first.lines) == 1
    assert first.lines != second.lines


def block(result, name):
    """The blocks of the lines that hold the name."""
    return [
        line.text
        for index, opener in enumerate(result.lines)
        if re.search(rf"\b{name}\b", opener.text)
        for line in result.lines[index : opener.block_end]
    ]


def watched(path, source, name):
    result = outline(path, source.encode())
    return [it.digest for it in result.definitions if it.name.split(".")[-1] == name] or block(result, name)


WIDGET = """\
class API_EXPORT Widget : public Base {
 public:
  Widget();
  int size() const {
    return 11;
  }
  int other() const { return 22; }
 private:
  int limit = 33;
};
"""
GENERIC_METHOD = "func (s *S) Map[T any](f func(int) T) []T {\n\tx := 11\n\treturn nil\n}\n\n"
GO_FUNCTIONS = "func After() int {\n\treturn 22\n}\n\nfunc Last() int {\n\treturn 33\n}\n"
GO = "package a\n\n" + GENERIC_METHOD + GO_FUNCTIONS


# In each source, 11 belongs to the name and 22 to a neighbour.
@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        ("a.h", WIDGET, "size"),
        ("a.h", WIDGET.replace("11", "0").replace("33", "11"), "limit"),
        ("a.cpp", WIDGET.replace(" : public Base", "").replace(" const", ""), "size"),
        ("a.cpp", "namespace a VISIBLE(default)\n{\n  int f() {\n    return 11;\n  }\n  int g = 22;\n}", "f"),
        ("A.cs", "class A {\n#if X\n int F() => 1;\n#else\n int F() {\n  return 11;\n }\n int G = 22;\n#endif\n}", "F"),
        ("A.cs", "class A {\n int F() {\n#if X\n  return 1;\n#else\n  return 11;\n#endif\n }\n int G = 22;\n}", "F"),
        ("A.cs", "#if X\nclass A : B\n#else\nclass A\n#endif\n{\n int F()\n {\n  go(11);\n }\n int G = 22;\n}", "F"),
        ("a.go", GO, "Map"),
        ("a.go", GO.replace("11", "0").replace("22", "11").replace("33", "22"), "After"),
        ("a.py", "def f():\n    x = (1,\n    return 11\ndef g():\n    return 22\n", "f"),
        ("a.js", "function f() {\n  go(1)) }\n  return 11\n}\nfunction g() {\n  return 22\n}", "f"),
        ("A.java", "class A {\n  void f() {}\n  void f(int n) {\n    go(11 #);\n  }\n  int g = 22;\n}", "f"),
        ("a.js", "function f() {\n  go(1) }\n  go(11)\n}\nfunction g() {\n  return 22\n}", "f"),
        ("a.kt", "fun f(): Int {\n    return 11\n}\nfun g() = 22", "f"),
        ("a.kt", "fun f(\n    a: Int,\n): Int {\n    return 11\n}\nfun g() = 22", "f"),
        ("a.kt", "fun f() =\n    11\nfun g() = 22", "f"),
        ("a.swift", "func f() -> Int\n{\n    return 11\n}\nfunc g() { 22 }", "f"),
        ("a.sh", "f() {\ncase $1 in\na) echo '}' ;;\nesac\necho 11\n}\ng() { echo 22; }", "f"),
        ("a.yml", "hosts:\n  - a\n  - 11\nport: 22", "hosts"),
        ("a.yml", "db:\n  hosts:\n  - name: a\n    port: 11\n  port: 22", "hosts"),
        ("a.json", '{\n"hosts": [\n"]",\n11\n],\n"port": 22\n}', "hosts"),
        ("a.toml", "hosts = [\n1,\n11,\n]\nport = 22", "hosts"),
        ("a.toml", 'query = """\nselect\n# 11\n"""\nport = 22', "query"),
        ("a.toml", "[db]\nhost = 1\n\nport = 11\n[[web]]\nport = 22", "db"),
        ("a.ini", "[db]\nport = 11\n[web]\nport = 22", "db"),
        ("Makefile", "build: a \\\nb\n\tcc 1\n\tcc 11\ntest:\n\tcc 22", "build"),
        ("a.py", "if DEBUG:\n    go(1)\nelse:\n    go(11)\ngo(22)", "DEBUG"),
        ("a.py", "class A(BaseModel):\n    amount: T11\n    other: T22", "amount"),
        ("a.py", "@dataclass\nclass A:\n    amount: list[T11] = 0\n    other: T22", "amount"),
        ("a.py", "class A:\n    def f(self, n: T22 = 11) -> T22:\n        local: T22 = 1", "f"),
        ("a.ts", "class A {\n amount: Array<T11> = [];\n other: T22;\n}", "amount"),
        ("a.ts", "class A {\n f: T11 = (n: T22) => { let local: T22 };\n}", "f"),
        ("a.c", "void f() { switch (c) { case RED: go(1); go(11); break; default: go(22); } }", "RED"),
        ("a.c", "#ifdef UNIX\nint a = 11;\n#endif\nint b = 22;", "UNIX"),
        ("a.go", "package a\nfunc f() { switch mode { case 1: go1(11) }; go1(22) }", "mode"),
        ("a.js", "if (a) { go(22) } else if (isSlow) { go(11) }\ngo(22)", "isSlow"),
        ("a.js", "(function () { function f() { return 11 } function g() { return 22 } })();", "f"),
        ("a.js", "$(() => { const f = () => { return 11 }; go(22) });", "f"),
        ("a.js", "new Vue({ methods: { save() { go(11) }, load() { go(22) } } });", "save"),
        ("a.js", "const LIMITS = Object.freeze({ tries: 11, size: 22 });", "tries"),
        ("a.ts", "export default { tries: 11, size: 22 } satisfies Config;", "tries"),
        ("a.rb", "module M\n class_methods do\n  def f\n 11\n end\n  def g\n 22\n end\n end\nend", "f"),
        ("a.rb", "class A\n scope :old, -> {\n  where(age: 11)\n }\n scope :young, -> { 22 }\nend", "old"),
        ("a.rb", "included do\n QUERY = <<~SQL\n  11\n SQL\n go 22\nend", "QUERY"),
        ("a.php", "<?php define('LIMIT', 11); go(22);", "LIMIT"),
    ],
)
def test_a_name_is_watched_through_its_definition_or_its_block_and_its_neighbour_is_not(path, source, name):
    before = watched(path, source, name)
    assert watched(path, source.replace("11", "99"), name) != before
    assert watched(path, source.replace("22", "99"), name) == before


@pytest.mark.parametrize(
    ("path", "before", "broken", "after"),
    [
        ("a.go", "package a\n\nvar A = 1\n", GENERIC_METHOD, GO_FUNCTIONS),
        ("a.go", "package a\n\nvar A = 1\n", GENERIC_METHOD * 3, GO_FUNCTIONS),
        ("a.py", "A = 1\n", "def f():\n    x = (1,\n    return 2\n", "def g():\n    return 3\nif A:\n    g()\n"),
        ("a.h", "int a = 1;\n", WIDGET, "int g() {\n  return 3;\n}\n"),
    ],
)
def test_an_unrelated_syntax_error_changes_no_digest_and_no_block(path, before, broken, after):
    clean, partial = outline(path, (before + after).encode()), outline(path, (before + broken + after).encode())
    assert (clean.is_whole, partial.is_whole) == (True, False)
    assert digests(partial) == digests(clean)
    for name, _ in digests(clean):
        assert block(partial, name) == block(clean, name)


def test_a_broken_method_leaves_out_itself_and_its_class_but_not_the_other_methods():
    source = "class A {\n  void f() {\n    go(1 #);\n  }\n  void g() {}\n}"
    assert [name for name, _ in digests(outline("A.java", source.encode()))] == ["A.g"]


@pytest.mark.parametrize(
    ("path", "alone", "nested"),
    [
        ("a.py", "if x:\n  f()\n", "def g():\n  while y:\n    if x:\n      f()\n    # Why.\n"),
        ("a.rb", "f x\n", "class A\n  def g\n    f x\n  end\nend\n"),
        ("a.kt", "fun x() {\n  f()\n}", "class A {\n  fun x() {\n    f()\n  }\n}"),
        ("a.json", '{\n"x": 1\n}', '{\n"a": {\n  "x": 1,\n  "y": 2\n}\n}'),
    ],
)
def test_a_block_is_the_same_wherever_it_sits(path, alone, nested):
    assert block(outline(path, nested.encode()), "x") == block(outline(path, alone.encode()), "x") != []


def test_a_line_ends_at_its_last_token_and_not_at_a_docstring_or_comment_below():
    source = b'def f(\n  a,\n):\n  """Docs."""\n  # Why.\n  return """a\nb"""\n  # More.\n'
    assert [(line.number, line.last_number) for line in outline("a.py", source).lines] == [(1, 3), (6, 7), (7, 7)]
