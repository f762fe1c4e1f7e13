import hmac
import re

import pytest

from pillbox.model import MAX_BYTES
from pillbox.web.pages import ROUTES
from tests.web.forms import as_shown
from tests.web.serving import API, ROOT, SHOP, TOKEN, client_in, failure, files_of

OWN = {"Origin": "http://127.0.0.1:4242"}


def every_route(client, id):
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    routes = [(method, f"/api/v1{path}") for path, methods in paths.items() for method in methods]
    routes += [(min(route.methods), route.path) for route in ROUTES]
    routes += [("POST", "/mcp"), ("GET", "/mcp"), ("GET", "/static/pages.js"), ("GET", "/api/v1/openapi.json")]
    return [(method, path.format(name="shop", id=id)) for method, path in routes]


def test_every_route_refuses_a_missing_token_a_foreign_host_and_a_foreign_origin(client, project):
    routes = every_route(client, project.store("Private").id)
    before = files_of(project)
    for headers, expected in [
        ({"Authorization": ""}, (401, "unauthorized")),
        ({"Authorization": f"Bearer {TOKEN}x"}, (401, "unauthorized")),
        ({"Authorization": f"Basic {TOKEN}"}, (401, "unauthorized")),
        ({"Host": "elsewhere.test:4242"}, (403, "forbidden")),
        ({"Origin": "http://elsewhere.test"}, (403, "forbidden")),
        ({"Origin": "http://127.0.0.1:3000"}, (403, "forbidden")),
        ({"Origin": "null"}, (403, "forbidden")),
    ]:
        for method, path in routes:
            assert failure(client.request(method, path, headers=headers)) == expected, (method, path, headers)
    assert files_of(project) == before


def test_health_needs_no_token_but_still_a_known_host(client):
    del client.headers["Authorization"]
    assert client.get("/healthz").json() == {"status": "ok"}
    assert client.get("/healthz", headers={"Host": "elsewhere.test"}).status_code == 403
    assert client.get("/healthz/../capsules").status_code == 401


