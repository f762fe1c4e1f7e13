"""One walk for many files must give each the history that git gives it alone."""

import random

import pytest

from pillbox.git import file_histories, runner
from pillbox.git.runner import Git

PATHS = [f"src/{name}.py" for name in "abcdefgh"]


def tangled_history(seed):
    """For `git fast-import`: roots, branches and merges, whose files are edited, deleted and taken from any side."""
    chance = random.Random(seed)
    trees, stream = [], ""
    for number in range(80):
        count = min(number, chance.choices([0, 1, 2, 3], [1, 20, 10, 2])[0])
        parents = chance.sample(range(max(number - 6, 0), number), count)
        tree = {path: trees[chance.choice(parents)][path] if parents else None for path in PATHS}
        edits = [None, ("100644", "same"), ("100755", "same"), ("100644", str(number)), ("100644", str(number))]
        tree[chance.choice(PATHS)] = chance.choice(edits)
        trees.append(tree)
        stream += f"reset refs/heads/tangle\ncommit refs/heads/tangle\nmark :{number + 1}\n"
        stream += f"committer A <a@example.com> {1_700_000_000 + number} +0000\ndata 0\n"
        stream += "".join(f"{'merge' if place else 'from'} :{parent + 1}\n" for place, parent in enumerate(parents))
        stream += "deleteall\n"
        for path, file in tree.items():
            if file:
                stream += f"M {file[0]} inline {path}\ndata {len(file[1])}\n{file[1]}\n"
    return stream.encode()


@pytest.mark.parametrize("seed", range(6))
def test_each_file_has_the_commits_that_git_lists_for_it(project, monkeypatch, seed):
    monkeypatch.setattr(runner, "_MOST_PATHS", 5)
    git = Git(project.path)
    git.run("fast-import", "--quiet", feed=tangled_history(seed))
    tip = git.text("rev-parse", "tangle")
    for most in (3, 100):
        expected = {path: file_histories.of_path(git, tip, path, most) for path in PATHS}
        found = file_histories.of_files(git, tip, PATHS, most)
        assert any(history.parents for history in expected.values())
        assert found == expected
        assert [list(it.parents) for it in found.values()] == [list(it.parents) for it in expected.values()]


def test_a_file_has_none_of_the_commits_of_a_folder_that_had_its_name(project):
    project.write("tool/main.py", "one")
    project.commit()
    project.git("rm", "--quiet", "-r", "tool")
    project.write("tool", "two")
    tip = project.commit()
    assert file_histories.of_files(Git(project.path), tip, ["tool"], 3)["tool"].parents == {tip: []}


def test_a_history_too_long_to_hold_is_left_to_a_walk_for_each_file(project, monkeypatch):
    monkeypatch.setattr(file_histories, "_MOST_COMMITS", 1)
    project.write(PATHS[0], "one")
    assert file_histories.of_files(Git(project.path), project.commit(), PATHS, 3) == {}
