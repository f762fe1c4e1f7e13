"""What each grammar calls things."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

from pillbox.drift.parsing import enums, naming, rewrites

if TYPE_CHECKING:
    from collections.abc import Callable

    from tree_sitter import Node

T = TypeVar("T")


@dataclass(frozen=True)
class Language:
    """The sets and the keys are node types."""

    module: str
    # How to read the names that a node defines.
    definitions: dict[str, Callable[[Node], list[naming.Name]]]
    # The part of a definition that holds its members, if it has any.
    body: Callable[[Node], Node | None]
    # They hold definitions and add nothing to their names, as a namespace or an `if` does.
    groups: frozenset[str]
    # Each of their children starts a logical line.
    blocks: frozenset[str]
    rewrites: dict[str, rewrites.Rewrite]
    # They count as part of the definition in them, as `export` does.
    wrappers: frozenset[str] = frozenset()
    fields: Callable[[Node], list[naming.Field]] | None = None
    # For a list of constants, how to read the values that its members get from their place in it.
    implied_values: dict[str, Callable[[Node], dict[int, enums.ImpliedValue]]] = field(default_factory=dict)
    # They start a logical line, though they are in no block.
    clauses: frozenset[str] = frozenset()
    # For a block that has a head, such as `case 1:`, the token that ends the head.
    heads: dict[str, str] = field(default_factory=dict)
    # Formatters put these in order.
    sorted_imports: frozenset[str] = frozenset()
    # They are left out, except in the nodes of `keeps_types`, and where `field_types` finds the type of a field.
    annotations: frozenset[str] = frozenset()
    keeps_types: frozenset[str] = frozenset()
    field_types: dict[str, Callable[[Node], Node | None]] = field(default_factory=dict)
    # C#'s grammar skips the code under an `#else`. These directives are read as `#warning`s, so all branches parse.
    conditionals: bytes = b""
    is_indented: bool = False
    loader: str = "language"


def _types(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _by_type(table: dict[T, str]) -> dict[str, T]:
    return {name: function for function, names in table.items() for name in names.split()}


# The grammars mostly agree on these names.
_EXPRESSIONS: dict[str, rewrites.Rewrite] = _by_type(
    {
        rewrites.without_parentheses: "parenthesized_expression",
        rewrites.in_parentheses: """binary_expression unary_expression conditional_expression ternary_expression
            assignment_expression augmented_assignment_expression compound_assignment_expr update_expression
            cast_expression type_cast_expression as_expression satisfies_expression await_expression
            yield_expression pointer_expression reference_expression range_expression lambda_expression
            sequence_expression comma_expression instanceof_expression is_expression is_pattern_expression
            prefix_unary_expression unary_op_expression type_assertion switch_expression with_expression
            clone_expression error_suppression_expression co_await_expression""",
    }
)

PYTHON = Language(
    "tree_sitter_python",
    definitions=_by_type(
        {
            naming.named: "function_definition class_definition",
            naming.python_assigned: "assignment augmented_assignment",
            naming.python_mutated: "call",
        }
    ),
    body=naming.body_of("class_definition"),
    groups=_types("""block if_statement elif_clause else_clause try_statement except_clause finally_clause
        with_statement match_statement case_clause"""),
    wrappers=_types("decorated_definition expression_statement"),
    blocks=_types("block decorated_definition dictionary"),
    rewrites=_by_type(
        {
            rewrites.without_parentheses: """parenthesized_expression import_from_statement
                future_import_statement with_clause""",
            rewrites.in_parentheses: """binary_operator boolean_operator comparison_operator not_operator
                unary_operator conditional_expression named_expression lambda await yield expression_list
                pattern_list""",
            rewrites.python_tuple: "tuple tuple_pattern",
            rewrites.python_without_tuple: "delete_statement",
            rewrites.python_statement: "expression_statement",
            rewrites.python_without_types: "function_definition typed_parameter typed_default_parameter",
            rewrites.python_assignment: "assignment",
            rewrites.python_class: "class_definition",
            rewrites.string: "string",
            rewrites.joined_strings: "concatenated_string",
            rewrites.text_with_code: "format_specifier",
            rewrites.number: "integer float",
        }
    ),
    fields=naming.python_fields,
    clauses=_types("elif_clause else_clause except_clause finally_clause"),
    is_indented=True,
)

JAVASCRIPT = Language(
    "tree_sitter_javascript",
    definitions=_by_type(
        {
            naming.named: """function_declaration generator_function_declaration class_declaration class
                method_definition function_signature abstract_class_declaration interface_declaration
                type_alias_declaration enum_declaration enum_assignment method_signature abstract_method_signature
                property_signature public_field_definition""",
            naming.js_variables: "lexical_declaration variable_declaration",
            naming.js_assigned: "assignment_expression",
            naming.js_member: "field_definition pair property_identifier",
        }
    ),
    body=naming.js_body,
    groups=_types("""internal_module module statement_block if_statement else_clause try_statement catch_clause
        finally_clause object"""),
    wrappers=_types("export_statement expression_statement ambient_declaration"),
    implied_values={"enum_body": enums.counted},
    blocks=_types("""statement_block class_body switch_body switch_case switch_default object interface_body
        enum_body object_type jsx_element"""),
    heads={"switch_case": ":"},
    rewrites=_EXPRESSIONS
    | _by_type(
        {
            rewrites.without_parentheses: "parenthesized_type",
            rewrites.string: "string template_string template_literal_type",
            rewrites.js_number: "number",
            rewrites.js_parameters: "arrow_function",
            rewrites.js_new: "new_expression",
            rewrites.js_property: "pair property_signature enum_assignment",
            rewrites.jsx_expression: "jsx_expression",
            rewrites.words: "jsx_text",
            rewrites.verbatim: "regex",
            rewrites.ts_union: "union_type",
        }
    ),
)

TYPESCRIPT = replace(
    JAVASCRIPT,
    module="tree_sitter_typescript",
    loader="language_typescript",
    annotations=_types("type_annotation type_predicate_annotation asserts_annotation type_parameters type_arguments"),
    keeps_types=_types("""interface_declaration type_alias_declaration ambient_declaration function_signature
        method_signature abstract_method_signature"""),
    field_types=_by_type({rewrites.ts_field_type: "public_field_definition required_parameter optional_parameter"}),
)
TSX = replace(TYPESCRIPT, loader="language_tsx")

GO = Language(
    "tree_sitter_go",
    definitions=_by_type(
        {
            naming.named: "function_declaration type_spec type_alias const_spec var_spec method_elem field_declaration",
            naming.go_method: "method_declaration",
        }
    ),
    body=naming.go_body,
    implied_values={"const_declaration": enums.go_constants},
    groups=_types("type_declaration const_declaration var_declaration var_spec_list field_declaration_list"),
    blocks=_types("""block statement_list field_declaration_list interface_type const_declaration var_spec_list
        type_declaration import_spec_list literal_value expression_switch_statement type_switch_statement
        select_statement"""),
    heads=_by_type({"{": "expression_switch_statement type_switch_statement"}),
    rewrites=_EXPRESSIONS
    | _by_type(
        {
            rewrites.string_with_raw_quote("`"): "interpreted_string_literal raw_string_literal",
            rewrites.number: "int_literal float_literal imaginary_literal",
        }
    ),
    sorted_imports=_types("import_spec"),
)

RUST = Language(
    "tree_sitter_rust",
    definitions=_by_type(
        {
            naming.named: """function_item function_signature_item struct_item union_item enum_item enum_variant
                trait_item type_item associated_type const_item static_item macro_definition field_declaration""",
            naming.rust_impl: "impl_item",
        }
    ),
    body=naming.body_of("struct_item union_item enum_item enum_variant trait_item impl_item"),
    implied_values={"enum_variant_list": enums.counted_from_a_value},
    groups=_types("mod_item foreign_mod_item declaration_list"),
    blocks=_types("""block declaration_list field_declaration_list enum_variant_list match_block
        field_initializer_list macro_definition"""),
    heads={"macro_definition": "identifier"},
    rewrites=_EXPRESSIONS
    | _by_type(
        {
            rewrites.string: "string_literal raw_string_literal",
            rewrites.rust_without_braces: "closure_expression match_arm",
            rewrites.rust_use_list: "use_list",
        }
    ),
    sorted_imports=_types("use_declaration extern_crate_declaration"),
)

_JAVA_TYPES = "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration"
JAVA = Language(
    "tree_sitter_java",
    definitions=_by_type(
        {
            naming.named: f"""{_JAVA_TYPES} method_declaration constructor_declaration
                compact_constructor_declaration enum_constant annotation_type_element_declaration""",
            naming.declared: "field_declaration constant_declaration",
        }
    ),
    body=naming.body_of(_JAVA_TYPES),
    groups=_types("enum_body_declarations"),
    blocks=_types("""block class_body interface_body enum_body enum_body_declarations annotation_type_body
        constructor_body switch_block switch_block_statement_group module_body"""),
    heads={"switch_block_statement_group": ":"},
    rewrites=_EXPRESSIONS | {"string_literal": rewrites.java_string},
    sorted_imports=_types("import_declaration"),
)

_CONDITIONALS = "preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef"
C = Language(
    "tree_sitter_c",
    definitions=_by_type(
        {
            naming.named: "preproc_def preproc_function_def enumerator alias_declaration concept_definition",
            naming.c_declared: "declaration",
            naming.c_field: "function_definition field_declaration type_definition",
            naming.c_type: "struct_specifier union_specifier enum_specifier class_specifier",
        }
    ),
    body=naming.c_body,
    implied_values={"enumerator_list": enums.counted},
    groups=_types(f"{_CONDITIONALS} namespace_definition linkage_specification declaration_list"),
    wrappers=_types("template_declaration"),
    blocks=_types(f"""{_CONDITIONALS} compound_statement declaration_list field_declaration_list enumerator_list
        case_statement initializer_list"""),
    heads=_by_type(
        {":": "case_statement", "\n": "preproc_if preproc_elif", "identifier": "preproc_ifdef preproc_elifdef"}
    ),
    rewrites=_EXPRESSIONS
    | _by_type(
        {
            rewrites.without_parentheses: "condition_clause",
            rewrites.string: "string_literal",
            rewrites.joined_strings: "concatenated_string",
            rewrites.verbatim: "char_literal raw_string_literal",
            rewrites.macro_body: "preproc_arg",
            rewrites.without_spaces: """preproc_directive #define #include #if #ifdef #ifndef #else #elif #elifdef
                #elifndef #endif""",
        }
    ),
    sorted_imports=_types("preproc_include using_declaration"),
)
CPP = replace(C, module="tree_sitter_cpp")

