"""The reference pages and the JSON Schemas. `scripts/reference` writes them, and freezes the public surface."""

import inspect
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import click

from pillbox.cli import cli
from pillbox.format import fields
from pillbox.importers.stamps import KEY as STAMP
from pillbox.mcp.tools import TOOLS
from tests.promises import surface

DOCS = Path(__file__).parents[2] / "docs"
SCHEMAS = DOCS.with_name(".pillbox-schema")
UPGRADE_NOTES = DOCS / "upgrading.md"
FROZEN = Path(__file__).with_name("surface.json")
MARK = "<!-- scripts/reference writes the rest of this page. -->\n"


class Described:
    """The options or arguments that a page has described. It refers back to all but the shortest."""

    def __init__(self):
        self.first_owners = {}

    def bullets(self, owner, entries):
        """Each entry is a name, its whole form with any type or value, and its description."""
        own, earlier = [], defaultdict(list)
        for name, form, description in entries:
            first = self.first_owners.setdefault((form, description), owner)
            if first == owner or len(description.split()) <= 3:
                own.append(f"- {form}: {description}")
            else:
                earlier[first].append(name)
        return own + [f"- As in `{first}`: {', '.join(names)}" for first, names in earlier.items()]


def section(heading, *paragraphs):
    return "\n\n".join(filter(None, [f"### `{heading}`", *paragraphs])) + "\n"


def code(name, required=False):
    return f"**`{name}`**" if required else f"`{name}`"


def tools():
    """An argument with no description has its type only where the page first has it."""
    described, typed = Described(), set()
    for name, tool in TOOLS.items():
        entries, plain = [], []
        for argument in tool.arguments:
            shown = code(argument.name, argument.required)
            form = shown if argument.type == "string" else f"{shown} ({argument.type})"
            if argument.description:
                entries.append((shown, form, argument.description))
            else:
                plain.append(shown if (argument.name, argument.type) in typed else form)
            typed.add((argument.name, argument.type))
        bullets = described.bullets(name, entries)
        if plain:
            bullets.insert(0 if "**" in plain[0] else len(bullets), f"- {', '.join(plain)}")
        yield section(name, tool.description, "\n".join(bullets))


def leaves(group, path):
    """A group's commands come as they are defined, which puts `store` before `edit`."""
    context = click.Context(group)
    for name in group.commands or group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from leaves(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def commands():
    described = Described()
    for path, command in leaves(cli, "pillbox"):
        context = click.Context(command, help_option_names=[])
        usage = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
        text, _, examples = inspect.cleandoc(command.help).partition("\b")
        entries = []
        for option in command.params:
            if isinstance(option, click.Option) and option.opts[0] not in ("--bottle", "--json"):
                form, description = option.get_help_record(context)
                entries.append((code(max(option.opts, key=len)), code(form), " ".join(description.split())))
        # The heading says as much as an example without options would.
        example = next((line.strip() for line in examples.splitlines() if " -" in line.partition(path)[2]), "")
        yield section(
            " ".join([path, *usage]),
            *(" ".join(paragraph.split()) for paragraph in text.split("\n\n")),
            "\n".join(described.bullets(path.removeprefix("pillbox "), entries)),
            example and f"Example: `{example}`",
        )


def routes():
    """A route that has a tool's name refers to that tool, and lists only how its parameters differ."""
    with tempfile.TemporaryDirectory() as home:
        api = surface.openapi(Path(home))
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            parameters = parameters_of(operation, api["components"]["schemas"])
            name = operation["operationId"]
            if name in TOOLS:
                arguments = [argument.name for argument in TOOLS[name].arguments]
                in_path = ("bottle", "id", "ids", "prescription_id") if "{id}" in path else ("bottle",)
                more = [shown for key, shown in parameters.items() if key not in arguments]
                fewer = [code(key) for key in arguments if key not in (*parameters, *in_path)]
                differences = [
                    f"{word} {', '.join(keys)}" for word, keys in (("plus", more), ("without", fewer)) if keys
                ]
                text = ", ".join([f"[`{name}`](tools.md#{name})", *differences])
            else:
                text = operation["description"] + (f" Takes {', '.join(parameters.values())}." if parameters else "")
            yield f"- `{method.upper()} {path}`: {text}"
    yield ""


def parameters_of(operation, schemas):
    """Those of the query and of the body, each as the page shows it."""
    found = {}
    for parameter in operation.get("parameters", []):
        if parameter["in"] == "query":
            choices = ", ".join(filter(None, parameter["schema"].get("enum", [])))
            found[parameter["name"]] = code(parameter["name"], parameter["required"]) + (choices and f" ({choices})")
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    for schema in (schemas[kind] for kind in surface.types(body) if kind in schemas):
        found |= {key: code(key, key in schema.get("required", [])) for key in schema["properties"]}
    return found


def pages():
    """Each page's own opening, and then what the code says."""
    for name, blocks in (("tools.md", tools()), ("commands.md", commands()), ("http.md", routes())):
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
