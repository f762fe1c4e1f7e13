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


def test_a_line_that_outlived_the_revert_of_nearly_all_its_commit_has_no_mark(project):
    project.write("prices.py", "def price():\n    return 1\n")
    project.commit("Look prices up")
    kept = "def price():\n    return 2\n"
    project.write("prices.py", kept + "\n\n" + "".join(f"cache_{n} = load({n})\n" for n in range(40)))
    cached = project.commit("Cache prices (#12)")
    project.write("prices.py", kept)
    project.commit("Revert #12")
    assert found(project, cached).reverted_by
    said = project.run("why", "prices.py:2").stdout
    assert "Cache prices" in said and "REVERTED" not in said


def test_renaming_a_file_does_not_revert_the_commit_that_added_it(project):
    added = change(project, "Cache prices (#12)", "prices.py")
    project.git("mv", "prices.py", "costs.py")
    change(project, "Follow up on #12\n\nAlso revert a change of wording.", "words.py")
    assert found(project, added).reverted_by is None


def test_a_rename_can_be_reverted(project, cached):
    project.git("mv", "prices.py", "costs.py")
    renamed = project.commit("Rename the cache (#13)")
    undoing = revert(project, renamed, "Go back, which reverts #13")
    assert found(project, renamed).reverted_by == undoing


def test_a_revert_that_gives_an_id_leaves_an_earlier_try_with_the_same_subject_alone(project):
    tries = []
    for day, text in enumerate(["TTL = 0\n", "TTL = 60\n", "TTL = 0\n", "TTL = 60\n"], 1):
        project.write("prices.py", text)
        project.git("add", "--all")
        subject = "Tune the cache" if day < 3 else "[bot]: Tune the cache"
        project.git("commit", "--quiet", "--message", subject, f"--date=2020-01-0{day}T12:00:00")
        tries.append(project.git("rev-parse", "HEAD"))
    revert(project, tries[3], f'Revert "Tune the cache"\n\nThis reverts commit {tries[3]}.')
    assert [id for id in tries if found(project, id).reverted_by] == [tries[3]]


def test_a_submodule_that_git_is_told_to_ignore_keeps_its_commits_and_reverts(project):
    project.write(".gitmodules", '[submodule "library"]\n\tpath = library\n\turl = ./library\n\tignore = all\n')
    project.commit("Name the library")
    for digit, message in (("1", "Add the library"), ("2", "Cache with a newer library (#3)"), ("1", "fix: revert #3")):
        project.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},library")
        project.git("commit", "--quiet", "--allow-empty", "--message", message)
    commit = found(project, project.git("rev-parse", "HEAD^"))
    assert (commit.files, commit.reverted_by) == (("library",), project.git("rev-parse", "HEAD"))
    assert len(project.bottle.why("library").commits) == 3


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
