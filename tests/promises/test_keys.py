"""Each settable key of the table works the same way through every front end."""

import inspect
import json
from contextlib import ExitStack

import anyio
import pytest
import yaml
from jsonschema import validate

from pillbox import Bottle, Capsules, model
from pillbox.format import fields
from tests.project import agent_in, refused
from tests.promises.reference import SCHEMAS
from tests.web.forms import opened
from tests.web.serving import API, SHOP, client_in

KEYS = [
    pytest.param(noun, field, id=f"{noun}-{field.name}")
    for noun in ("pill", "capsule")
    for field in fields.of(noun)
    if field.settable
]
LIMITED_KEYS = [key for key in KEYS if key.values[1].limit]


class Python(ExitStack):
    """The other front ends replace `store`, `revise` and `clear`."""

    def __init__(self, project, noun):
        super().__init__()
        self.project, self.noun = project, noun
        self.api = project.bottle if noun == "pill" else self.enter_context(Capsules())
        self.work = {"prescription_id": project.work} if noun == "pill" else {}

    def new(self, title="Old"):
        return self.api.store(**self.work, title=title, content="Text").pill.id

    def store(self, given):
        return self.api.store(**self.work, **given).pill.id

    def revise(self, id, given):
        self.api.revise(id, **given)

    def clear(self, id, field):
        self.revise(id, {"clear": [field.name]})


class Mcp(Python):
    def store(self, given):
        return anyio.run(self._call, "store", self.work | given)

    def revise(self, id, given):
        anyio.run(self._call, "revise", {"id": id} | given)

    async def _call(self, verb, arguments):
        async with agent_in(self.project.path) as agent:
            return await agent.id(f"{self.noun}_{verb}", **arguments)


class CommandLine(Python):
    def store(self, given):
        keys = {name: value for name, value in given.items() if name not in ("title", "content")}
        arguments = [*self.work.values(), given["title"], given["content"], *self._options(keys)]
        return self.project.json(self.noun, "store", *arguments)["id"]

    def revise(self, id, given):
        self.project.run(self.noun, "edit", id, *self._options(given))

    def _options(self, given):
        for name, value in given.items():
            option = fields.BY_NAME[name].setting.options[0] if name in fields.BY_NAME else f"--{name}"
            if isinstance(value, bool):
                yield option.split("/")[0 if value else -1]
            else:
                yield from (f"{option}={item}" for item in (value if isinstance(value, list) else [value]))


class Http(Python):
    def __init__(self, project, noun):
        super().__init__(project, noun)
        self.client = self.enter_context(client_in(project.path))
        self.route = f"{API}/pills" if noun == "pill" else "/api/v1/capsules"

    def store(self, given):
        stored = self.client.post(self.route, json=self.work | given).raise_for_status().json()
        assert {name: stored[name] for name in given} == given
        return stored["id"]

    def revise(self, id, given):
        self.client.patch(f"{self.route}/{id}", json=given).raise_for_status()


class EditForm(Http):
    def store(self, given):
        """The pages make new capsules, but only edit pills."""
        if self.noun == "pill":
            self.revise(id := self.new("Blank"), given)
            return id
        self._send("/capsules/new", "new", given)
        return next(hit.pill.id for hit in self.api.search().hits if hit.pill.title == given["title"])

    def revise(self, id, given):
        self._send(f"{SHOP}/pills/{id}/edit" if self.noun == "pill" else f"/capsules/{id}/edit", "edit", given)

    def clear(self, id, field):
        self.revise(id, {field.name: list(field.default) if field.is_list else field.default})

    def _send(self, path, verb, given):
        form = opened(self.client, path, verb)
        assert set(given) <= {*dict(form.fields), *form.boxes}
        form.send(self.client, **{name: self._typed(value) for name, value in given.items()}).raise_for_status()

    def _typed(self, value):
        if isinstance(value, bool):
            return "on" if value else []
        return "\n".join(value) if isinstance(value, list) else value or ""


def sample(field, front):
    """A value other than the default."""
    if field.type == "flag":
        return not field.default
    if field.type == "ids":
        return [front.new("Replaced")]
    return ["src/a.py", "src/b.py"] if field.is_list else "Some words"


def stored_value(front, id, field):
    value = getattr(front.api.read(id), field.name)
    return list(value) if field.is_list else value


