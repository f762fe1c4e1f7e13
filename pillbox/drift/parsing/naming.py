"""The names that a node defines, and where its members are.

Only the usual ways to define a name are here. For any other, drift watches the block of the line that holds the name.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pillbox.drift.parsing.nodes import COMMENTS, code_children, text_of

if TYPE_CHECKING:
    from collections.abc import Callable

    from tree_sitter import Node


class Name(NamedTuple):
    text: str
    # The part that is this name's own, in a declaration that can have several, as `b = 2` is in `let a = 1, b = 2`.
    declarator: Node | None = None
    # Whether it only adds to a definition that is elsewhere in the file.
    is_addition: bool = False


class Field(NamedTuple):
    """A field that is declared outside the body of its class."""

    name: str
    node: Node


_IDENTIFIERS = {"identifier", "constant", "class_variable", "global_variable", "shorthand_property_identifier_pattern"}
_PATTERNS = {
    *("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "left_assignment_list"),
    *("object_pattern", "array_pattern", "rest_pattern", "pair_pattern"),
}
_DECLARATORS = {"variable_declarator", "const_element", "property_element"}
_PYTHON_MUTATORS = {"append", "extend", "insert", "remove", "pop", "add", "discard", "update", "setdefault"}
_C_SPECIAL_NAMES = {"destructor_name", "operator_name", "operator_cast"}
_JS_KEYS = {"pair", "field_definition", "public_field_definition"}
_JS_CASTS = {"parenthesized_expression", "as_expression", "satisfies_expression", "type_assertion"}


def named(node: Node) -> list[Name]:
    return [Name(text_of(name).strip("'\"")) for name in node.children_by_field_name("name") if name.type != ","]


def assigned(node: Node) -> list[Name]:
    """The plain variables on the left of `a = b = 1` or `a, b = pair`."""
    names = []
    assignment: Node | None = node
    while assignment is not None and assignment.type == node.type:
        names += [Name(name) for name in _bound_names(assignment.child_by_field_name("left"))]
        assignment = assignment.child_by_field_name("right")
    return names


def _bound_names(pattern: Node | None) -> list[str]:
    names = []
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node is None:
            continue
        if node.type in _IDENTIFIERS:
            names.append(text_of(node))
        elif node.type in _PATTERNS:
            pending += reversed(node.named_children)
        elif node.type in ("assignment_pattern", "object_assignment_pattern"):
            pending.append(node.child_by_field_name("left"))
    return names


def declared(node: Node) -> list[Name]:
    """The variables of a declaration in Java, C# or PHP."""
    return [
        Name(text_of(child.child_by_field_name("name") or child.named_child(0)).lstrip("$"), child)
        for child in node.named_children
        if child.type in _DECLARATORS and child.named_child_count
    ]


def _type_name(node: Node | None) -> str:
    """The `Stack` of `*Stack[T]` or `&mut a::Stack<T>`."""
    while node is not None and node.named_child_count:
        node = node.child_by_field_name("type") or node.child_by_field_name("name") or node.named_child(0)
    return text_of(node)


def python_assigned(node: Node) -> list[Name]:
    """`HOSTS += more` and `LIMITS["a"] = 1` are further parts of a variable's definition."""
    return assigned(node) or _python_variable(node.child_by_field_name("left"))


def python_mutated(node: Node) -> list[Name]:
    """So is `HOSTS.append(host)`."""
    method = node.child_by_field_name("function")
    if method is None or text_of(method.child_by_field_name("attribute")) not in _PYTHON_MUTATORS:
        return []
    return [name._replace(is_addition=True) for name in _python_variable(method.child_by_field_name("object"))]


def _python_variable(node: Node | None) -> list[Name]:
    """The `a` of `a` or `a[1][2]`."""
    while node is not None and node.type == "subscript":
        node = node.child_by_field_name("value")
    return [Name(text_of(node))] if node is not None and node.type == "identifier" else []


def go_method(node: Node) -> list[Name]:
    receiver = node.child_by_field_name("receiver")
    owners = [_type_name(parameter) for parameter in code_children(receiver)] if receiver else []
    return [Name(".".join([*owners, text_of(node.child_by_field_name("name"))]))]


def rust_impl(node: Node) -> list[Name]:
    return [Name(_type_name(node.child_by_field_name("type")))]


def rust_test_module(node: Node) -> str:
    """The name of a module that holds tests. Empty for any other node."""
    if node.type != "mod_item":
        return ""
    name = text_of(node.child_by_field_name("name"))
    attribute = node.prev_named_sibling
    while attribute is not None and (attribute.type == "attribute_item" or attribute.type in COMMENTS):
        if "".join(text_of(attribute).split()).startswith(("#[cfg(test)", "#[cfg(all(test,")):
            return name
        attribute = attribute.prev_named_sibling
    return name if name in ("test", "tests") else ""


