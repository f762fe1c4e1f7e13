import pytest

from pillbox.safety.credentials import redact

# Made up, and put together here so that no scanner takes this file for a leak.
BODY = "q7Zr2LmN8vXc4TbY6wKd1HsJ9pFg3AeU5oRi0WzC"
PEM = "-----{} RSA PRIVATE KEY-----"
SECRETS = {
    "AWS access key": "AKIA" + "Q7ZR2LMN8VXC4TBY",
    "AWS secret key": "aws_secret_access_key = " + BODY,
    "Azure key": "AccountKey=" + BODY * 2 + "==",
    "Google API key": "AIza" + BODY[:35],
    "GitHub token": "ghp_" + BODY[:36],
    "GitLab token": "glpat-" + BODY[:20],
    "Anthropic API key": "sk-ant-api03-" + BODY,
    "OpenAI API key": "sk-proj-" + BODY,
    "Hugging Face token": "hf_" + BODY[:34],
    "Slack token": "xoxb-1234567890-" + BODY[:24],
    "Stripe key": "sk_live_" + BODY[:24],
    "npm token": "npm_" + BODY[:36],
    "JSON web token": f"eyJ{BODY[:20]}.eyJ{BODY}.{BODY}",
    "authorization header": "Authorization: Bearer " + BODY,
    "private key": f"{PEM.format('BEGIN')}\n{BODY}\n{BODY}\nAb==\n{PEM.format('END')}",
    "password": f"postgres://app:{BODY[:12]}@db.example.com/shop",
}


@pytest.mark.parametrize("kind", SECRETS)
def test_a_credential_reaches_no_file_and_no_file_name(project, bottle, capsules, home, kind):
    text = f"Use {SECRETS[kind]} here"
    work = bottle.open_prescription(text)
    saved = bottle.store(work.id, text, text, compound=text)
    assert saved.redacted == (kind,)
    assert f"[redacted: {kind}]" in saved.pill.content
    assert saved.pill.content.endswith(" here")
    assert bottle.revise(saved.pill.id, content=f"Again {text}").redacted == (kind,)
    bottle.close_prescription(work.id, text)
    capsules.store(text, text)
    for path in [*project.path.rglob("*"), *home.rglob("*")]:
        assert BODY[:8].lower() not in path.name.lower()
        assert path.is_dir() or BODY[:8].lower().encode() not in path.read_bytes().lower()


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f'"{PEM.format("BEGIN")}\\n{BODY}\\n{PEM.format("END")}\\n"', '"[redacted: private key]\\n"'),
        (f"{PEM.format('BEGIN')}\n{BODY}\n{BODY}\n\nThen restart.", "[redacted: private key]\n\nThen restart."),
        ("redis://:p@ss:w0rd@cache:6379", "redis://:[redacted: password]@cache:6379"),
        (f"TOKEN_{SECRETS['GitHub token']}", "TOKEN_[redacted: GitHub token]"),
    ],
)
def test_only_the_credential_is_taken_out(text, left):
    assert redact(text)[0] == left
    assert redact(left) == (left, ())


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "sk-ant-your-key-goes-here-1234567890",
        "ghp_" + "x" * 36,
        "postgres://user:password@localhost/db",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "https://user:<token>@example.com",
        "http://localhost:8080/users/@me",
        "ssh://git@example.com:22/repo",
        "Authorization: Bearer YOUR_ACCESS_TOKEN_HERE",
        "task-management-system-for-the-whole-team-and-others",
        f"The file starts with {PEM.format('BEGIN')} and is kept in the vault.",
    ],
)
def test_hashes_ids_and_placeholders_pass(text):
    assert redact(text) == (text, ())


def test_the_allow_mark_spares_its_own_line_alone():
    allowed = "secret: prod-db-tls-v2  # pillbox:allow"
    text = f"password: hunter2\n{allowed}\ntoken: plum-kettle-9"
    assert redact(text)[0] == f"password: [redacted: password]\n{allowed}\ntoken: [redacted: secret]"


def test_a_marked_false_alarm_is_stored_shown_and_passes_check(project, bottle):
    title = "Chart sets secret: prod-db-tls-v2 (pillbox:allow)"
    content = "```yaml\nsecret: prod-db-tls-v2  # pillbox:allow\n```"
    saved = bottle.store(bottle.open_prescription("Charts").id, title, content)
    assert (saved.pill.title, saved.pill.content, saved.redacted, saved.warnings) == (title, content, (), ())
    assert "redacted" not in project.run("pill", "show", saved.pill.id).stdout
    project.run("check")

    path = project.path / saved.pill.path
    path.write_text(path.read_text().replace("pillbox:allow", ""))
    assert project.run("check", code=1).stdout.count("looks like a credential") == 2
