import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.format.test_reading import CLEAN, ID, PATH

SCHEMAS = Path(__file__).parents[2] / ".pillbox-schema"


def test_an_edit_changes_its_own_line_and_no_other(project, bottle):
    before = CLEAN.replace("author:", "owner: platform # ask first\n# why\nauthor:").replace("\n", "\r\n")
    path = project.write(PATH, before)
    bottle.revise(ID, title="New")
    assert project.text(PATH) == before.replace("Café “rules”", "New")
    inode = path.stat().st_ino
    assert not bottle.revise(ID, title="New", content="First line.\n\nSecond line.", pinned=True).changed
    assert path.stat().st_ino == inode
    bottle.revise(ID, content="One\nTwo")
    assert project.text(PATH).endswith("pinned: true\r\n---\r\n\r\nOne\r\nTwo\r\n")


def test_an_edit_keeps_the_comments_of_its_own_field(project, bottle):
    project.write(PATH, '---\ntitle: "Old" # short\nfiles:\n- a.py # main\n- b.py\n---\n')
    bottle.revise(ID, title="New", files=["a.py", "c.py"])
    assert project.text(PATH) == "---\ntitle: New # short\nfiles:\n- a.py # main\n- c.py\n---\n"


def test_new_content_keeps_a_title_that_came_from_the_old_heading(project, bottle):
    project.write(PATH, "# From a heading\n\nOld")
    assert bottle.revise(ID, content="New").pill.title == "From a heading"


def test_every_title_gets_its_own_name_that_checks_out_anywhere(project):
    titles = ["AUX", "con.txt", "what? a/b: c.", "🎉🎉", "缓" * 90, "API limits", "api limits", "long word " * 20]
    names = [project.store(title).path.rpartition("/")[2] for title in titles]
    assert len(set(names)) == len(titles)
    for name in names:
        assert re.fullmatch(r"([a-z0-9-]{1,40}-)?p[0-9a-hjkmnp-tv-z]{10}\.md", name)
    assert project.titles() == [title.strip() for title in reversed(titles)]


def test_every_kind_of_file_matches_its_schema(project, bottle, capsules):
    def validate(kind, document):
        schema = json.loads((SCHEMAS / f"{kind}.schema.json").read_text())
        # Through JSON, since YAML reads a time as a date object.
        jsonschema.validate(json.loads(json.dumps(document, default=str)), schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(["nonsense"], schema)

    def header(path):
        return next(yaml.safe_load_all(path.read_text()))

    pill = project.store("3.10", "Text", files=["a.py"], supersedes=[project.store("Old").id], pinned=True)
    bottle.confirm([pill.id])
    bottle.discard(pill.id)
    folder = project.path / bottle.discard_prescription(project.work).path
    validate("pill", header(project.path / pill.path))
    validate("prescription", header(folder / "_prescription.md"))
    validate("confirmed", header(next(folder.glob("_confirmed-*"))))
    validate("discarded", header(folder / "_discarded"))
    validate("bottle", header(project.path / ".pillbox/bottle.yaml"))
    validate("capsule", header(capsules.home / capsules.store("Mine", "Text").pill.path))