def js_variables(node: Node) -> list[Name]:
    return [
        Name(name, declarator)
        for declarator in node.named_children
        if not _is_require(declarator.child_by_field_name("value"))
        for name in _bound_names(declarator.child_by_field_name("name"))
    ]


def _is_require(value: Node | None) -> bool:
    """`require("a").b` is an import, and defines nothing."""
    while value is not None and value.type == "member_expression":
        value = value.child_by_field_name("object")
    return value is not None and text_of(value.child_by_field_name("function")) == "require"


def js_assigned(node: Node) -> list[Name]:
    """As in `exports.f = ...`, `res.set = res.header = ...` and `X.prototype.f = ...`."""
    names = []
    value: Node | None = node
    while value is not None and value.type == "assignment_expression":
        path = _js_path(value.child_by_field_name("left"))
        names.append(Name(".".join(part for part in path if part not in ("module", "exports", "prototype"))))
        value = value.child_by_field_name("right")
    return names


def _js_path(node: Node | None) -> list[str]:
    parts = []
    while node is not None and node.type == "member_expression":
        parts.append(text_of(node.child_by_field_name("property")))
        node = node.child_by_field_name("object")
    return [text_of(node), *reversed(parts)] if node is not None and node.type == "identifier" else []


def js_member(node: Node) -> list[Name]:
    name = node.child_by_field_name("property") or node.child_by_field_name("key") or node
    return [Name(text_of(name).strip("'\""))]


def c_declared(node: Node) -> list[Name]:
    declarators = node.children_by_field_name("declarator")
    return [Name(_c_name(declarator), declarator) for declarator in declarators]


def c_field(node: Node) -> list[Name]:
    # A field's default value and bit width lie outside its declarator.
    return [Name(name.text) for name in c_declared(node)]


def c_type(node: Node) -> list[Name]:
    """Without a body, `struct a` only mentions a type."""
    return [Name(_c_name(node.child_by_field_name("name")))] if node.child_by_field_name("body") else []


def _c_name(node: Node | None) -> str:
    """The `A.f` of `*A<T>::f(int)`."""
    parts: list[str] = []
    while node is not None and node.named_child_count and node.type not in _C_SPECIAL_NAMES:
        if scope := node.child_by_field_name("scope"):
            parts.append(text_of(scope.child_by_field_name("name") or scope))
        node = node.child_by_field_name("declarator") or node.child_by_field_name("name") or node.named_children[-1]
    return ".".join([*parts, "".join(text_of(node).split())])


def ruby_class(node: Node) -> list[Name]:
    return [Name(_type_name(node.child_by_field_name("name")))]


def python_fields(node: Node) -> list[Field]:
    """The first `self.x = ...` for each `x` in an `__init__`."""
    if node.type != "function_definition" or text_of(node.child_by_field_name("name")) != "__init__":
        return []
    fields: dict[str, Field] = {}
    pending = [node.child_by_field_name("body")]
    while pending:
        child = pending.pop()
        if child is None:
            continue
        if child.type == "block" or child.type.endswith(("_statement", "_clause")):
            pending += reversed(child.named_children)
        elif child.type == "assignment" and (left := child.child_by_field_name("left")):
            pending.append(child.child_by_field_name("right"))
            for target in left.named_children if left.type in _PATTERNS else [left]:
                name = text_of(target.child_by_field_name("attribute"))
                if name and text_of(target.child_by_field_name("object")) == "self":
                    fields.setdefault(name, Field(name, child))
    return list(fields.values())


def body_of(containers: str) -> Callable[[Node], Node | None]:
    types = set(containers.split())
    return lambda node: node.child_by_field_name("body") if node.type in types else None


def go_body(node: Node) -> Node | None:
    kind = node.child_by_field_name("type")
    return kind if kind is not None and kind.type in ("struct_type", "interface_type") else None


def c_body(node: Node) -> Node | None:
    if node.type in ("type_definition", "field_declaration", "declaration"):
        # In `typedef struct { ... } point`, the members go by the only name that there is.
        kind = node.child_by_field_name("type")
        return kind.child_by_field_name("body") if kind and not kind.child_by_field_name("name") else None
    return node.child_by_field_name("body") if node.type.endswith("_specifier") else None


def js_body(node: Node) -> Node | None:
    value: Node | None = node
    if node.type in ("lexical_declaration", "variable_declaration"):
        declarators = code_children(node)
        value = declarators[0].child_by_field_name("value") if len(declarators) == 1 else None
    elif node.type == "type_alias_declaration" or node.type in _JS_KEYS:
        value = node.child_by_field_name("value")
    while value is not None and value.type == "assignment_expression":
        value = value.child_by_field_name("right")
    while value is not None and value.type in _JS_CASTS:
        value = next((child for child in code_children(value) if child.type != "type_arguments"), None)
    if value is None or value.type in ("object", "object_type"):
        return value
    body = value.child_by_field_name("body")
    return body if body is not None and body.type in ("class_body", "interface_body", "enum_body") else None
