"""Pills and confirmations that have no fingerprints, or have those of other rules."""

import pytest

from pillbox.drift import fingerprints
from pillbox.drift.parsing import outlines
from pillbox.format.text import digest
from tests.drift.limits import FLAGGED, PATH, commit_returning, flags, returns, settled, store, without_seen
from tests.drift.shells import OTHERS, SHELLS, about_shells, add_a_shell, change_another_function, drift, edit, move


def stored_earlier(project, instead=""):
    returns(project, 3)
    pill = without_seen(project, store(project), instead)
    project.commit()
    return pill


def confirm_by_hand(project, pill, comment=""):
    project.write(f"{pill.path.rpartition('/')[0]}/_confirmed-0a1b2c3d4e.yaml", f"- {pill.id}{comment}\n")


@pytest.mark.parametrize("baseline", ["", "baseline: 0a1b2c3d4e5f 6a7b8c9d0e1f\n"])
def test_a_pill_without_fingerprints_saw_the_commit_that_added_it_and_is_never_rewritten(project, baseline):
    pill = stored_earlier(project, baseline)
    edit(project, "return 40", "return 41", PATH)
    assert flags(project, pill) == []
    commit_returning(project, 9)
    assert (flags(project, pill), project.git("status", "--porcelain")) == (FLAGGED, "")
    project.bottle.confirm([pill.id])
    assert project.git("diff") == ""
    for value, expected in ((9, []), (3, []), (5, FLAGGED)):
        commit_returning(project, value)
        assert flags(project, pill) == expected


@pytest.mark.parametrize(
    "comment", ["", "  # saw {text}", "  # saw {text} 0a1b2c3d4e5f 6a7b8c9d0e1f for drift", "  # saw {with_files}"]
)
def test_a_confirmation_without_fingerprints_saw_the_commit_that_added_it(project, comment):
    pill = stored_earlier(project)
    commit_returning(project, "1 + 2")
    confirm_by_hand(project, pill, comment.format(text=digest([pill.content]), with_files=digest([pill.content, PATH])))
    assert flags(project, pill) == []
    project.commit()
    assert flags(project, pill) == []
    commit_returning(project, 9)
    assert flags(project, pill) == FLAGGED


# As release 2 wrote them in a baseline, by what `retry_limit` returned.
DIGESTS = {3: "96b51aaa55a2", "1 + 2": "503bde4026ca"}


def start_branch(project):
    project.git("switch", "--quiet", "--create", "feature")
    return project.git("rev-parse", "HEAD")[:12]


def squash_onto_main(project, value):
    project.commit()
    project.git("switch", "--quiet", "main")
    returns(project, value)
    edit(project, "return 40", "return 41", PATH)
    project.git("merge", "--squash", "feature")
    project.commit()


@pytest.mark.parametrize("upstream", [3, 9])
def test_a_baseline_shows_what_a_squash_put_beneath_a_pill(project, upstream):
    commit_returning(project, 3)
    pill = without_seen(project, store(project), f"baseline: {start_branch(project)} {DIGESTS[3]}\n")
    squash_onto_main(project, upstream)
    assert flags(project, pill) == (FLAGGED if upstream == 9 else [])
    project.bottle.confirm([pill.id])
    assert (flags(project, pill), project.git("diff")) == ([], "")


@pytest.mark.parametrize("upstream", ["1 + 2", 9])
def test_a_baseline_shows_what_a_squash_put_beneath_a_confirmation(project, upstream):
    pill = stored_earlier(project)
    commit_returning(project, "1 + 2")
    confirm_by_hand(project, pill, f"  # saw {digest([pill.content])} {start_branch(project)} {DIGESTS['1 + 2']}")
    squash_onto_main(project, upstream)
    assert flags(project, pill) == (FLAGGED if upstream == 9 else [])


@pytest.mark.parametrize(("merge", "written"), [("--ff-only", DIGESTS[3]), ("--no-ff", "0a1b2c3d4e5f")])
def test_a_baseline_does_not_hold_a_branchs_own_commits_against_its_pill(project, merge, written):
    commit_returning(project, 1)
    start = start_branch(project)
    commit_returning(project, 3)
    pill = stored_earlier(project, f"baseline: {start} {written}\n")
    project.git("switch", "--quiet", "main")
    project.git("merge", merge, "--no-edit", "feature")
    assert flags(project, pill) == []


