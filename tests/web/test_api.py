import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pillbox import Bottle
from pillbox.mcp.tools import TOOLS
from tests.web.serving import API, TOKEN, drifted, failure, files_of

CREDENTIAL = "postgres://app:" + "k3Jd8sLq2Zx9" + "@db.internal/shop"


def titles(response):
    return [item["title"] for item in response.json()["items"]]


def test_every_tool_but_bottle_create_has_an_operation(client):
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    operations = {operation["operationId"] for methods in paths.values() for operation in methods.values()}
    assert set(TOOLS) - operations == {"bottle_create"}


def test_a_task_from_opening_to_closing(client, project):
    assert client.get("/api/v1/bottles").json()["items"] == [{"name": "shop", "directory": str(project.path)}]
    opened = client.post(f"{API}/prescriptions", json={"title": "Add login", "agent": "script"})
    assert (opened.status_code, opened.json()["agent"]) == (201, "script")
    work = opened.json()["id"]
    fields = {
        "prescription_id": work,
        "title": "Use PKCE",
        "content": f"Authentication. {CREDENTIAL}",
        "files": ["a.py"],
    }
    stored = client.post(f"{API}/pills", json=fields | {"compound": None})
    pill = stored.json()
    assert stored.status_code == 201 and pill["redacted"] and "k3Jd8" not in project.text(pill["path"])
    again = client.post(f"{API}/pills", json=fields).json()
    assert (again["id"], again["changed"]) == (pill["id"], False)
    assert client.get(f"{API}/pills/{pill['id']}").json() == project.json("pill", "show", pill["id"])
    found = client.get(f"{API}/pills", params={"query": "authn", "files": ["a.py", "b.py"]}).json()
    assert [item["id"] for item in found["items"]] == [pill["id"]] and found["widened"] == {"authn": ["authentication"]}
    assert "Use PKCE" in client.get(f"{API}/context", params={"query": "pkce"}).json()["text"]
    closed = client.post(f"{API}/prescriptions/{work}/close", json={"summary": "Done."}).json()
    assert closed["state"] == "closed" and pill["path"] in closed["uncommitted"]
    assert client.post(f"{API}/prescriptions/{work}/close").status_code == 200
    assert titles(client.get(f"{API}/prescriptions/{work}")) == ["Add login", "Use PKCE"]
    assert failure(client.post(f"{API}/pills", json=fields)) == (409, "prescription_required")
    assert failure(client.post(f"{API}/pills", json={"title": "x", "content": ""})) == (409, "prescription_required")


def test_lists_page_to_their_end(client, project):
    for number in range(3):
        project.store(f"Pill {number}")
    project.bottle.open_prescription("Second")
    for path, total in (("pills", 3), ("prescriptions", 2)):
        pages = [client.get(f"{API}/{path}?limit=1&offset={offset}").json() for offset in range(total)]
        assert [page["next_offset"] for page in pages] == [*range(1, total), None]
        assert len({page["items"][0]["id"] for page in pages}) == total


@pytest.mark.parametrize("path", [f"{API}/pills", "/api/v1/capsules"])
def test_revise_honours_if_match_then_discard_restore_and_purge(client, project, home, path):
    base, extra = (project.path, {"prescription_id": project.work}) if "pills" in path else (home / ".pillbox", {})
    stored = client.post(path, json={"title": "First", "content": "Text", "pinned": True} | extra)
    own, file, first = (
        f"{path}/{stored.json()['id']}",
        base / stored.json()["path"],
        {"If-Match": stored.headers["etag"]},
    )
    revised = client.patch(own, json={"title": "Second", "content": "", "pinned": False}, headers=first)
    assert [revised.json()[key] for key in ("title", "content", "pinned")] == ["Second", "Text", False]
    assert revised.headers["etag"] == client.get(own).headers["etag"] != stored.headers["etag"]
    assert failure(client.patch(own, json={"title": "Third"}, headers=first)) == (412, "conflict")
    assert failure(client.delete(f"{own}?purge=true", headers=first)) == (412, "conflict")
    assert client.patch(own, json={}, headers={"If-Match": "*"}).json()["changed"] is False
    assert client.delete(own).json()["state"] == "discarded" and "discarded: true" in file.read_text()
    assert (titles(client.get(path)), titles(client.get(f"{path}?state=discarded"))) == ([], ["Second"])
    assert client.post(f"{own}/restore").json()["state"] == "live"
    project.commit()
    assert client.delete(f"{own}?purge=true").status_code == 200 and not file.exists()
    assert failure(client.get(own)) == (404, "not_found")


def test_a_prescription_is_discarded_restored_and_purged(client, project):
    pill = project.store("Inside")
    own = f"{API}/prescriptions/{project.work}"
    assert client.delete(own).json()["state"] == "discarded" and project.titles() == []
    assert client.post(f"{own}/restore").status_code == 200 and project.titles() == ["Inside"]
    assert failure(client.delete(f"{own}?purge=true")) == (409, "conflict") and project.titles() == ["Inside"]
    client.delete(own)
    assert client.delete(f"{own}?purge=true").status_code == 200 and not (project.path / pill.path).parent.exists()


