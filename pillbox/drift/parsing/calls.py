"""The parts of a call that can hold definitions."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pillbox.drift.parsing.nodes import code_children, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

JS_FUNCTIONS = {"function_expression", "generator_function", "arrow_function", "class"}
_JS_CALLS = {"call_expression", "new_expression"}
_JS_CASTS = {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
JS_DECLARATIONS = {"lexical_declaration", "variable_declaration"}
_ASSIGNMENTS = {"assignment_expression", "assignment", "operator_assignment"}


class Part(NamedTuple):
    body: Node
    # A function that is handed to the call, or a Ruby block.
    is_callback: bool


def no_parts(node: Node) -> list[Part]:
    return []


def js_parts(node: Node) -> list[Part]:
    """As in `(function () { ... })()`, `$(() => { ... })` and `new Vue({ ... })`."""
    if node.type not in _JS_CALLS:
        return []
    parts = [Part(body, False)] if (body := _js_block(_js_callee(node))) else []
    for argument in _js_arguments(node):
        if argument.type == "object":
            # The flat options of a mere statement, such as `connect({ timeout: 1 })`, define nothing.
            if node.parent is None or node.parent.type != "expression_statement" or not _is_flat(argument):
                parts.append(Part(argument, False))
        elif body := _js_block(argument):
            parts.append(Part(body, True))
    return parts


def _is_flat(literal: Node) -> bool:
    """Whether the object holds no function, object or array."""
    members = [member.child_by_field_name("value") or member for member in code_children(literal)]
    return not any(member.type in ("method_definition", "object", "array", *JS_FUNCTIONS) for member in members)


def js_result(node: Node) -> Node | None:
    """What holds the members of a call's result: a function that runs at once, or the only object handed to it."""
    bodies = [part.body for part in js_parts(node) if not part.is_callback]
    return bodies[0] if len(bodies) == 1 else None


def js_bare(node: Node | None) -> Node | None:
    """The `x` of `(x)`, `x as const`, `x satisfies T` or `<T>x`."""
    while node is not None and (node.type in _JS_CASTS or node.type == "type_assertion"):
        node = next((child for child in code_children(node) if child.type != "type_arguments"), None)
    return node


def _js_callee(call: Node) -> Node | None:
    callee = js_bare(call.child_by_field_name("function"))
    if callee is not None and text_of(callee.child_by_field_name("property")) in ("call", "apply"):
        return js_bare(callee.child_by_field_name("object"))
    return callee


def _js_arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return [bare for argument in code_children(arguments) if (bare := js_bare(argument))] if arguments else []


def _js_block(function: Node | None) -> Node | None:
    body = function.child_by_field_name("body") if function is not None and function.type in JS_FUNCTIONS else None
    return body if body is not None and body.type == "statement_block" else None


def ruby_parts(node: Node) -> list[Part]:
    """As in `class_methods do ... end`."""
    block = node.child_by_field_name("block") if node.type == "call" else None
    body = block.child_by_field_name("body") if block else None
    return [Part(body, True)] if body else []


def sets_data(node: Node) -> bool:
    """Whether it gives a variable or a key a value that is no function."""
    if node.type in JS_DECLARATIONS:
        values = [declarator.child_by_field_name("value") for declarator in code_children(node)]
    elif node.type in _ASSIGNMENTS or node.type == "pair":
        values = [node.child_by_field_name("right") or node.child_by_field_name("value")]
    else:
        return False
    return not any(value is not None and value.type in JS_FUNCTIONS for value in values)
