"""A commit that was reverted says so, with the reason."""

import pytest

from tests.history.past import change


def found(project, id, query="cache"):
    return next(commit for commit in project.bottle.history_search(query).commits if commit.id == id)


def revert(project, id, message=None, *options):
    project.git("revert", "--no-edit", *options, id)
    if message:
        project.git("commit", "--quiet", "--amend", "--message", message)
    return project.git("rev-parse", "HEAD")


@pytest.fixture
def cached(project):
    change(project, "Look prices up", "prices.py")
    return change(project, "Cache prices (#12)", "prices.py")


@pytest.mark.parametrize(
    "message",
    [
        'Revert "Cache prices (#12)"\n\nThis reverts commit {id}.\n\nCustomers saw stale prices.',
        'Revert "Cache prices (#12)" (#13)\n\nCustomers saw stale prices.',
        'Revert "Cache prices"\n\nThis reverts commit 0123456789abcdef.\n\nCustomers saw stale prices.',
        "Customers saw stale prices.\n\nThis reverts commit {id:.8}.",
        "revert: Cache prices\n\nCustomers saw stale prices.",
    ],
    ids=["by id", "squashed", "rebased", "own subject", "conventional"],
)
def test_a_reverted_commit_has_the_revert_and_its_reason(project, cached, message):
    undoing = revert(project, cached, message.format(id=cached))
    commit = found(project, cached)
    assert (commit.reverted_by, commit.revert_reason) == (undoing, "Customers saw stale prices.")
    for command in (["history", "cache"], ["why", "prices.py"]):
        assert f"REVERTED by {undoing[:10]}: Customers saw stale prices." in project.run(*command).stdout


@pytest.mark.parametrize(
    "message",
    [
        "fix: revert #12 (#14)",
        "Stop caching\n\nReverts {id:.7}, which deadlocks",
        "revert: stale prices\n\nRefs: {id:.7}",
        "fix(shop): revert cache prices",
        "Stop caching\n\nRolls back https://example.com/shop/pull/12",
        'Stop caching\n\nWe had to revert the change "Cache prices" for now.',
    ],
)
def test_a_revert_may_name_the_commit_in_its_own_words(project, cached, message):
    undoing = revert(project, cached, message.format(id=cached))
    assert found(project, cached).reverted_by == undoing


@pytest.mark.parametrize("after", ["TTL = 5\n", "TTL = 60\nSIZE = 9\n"])
@pytest.mark.parametrize("message", ["Tune it, so as not to revert #12", "Tune\n\nThis reverts commit {id}."])
def test_a_commit_that_speaks_of_a_revert_but_undoes_nothing_marks_nothing(project, message, after):
    project.write("prices.py", "TTL = 60\n")
    cached = project.commit("Cache prices (#12)")
    project.write("prices.py", after)
    project.commit(message.format(id=cached))
    assert found(project, cached).reverted_by is None


def test_a_revert_is_found_after_the_file_was_renamed_and_edited(project, cached):
    project.git("mv", "prices.py", "costs.py")
    project.commit("Rename")
    project.write("costs.py", "import math\n" + project.text("costs.py"))
    project.commit("Import")
    undoing = revert(project, cached, "fix: revert #12")
    assert (found(project, cached).reverted_by, found(project, cached).revert_reason) == (undoing, "fix: revert #12")


def test_a_partial_revert_marks_only_the_code_that_it_restored(project):
    change(project, "Start both", "a.py", "b.py")
    cached = change(project, "Cache both", "a.py", "b.py")
    project.git("checkout", "HEAD^", "--", "a.py")
    project.commit(f'Revert "Cache both"\n\nThis reverts commit {cached}.\n\nIt deadlocks.')
    assert found(project, cached).revert_reason == "in part: It deadlocks."
    for question in (["why", "a.py"], ["history", "--file", "a.py"]):
        assert "REVERTED" in project.run(*question).stdout
    for question in (["why", "b.py:3"], ["why", "b.py"], ["history", "--file", "b.py"]):
        said = project.run(*question).stdout
        assert "Cache both" in said and "REVERTED" not in said


def test_a_partial_clone_believes_an_explicit_revert_that_it_cannot_compare(project, cached):
    project.write("prices.py", "import math\n" + project.text("prices.py"))
    project.commit("Import")
    undoing = revert(project, cached, f"Revert #12\n\nThis reverts commit {'1' * 40}.")
    project.git("config", "uploadpack.allowFilter", "true")
    for filter in ("blob:none", "tree:0"):
        clone = project.clone(filter[:4], f"--filter={filter}")
        objects = clone.git("count-objects", "-v")
        assert found(clone, cached).reverted_by == undoing
        assert clone.git("count-objects", "-v") == objects


def test_a_revert_without_a_reason_is_not_given_one(project, cached):
    revert(project, cached)
    assert found(project, cached).revert_reason is None
    assert "no reason given" in project.run("history", "cache").stdout


def test_a_namesake_of_the_reverted_commit_is_left_alone(project, cached):
    second = change(project, "Cache prices (#12)", "other.py")
    revert(project, cached)
    third = change(project, "Cache prices (#12)", "third.py")
    assert [bool(found(project, id).reverted_by) for id in (cached, second, third)] == [True, False, False]


def test_reverting_a_merge_reverts_the_commits_that_it_brought(project, cached):
    project.git("switch", "--quiet", "--create", "topic")
    brought = [change(project, f"Cache {name}", f"{name}.py") for name in ("stock", "taxes")]
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    undoing = revert(project, "HEAD", None, "--mainline", "1")
    assert [found(project, id).reverted_by for id in (*brought, cached)] == [undoing, undoing, None]


@pytest.mark.parametrize(
    "message", [None, 'Revert "Revert "Cache prices (#12)"" (#14)', 'Reapply "Cache prices (#12)" (#14)']
)
def test_a_revert_that_was_reverted_undoes_nothing_until_that_is_reverted_too(project, cached, message):
    first = revert(project, cached)
    second = revert(project, first, message)
    assert (found(project, cached).reverted_by, found(project, first).reverted_by) == (None, second)
    revert(project, second)
    assert found(project, cached).reverted_by


def test_a_revert_that_head_has_left_behind_does_not_count(project, cached):
    revert(project, cached)
    assert found(project, cached).reverted_by
    project.git("reset", "--quiet", "--hard", cached)
    assert found(project, cached).reverted_by is None


def test_a_squash_that_quotes_a_revert_but_changes_none_of_its_files_undoes_nothing(project):
    tried = change(project, "Cache the rates", "rates.py")
    change(project, f"Add themes\n\n* Revert\n\nThis reverts commit {tried}.\n\n* Restore it", "themes.py")
    assert project.bottle.history_search("cache rates").commits[0].reverted_by is None


def test_a_commit_is_found_by_its_id_before_those_that_mention_it(project):
    tried = change(project, "Cache the rates", "rates.py")
    later = change(project, f"Tune {tried[:8]}", "rates.py")
    assert [commit.id for commit in project.bottle.history_search(tried[:8]).commits] == [tried, later]
