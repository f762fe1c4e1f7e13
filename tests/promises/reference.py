"""The reference pages and the JSON Schemas. `scripts/reference` writes them, and freezes the public surface."""

import json
import tempfile
from pathlib import Path

import click

from pillbox.format import fields
from pillbox.importers.stamps import KEY as STAMP
from pillbox.mcp.tools import TOOLS
from tests.promises import surface

DOCS = Path(__file__).parents[2] / "docs"
SCHEMAS = DOCS.with_name(".pillbox-schema")
UPGRADE_NOTES = DOCS / "upgrading.md"
FROZEN = Path(__file__).with_name("surface.json")
MARK = "<!-- scripts/reference writes the rest of this page. -->\n"


def tools():
    for name, tool in TOOLS.items():
        yield f"### `{name}`\n\n{tool.description}\n"
        if tool.arguments:
            rows = [
                f"| `{each.name}` | {each.type}{', required' * each.required} | {each.description} |"
                for each in tool.arguments
            ]
            yield "\n".join(["| Argument | Type | Note |", "|---|---|---|", *rows, ""])


def commands():
    for path, command in surface.commands():
        if not isinstance(command, click.Group):
            context = click.Context(command, info_name=path, terminal_width=100, help_option_names=[])
            lines = command.get_help(context).splitlines()
            shown = [line for line in lines if not line.startswith(("  --bottle ", "  --json "))]
            text = "\n".join(shown).removesuffix("Options:").strip()
            yield f"### `{path}`\n\n```text\n{text}\n```\n"


def pages():
    """Each page's own opening, and then what the code says."""
    for name, blocks in (("tools.md", tools()), ("commands.md", commands())):
        opening = (DOCS / name).read_text(encoding="utf-8").partition(MARK)[0]
        yield DOCS / name, "\n".join([opening + MARK, *blocks])


def key_schema(field, noun):
    text = {"type": "string", "minLength": 1}
    id = {"type": "string", "pattern": f"^[{noun[0]}][0-9a-hjkmnp-tv-z]{{10}}$"}
    if field.name == "id":
        return id
    if field.is_list:
        limit = {"maxItems": field.limit} if field.limit else {}
        return {"type": "array", **limit, "items": id if field.type == "ids" else text}
    if field.type == "flag":
        return {"type": "boolean", "default": field.default}
    if field.type == "time":
        return {"type": "string", "format": "date-time"}
    return text | {"maxLength": field.limit} if field.limit else {"type": "string"}


def schemas():
    stamp = "Digests of the fields as an import last wrote them, so that importing again spares a revision."
    for noun in ("pill", "capsule"):
        keys = {
            field.name: {"description": f"{field.description}.", **key_schema(field, noun)} for field in fields.of(noun)
        }
        schema = {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": f"Pillbox {noun}, format 1",
            "description": f"The YAML header of a {noun}. Other keys are kept and ignored.",
            "type": "object",
            "required": ["id", "title", "compound"],
            "properties": keys | {STAMP: {"description": stamp, "type": "string"}},
        }
        yield SCHEMAS / f"{noun}.schema.json", json.dumps(schema, indent=2) + "\n"


def unreleased_notes():
    """The newest section of the upgrade notes. An older one cannot excuse what is lost today."""
    return UPGRADE_NOTES.read_text(encoding="utf-8").split("\n## ")[1]


if __name__ == "__main__":
    for page, text in (*pages(), *schemas()):
        page.write_text(text, encoding="utf-8")
    with tempfile.TemporaryDirectory() as home:
        now = surface.current(Path(home))
    if broken := surface.breaks(json.loads(FROZEN.read_text()), now, unreleased_notes()):
        advice = "To drop a name, give it and its owner as code in one paragraph of docs/upgrading.md, and say why."
        raise SystemExit("\n".join(["This would break programs written against a release:", *broken, advice]))
    lines = [f"{json.dumps(name)}: {json.dumps(now[name])}" for name in sorted(now)]
    FROZEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
