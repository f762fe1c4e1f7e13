def test_the_log_says_who_changed_a_pill_and_how(project, bottle):
    pill = project.store("Title", "Old")
    project.store("Unrelated")
    project.commit("Add")
    project.git("config", "user.name", "Second Author")
    for step in (
        lambda: bottle.revise(pill.id, content="New", pinned=True),
        lambda: bottle.confirm([pill.id]),
        lambda: project.store("Also unrelated"),
        lambda: bottle.discard(pill.id),
    ):
        step()
        project.commit()
    bottle.restore(pill.id)
    events = project.json("pill", "log", pill.id[:9])
    assert [(event["author"], event["change"]) for event in events] == [
        (None, "restored"),
        ("Second Author", "discarded"),
        ("Second Author", "confirmed"),
        ("Second Author", "revised pinned, content"),
        ("Test Author", "added"),
    ]
    assert "    -Old\n    +New\n" in project.run("pill", "log", pill.id, "--patch").stdout
    successor = project.store("Next", supersedes=[pill.id])
    project.commit()
    assert project.json("pill", "log", pill.id)[0]["change"] == f"restored, superseded by {successor.id}"


def test_a_purged_pill_keeps_its_log(project):
    pill = project.store("Title")
    project.commit()
    project.bottle.purge(pill.id)
    project.commit()
    assert [event["change"] for event in project.json("pill", "log", pill.id)] == ["removed", "added"]
    assert project.run("pill", "log", "p0000000000", code=1).stderr.startswith("not_found: ")


def test_the_log_of_a_shallow_clone_says_that_older_commits_are_missing(project):
    pill = project.store("Title")
    project.commit("Add")
    project.commit("Something else")
    assert "shallow clone" in project.clone("ci", "--depth=1").run("pill", "log", pill.id).stderr
    assert project.run("pill", "log", pill.id).stderr == ""