def test_a_mapped_port_works_and_lookalike_hosts_do_not(client):
    for host in ("localhost:9000", "LOCALHOST", "127.0.0.1:80", "[::1]:9000"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert client.post(f"{API}/prescriptions", json={"title": "Work"}, headers=headers).status_code == 201
    for host in ("localhost.elsewhere.test", "127.0.0.1.elsewhere.test", "elsewhere.test@localhost", "192.0.2.7", ""):
        assert client.get("/healthz", headers={"Host": host}).status_code == 403


def test_beyond_loopback_addresses_and_own_names_are_served_with_the_token(project):
    with client_in(project.path, names=["Workbench"]) as client:
        for host, status in (("192.0.2.7:4242", 200), ("workbench:4242", 200), ("elsewhere.test", 403)):
            assert client.get("/api/v1/bottles", headers={"Host": host}).status_code == status
        assert client.get("/api/v1/bottles", headers={"Host": "workbench", "Authorization": ""}).status_code == 401


def test_the_link_trades_the_token_for_a_cookie_that_changes_nothing_from_elsewhere(client, project):
    pill = project.store("Keep me")
    del client.headers["Authorization"]
    assert client.get("/?token=wrong").status_code == 401
    assert client.get(f"/api/v1/bottles?token={TOKEN}").status_code == 401
    response = client.get(f"{SHOP}/search?query=keep&token={TOKEN}", follow_redirects=False)
    assert response.headers["location"] == f"{ROOT}{SHOP}/search?query=keep"
    assert "HttpOnly" in response.headers["set-cookie"] and TOKEN not in response.headers["set-cookie"]
    assert client.get(f"{ROOT}{SHOP}").status_code == 200
    for headers in ({}, {"Origin": "http://127.0.0.1:3000"}, OWN | {"Sec-Fetch-Site": "same-site"}):
        assert client.post(f"{ROOT}{SHOP}/discard", data={"id": pill.id}, headers=headers).status_code == 403
    assert project.titles() == ["Keep me"]
    client.post(f"{ROOT}{SHOP}/discard", data=as_shown(client, pill.id, base=ROOT + SHOP), headers=OWN)
    assert project.titles() == []


def test_neither_the_root_nor_the_cookie_works_alone_and_no_refusal_tells_the_root(client):
    del client.headers["Authorization"]
    cookie = client.get(f"/?token={TOKEN}", follow_redirects=False).headers["set-cookie"].partition(";")[0]
    client.cookies.clear()
    assert client.get(f"{ROOT}{SHOP}", headers={"Cookie": cookie}).status_code == 200
    assert client.get(f"{ROOT}{SHOP}").status_code == 401
    for path in ("/", SHOP, f"{SHOP}/", f"/s/{'0' * 32}{SHOP}", API, "/?token=wrong"):
        refused = client.get(path, headers={"Cookie": cookie, "Accept": "text/html"})
        assert refused.status_code == 401 and ROOT[3:] not in f"{refused.headers}{refused.text}"


def test_the_cookie_of_release_2_no_longer_works(client):
    name, value = (hmac.new(TOKEN.encode(), label, "sha256").hexdigest() for label in (b"name", b"cookie"))
    headers = {"Authorization": "", "Cookie": f"pillbox-{name[:8]}={value}; pillbox-session={value}"}
    assert [client.get(path, headers=headers).status_code for path in (SHOP, ROOT + SHOP)] == [401, 401]


def test_every_address_on_a_browsers_pages_is_below_its_root(client, project):
    old = project.store("Old")
    pill = project.store("New", f"See [[{old.id}]].", supersedes=[old.id])
    project.run("capsule", "store", "Mine", "Text")
    pages = [path for method, path in every_route(client, pill.id) if method == "GET" and path != "/mcp"]
    del client.headers["Authorization"]
    client.get(f"/?token={TOKEN}")
    answers = [client.get(ROOT + path) for path in (*pages, "/nowhere", "/static/nothing")]
    shown = as_shown(client, pill.id, base=ROOT + SHOP)
    answers.append(client.post(f"{ROOT}{SHOP}/discard", data=shown, headers=OWN))
    assert "/undo" in answers[-1].text
    for answer in answers:
        assert answer.status_code not in (401, 500), answer.url
        if "text/html" in answer.headers["content-type"]:
            addresses = re.findall(r'="(/[^"]+)"|href="(/)"', answer.text)
            assert all(address.startswith(ROOT) for address, _ in addresses), answer.url


def test_a_bookmark_from_before_the_token_was_replaced_leads_to_its_page_after_signing_in(client):
    del client.headers["Authorization"]
    answer = client.get(f"/s/{'0' * 32}{SHOP}/timeline?token={TOKEN}")
    assert (answer.status_code, answer.url.path) == (200, f"{ROOT}{SHOP}/timeline")


def test_no_redirect_leaves_the_server(client, project):
    signed_in = client.get(f"http://127.0.0.1:4242//elsewhere.test/?token={TOKEN}", follow_redirects=False)
    assert signed_in.headers["location"] == f"{ROOT}/elsewhere.test/"
    pill = project.store("Any")
    hosts = ("//elsewhere.test", "/\\elsewhere.test", "http://elsewhere.test", "/\t/elsewhere.test")
    for back in (*hosts, f"{ROOT}//elsewhere.test"):
        form = as_shown(client, pill.id) | {"back": back}
        response = client.post(f"{SHOP}/discard", data=form, follow_redirects=False)
        assert response.headers["location"].startswith(f"{SHOP}?done=")


def test_no_get_changes_a_file(client, project):
    pill = project.bottle.discard(project.store("Discarded").id)
    project.commit()
    for _, path in every_route(client, pill.id):
        if path != "/mcp":
            assert client.get(path, params={"id": pill.id} if "/api/" not in path else {}).status_code < 500
    assert project.git("status", "--porcelain") == ""


def test_a_body_of_another_type_or_over_the_limit_is_refused(client, project):
    before = files_of(project)
    for path in (f"{API}/prescriptions", "/mcp", "/capsules/new"):
        for headers in ({"Content-Type": "text/plain"}, {}):
            assert failure(client.post(path, content='{"title": "x"}', headers=headers)) == (415, "validation_error")
        for body in (b"x" * (MAX_BYTES + 1), iter([b"x" * MAX_BYTES, b"x"])):
            assert failure(client.post(path, content=body)) == (413, "validation_error")
    assert files_of(project) == before


@pytest.mark.parametrize("headers", [{}, {"Authorization": "", "Accept": "text/html"}])
def test_every_answer_has_a_strict_policy(client, headers):
    for path in (SHOP, "/nowhere", "/api/v1/bottles", "/static/pillbox.svg"):
        response = client.get(path, headers=headers)
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert not re.search(r"'unsafe|\*|https?:|data:", policy)
        assert response.headers["x-content-type-options"] == "nosniff"


def test_an_empty_body_may_be_called_a_form_as_curl_does_but_not_text(client, project):
    path = f"{API}/pills/{project.store('Retry').id}/confirm"

    assert failure(client.post(path, headers={"Content-Type": "text/plain"})) == (415, "validation_error")
    assert client.post(path, headers={"Content-Type": "application/x-www-form-urlencoded"}).status_code == 200
