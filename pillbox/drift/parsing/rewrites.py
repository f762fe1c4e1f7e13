"""One spelling for code that a formatter can spell in several ways.

A rewrite takes a node, and gives the nodes and tokens to read in its place.
"""

from __future__ import annotations

import re
import textwrap
from typing import TYPE_CHECKING

from pillbox.drift.parsing.nodes import code_children, text_of

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from tree_sitter import Node

    Parts = Sequence[Node | str]
    Rewrite = Callable[[Node], Parts]

_INTERPOLATIONS = {"interpolation", "template_substitution", "template_type", "format_expression"}
_OPENING_QUOTE = re.compile(r"""([A-Za-z0-9@$]*)(#*)(\"\"\"(?=.*\"\"\")|'''(?=.*''')|["'`])""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_DECIMAL = re.compile(r"([0-9_]*)\.([0-9_]*)(.*)")
_MACRO_TOKEN = re.compile(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|("(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|\w+|[^\s\\,;])""")


def nothing(node: Node) -> Parts:
    return []


def verbatim(node: Node) -> Parts:
    return [text_of(node)]


def words(node: Node) -> Parts:
    return text_of(node).split()


def without_spaces(node: Node) -> Parts:
    return ["".join(text_of(node).split())]


def without_parentheses(node: Node) -> Parts:
    return [child for child in node.children if child.type not in ("(", ")")]


def in_parentheses(node: Node) -> Parts:
    """Every operation gets parentheses and the source's own are dropped, so only the grouping counts."""
    return ["(", *without_parentheses(node), ")"]


def number(node: Node) -> Parts:
    text = text_of(node).lower()
    if not text.startswith("0x"):
        text = text.replace("e+", "e")
    if decimal := _DECIMAL.fullmatch(text):
        text = f"{decimal[1] or 0}.{decimal[2].rstrip('0') or 0}{decimal[3]}"
    return [text]


def js_number(node: Node) -> Parts:
    return [str(number(node)[0]).replace(".0e", "e").removesuffix(".0")]


def string(node: Node) -> Parts:
    return _string_parts([node], raw_quote="")


def string_with_raw_quote(quote: str) -> Rewrite:
    """For a language where one kind of quote turns escapes off."""
    return lambda node: _string_parts([node], quote)


def joined_strings(node: Node) -> Parts:
    """Formatters split a long string into adjacent ones, and join short ones."""
    children = code_children(node)
    if all(child.type in ("string", "string_literal") for child in children):
        return _string_parts(children, raw_quote="")
    return children


def _string_parts(strings: list[Node], raw_quote: str) -> Parts:
    parts: list[Node | str] = []
    texts: list[str] = []
    kind = ""
    for node in strings:
        opening = _OPENING_QUOTE.match(text_of(node))
        if opening is None:
            texts.append(text_of(node))
            continue
        prefix, hashes, quote = opening[1].lower(), opening[2], opening[3]
        # In Python, `u` means nothing. What `r` and `f` mean shows in the parts.
        kind = prefix.strip("rfu" if node.type == "string" else "r")
        for piece in _pieces(node, opening.end(), len(hashes + quote)):
            if not isinstance(piece, str):
                parts += [f'{kind}"{"".join(texts)}"', piece]
                texts = []
                continue
            if "f" in prefix:
                piece = piece.replace("{{", "{").replace("}}", "}")
            if quote == raw_quote == "'":
                piece = re.sub(r"\\([\\'])", r"\1", piece)
            if "r" in prefix or quote == raw_quote:
                texts.append(piece.replace("\\", "\\\\"))
            else:
                texts.append(_ESCAPE.sub(_plain_escape, piece))
    return [*parts, f'{kind}"{"".join(texts)}"']


def _pieces(node: Node, opening_length: int, closing_length: int) -> list[Node | str]:
    """The text between the quotes, cut at each piece of code in it."""
    source = node.text or b""
    pieces: list[Node | str] = []
    start = opening_length
    for child in node.children:
        if child.type in _INTERPOLATIONS:
            pieces += [source[start : child.start_byte - node.start_byte].decode(errors="replace"), child]
            start = child.end_byte - node.start_byte
    return [*pieces, source[start : len(source) - closing_length].decode(errors="replace")]


def _plain_escape(match: re.Match[str]) -> str:
    escape = match[0]
    if escape[1] in "'\"`":
        return escape[1]
    return escape[:2] + escape[2:].lower()


def text_with_code(node: Node) -> Parts:
    return _pieces(node, 0, 0)


def indented_text(node: Node) -> Parts:
    """A heredoc or a text block, whose margin is not part of its value."""
    first, _, rest = text_of(node).partition("\n")
    body, _, last = rest.rpartition("\n")
    return ["\n".join([first, textwrap.dedent(body), last.lstrip()])]