_CSHARP_TYPES = "class_declaration struct_declaration interface_declaration enum_declaration record_declaration"
CSHARP = Language(
    "tree_sitter_c_sharp",
    definitions=_by_type(
        {
            naming.named: f"""{_CSHARP_TYPES} method_declaration constructor_declaration destructor_declaration
                property_declaration event_declaration delegate_declaration enum_member_declaration
                local_function_statement""",
            naming.declared: "variable_declaration",
        }
    ),
    body=naming.body_of(_CSHARP_TYPES),
    implied_values={"enum_member_declaration_list": enums.counted},
    groups=_types("namespace_declaration file_scoped_namespace_declaration declaration_list"),
    wrappers=_types("field_declaration event_field_declaration global_statement"),
    blocks=_types("""block declaration_list enum_member_declaration_list accessor_list
        switch_body switch_section initializer_expression file_scoped_namespace_declaration"""),
    heads={"switch_section": ":"},
    rewrites=_EXPRESSIONS
    | _by_type(
        {
            rewrites.string: "string_literal",
            rewrites.text_with_code: "interpolated_string_expression",
            rewrites.indented_text: "raw_string_literal",
            rewrites.verbatim: "character_literal interpolation_format_clause",
            rewrites.macro_body: "preproc_arg",
            rewrites.nothing: "# preproc_region preproc_endregion",
        }
    ),
    sorted_imports=_types("using_directive"),
    conditionals=rb"(?m)^[ \t]*+#[ \t]*+(if|elif|else|endif)\b",
)

