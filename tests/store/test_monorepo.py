"""A repository with a bottle at its root and one in each of two packages."""

import re
import shutil
from pathlib import Path

import pytest

from pillbox import Bottle
from tests.project import Project, agent_in, field, listed
from tests.recall.session import Session

pytestmark = pytest.mark.anyio


class Monorepo:
    def __init__(self, root):
        self.root = root
        for name in ("api", "web"):
            root.write(f"packages/{name}/src/main.py", f"def {name}():\n    return 1\n")
            Bottle.create(root.path / "packages" / name).close()
        self.api, self.web = (root.enter_context(Project(root.path / "packages" / name)) for name in ("api", "web"))
        self.pinned = root.store("Install with pnpm", "Never with npm.", pinned=True)
        self.shared = root.store("Webhooks are retried three times", "By the gateway.", files=["packages/api/src"])
        self.of_api = self.api.store("Tokens expire hourly", "Refresh them early.", files=["src/main.py"])
        self.of_web = self.web.store("Buttons come from the kit", "Never restyle them.", files=["src/main.py"])
        root.commit("Add the packages")


@pytest.fixture
def mono(project):
    return Monorepo(project)


def item(reply, pill):
    return re.search(rf"^\[{pill.id}\].*(?:\n  .*)*", reply, re.MULTILINE)[0]


async def test_a_packages_context_has_the_roots_pills_and_names_each_ones_bottle(mono):
    async with agent_in(mono.api.path / "src") as agent:
        reply = await agent("bottle_context", query="are webhooks retried", files=["src/main.py"])
    assert set(listed(reply)) == {mono.pinned.id, mono.shared.id, mono.of_api.id}
    assert "in bottle shop" in item(reply, mono.pinned) and "in bottle api" in item(reply, mono.of_api)
    assert listed(reply.partition("Pills for the query:")[2])[0] == mono.shared.id


@pytest.mark.parametrize("path", ["packages/web/src/main.py", "packages/web/src/main.py:1", "packages/web"])
async def test_the_roots_context_draws_on_the_bottle_nearest_to_a_file_and_on_no_other(mono, path):
    async with agent_in(mono.root.path) as agent:
        assert mono.of_web.id not in await agent("bottle_context", query="buttons")
        reply = await agent("bottle_context", files=[path])
    assert mono.of_web.id in listed(reply.partition("Pills for these files:")[2]) and mono.of_api.id not in reply


@pytest.mark.parametrize("path", ["../web/src/main.py", "packages/web/src/main.py"])
async def test_a_file_in_a_sibling_package_brings_that_bottle(mono, path):
    async with agent_in(mono.api.path) as agent:
        assert mono.of_web.id in listed(await agent("bottle_context", files=[path]))


async def test_a_context_from_several_bottles_keeps_to_its_budget(mono):
    for number in range(30):
        mono.root.store(f"Rule {number}", "Long. " * 100, pinned=True)
    own = mono.api.store("The package's own rule", pinned=True)
    async with agent_in(mono.api.path) as agent:
        reply = await agent("bottle_context", max_chars=2000)
    assert len(reply) <= 2000 and own.id in listed(reply)


async def test_an_id_works_without_naming_its_bottle(mono):
    async with agent_in(mono.api.path) as agent:
        assert "Never restyle" in await agent("pill_read", id=mono.of_web.id[:8])
        await agent("pill_confirm", ids=[mono.shared.id, mono.of_api.id])
        await agent("pill_revise", id=mono.shared.id, files=["src/main.py"])
        await agent("pill_discard", id=mono.of_web.id)
        assert mono.pinned.id in listed(await agent("prescription_context", prescription_id=mono.root.work))
    assert mono.root.bottle.read(mono.shared.id).files == ("packages/api/src/main.py",)
    assert mono.web.bottle.read(mono.of_web.id).discarded
    assert [len(list(each.path.glob(".pillbox/**/_confirmed-*"))) > 0 for each in (mono.root, mono.api)] == [True, True]
    mono.root.run("pill", "restore", mono.of_web.id)
    assert mono.root.json("pill", "show", mono.of_web.id)["state"] == "live"


