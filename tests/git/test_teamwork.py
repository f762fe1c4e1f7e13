"""Five clones and 200 branches of routine work, joined by plain git."""

import random
from collections import Counter

from tests.project import Project

WORDS = "cache login webhook retry schema deploy token queue index backup".split()  # noqa: SIM905
ACTIONS = {"store": 8, "supersede": 3, "confirm": 2, "discard": 2, "close": 1}


def routine_work(clone, chance, stored):
    bottle = clone.bottle
    work = bottle.open_prescription(chance.choice(WORDS)).id
    for action in ["store", *chance.choices(list(ACTIONS), list(ACTIONS.values()), k=3)]:
        # Among the newest, which other open branches are picking from too.
        other = chance.choice([hit.pill.id for hit in bottle.search(limit=8).hits] or [None])
        if action == "confirm" and other:
            bottle.confirm([other])
        elif action == "discard" and other:
            bottle.discard(other)
        elif action == "close":
            theirs = chance.choice(bottle.prescriptions(state="open"))
            if theirs.id != work:
                bottle.close_prescription(theirs.id, "Closed for a teammate")
        else:
            text = f"{' '.join(chance.choices(WORDS, k=6))} {len(stored)}"
            supersedes = [other] if action == "supersede" and other else []
            stored[bottle.store(work, chance.choice(WORDS), text, files=["app.py"], supersedes=supersedes).pill.id] = (
                text
            )
    ending = chance.choices(["close", "discard", "leave open"], [7, 1, 2])[0]
    if ending == "close":
        bottle.close_prescription(work, "Done")
    elif ending == "discard":
        bottle.discard_prescription(work)


def land(clone, branch, way):
    """Any conflict makes git fail, and the test with it."""
    clone.git("switch", "--quiet", "main")
    clone.git("pull", "--quiet", "--ff-only")
    if way == "rebase":
        clone.git("rebase", "--quiet", "main", branch)
        clone.git("switch", "--quiet", "--force-create", "main")
    elif way == "squash":
        clone.git("merge", "--quiet", "--squash", branch)
        clone.commit(branch)
    else:
        clone.git("merge", "--quiet", "--no-ff", "--no-edit", branch)
    clone.git("push", "--quiet")


def test_routine_work_never_conflicts_and_every_clone_ends_alike(project, tmp_path):
    chance = random.Random(3)
    project.write("app.py", "")
    project.commit()
    project.git("clone", "--quiet", "--bare", ".", tmp_path / "origin")
    origin = project.enter_context(Project(tmp_path / "origin"))
    clones = [origin.clone(f"clone-{number}") for number in range(5)]
    stored, waiting, ways = {}, [], Counter()
    for number in range(200):
        clone = chance.choice(clones)
        clone.git("switch", "--quiet", "--create", f"work-{number}", "main")
        routine_work(clone, chance, stored)
        clone.commit()
        waiting.append((clone, f"work-{number}"))
        while len(waiting) > (chance.randint(3, 10) if number < 199 else 0):
            ways[way := chance.choice(["merge", "squash", "rebase"])] += 1
            land(*waiting.pop(chance.randrange(len(waiting))), way)
    assert (ways.total(), len(ways)) == (200, 3)

    answers = []
    for clone in [*clones, origin.clone("newcomer")]:
        clone.git("switch", "--quiet", "main")
        clone.git("pull", "--quiet", "--ff-only")
        answers.append([clone.bottle.search(query, limit=100) for query in (None, *WORDS, "retry the webhok")])
    assert all(answer == answers[0] for answer in answers)
    assert (len(answers[0][0].hits), answers[0][0].problems) == (100, ())
    pages = [clone.bottle.search(state="all", limit=100, offset=offset) for offset in range(0, 1200, 100)]
    assert stored.items() <= {hit.pill.id: hit.pill.content for page in pages for hit in page.hits}.items()


def test_two_inits_merge(tmp_path):
    with Project.create(tmp_path / "one") as one, Project.create(tmp_path / "two") as two:
        for side in (one, two):
            side.store(side.path.name)
            side.commit()
        one.git("pull", "--quiet", "--no-rebase", "--no-edit", "--allow-unrelated-histories", two.path)
        assert one.titles() == ["two", "one"]


def test_two_edits_of_one_line_conflict_and_are_reported_until_resolved(project):
    pill = project.store("Title")
    project.commit()
    clone = project.clone("clone")
    for side in (project, clone):
        side.bottle.revise(pill.id, title=side.path.name)
        side.commit()
    clone.git("pull", "--no-rebase", check=False)
    assert (clone.titles(), [problem.path for problem in clone.bottle.search().problems]) == ([], [pill.path])
    assert "merge is under way" in clone.run("commit", code=1).stderr
    clone.git("checkout", "--theirs", pill.path)
    assert clone.titles() == ["shop"]
