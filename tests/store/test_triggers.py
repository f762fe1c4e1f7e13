"""The keys that say when a pill is needed, and the one that says who wrote it."""

import pytest

from tests.project import pillbox, refused
from tests.web.forms import opened
from tests.web.serving import API, SHOP, client_in

KEYS = {"when": ["commit is refused"], "before_commands": ["git commit"], "before_edits": ["docs/*.md"]}
OPTIONS = ["--when", "commit is refused", "--before-command", "git commit", "--before-edit", "docs/*.md"]
ID = "p8h2m4qzt7c"


def by_hand(project, lines):
    return project.write(".pillbox/rule.md", f"---\nid: {ID}\ntitle: Rule\ncompound: note\n{lines}\n---\n\nText\n")


def warnings(project):
    return [line for line in project.run("check").stdout.splitlines() if "rule.md" in line]


@pytest.mark.parametrize(
    ("first", "second", "changes", "expected"),
    [
        (None, "codex", {"content": "Other"}, "codex"),
        (None, "codex", {"title": "Other"}, "codex"),
        (None, "codex", {"title": "Rule", "content": "Text\n", **KEYS}, None),
        (None, None, {"content": "Other"}, None),
        ("codex", None, {"content": "Other"}, "codex"),
        ("codex", "gemini", {"content": "Other"}, "codex"),
    ],
)
def test_a_models_words_never_pass_for_a_persons(project, first, second, changes, expected):
    pill = project.store("Rule", "Text", agent=first)
    assert pill.agent == first
    assert project.bottle.revise(pill.id, agent=second, **changes).pill.agent == expected


def test_a_program_names_itself_over_http(project):
    with client_in(project.path) as client:
        body = {"prescription_id": project.work, "title": "Rule", "content": "Text"}
        stored = client.post(f"{API}/pills", json=body).json()
        revised = client.patch(f"{API}/pills/{stored['id']}", json={"content": "Other", "agent": "bot"}).json()
        client.post(f"{API}/prescriptions/{project.work}/close", json={"summary": "Done", "agent": "bot"})
    assert (stored["agent"], revised["agent"]) == (None, "bot")
    assert project.bottle.search(compound="summary").hits[0].pill.agent == "bot"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"when": list("abcdef")}, "`when` has 6 entries, and the limit is 5"),
        ({"when": ["x" * 256]}, "`when` has 256 characters"),
        ({"before_commands": ["git push", " "]}, "`before_commands` has an empty entry"),
        ({"before_commands": ["git add\ngit push"]}, "several lines"),
        ({"before_edits": [""]}, "`before_edits` has an empty entry"),
        *(
            ({"before_edits": [path]}, "`before_edits` has .*not a path inside the project")
            for path in ("../other.py", "../*.py", "/elsewhere/*.py", "~/notes.md")
        ),
    ],
)
def test_a_bad_value_is_refused_by_name(project, given, said):
    with refused("validation_error", said):
        project.store("Rule", **given)
    assert project.titles() == []


@pytest.mark.parametrize(
    ("folder", "given", "stored"),
    [
        ("", "./src/db/", "src/db"),
        ("", "src\\db\\*.sql", "src/db/*.sql"),
        ("", "src/app.py:12", "src/app.py"),
        ("", "{root}/src/db/*.sql", "src/db/*.sql"),
        ("", "{root}/*.md", "*.md"),
        ("", "CHANGES.md", "CHANGES.md"),
        ("", ".", "**"),
        ("src", ".", "src"),
        ("src", "app.py", "src/app.py"),
        ("src", "db/*.sql", "src/db/*.sql"),
        ("src", "src/db/**", "src/db/**"),
        ("src", "*.sql", "*.sql"),
        ("src", "../*.md", "*.md"),
    ],
)
def test_a_guarded_path_is_stored_from_the_projects_root(project, folder, given, stored):
    project.write("src/app.py", "x = 1\n")
    project.write("src/db/1.sql", "")
    id = project.store("Rule").id
    pillbox(project.path / folder, "pill", "edit", id, "--before-edit", given.format(root=project.path))
    assert project.bottle.read(id).before_edits == (stored,)


def test_storing_the_same_text_again_keeps_the_new_keys(project):
    first = project.store("Rule", "Text", when=["push fails"])
    again = project.store("Rule", "Text", before_commands=["git push"])
    assert (again.id, again.when, again.before_commands) == (first.id, ("push fails",), ("git push",))