RUBY = Language(
    "tree_sitter_ruby",
    definitions=_by_type(
        {
            naming.named: "method singleton_method alias",
            naming.ruby_class: "class module",
            naming.assigned: "assignment operator_assignment",
        }
    ),
    body=naming.body_of("class module"),
    groups=_types("singleton_class body_statement if unless then else elsif begin"),
    wrappers=_types("call argument_list"),
    blocks=_types("body_statement block_body then else do begin ensure case case_match hash"),
    clauses=_types("end"),
    rewrites=_by_type(
        {
            rewrites.without_parentheses: "parenthesized_statements",
            rewrites.in_parentheses: "binary unary conditional range argument_list",
            rewrites.string_with_raw_quote("'"): "string",
            rewrites.verbatim: "regex subshell delimited_symbol bare_string bare_symbol",
            rewrites.indented_text: "heredoc_body",
        }
    ),
)

_PHP_TYPES = "class_declaration interface_declaration trait_declaration enum_declaration"
PHP = Language(
    "tree_sitter_php",
    loader="language_php",
    definitions=_by_type(
        {
            naming.named: f"{_PHP_TYPES} function_definition method_declaration enum_case",
            naming.declared: "const_declaration property_declaration",
        }
    ),
    body=naming.body_of(_PHP_TYPES),
    groups=_types("namespace_definition compound_statement colon_block if_statement else_if_clause else_clause"),
    blocks=_types("""compound_statement declaration_list enum_declaration_list switch_block case_statement
        default_statement colon_block match_block array_creation_expression"""),
    heads={"case_statement": ":"},
    rewrites=_EXPRESSIONS
    | _by_type(
        {
            rewrites.string_with_raw_quote("'"): "string",
            rewrites.php_string: "encapsed_string",
            rewrites.indented_text: "heredoc nowdoc",
            rewrites.verbatim: "variable_name shell_command_expression",
            rewrites.words: "text",
        }
    ),
    sorted_imports=_types("namespace_use_declaration"),
)

# Where there are two languages, the one with fewer errors is taken.
BY_EXTENSION: dict[str, tuple[Language, ...]] = {
    extension: languages
    for extensions, languages in {
        ".py .pyi .pyw": (PYTHON,),
        ".js .jsx .mjs .cjs": (JAVASCRIPT,),
        ".ts .mts .cts": (TYPESCRIPT,),
        ".tsx": (TSX,),
        ".go": (GO,),
        ".rs": (RUST,),
        ".java": (JAVA,),
        ".c": (C,),
        ".h": (CPP, C),
        ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tpp": (CPP,),
        ".cs": (CSHARP,),
        ".rb .rake .gemspec": (RUBY,),
        ".php": (PHP,),
    }.items()
    for extension in extensions.split()
}
