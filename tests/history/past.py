"""Gives a scratch project a history, and reads the answers about it."""

import re
import subprocess


def change(project, message, *paths, author=None):
    """Commits one more line in each file, and returns the commit's id."""
    for path in paths:
        before = project.text(path) if (project.path / path).exists() else f"# {path}\n"
        project.write(path, f"{before}step_{len(before)} = True\n")
    project.git("add", "--all")
    options = ["--author", author] if author else []
    project.git("commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "--message", message, *options)
    return project.git("rev-parse", "HEAD")


def import_commits(project, commits):
    """Adds many commits at once, oldest first. Each is a message and its paths."""
    start = int(project.git("log", "-1", "--format=%ct"))
    stream = []
    for number, (message, *paths) in enumerate(commits):
        stream += ["commit refs/heads/main", f"committer Test Author <test@example.com> {start} +0000"]
        stream += [f"data {len(message.encode())}", message]
        if number == 0:
            stream.append("from refs/heads/main^0")
        for path in paths:
            stream += [f"M 100644 inline {path}", f"data {len(str(number))}", str(number)]
    feed = "\n".join([*stream, ""]).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=project.path, input=feed, check=True)
    project.git("reset", "--quiet", "--hard")


def subjects(project, query=None, **options):
    return [commit.subject for commit in project.bottle.history_search(query, **options).commits]


def likely_files(project, query=None, **options):
    return [file.path for file in project.bottle.history_search(query, **options).files]


def subjects_in(reply):
    return re.findall(r"^commit \w+ (.*)$", reply, re.MULTILINE)
