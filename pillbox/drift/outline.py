"""A file as drift sees it: without what cannot change its meaning."""

from typing import NamedTuple


class Definition(NamedTuple):
    """A function, method, class, type, field or constant."""

    # With the classes or types around it, joined by dots: `Option.get_default`.
    name: str
    # Counted from 1, with its decorators or attributes.
    first_line: int
    last_line: int
    # Of its tokens. It stays the same when only comments, layout or the like change.
    digest: str
    # Whether it holds other definitions, as a class does.
    is_container: bool = False
    # Whether it is in a module of tests that shares a file with the code, as is usual in Rust.
    is_test: bool = False


class Line(NamedTuple):
    """A statement or the like, as its tokens joined by spaces. Wrapping it over several lines does not change it."""

    number: int
    text: str
    # The source line of its last token.
    last_number: int
    # The index in `Outline.lines` just past the indented or bracketed block that it opens, or else just past itself.
    block_end: int


class Outline(NamedTuple):
    """A file in no known language, or one that does not parse, has lines but no definitions."""

    # Without those that a syntax error may have touched.
    definitions: list[Definition]
    lines: list[Line]
    is_parsed: bool
    # Whether it parsed with no error at all.
    is_whole: bool = False