async def test_one_wrong_id_confirms_nothing_in_any_bottle(mono):
    async with agent_in(mono.api.path) as agent:
        assert "not_found" in await agent.error("pill_confirm", ids=[mono.shared.id, "p0000000000"])
    assert mono.root.git("status", "--porcelain") == ""


async def test_a_successor_is_stored_beside_the_pill_that_it_hides(mono):
    new = {"title": "Install with bun", "content": "", "supersedes": [mono.pinned.id]}
    async with agent_in(mono.api.path) as agent:
        assert "is in the bottle shop" in await agent.error("pill_store", prescription_id=mono.api.work, **new)
        id = field(await agent("pill_store", prescription_title="Switch", **new), "id")
    assert mono.root.bottle.read(mono.pinned.id).superseded_by == (id,)


async def test_a_search_keeps_to_one_bottle_and_names_the_others_that_match(mono):
    async with agent_in(mono.root.path) as agent:
        reply = await agent("pill_search", query="tokens")
        assert listed(reply) == [] and "have matches: api." in reply
        assert "have matches: web." in await agent("pill_search", files=["packages/web/src/main.py"])
        assert "have matches" not in await agent("pill_search", query="webhooks")
    assert "have matches: shop." in mono.web.run("search", "webhooks").stderr
    assert mono.api.bottle.search("buttons").also_in == ("web",)


def test_check_at_the_root_finds_a_broken_file_in_a_package(mono):
    mono.api.write(".pillbox/notes/broken.md", "---\ntitle: One\ntitle: Two\n---\n")
    path = "packages/api/.pillbox/notes/broken.md"
    assert f"{path}:3: error" in mono.root.run("check", code=1).stdout
    assert f"::error file={path}," in mono.root.run("check", "--format", "github", code=1).stdout
    assert f"::error file={path}," in mono.api.run("check", "--format", "github", code=1).stdout
    assert path in mono.root.run("status").stdout
    assert [(it["bottle"], it["problem"]["path"]) for it in mono.root.json("review")] == [("api", path)]
    mono.web.run("check")


def test_a_bottle_that_git_does_not_track_yet_is_covered_too(mono):
    Bottle.create(mono.root.write("tools/cli/a.py", "").parent).close()
    mono.root.write("tools/cli/.pillbox/notes/broken.md", "---\ntitle: One\ntitle: Two\n---\n")
    assert "tools/cli/.pillbox/notes/broken.md" in mono.root.run("check", code=1).stdout


async def test_a_nested_bottle_that_cannot_be_opened_is_named(mono):
    mono.api.write(".pillbox/bottle.yaml", "format: 99\n")
    for command, code in (("check", 1), ("status", 0), ("review", 0), ("diff", 0)):
        assert "packages/api/.pillbox/bottle.yaml" in mono.root.run(command, code=code).stdout
    async with agent_in(mono.root.path) as agent:
        reply = await agent("bottle_context", files=["packages/api/src/main.py"])
        assert "packages/api/.pillbox" in reply and mono.shared.id in listed(reply)
        assert "Skipped the bottle api" in await agent("pill_search", query="tokens")


def test_diff_and_drift_at_the_root_cover_the_packages(mono):
    mono.root.git("switch", "--create", "work")
    mono.web.store("Dialogs trap the focus")
    mono.api.write("src/main.py", "def api():\n    return 2\n")
    mono.root.commit()
    text = mono.root.run("diff").stdout
    assert "1 added" in text and "Dialogs trap the focus" in text and "in `packages/web`" in text
    assert f"(`{mono.of_api.id}`, in `packages/api`)" in text
    assert f"packages/api/{mono.of_api.path}" in mono.root.run("check", "--drift", code=1).stdout
    assert "files changed, in bottle api" in mono.root.run("review").stdout


async def test_a_root_with_no_bottle_of_its_own_still_reaches_the_packages(mono):
    shutil.rmtree(mono.root.path / ".pillbox")
    mono.api.write(".pillbox/notes/broken.md", "---\ntitle: One\ntitle: Two\n---\n")
    assert "packages/api/.pillbox/notes/broken.md" in mono.root.run("check", code=1).stdout
    async with agent_in(mono.root.path) as agent:
        assert mono.of_web.id in listed(await agent("bottle_context", files=["packages/web/src/main.py"]))
        assert "Never restyle" in await agent("pill_read", id=mono.of_web.id)
        assert "Below this folder are: api, web." in await agent.error("pill_search", query="buttons")
    assert "Never restyle" in Session(mono.root.path).read("packages/web/src/main.py")


