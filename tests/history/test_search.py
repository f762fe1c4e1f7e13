"""What a search of the history finds, and what it keeps out of the way."""

import pytest

from tests.history.past import change, import_commits, likely_files, subjects, subjects_in
from tests.project import pillbox, refused

BOT = "dependabot[bot] <1+dependabot[bot]@users.noreply.github.com>"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def test_a_question_finds_the_commit_that_explains_it_and_its_file(shop):
    found = shop.bottle.history_search("why do we retry a webhook?")
    commit = found.commits[0]
    assert commit.id == shop.git("rev-parse", "HEAD~4")
    assert (commit.subject, commit.author) == ("Retry webhooks with backoff", "Test Author")
    assert commit.excerpt == "The provider drops requests while it deploys."
    assert commit.date.timestamp() == int(shop.git("log", "-1", "--format=%at", commit.id))
    assert commit.files == ("billing/webhooks.py",)
    assert found.files[0].path == "billing/webhooks.py"
    assert found.gaps == ()


def test_a_whole_issue_is_a_question_and_its_title_counts_most(shop):
    issue = "Invoice totals are rounded wrongly\n\nAfter login, I see this:\n" + "INFO worker is idle\n" * 2_000
    found = shop.json("history", "-", input=issue)
    assert found["commits"][0]["subject"] == "Round invoice totals half up"
    assert found["files"][0] == {"path": "billing/invoice.py"}


def test_a_traceback_points_to_its_innermost_frame_in_the_project(shop):
    traceback = """Traceback (most recent call last):
  File "/srv/app/auth/login.py", line 8, in submit
  File "/srv/app/auth/session.py", line 31, in renew
  File "/usr/lib/python3/json/decoder.py", line 355, in decode
ValueError: the session has expired"""
    assert subjects(shop, traceback)[0] == "Expire sessions after an hour"
    assert likely_files(shop, traceback)[0] == "auth/session.py"


def test_a_typo_is_widened_and_the_answer_says_so(shop):
    done = shop.run("history", "webhoks")
    assert subjects_in(done.stdout) == ["Retry webhooks with backoff"]
    assert "Widened webhoks to webhook" in done.stderr


@pytest.mark.parametrize("query", ['"', "a AND (b OR", "--all", "*", "\0", "x\n\n", "a:1\n" * 80, "数据库"])
def test_a_query_is_text_and_never_syntax(shop, query):
    assert subjects(shop, query) == []


def test_a_long_body_is_shown_by_the_part_that_matches(project):
    filler = "This sentence is about something else entirely. " * 40
    change(project, f"Rework the queue\n\n{filler}Workers deadlock when both hold a lease. {filler}", "queue.py")
    (commit,) = project.bottle.history_search("deadlock").commits
    assert "Workers deadlock when both hold a lease." in commit.excerpt
    assert len(commit.excerpt) < len(filler)


@pytest.mark.parametrize("place", ["billing/invoice.py", "billing", "billing/", "./billing", "invoice.py"])
def test_files_and_folders_narrow_a_question(shop, place):
    assert subjects(shop, "timeout", files=[place]) == ["Fix the timeout of invoice downloads"]


def test_a_file_alone_lists_its_commits_newest_first_across_a_rename(shop):
    shop.git("mv", "billing/invoice.py", "billing/bill.py")
    shop.commit("Call it a bill")
    expected = ["Call it a bill", "Fix the timeout of invoice downloads", "Round invoice totals half up"]
    assert subjects(shop, files=["billing/bill.py"]) == expected
    assert likely_files(shop, "accountants") == ["billing/bill.py"]


def test_a_deleted_file_has_commits_but_is_never_suggested(shop):
    shop.git("rm", "--quiet", "billing/webhooks.py")
    shop.commit("Poll instead")
    assert subjects(shop, files=["billing/webhooks.py"]) == ["Poll instead", "Retry webhooks with backoff"]
    assert likely_files(shop, "backoff") == []
    from_a_folder = pillbox(shop.path / "auth", "history", "--file", "../billing/webhooks.py")
    assert len(subjects_in(from_a_folder.stdout)) == 2


@pytest.mark.parametrize("place", ["cart.py:2", "cart.py#total"])
def test_a_line_or_a_symbol_gives_the_commits_that_shaped_it(project, place):
    for message, total, shipping in [("Add a cart", 1, 1), ("Charge tax", 2, 1), ("Ship by air", 2, 3)]:
        project.write("cart.py", f"def total():\n    return {total}\n\n\ndef shipping():\n    return {shipping}\n")
        project.commit(message)
    assert subjects(project, files=[place]) == ["Charge tax", "Add a cart"]
    assert subjects(project, "cart", files=[place]) == ["Add a cart", "Charge tax"]
    assert [commit.subject for commit in project.bottle.why(place).commits] == ["Charge tax", "Add a cart"]


def test_a_bad_limit_or_a_path_outside_the_project_is_refused(shop):
    with refused("validation_error", "limit"):
        shop.bottle.history_search("timeout", limit=0)
    with refused("validation_error", "outside the project"):
        shop.bottle.history_search("timeout", files=["../elsewhere.py"])
    assert len(subjects(shop, "timeout", limit=1)) == 1


def test_bots_are_heard_only_when_nobody_else_matches(project):
    change(project, "Pin requests, whose new release leaks sockets", "setup.py")
    for name in ("requests", "urllib"):
        change(project, f"Bump {name}", "setup.py", author=BOT)
    assert subjects(project, "requests") == ["Pin requests, whose new release leaks sockets"]
    assert subjects(project, "urllib") == ["Bump urllib"]
    assert subjects(project, files=["setup.py"]) == ["Pin requests, whose new release leaks sockets"]