@pytest.mark.parametrize(
    ("front_end", "noun", "field"),
    [
        pytest.param(front_end, *key.values, id=f"{key.id}-{front_end.__name__}")
        for front_end in (Python, Mcp, CommandLine, Http, EditForm)
        for key in KEYS
        # Only a person sets what a capsule holds up.
        if not (front_end is Mcp and key.id.startswith("capsule-before"))
    ],
)
def test_a_key_is_stored_revised_kept_and_cleared(project, front_end, noun, field):
    with front_end(project, noun) as front:
        given = {field.name: sample(field, front)}
        stored = front.store({"title": "New", "content": "Text"} | given)
        assert stored_value(front, stored, field) == given[field.name]

        id = front.new()
        front.revise(id, given)
        front.revise(id, {"content": "Other text"})
        assert (stored_value(front, id, field), front.api.read(id).content) == (given[field.name], "Other text")

        if field.clearable:
            front.clear(id, field)
            assert getattr(front.api.read(id), field.name) == field.default


@pytest.mark.parametrize(("noun", "field"), KEYS)
def test_a_key_is_written_as_the_schema_says_and_is_shown(project, noun, field):
    with Python(project, noun) as front:
        value = sample(field, front)
        pill = front.api.read(front.store({"title": "New", "content": "Text"} | {field.name: value}))
        file = (project.path if noun == "pill" else front.api.home) / pill.path
    header = yaml.safe_load(file.read_text().split("---\n")[1])
    schema = json.loads((SCHEMAS / f"{noun}.schema.json").read_text())
    assert header[field.name] == value
    assert field.name in schema["properties"], "Run scripts/reference."
    validate(header[field.name], schema["properties"][field.name])
    assert project.json(noun, "show", pill.id)[field.name] == value
    word = field.name if field.type == "flag" else value[0] if field.is_list else value
    assert word in project.run(noun, "show", pill.id).stdout


def test_a_pills_page_shows_every_key_that_holds_text(project):
    texts = [field for field, _ in fields.optional("pill") if field.type not in ("flag", "ids")]
    given = {field.name: [f"shown-{field.name}"] if field.is_list else f"shown-{field.name}" for field in texts}
    with Http(project, "pill") as front:
        page = front.client.get(f"{SHOP}/pills/{front.store({'title': 'New', 'content': 'Text'} | given)}").text
    assert [name for name in given if f"shown-{name}" not in page] == [], "Show it in web/templates/pill.html."


def test_a_new_key_comes_with_a_new_version_of_the_index():
    advice = "Old indexes lack the new key. Raise the version in pillbox/index/schema.py, and then the count here."
    assert len(fields.FIELDS) == 18, advice


@pytest.mark.parametrize("field", [field for field in fields.FIELDS if field.settable], ids=lambda field: field.name)
def test_a_key_survives_an_export(project, tmp_path, field):
    other = project.clone("other")
    with Python(project, "pill") as front:
        id = front.store({"title": "New", "content": "Text"} | {field.name: sample(field, front)})
    (tmp_path / "export.jsonl").write_text(project.run("export").stdout)
    other.run("import", tmp_path / "export.jsonl")
    assert getattr(other.bottle.read(id), field.name) == getattr(project.bottle.read(id), field.name) != field.default


@pytest.mark.parametrize(("noun", "field"), LIMITED_KEYS)
def test_a_value_over_its_limit_is_refused_by_name(project, noun, field):
    value = [f"{n}.py" for n in range(field.limit + 1)] if field.is_list else "x" * (field.limit + 1)
    with Python(project, noun) as front, refused("validation_error", f"`{field.name}` has"):
        front.revise(front.new(), {field.name: value})


@pytest.mark.parametrize(
    ("noun", "api", "typed_dict"), [("pill", Bottle, model.PillKeys), ("capsule", Capsules, model.CapsuleKeys)]
)
def test_type_checkers_and_help_know_the_keys_of_the_table(noun, api, typed_dict):
    names = {field.name for field, _ in fields.optional(noun)}
    assert set(typed_dict.__annotations__) == names, f"List the key in `{typed_dict.__name__}`, in pillbox/model.py."
    assert names <= set(inspect.signature(api.store).parameters) & set(inspect.signature(api.revise).parameters)


def test_python_refuses_a_key_that_capsules_lack(capsules):
    with pytest.raises(TypeError, match="files"):
        capsules.store("Title", "Text", files=["a.py"])