def java_string(node: Node) -> Parts:
    return indented_text(node) if text_of(node).startswith('"""') else string(node)


def macro_body(node: Node) -> Parts:
    """C's grammar leaves the body of a macro as one piece of text."""
    return [token for token in _MACRO_TOKEN.findall(text_of(node)) if token]


def python_statement(node: Node) -> Parts:
    """A string on its own is a docstring, also after an attribute."""
    children = node.children
    if len(children) > 1:
        return in_parentheses(node)
    if children and children[0].type == "string" and not any(c.type in _INTERPOLATIONS for c in children[0].children):
        return []
    return children


def python_without_types(node: Node) -> Parts:
    return [child for child in node.children if child.type not in (":", "->", "type", "type_parameter")]


def python_assignment(node: Node) -> Parts:
    """The type of a class's field counts, since dataclasses and models act on it."""
    if node.child_by_field_name("type") is None:
        return node.children
    owner = node.parent
    while owner is not None and owner.type not in ("class_definition", "function_definition"):
        owner = owner.parent
    return node.children if owner is not None and owner.type == "class_definition" else python_without_types(node)


def python_class(node: Node) -> Parts:
    """`class A():` is `class A:`."""
    return [c for c in node.children if c.type != "type_parameter" and (c.type != "argument_list" or code_children(c))]


def python_tuple(node: Node) -> Parts:
    """The grammar takes the `(a)` of `for (a) in b` for a tuple."""
    children = without_parentheses(node)
    if len(code_children(node)) == 1 and not any(child.type == "," for child in node.children):
        return children
    return ["(", *children, ")"]


def python_without_tuple(node: Node) -> Parts:
    """`del (a, b)` is `del a, b`."""
    parts: list[Node | str] = []
    for child in node.children:
        parts += without_parentheses(child) if child.type in ("tuple", "expression_list") else [child]
    return parts


def js_parameters(node: Node) -> Parts:
    """`(x) => x` is `x => x`."""
    parameter = node.child_by_field_name("parameter")
    if parameter is None:
        return in_parentheses(node)
    parts: list[Node | str] = []
    for child in node.children:
        parts += ["(", child, ")"] if child == parameter else [child]
    return ["(", *parts, ")"]


def js_new(node: Node) -> Parts:
    """`new A` is `new A()`."""
    return node.children if node.child_by_field_name("arguments") else [*node.children, "(", ")"]


def js_property(node: Node) -> Parts:
    """`{"a": 1}` is `{a: 1}`."""
    key = node.child_by_field_name("key") or node.child_by_field_name("name")
    if key is None or key.type != "string":
        return node.children
    name = text_of(key)[1:-1]
    return [name if child == key and name.replace("$", "_").isidentifier() else child for child in node.children]


def jsx_expression(node: Node) -> Parts:
    """Prettier writes a space at the end of a line as `{" "}`. With no code inside, the braces hold a comment."""
    children = code_children(node)
    if all(child.type == "string" and text_of(child)[1:-1] == " " for child in children):
        return []
    return node.children


def ts_union(node: Node) -> Parts:
    """Prettier puts a `|` before the first member of a long union too."""
    members = []
    while node.type == "union_type" and (children := code_children(node)):
        node = children[0]
        members += children[1:]
    parts: list[Node | str] = ["(", node]
    for member in reversed(members):
        parts += ["|", member]
    return [*parts, ")"]


def ts_field_type(node: Node) -> Node | None:
    """A constructor's parameter is a field too, if it is marked as in `private size: Size`."""
    is_field = node.type == "public_field_definition" or any(
        child.type in ("accessibility_modifier", "readonly") for child in node.children
    )
    return node.child_by_field_name("type") if is_field else None


def rust_without_braces(node: Node) -> Parts:
    """Rustfmt puts braces around the one expression of a closure or a match arm when it is long."""
    body = node.child_by_field_name("body") or node.child_by_field_name("value")
    inner = body
    while inner is not None and inner.type in ("block", "expression_statement"):
        children = code_children(inner)
        if len(children) != 1:
            break
        inner = children[0]
    return [inner if child == body and inner is not None else child for child in node.children]


def rust_use_list(node: Node) -> Parts:
    """Rustfmt sorts the names, and drops the braces around a single one."""
    names = sorted(code_children(node), key=_use_path)
    return names if len(names) == 1 else ["{", *names, "}"]


def _use_path(node: Node) -> str:
    path = node.child_by_field_name("path") if node.type == "scoped_use_list" else node
    return "".join(text_of(path).split())


def php_string(node: Node) -> Parts:
    """With a variable in it, a string would mean something else in single quotes."""
    if all(child.type in ("string_content", "escape_sequence") for child in node.named_children):
        return string(node)
    return ["interpolated", *string(node)]
