"""Everything that a program can rely on, as plain data. `scripts/reference` freezes it in surface.json.

Each part of the surface `offers` things, which go only if the upgrade notes name them, and `requires` things, which
may never grow.
"""

import dataclasses
import inspect
import re
from contextlib import closing

import click

import pillbox
from pillbox.cli import cli
from pillbox.errors import Code
from pillbox.mcp.tools import TOOLS
from pillbox.review import commit, diff, log, queue
from pillbox.store import sync
from pillbox.store.workspace import Workspace
from pillbox.web.api import build
from pillbox.web.site import Site

PRINTED_AS_JSON = (
    commit.Committed,
    log.Event,
    queue.Item,
    sync.Synced,
    diff.Diff,
    diff.PrescriptionChanges,
    diff.PillChange,
    diff.Affected,
)

# What the store keeps on a pill for its own comparisons. No doc names these, and no JSON has them.
INTERNAL = ("screened", "content_digest", "baseline")


def part(offers, requires=()):
    offers = [each for each in offers if _bare_name(each) not in INTERNAL]
    return {"offers": sorted(offers), "requires": sorted(requires)}


def commands(command=cli, path="pillbox"):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def _command(command):
    offers, requires = [], []
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        names = [f"argument {arguments.index(each) + 1}"] if each in arguments else [*each.opts, *each.secondary_opts]
        kind = "flag" if getattr(each, "is_flag", False) else each.type.name
        offers += [f"{name}: {choice}" for name in names for choice in getattr(each.type, "choices", [kind])]
        offers += [f"{names[0]}, repeated"] * (each.multiple or each.nargs == -1)
        requires += names[:1] * each.required
    return part(offers, requires)


def _function(function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.kind is not each.VAR_KEYWORD]
    offers = [each.name if each.default is each.empty else f"{each.name}={each.default!r}" for each in parameters]
    offers += [f"{at}: {each.name}" for at, each in enumerate(parameters) if each.kind is each.POSITIONAL_OR_KEYWORD]
    return part(offers, [each.name for each in parameters if each.default is each.empty])


def types(schema):
    """What a JSON value may be: `string`, `null`, `array`, a named schema."""
    own = [schema.get("type") or schema.get("$ref", "").rpartition("/")[2]]
    inner = [*schema.get("anyOf", []), *filter(None, [schema.get("items")])]
    return [*filter(None, own), *(kind for each in inner for kind in types(each))]


def openapi(home):
    with closing(Workspace(home)) as workspace:
        return build(Site(workspace)).openapi()


def _routes(home):
    api = openapi(home)
    bodies = set()
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            parameters = operation.get("parameters", [])
            offers = {f"{each['in']} {each['name']}: {kind}" for each in parameters for kind in types(each["schema"])}
            replies = {status: reply for status, reply in operation["responses"].items() if status.startswith("2")}
            for place, message in {"body": operation.get("requestBody", {}), **replies}.items():
                kinds = types(message.get("content", {}).get("application/json", {}).get("schema", {}))
                offers |= {f"{place}: {kind}" for kind in kinds}
                bodies |= set(kinds) if place == "body" else set()
            yield (
                f"{method.upper()} {path}",
                part(offers, [each["name"] for each in parameters if each.get("required")]),
            )
    for name, schema in api["components"]["schemas"].items():
        offers = {f"{key}: {kind}" for key, each in schema.get("properties", {}).items() for kind in types(each)}
        yield f"schema {name}", part(offers, schema.get("required", []) if name in bodies else [])


def current(home):
    found = {"error codes": part(Code.__args__), "pillbox.__all__": part(pillbox.__all__)}
    for name, tool in TOOLS.items():
        arguments = [f"{each.name}: {each.type}" for each in tool.arguments]
        found[f"tool {name}"] = part(arguments, [each.name for each in tool.arguments if each.required])
    found |= {path: _command(command) for path, command in commands()}
    found |= _routes(home)
    for kind in (getattr(pillbox, name) for name in pillbox.__all__):
        members = {name: member for name, member in inspect.getmembers(kind) if not name.startswith("_")}
        fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
        found[f"class {kind.__name__}"] = part({*members, *fields} - set(dir(Exception)))
        for name, member in {**members, "__init__": kind.__init__}.items():
            if inspect.isfunction(member) or inspect.ismethod(member):
                found[f"{kind.__name__}.{name}"] = _function(member)
    for kind in PRINTED_AS_JSON:
        found[f"JSON {kind.__name__}"] = part(each.name for each in dataclasses.fields(kind))
    return found


def breaks(frozen, now, notes=""):
    """How a program written against `frozen` would fail against `now`, apart from the losses that `notes` name."""
    found = []
    for name, old in frozen.items():
        if name not in now:
            if not _are_named(notes, name):
                found.append(f"{name} is gone")
            continue
        lost = [each for each in old["offers"] if each not in now[name]["offers"]]
        found += [f"{name} lost {each}" for each in lost if not _are_named(notes, name, each)]
        found += [f"{name} now requires {each}" for each in now[name]["requires"] if each not in old["requires"]]
    return found


def _are_named(notes, *entries):
    """Whether one paragraph or list item has each entry's name as code, such as `pillbox pill show` and `--ref`."""
    names = {_bare_name(entry) for entry in entries}
    paragraphs = re.split(r"\n\n|\n(?=[-|] )", notes)
    return any(names <= set(re.findall(r"`([^`]+)`", " ".join(paragraph.split()))) for paragraph in paragraphs)


def _bare_name(entry):
    """Without its kind, position, type or default: `tool pill_read` is pill_read, and `ref=None` is ref."""
    name = re.sub(r"^(tool|class|schema|JSON|query|path|header|\d+:) ", "", entry)
    return re.split("[:=,]", name)[0]