async def test_another_repository_inside_this_one_is_not_drawn_on(mono):
    with Project.create(mono.root.path / "vendor" / "other") as other:
        secret = other.store("Tokens of another project")
        other.run("status")
    async with agent_in(mono.root.path) as agent:
        assert secret.id not in await agent("bottle_context", query="tokens", files=["vendor/other/a.py"])
        assert "have matches: api." in await agent("pill_search", query="tokens")


def test_the_hook_in_a_package_draws_on_the_root(mono):
    assert "Never with npm." in Session(mono.api.path, "started").start()
    session = Session(mono.api.path)
    reply = session.read("src/main.py")
    assert "in bottle api" in item(reply, mono.of_api) and "in bottle shop" in item(reply, mono.shared)
    assert reply.count("About src/main.py:") == 1 and session.read("src/main.py") == ""
    assert mono.shared.id in Session(mono.web.path, "other").prompt(
        "How often are the webhooks retried by the gateway?"
    )


def test_the_hook_at_the_root_brings_a_packages_pills_with_its_files(mono):
    rule = mono.web.store("No inline styles", "The policy blocks them.", pinned=True)
    session = Session(mono.root.path)
    assert rule.id not in session.start()
    reply = session.read("packages/web/src/main.py")
    assert set(listed(reply)) == {mono.of_web.id, rule.id} and "About packages/web/src/main.py:" in reply
    assert session.read("packages/web/src/main.py") == ""


def test_why_has_the_pills_of_the_package_and_of_the_root(mono):
    found = mono.root.json("why", "packages/api/src/main.py")
    assert [pill["id"] for pill in found["pills"]] == [mono.of_api.id, mono.shared.id]


def test_the_pre_commit_example_runs_for_a_nested_bottle():
    example = (Path(__file__).parents[2] / "examples" / "pre-commit-config.yaml").read_text()
    pattern = re.search(r"files: (.*)", example)[1]
    paths = [".pillbox/a.md", "packages/api/.pillbox/a.md", "src/not.pillbox/a.md"]
    assert [bool(re.search(pattern, path)) for path in paths] == [True, True, False]


async def test_a_bottle_in_an_ignored_folder_is_not_drawn_on(mono):
    mono.root.write(".gitignore", "node_modules/\n")
    file = "node_modules/kit/index.js"
    Bottle.create(mono.root.write(file, "").parent).close()
    with Project(mono.root.path / "node_modules" / "kit") as kit:
        theirs = kit.store("Publish on Fridays", pinned=True, files=["index.js"])
        assert theirs.id in kit.run("context").stdout
    assert Session(mono.root.path).read(file) == ""
    async with agent_in(mono.root.path) as agent:
        assert theirs.id not in await agent("bottle_context", files=[file])
        assert "have matches" not in await agent("pill_search", query="publish")


async def test_a_reply_about_another_bottles_pill_names_that_bottle(mono):
    async with agent_in(mono.api.path) as agent:
        for tool, fields in (("pill_read", {}), ("pill_revise", {"title": "New"}), ("pill_discard", {})):
            assert "in the bottle web" in await agent(tool, id=mono.of_web.id, **fields)
            assert "in the bottle" not in await agent(tool, id=mono.of_api.id, **fields)
        assert "in the bottle web" in await agent("pill_store", prescription_id=mono.web.work, title="A", content="")
    assert "in the bottle shop" in mono.api.run("pill", "show", mono.pinned.id).stderr


async def test_confirming_names_the_bottle_of_each_pill_from_elsewhere(mono):
    ids = [mono.of_api.id, mono.of_web.id, mono.pinned.id]
    async with agent_in(mono.api.path) as agent:
        replies = [await agent("pill_confirm", ids=ids), mono.api.run("pill", "confirm", *ids).stdout]
    for reply in replies:
        own, of_web, of_root = reply.split("\nid: ")[1:]
        assert "in the bottle" not in own and "in the bottle web" in of_web and "in the bottle shop" in of_root


