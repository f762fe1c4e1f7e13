"""What a pill is about: the pieces of code that it watches."""

import re
from collections.abc import Iterable
from functools import cached_property

from pillbox.drift import fingerprints, names
from pillbox.drift.code import File, Tree
from pillbox.drift.outline import Definition
from pillbox.drift.seen import Piece, can_be_written
from pillbox.format import globs
from pillbox.model import Pill

# A name that more definitions than this share, such as `get`, stands for none of them.
_MOST_MATCHES = 2
# A folder with more files than this is watched as a whole. So is a file or folder in which a pill names more pieces.
_MOST_FILES_IN_FOLDER = 200
_MOST_PIECES = 20


class Subject:
    """`paths` are those that the pill cites."""

    def __init__(self, pill: Pill) -> None:
        self._title = pill.title
        self._text = f"{pill.title}\n{pill.content}"
        # Stands for the pill in a cache.
        self.key = pill.version
        self._symbols = pill.symbols
        # A file that was taken out of `files` while the pill was flagged for it is still in `symbols`.
        self.paths = tuple(dict.fromkeys([*pill.files, *(entry for entry in pill.symbols if "#" not in entry)]))

    @cached_property
    def names(self) -> set[str]:
        return names.in_pill(self._text)

    def cited_as(self, piece: Piece) -> str | None:
        """The path by which the pill cites this piece: its file, or else a folder around that."""
        if piece.path in self.paths:
            return piece.path
        return next((it for it in self.paths if piece.path == split(it)[0] or lies_in(piece.path, it)), None)

    def mentions(self, piece: Piece) -> bool:
        """Whether its text or a cited symbol has the piece's name."""
        cited = {entry.rpartition("#")[2].rpartition(".")[2] for entry in self._symbols}
        return piece.name.rpartition(".")[2] in self.names | cited

    def is_left_out(self, piece: Piece) -> bool:
        """Whether the pill cites other definitions in the piece's file, and not this one."""
        symbols = self._symbols_in(piece.path)
        return bool(symbols) and not any(f".{piece.name}".endswith(f".{symbol}") for symbol in symbols)

    def all_named(self, path: str, definitions: list[Definition]) -> set[str]:
        """The names of those that it cites or mentions, asides included."""
        cited = [it for symbol in self._symbols_in(path) for it in _matching(symbol, definitions)]
        mentioned = _all_meant_by(names.mentions(self._text).all, definitions)
        return {it.name for it in cited + mentioned}

    def pieces(self, cited: str, tree: Tree) -> list[Piece]:
        """What was cited there, or else the narrowest things that the pill names, or else all of it.

        Empty only if the tree has nothing at that path.
        """
        file, symbols = tree.file(cited), self._symbols_in(cited)
        if file is None and split(cited)[1]:
            # Release 1 stored `a.py#f` in `files` as it came.
            file, symbols = tree.file(split(cited)[0]), [split(cited)[1]]
        if file:
            named = self._cited_in(file, symbols) or self._named_in([file])
            return named if _are_fit(named) else [Piece(file.path, "file")]
        files = fingerprints.files_in(cited, tree)
        may_hold_names = len(files) <= _MOST_FILES_IN_FOLDER and self.names
        holding = [it for it in files if may_hold_names and any(name.encode() in it.read() for name in self.names)]
        named = self._named_in(holding)
        return named if _are_fit(named) else [Piece(cited, "folder")] if files else []

    def _symbols_in(self, path: str) -> list[str]:
        return [entry.removeprefix(f"{path}#") for entry in self._symbols if entry.startswith(f"{path}#")]

    def _cited_in(self, file: File, symbols: list[str]) -> list[Piece]:
        found = []
        for symbol in symbols:
            defined = _matching(symbol, fingerprints.outline_of(file).definitions)
            found += [Piece(file.path, "definition", it.name) for it in defined] or _lines_with(file, [symbol])
        return list(dict.fromkeys(found))

    def _named_in(self, files: list[File]) -> list[Piece]:
        """The definitions that it names. Where there are none, or some may be missing, the lines with its names."""
        found: list[Piece] = []
        text = names.without_files(self._text, [*self.paths, *(file.path for file in files)])
        mentions = names.mentions(text)
        # An acronym such as `API` is a word of the prose, unless the code defines it.
        telling = sorted(names.parts(mentions.without_acronyms))
        for file in files:
            outline = fingerprints.outline_of(file)
            named = _all_meant_by(mentions.all, outline.definitions)
            found += [Piece(file.path, "definition", it.name) for it in self._narrowest(named)]
            if outline.definitions and not outline.is_whole:
                defined = {it.name.rpartition(".")[2] for it in outline.definitions}
                found += _lines_with(file, [name for name in telling if name not in defined])
        return list(dict.fromkeys(found or [piece for file in files for piece in _lines_with(file, telling)]))

    def _narrowest(self, named: list[Definition]) -> list[Definition]:
        """Beside a function, a class is only an aside, unless the title is about it and no member of it is named."""
        members = [it for it in named if not it.is_container]

        def is_aside(container: Definition) -> bool:
            has_named_member = any(it.name.startswith(f"{container.name}.") for it in members)
            return has_named_member or container.name.rpartition(".")[2] not in names.in_code(self._title)

        return [it for it in named if not (members and it.is_container and is_aside(it))]


def lies_in(path: str, cited: str) -> bool:
    """Whether the citation is of a folder around this path, or is a glob of release 1 that matches it."""
    return path.startswith(f"{cited}/") or ("*" in cited and path != cited and bool(globs.matching(cited, [path])))


def split(citation: str) -> tuple[str, str]:
    """`a.py#Class.method` or `a.py::Class::method`, as its path and its dotted symbol."""
    path, *parts = re.split(r"(?<!\.)#|::", citation)
    return path, ".".join(parts)


def _are_fit(pieces: list[Piece]) -> bool:
    return 0 < len(pieces) <= _MOST_PIECES and all(map(can_be_written, pieces))


def _all_meant_by(mentions: set[str], definitions: list[Definition]) -> list[Definition]:
    defined = {it.name.rpartition(".")[2] for it in definitions}
    possible = sorted(mention for mention in mentions if not defined.isdisjoint(mention.split(".")))
    return [it for mention in possible for it in _meant_by(mention, definitions)]


def _meant_by(mention: str, definitions: list[Definition]) -> list[Definition]:
    """`ctx.invoke` is no definition, but `invoke` may be."""
    return _matching(mention, definitions) or [it for part in mention.split(".") for it in _matching(part, definitions)]


def _matching(mention: str, definitions: list[Definition]) -> list[Definition]:
    found = [it for it in definitions if f".{it.name}".endswith(f".{mention}")]
    # A test is often named after the function that it tests.
    found = [it for it in found if not it.is_test] or found
    return found if len({it.name for it in found}) <= _MOST_MATCHES else [it for it in found if it.name == mention]


def _lines_with(file: File, wanted: Iterable[str]) -> list[Piece]:
    code = "\n".join(line.text for line in fingerprints.outline_of(file).lines)
    return [Piece(file.path, "lines", name) for name in wanted if names.is_in(name.rpartition(".")[2], code)]