def test_confirming_clears_drift_and_ref_reads_the_past(client, project):
    (pill,) = drifted(project, "Cited")
    assert client.get(f"{API}/pills/{pill.id}").json()["files_changed"] == ["src/app.py"]
    assert client.post(f"{API}/pills/{pill.id}/confirm").json()["files_changed"] == []
    assert (titles(client.get(f"{API}/pills?ref=HEAD")), titles(client.get(f"{API}/pills?ref=HEAD~2"))) == (
        ["Cited"],
        [],
    )


def test_only_known_bottles_can_be_named(client, project, home):
    (home / "stranger").mkdir()
    Bottle.create(home / "stranger").close()
    for name in ("stranger", "%20", "$%7Bx%7D", "%2E", "~", "%00"):
        assert failure(client.get(f"/api/v1/bottles/{name}/pills")) == (404, "bottle_not_found"), name
    assert client.post("/api/v1/bottles", json={"directory": str(home)}).status_code == 405
    project.run("status", "--bottle", home / "stranger")
    assert client.get("/api/v1/bottles/stranger/pills").status_code == 200


def test_bad_input_gets_a_4xx_that_names_the_fault_and_changes_nothing(client, project):
    pill = project.store("Keep")
    before = files_of(project)
    good = {"prescription_id": project.work, "title": "Title", "content": "Text"}
    for body, words in [
        ("{", "not JSON"),
        ("[" * 100_000, "body"),
        (b'{"title": "\xff"}', "body"),
        ("[]", "body"),
        (json.dumps(good | {"tags": []}), "tags"),
        (json.dumps(good | {"title": " "}), "title"),
        (json.dumps(good | {"title": "x" * 256}), "255"),
        (json.dumps(good | {"content": "\ud800"}), "content"),
        (json.dumps(good | {"files": ["../outside"]}), "inside the project"),
        (json.dumps(good | {"files": ["\ud800"]}), "files"),
        (json.dumps(good | {"\ud800": 1}), "body"),
    ]:
        response = client.post(f"{API}/pills", content=body, headers={"Content-Type": "application/json"})
        assert failure(response) in ((400, "validation_error"), (422, "validation_error")), body[:80]
        assert words in response.json()["message"]
    for query in ("q=typo", "limit=0", "limit=101", "offset=-1", "state=gone", "ref=--all", "ref=%00", "files=/"):
        assert failure(client.get(f"{API}/pills?{query}"))[0] in (404, 422), query
    assert failure(client.delete(f"{API}/pills/{pill.id}?purg=true")) == (422, "validation_error")
    assert client.put(f"{API}/pills/{pill.id}").headers["allow"] == "GET, PATCH, DELETE"
    for path in ("/api/v1/nowhere", "/api/v2/capsules", "/api/v1/capsules/a%0Ab"):
        assert failure(client.get(path)) == (404, "not_found")
    assert files_of(project) == before


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("sh")), reason="needs curl and sh")
def test_the_curl_example_runs_and_leaves_nothing(url, project):
    script = Path(__file__).parents[2] / "examples" / "api.sh"
    environment = os.environ | {"PILLBOX_URL": url, "PILLBOX_TOKEN": TOKEN, "no_proxy": "*"}
    done = subprocess.run(["sh", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert '"widened":{"webhok":["webhook"]}' in done.stdout and '"pinned":true' in done.stdout
    assert project.git("status", "--porcelain") == ""


def test_schemathesis_finds_no_server_error_or_mismatch(url, project, capsules, tmp_path):
    """With real names and ids, or it would see nothing but 404."""
    settings = f'[parameters]\n"path.name" = "shop"\n"body.prescription_id" = "{project.work}"\n'
    for method in ("GET", "POST", "PATCH", "DELETE"):
        for kind, id in {
            "pills": project.store(f"Pill for {method}", "Text", files=["a.py"]).id,
            "prescriptions": project.bottle.open_prescription(method).id,
            "capsules": capsules.store(f"Capsule for {method}", "Text").pill.id,
        }.items():
            settings += f'[[operations]]\ninclude-name-regex = "^{method} .*/{kind}/"\nparameters = {{ id = "{id}" }}\n'
    (tmp_path / "schemathesis.toml").write_text(settings)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ["--checks", f"{checks},response_headers_conformance", "--phases", "fuzzing", "--seed", "1"]
    options += ["--max-examples", "15", "--suppress-health-check", "all", "--header", f"Authorization: Bearer {TOKEN}"]
    done = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/api/v1/openapi.json", *options],
        cwd=tmp_path,
        env=os.environ | {"no_proxy": "*", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    print(done.stdout)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(project.titles(limit=100)) > 4, "It never got as far as storing a pill."
