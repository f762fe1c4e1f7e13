"""A pill says that `retry_limit` returns 3, and the code comes to return something else."""

import re

PATH = "src/retry.py"
SOURCE = "def retry_limit():\n    return {}\n" + "".join(f"\n\ndef wait_{n}():\n    return {n}0\n" for n in range(5))
FLAGGED = [(PATH, "retry_limit", "changed", None)]


def returns(project, value, path=PATH):
    project.write(path, SOURCE.format(value))


def commit_returning(project, value, path=PATH):
    returns(project, value, path)
    return project.commit(f"Return {value}")


def store(project, files=(PATH,), **fields):
    return project.store("Calls are retried", "`retry_limit` returns 3.", files=list(files), **fields)


def settled(project, **fields):
    """The code and the pill, in one commit."""
    returns(project, 3)
    pill = store(project, **fields)
    project.commit("Add the pill")
    return pill


def without_seen(project, pill, instead=""):
    """Leaves the pill's file as an earlier release wrote it."""
    text, count = re.subn(r"(?m)^seen:.*\n(?: *- .*\n)*", instead, project.text(pill.path))
    assert count == 1
    project.write(pill.path, text)
    return pill


def flags(project, pill):
    return [(it.path, it.symbol, it.change, it.moved_to) for it in project.bottle.read(pill.id).drift]


def confirmation_files(project):
    return list(project.path.glob(".pillbox/**/_confirmed-*"))
