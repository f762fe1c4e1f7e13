"""The tools as agents see them. Users pay for these words in every conversation, so each must earn its place."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pillbox.format import fields
from pillbox.mcp import handlers
from pillbox.mcp.arguments import Argument, coerce, for_key, schema
from pillbox.store.work_trees import WorkTrees


@dataclass(frozen=True)
class Tool:
    handler: Callable[..., str]
    description: str
    effect: Literal["reads", "adds", "ensures", "changes"]
    arguments: tuple[Argument, ...] = ()
    # Claude Code defers a tool unless told otherwise, and an agent that does not see it forms no habit.
    always_load: bool = False

    def listing(self) -> dict[str, Any]:
        hints = {"readOnlyHint": self.effect == "reads", "openWorldHint": False}
        if self.effect != "reads":
            hints |= {"destructiveHint": self.effect == "changes", "idempotentHint": self.effect != "adds"}
        return {
            "name": self.handler.__name__,
            "description": self.description,
            "inputSchema": schema(self.arguments),
            "annotations": hints,
        } | ({"_meta": {"anthropic/alwaysLoad": True}} if self.always_load else {})


# Only bottle_context and pill_search, which an agent calls first, describe it.
_BOTTLE = Argument("bottle", "string")
_ID = Argument("id", "string", required=True)
_PRESCRIPTION = Argument("prescription_id", "string", required=True)
_KIND = Argument("compound", "string")
_LIMIT = Argument("limit", "integer")
_OFFSET = Argument("offset", "integer")


def _keys(noun: str) -> list[tuple[fields.Field, fields.Setting]]:
    """What a capsule holds up is for its owner to set, since it applies in every project."""
    return [(field, setting) for field, setting in fields.optional(noun) if noun == "pill" or not field.is_guard]


def _for_storing(noun: str) -> tuple[Argument, ...]:
    return (
        Argument("title", "string", fields.BY_NAME["title"].description, required=True),
        Argument("content", "string", "Markdown: what, and why", required=True),
        *(for_key(field, field.description) for field, _ in _keys(noun)),
    )


def _for_revising(noun: str) -> tuple[Argument, ...]:
    """The tool that stores has described each key already, so this says only what differs."""
    return (
        Argument("title", "string"),
        Argument("content", "string"),
        *(for_key(field, "Ids to add" if setting.adds else "") for field, setting in _keys(noun)),
        Argument("clear", "array", "Keys to reset, such as discarded"),
    )


_TOOLS = (
    Tool(
        handlers.bottle_create,
        "Create a project's .pillbox/, after bottle_not_found.",
        "ensures",
        (Argument("directory", "string", "The project's root, absolute", required=True),),
    ),
    Tool(handlers.bottle_list, "List the known projects, for `bottle`.", "reads"),
    Tool(
        handlers.bottle_context,
        "What the team knows about your task. Call first, unless Pillbox spoke at the start.",
        "reads",
        (
            Argument("query", "string", "Your task, in a few words"),
            Argument("files", "array", "Paths you will work on"),
            Argument("max_chars", "integer"),
            Argument("bottle", "string", "Another project's path or name"),
        ),
        always_load=True,
    ),
    Tool(
        handlers.bottle_review,
        "List pills that need upkeep: changed code with its diff, duplicates.",
        "reads",
        (_LIMIT, _OFFSET, _BOTTLE),
    ),
    Tool(
        handlers.history_search,
        "Search commits: why code is so, what was reverted, which files to change.",
        "reads",
        (
            Argument("query", "string", "A question, whole issue or traceback"),
            Argument("files", "array", "path, path:line or path#symbol"),
            _LIMIT,
            _BOTTLE,
        ),
    ),
    Tool(
        handlers.prescription_open,
        "Name a piece of work. pill_store does this itself.",
        "adds",
        (Argument("title", "string", required=True), _BOTTLE),
    ),
    Tool(
        handlers.prescription_context,
        "List a prescription's pills, to resume it.",
        "reads",
        (_PRESCRIPTION, _LIMIT, _OFFSET, _BOTTLE),
    ),
    Tool(
        handlers.prescription_close,
        "Only to hand over unfinished work. Its pills stay searchable.",
        "ensures",
        (_PRESCRIPTION, Argument("summary", "string", "What is done, and what is left"), _BOTTLE),
    ),
    Tool(
        handlers.prescription_discard,
        "Hide a mistaken prescription and its pills. Reversible.",
        "changes",
        (_PRESCRIPTION, _BOTTLE),
    ),
    Tool(
        handlers.pill_store,
        "Save one fact for the team, as you learn it: a rule or correction from the user, "
        "a decision and its reason, a rejected approach, a bug's cause.",
        "ensures",
        (
            Argument("prescription_title", "string", "Your work, such as: Add OAuth login. Opened if new"),
            Argument("prescription_id", "string", "In place of its title"),
            *_for_storing("pill"),
            _BOTTLE,
        ),
        always_load=True,
    ),
    Tool(
        handlers.pill_search,
        "Search the project's memory for what has not arrived. Short pills come whole. No query lists the newest.",
        "reads",
        (
            Argument("query", "string", 'Plain words; "quotes" for a phrase'),
            _KIND,
            Argument("files", "array", "Only about these paths"),
            Argument("ref", "string", 'A branch, tag or commit; "*" for other branches'),
            _LIMIT,
            _OFFSET,
            Argument("bottle", "string", 'Path or name; "*" for all'),
        ),
        always_load=True,
    ),
    Tool(
        handlers.pill_read,
        "Read pills that came as a title, cut short or flagged. Give all `ids` at once.",
        "reads",
        (Argument("ids", "array"), Argument("id", "string"), Argument("ref", "string"), _OFFSET, _BOTTLE),
        always_load=True,
    ),
    Tool(
        handlers.pill_revise,
        "Correct a pill. Keys are as in pill_store; a list replaces the old one. If the fact changed, supersede it.",
        "changes",
        (_ID, *_for_revising("pill"), _BOTTLE),
    ),
    Tool(
        handlers.pill_confirm,
        "Record that you checked these pills and they still hold.",
        "adds",
        (Argument("ids", "array", required=True), Argument("reason", "string", "Why they hold, in one line"), _BOTTLE),
    ),
    Tool(handlers.pill_discard, "Hide a wrong or useless pill. Reversible.", "changes", (_ID, _BOTTLE)),
    Tool(
        handlers.capsule_store,
        "Save what the user prefers in every project. Private.",
        "ensures",
        _for_storing("capsule"),
        always_load=True,
    ),
    Tool(
        handlers.capsule_search,
        "Find the user's own preferences.",
        "reads",
        (Argument("query", "string"), _KIND, _LIMIT, _OFFSET),
        always_load=True,
    ),
    Tool(handlers.capsule_read, "Read a whole capsule.", "reads", (_ID, _OFFSET)),
    Tool(
        handlers.capsule_revise,
        "Correct a capsule.",
        "changes",
        (_ID, *_for_revising("capsule")),
    ),
    Tool(handlers.capsule_discard, "Hide an outdated capsule. Reversible.", "changes", (_ID,)),
)
TOOLS = {tool.handler.__name__: tool for tool in _TOOLS}


def call(trees: WorkTrees, agent: str, name: str, given: Mapping[str, Any], call_id: str = "") -> str:
    tool = TOOLS[name]
    values = coerce(tool.arguments, given)
    if not any(argument.name == "bottle" for argument in tool.arguments):
        return tool.handler(handlers.Call(trees.workspace, agent, None, values.get("id")), **values)
    return handlers.in_work_tree(tool.handler, trees, agent, values, call_id, writes=tool.effect != "reads")