def test_an_upgrade_reuses_no_cached_fingerprint(project, tmp_path, monkeypatch):
    before = settled(project)
    rules = tmp_path / "upgraded" / "parsing" / "outlines.py"
    rules.parent.mkdir(parents=True)
    rules.touch()
    monkeypatch.setattr(outlines, "RULES_VERSION", outlines.RULES_VERSION + 1)
    monkeypatch.setattr(fingerprints, "__file__", str(tmp_path / "upgraded" / "fingerprints.py"))
    # An upgrade starts a new process, which has not yet asked what is installed.
    monkeypatch.setattr(fingerprints, "installation", fingerprints.installation.__wrapped__)
    after = project.store("The limit is low", "See `retry_limit`.", files=[PATH])
    assert [pill.seen[0].split()[2][:2] == outlines.scheme(PATH) for pill in (before, after)] == [False, True]
    assert flags(project, before) == []


def test_a_confirmation_of_another_text_does_not_count(project):
    pill = stored_earlier(project)
    confirm_by_hand(project, pill, f"  # saw {digest(['Another text.'])}")
    commit_returning(project, 9)
    assert flags(project, pill) == FLAGGED


def test_a_confirmation_from_after_a_rename_does_not_vouch_for_the_files_removal(project):
    pill = stored_earlier(project)
    confirm_by_hand(project, pill)
    project.git("stash", "--include-untracked")
    move(project, PATH, "src/new.py")
    project.git("stash", "pop")
    project.commit()
    project.git("rm", "src/new.py")
    project.commit()
    assert flags(project, pill) == [(PATH, None, "gone", None)]


def test_a_shallow_clone_cannot_tell_what_such_a_pill_saw_until_it_is_deepened(project):
    pill = stored_earlier(project)
    commit_returning(project, 9)
    shallow = project.clone("shallow", "--depth=1")
    assert flags(shallow, pill) == [(PATH, None, "unknown", None)]
    assert "drift_unknown" in shallow.run("review", "--json").stdout
    assert "git fetch --unshallow" in shallow.run("review").stdout
    shallow.git("fetch", "--quiet", "--unshallow")
    assert flags(shallow, pill) == FLAGGED


def test_a_shallow_clone_goes_by_a_confirmation_of_such_a_pill(project):
    pill = stored_earlier(project)
    shallow = project.clone("shallow", "--depth=1")
    assert shallow.bottle.confirm([pill.id])[0].drift == ()
    commit_returning(shallow, 9)
    assert flags(shallow.clone("ci", "--depth=1"), pill) == FLAGGED


def under_other_rules(project, pill, *, is_digest_same):
    fingerprint = pill.seen[0].split()[2]
    other = f"{int(fingerprint[:2], 16) ^ 1:02x}{fingerprint[2:] if is_digest_same else 'abcdefabcdef'}"
    project.write(pill.path, project.text(pill.path).replace(fingerprint, other))


@pytest.mark.parametrize("is_digest_same", [True, False])
def test_a_fingerprint_of_other_rules_neither_flags_nor_clears_a_pill(project, is_digest_same):
    pill = settled(project)
    under_other_rules(project, pill, is_digest_same=is_digest_same)
    edit(project, "return 40", "return 41", PATH)
    assert flags(project, pill) == []
    assert flags(project.clone("ci", "--depth=1"), pill) == ([] if is_digest_same else [(PATH, None, "unknown", None)])
    commit_returning(project, 9)
    assert flags(project, pill) == FLAGGED


def test_other_rules_do_not_clear_a_pill_whose_code_was_never_committed(project):
    returns(project, 3)
    pill = store(project)
    under_other_rules(project, pill, is_digest_same=False)
    commit_returning(project, 9)
    assert flags(project, pill) == [(PATH, None, "unknown", None)]


@pytest.mark.parametrize("stored", ["src/a.py#shells", "src/a.py::shells", "src/*.py", "**/*.py", "src"])
def test_a_folder_and_the_citations_that_release_1_stored_as_they_came_drift_too(project, stored):
    project.write("src/a.py", SHELLS + OTHERS)
    pill = without_seen(project, about_shells(project))
    project.write(pill.path, project.text(pill.path).replace("src/a.py", f'"{stored}"'))
    project.commit()
    assert project.bottle.read(pill.id).files == (stored,)
    change_another_function(project)
    assert drift(project, pill) == []
    add_a_shell(project)
    assert project.bottle.read(pill.id).files_changed == (stored,)