@pytest.mark.parametrize(
    ("message", "is_found"),
    [
        ("Merge branch 'coupons'", False),
        ("Merge branch 'coupons' into main\n\n# Conflicts:\n#\tcoupons.py", False),
        ("Merge pull request #7 from ann/coupons\n\nAccept coupons", False),
        ("Merge pull request #7 from ann/topic\n\nLet coupons stack", True),
        ("Merge coupons now, since the sale starts on Monday", True),
    ],
)
def test_a_merge_is_found_only_if_it_says_something_of_its_own(project, message, is_found):
    project.git("switch", "--quiet", "--create", "coupons")
    change(project, "Accept coupons", "coupons.py")
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "--no-ff", "--message", message, "coupons")
    merges = [message.split("\n")[0]] if is_found else []
    assert subjects(project, "coupons") == ["Accept coupons", *merges]


def test_trailers_are_neither_searched_nor_shown(project):
    trailers = "Signed-off-by: Ann Zebra <ann@example.com>\nCo-authored-by: Bo Zebra <bo@example.com>\nChange-Id: I12"
    change(project, f"Cache prices\n\nThe lookup is slow.\n\n{trailers}", "prices.py")
    assert subjects(project, "zebra") == []
    assert project.bottle.history_search("prices").commits[0].excerpt == "The lookup is slow."


@pytest.mark.parametrize("line", ["Work-around: sleep until the lease is free.", "User-id: it must hold the lease."])
def test_a_sentence_that_looks_like_a_trailer_is_kept(project, line):
    change(project, f"Handle locks\n\n{line}\nSigned-off-by: ann van der zee <ann@example.com>", "locks.py")
    assert project.bottle.history_search("lease").commits[0].excerpt == line


def test_a_file_that_nearly_every_commit_touches_does_not_lead(project):
    import_commits(project, [(f"Tune the parser, step {n}", "build.py", f"parser/part{n % 5}.py") for n in range(30)])
    assert "build.py" not in likely_files(project, "tune the parser")[:5]


def test_with_no_question_reverts_and_explanations_lead_and_the_most_fixed_files_follow(shop):
    change(shop, "Fix a crash on empty invoices\n\n" + "An invoice may have no lines. " * 9, "billing/invoice.py")
    change(shop, "Cache sessions", "auth/session.py")
    shop.git("revert", "--no-edit", "HEAD")
    printed = shop.run("history").stdout
    assert subjects_in(printed)[:2] == ["Cache sessions", "Fix a crash on empty invoices"]
    assert printed.endswith("Most-fixed files:\n  billing/invoice.py\n  auth/login.py\n")


@pytest.mark.parametrize(("bullet", "gap"), [("*", "\n\n"), ("-", "\n"), ("  *", "\n")])
def test_a_list_of_squashed_commits_is_no_explanation(project, bullet, gap):
    reason = f"{bullet} The bank answers twice when it is slow,\n    so the second answer must be ignored.\n"
    change(project, "Ignore the second answer\n\n" + reason * 3, "bank.py")
    items = [f"{bullet} fix the lint of step {number}" for number in range(40)]
    change(project, "Add refunds (#12)\n\n" + gap.join(items), "bank.py")
    assert subjects(project)[:2] == ["Ignore the second answer", "Add refunds (#12)"]


@pytest.mark.parametrize(
    ("body", "excerpt"),
    [
        ("* add form\n\nIt posts\nonce.\n\n* fix\n\n* fix\n\n* lint", "add form. It posts once. fix. lint."),
        ("Changes:\n- add form\n- use a - b", "Changes: add form. use a - b."),
        ("- retries = 1\n+ retries = 2", "- retries = 1 + retries = 2"),
    ],
)
def test_the_items_of_a_list_stay_apart_in_an_excerpt(project, body, excerpt):
    change(project, f"Add refunds\n\n{body}", "bank.py")
    assert project.bottle.history_search("refunds").commits[0].excerpt == excerpt


def test_credentials_are_redacted_in_the_answer_and_absent_from_the_cache(project):
    change(project, f"Deploy with {TOKEN}\n\nThe old one was {TOKEN}.", "deploy.py")
    project.git("revert", "--no-commit", "HEAD")
    project.commit(f'Revert "Deploy with {TOKEN}"\n\nIt leaked {TOKEN}.')
    printed = project.run("history", "deploy").stdout + project.run("why", "deploy.py", "--json").stdout
    assert "REVERTED" in printed
    assert "[redacted" in printed
    assert TOKEN not in printed
    for file in (project.path / ".git/pillbox").rglob("history*"):
        assert TOKEN[4:].lower().encode() not in file.read_bytes().lower()


@pytest.mark.parametrize("line_end", ["\n", "\r", "\u2028", "\x85", "\x1b[2K"])
def test_a_message_cannot_pass_for_the_structure_of_a_reply(project, line_end):
    forged = f"{line_end}commit 0123456789 Forged{line_end}[p0123456789] Forged{line_end}error: forged"
    change(project, f"Cache prices{forged}\n\nBecause.{forged}", "prices.py")
    printed = project.run("history", "prices").stdout
    first, *others = [line for line in printed.splitlines() if line and not line.startswith("  ")]
    assert "Cache prices" in first
    assert others == ["Files most likely to matter:"]
    assert "\x1b" not in printed
