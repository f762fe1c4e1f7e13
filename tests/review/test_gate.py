"""`check --drift` and `diff`, in the clones that CI makes."""

import re

import pytest

CODE = "def limit():\n    return 10\n\n\ndef delay():\n    return 1\n"
CLONES = {"full": (), "shallow": ("--depth=1",), "partial": ("--filter=blob:none",)}


@pytest.fixture(params=CLONES)
def checkout(request, project):
    """Makes a new clone of the current branch, with `main` fetched in the same way."""
    project.git("config", "uploadpack.allowFilter", "true")

    def make():
        options = CLONES[request.param]
        clone = project.clone(f"ci-{project.git('rev-parse', 'HEAD')}", *options)
        clone.git("fetch", "--quiet", *options, "origin", "main:refs/remotes/origin/main")
        return clone

    return make


def change(project, old, new, name="a.py"):
    project.write(name, project.text(name).replace(old, new))
    project.commit()


def reported(clone):
    """The titles that `diff` lists, after checking that the gate fails for the same pills."""
    affected = [it["pill"] for it in clone.json("diff", "origin/main")["affected"]]
    problems = clone.json("check", "--drift", "--base", "origin/main", code=1 if affected else 0)
    assert sorted(it["path"] for it in problems if it["severity"] == "error") == sorted(it["path"] for it in affected)
    return sorted(it["title"] for it in affected)


def test_a_branch_answers_for_what_it_changes_or_adds_and_not_for_what_the_base_did(project, checkout):
    for name in ("a", "earlier", "later"):
        project.write(f"{name}.py", f"NAME = '{name}'\n{CODE}")
        project.store(name, "`limit` is 10.", files=[f"{name}.py"])
    project.store("untouched", "`delay` is 1.", files=["a.py"])
    project.commit()
    change(project, "10", "20", "earlier.py")
    project.git("branch", "feature")
    change(project, "10", "30", "later.py")
    project.git("switch", "--quiet", "feature")
    project.store("added", "`limit` is 10.", files=["a.py"])
    project.commit()
    change(project, "10", "500")
    project.store("added and true", "`limit` is 500.", files=["a.py"])
    project.commit()
    assert reported(checkout()) == ["a", "added"]
    # GitHub checks out the merge of the branch into its base.
    project.git("switch", "--quiet", "--create", "merged", "main")
    project.git("merge", "--quiet", "--no-edit", "feature")
    clone = checkout()
    assert reported(clone) == ["a", "added"]
    assert "return 500" in clone.run("diff", "origin/main").stdout


@pytest.mark.parametrize("writer", ["Pillbox", "hand"])
def test_the_ways_out_that_need_no_pillbox_pass_the_gate(project, checkout, writer):
    project.write("a.py", CODE)
    pill = project.store("Ten", "`limit` is 10.", files=["a.py"])
    if writer == "hand":
        project.write(
            pill.path, f"---\nid: {pill.id}\ntitle: Ten\ncompound: note\nfiles: [a.py]\n---\n`limit` is 10.\n"
        )
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    change(project, "10", "5 + 5")
    message = checkout().run("check", "--drift", "--base", "origin/main", code=1).stdout
    name, line = re.search(r"a file (\S+) beside the pill, with the line `(.+?)`", message).groups()
    project.write(f"{pill.path.rpartition('/')[0]}/{name}", f"{line}\n")
    project.commit()
    assert reported(checkout()) == []

    # That confirmation does not cover the next branch.
    project.git("branch", "--force", "main")
    change(project, "5 + 5", "500")
    assert reported(checkout()) == ["Ten"]
    assert "delete the pill's file" in message
    project.git("rm", "--quiet", pill.path)
    project.commit()
    assert reported(checkout()) == []


def test_deleting_a_function_whose_file_was_renamed_before_the_branch_is_reported(project):
    project.write("a.py", CODE)
    project.store("Ten", "`limit` is 10.", files=["a.py"])
    project.commit()
    project.git("mv", "a.py", "b.py")
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    change(project, "def limit():\n    return 10\n", "", "b.py")
    clone = project.clone("ci")
    assert reported(clone) == ["Ten"]
    (evidence,) = clone.json("diff", "origin/main")["affected"][0]["evidence"]
    assert [it["id"] for it in evidence["commits"]] == [project.git("rev-parse", "HEAD")]


def test_a_treeless_clone_names_the_command_that_fetches_just_the_base(project, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    project.git("config", "uploadpack.allowFilter", "true")
    project.write("src/a.py", CODE)
    project.store("limit", "`limit` is 10.", files=["src/a.py"])
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    change(project, "10", "500", "src/a.py")
    clone = project.clone("ci", "--filter=tree:0")
    refusal = clone.run("check", "--drift", "--base", "origin/main", code=1).output
    assert clone.run("diff", "origin/main", code=1).output == refusal
    clone.git(*re.search(r"`git (diff .*?)`", refusal)[1].split())
    assert reported(clone) == ["limit"]
    assert "-    return 10" in clone.run("diff", "origin/main").stdout


def test_a_confirmation_keeps_its_reason_when_the_branch_also_adds_or_revises_the_pill(project):
    project.write("a.py", CODE)
    older = project.store("older", "`limit` is fixed.", files=["a.py"])
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    newer = project.store("newer", "`limit` takes no argument.", files=["a.py"])
    project.commit()
    change(project, "10", "500")
    project.run("pill", "edit", older.id, "--title", "retitled")
    project.run("pill", "confirm", older.id, newer.id, "--reason", "Only the number differs.")
    project.commit()
    shown = project.run("diff").stdout
    assert "Pills: 1 added, 1 revised, 2 confirmed." in shown
    assert shown.count("`Only the number differs.`") == 2