async def test_a_reply_about_another_bottles_prescription_names_that_bottle(mono):
    async with agent_in(mono.api.path) as agent:
        for tool in ("prescription_context", "prescription_close", "prescription_discard"):
            assert "in the bottle web" in await agent(tool, prescription_id=mono.web.work)
            assert "in the bottle" not in await agent(tool, prescription_id=mono.api.work)


def test_why_finds_a_packages_pills_from_a_root_with_no_bottle(mono):
    shutil.rmtree(mono.root.path / ".pillbox")
    assert listed(mono.root.run("why", "packages/web/src/main.py").stdout) == [mono.of_web.id]


def test_why_names_the_bottles_and_files_that_it_could_not_read(mono):
    mono.web.write(".pillbox/bottle.yaml", "format: 99\n")
    mono.root.write(".pillbox/torn.md", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")
    said = mono.root.run("why", "packages/web/src/main.py").stderr
    assert "packages/web/.pillbox" in said and ".pillbox/torn.md" in said


def test_status_reports_a_failing_git_once_with_or_without_a_bottle_at_the_root(mono):
    def git_faults():
        return [fault for fault in mono.root.json("status")["faults"] if "Git fails here" in fault["message"]]

    mono.root.write(".git/config", "[damaged")
    assert len(git_faults()) == 1
    shutil.rmtree(mono.root.path / ".pillbox")
    assert len(git_faults()) == 1


async def test_a_root_with_no_bottle_cites_a_packages_files_from_that_package(mono):
    shutil.rmtree(mono.root.path / ".pillbox")
    mono.web.write("src/kit.py", "")
    async with agent_in(mono.root.path) as agent:
        await agent("pill_revise", id=mono.of_web.id, files=["packages/web/src/kit.py"])
    assert mono.web.bottle.read(mono.of_web.id).files == ("src/kit.py",)


async def test_a_bottle_that_breaks_while_the_server_runs_does_not_silence_the_others(mono):
    async with agent_in(mono.root.path) as agent:
        await agent("bottle_review")
        mono.api.write(".pillbox/bottle.yaml", "format: 99\n")
        reply = await agent("bottle_context", files=["packages/api/src/main.py"])
        assert "packages/api/.pillbox" in reply and mono.shared.id in listed(reply)
        assert "packages/api/.pillbox" in await agent("bottle_review")


def test_a_search_takes_the_same_paths_as_the_context(mono):
    def ids(project, path, **options):
        return [hit.pill.id for hit in project.bottle.search(files=[path], **options).hits]

    assert ids(mono.api, "packages/api/src/main.py") == [mono.of_api.id]
    assert mono.api.bottle.search(files=["../web/src/main.py"]).also_in == ("web",)
    assert ids(mono.root, "packages/web/src/main.py", bottle="*") == [mono.of_web.id]
    assert ids(mono.api, "../web/src/main.py", bottle="*") == [mono.of_web.id]


def test_packages_whose_folders_are_named_alike_get_different_names(mono):
    Bottle.create(mono.root.write("services/api/a.py", "").parent).close()
    with Project(mono.root.path / "services" / "api") as second:
        second.store("Tokens are opaque")
    mono.root.commit()
    with mono.root.clone("copy") as copy:
        assert len(set(copy.bottle.search("tokens").also_in)) == 2


def test_git_is_asked_for_the_bottles_again_only_when_its_index_changes(mono):
    def look():
        assert "have matches: api." in mono.root.run("search", "tokens").stderr
        return (mono.root.path / ".git/pillbox/root/tracked-bottles").stat().st_ino

    look()
    assert look() == look()
    Bottle.create(mono.root.write("tools/cli/a.py", "").parent).close()
    with Project(mono.root.path / "tools" / "cli") as tool:
        tool.store("Flags are long")
    mono.root.commit()
    assert "have matches: cli." in mono.root.run("search", "flags").stderr


def test_diff_reports_the_pills_of_a_package_that_the_branch_deletes(project):
    mono = Monorepo(project)
    mono.root.git("switch", "--create", "work")
    shutil.rmtree(mono.web.path)
    mono.root.commit()
    text = mono.root.run("diff").stdout
    assert "Pills: 1 removed." in text and mono.of_web.id in text and "in `packages/web`" in text
    assert "No pill changes" in mono.api.run("diff").stdout