@pytest.mark.parametrize("key", [*KEYS, "agent"])
def test_credentials_and_hidden_text_are_screened(project, key):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    pill = project.store("Stored", **{key: f"use {token}"})
    assert token not in project.text(pill.path)
    by_hand(project, f"{key}: use {token} <!-- unseen words -->")
    shown = project.run("pill", "show", ID).stdout
    assert "[redacted: " in shown
    assert token not in shown
    assert "unseen words" not in shown


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("when: the build fails, or hangs", ("the build fails, or hangs",)),
        ("when: >\n  the build fails,\n  or hangs", ("the build fails, or hangs",)),
        ("when: [one, two]", ("one", "two")),
        ('when: "one", "two"', ("one", "two")),
        ("when: 2026-01-05", ("2026-01-05",)),
        ("when:", ()),
        ("when: null", ()),
        ("before_commands: git commit, git push", ("git commit", "git push")),
        ('before_commands: "cut -d, -f1"  # Not awk', ("cut -d, -f1",)),
        ("before_edits: CHANGES.md", ("CHANGES.md",)),
        ('before_edits: "*.{ts,tsx}"', ("*.{ts,tsx}",)),
        ("agent: codex", "codex"),
    ],
)
def test_a_key_may_be_typed_on_one_line(project, line, value):
    by_hand(project, line)
    assert getattr(project.bottle.read(ID), line.partition(":")[0]) == value
    assert warnings(project) == []


@pytest.mark.parametrize("lines", ["before_command: make", "before_edits: ../a.py", "before_commands:\n  git: commit"])
def test_a_guard_that_is_not_in_force_is_reported(project, lines):
    by_hand(project, lines)
    assert project.bottle.read(ID).content == "Text"
    assert lines.partition(":")[0] in warnings(project)[0] or "../a.py" in warnings(project)[0]


@pytest.mark.parametrize("key", [*KEYS, "agent"])
@pytest.mark.parametrize("value", ["\n  name: x\n  at: 3", " [a, b, c, d, e, f]", ' "open'])
def test_a_persons_own_key_of_the_same_name_opens_and_is_kept(project, tmp_path, key, value):
    other = project.clone("other")
    own = f"{key}:{value}"
    by_hand(project, own)
    pill = project.bottle.revise(ID, content="Other", agent="codex").pill
    project.core.rewrite(ID, project.text(pill.path).replace("Other", "Third"), pill.version)
    (tmp_path / "export.jsonl").write_text(project.run("export").stdout)
    other.run("import", tmp_path / "export.jsonl")
    assert other.bottle.read(ID).content == "Third"
    assert own in other.text(pill.path)


@pytest.mark.parametrize("has_fingerprints", [True, False])
def test_adding_the_keys_neither_confirms_a_pill_nor_changes_what_it_watches(project, has_fingerprints):
    project.write("app.py", "def login():\n    return 1\n\ndef logout():\n    return 1\n")
    if has_fingerprints:
        id = project.store("`login` returns 1", "Text", files=["app.py"]).id
    else:
        id = ID
        by_hand(project, "files: app.py")
    project.commit()
    project.write("app.py", "def login():\n    return 2\n\ndef logout():\n    return 1\n")
    project.commit()
    before = project.bottle.read(id)
    assert before.files_changed == ("app.py",)
    project.run("pill", "edit", id, *OPTIONS, "--when", "`logout` fails", "--before-edit", "app.py#logout")
    uncommitted = project.bottle.read(id)
    project.commit()
    for after in (uncommitted, project.bottle.read(id)):
        assert (after.drift, after.seen, after.symbols) == (before.drift, before.seen, before.symbols)


def test_a_reviewer_sees_the_keys_everywhere(project, tmp_path):
    other = project.clone("other")
    project.git("switch", "--create", "rule")
    id = project.store("Rule", "Text", agent="codex", **KEYS).id
    with client_in(project.path) as client:
        shown = [client.get(f"{SHOP}/{page}").text for page in (f"pills/{id}", "changes")]
    shown.append(project.run("diff", "--uncommitted").stdout)
    project.commit()
    shown += [project.run(*command).stdout for command in (["diff"], ["pill", "show", id], ["pill", "log", id, "-p"])]
    (tmp_path / "export.jsonl").write_text(project.run("export").stdout)
    other.run("import", tmp_path / "export.jsonl")
    for text in [*shown, other.run("pill", "show", id).stdout]:
        assert all(value in text for value in ("codex", "commit is refused", "git commit", "docs/*.md")), text
    assert "Written with codex" in project.run("pill", "log", id).stdout


def test_a_pull_request_says_that_a_guard_was_removed(project):
    id = project.store("Rule", "Text", **KEYS).id
    project.commit()
    project.git("switch", "--create", "loosen")
    project.run("pill", "edit", id, "--clear", "before_commands")
    project.commit()
    assert "\n  - Before commands: cleared\n" in project.run("diff").stdout


def test_the_form_parts_paths_at_commas_but_not_in_a_glob(project):
    id = project.store("Rule", "Text", agent="codex").id
    with client_in(project.path) as client:
        opened(client, f"{SHOP}/pills/{id}/edit", "edit").send(client, before_edits="a.py, *.{ts,tsx}\nb.py")
    pill = project.bottle.read(id)
    assert (pill.before_edits, pill.agent) == (("a.py", "*.{ts,tsx}", "b.py"), "codex")
