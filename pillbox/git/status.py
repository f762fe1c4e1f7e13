"""The files that differ from HEAD, and committing some of them."""

from contextlib import suppress
from typing import NamedTuple

from pillbox.errors import Message, PillboxError
from pillbox.git.repository import Repository
from pillbox.git.runner import lines

# In seconds. A project's hooks may run its whole test suite.
_HOOK_PATIENCE = 1_800


class ChangedFile(NamedTuple):
    """`path` is from the project's root. `committed` is its blob at HEAD, and empty for a new file."""

    path: str
    committed: str
    is_gone: bool
    is_tracked: bool


class Refused(PillboxError):
    """Git, or one of the project's hooks, would not make the commit. `output` is what it printed."""

    def __init__(self, output: str) -> None:
        super().__init__(
            "storage_error", Message("`git commit` failed, so nothing was committed:\n{output}", output=output)
        )
        self.output = output


def changed_files(repository: Repository, folder: str = "") -> list[ChangedFile]:
    """Below a folder of the project, whether staged or not."""
    prefix = repository.prefix
    options = ["--porcelain=v2", "-z", "--no-renames", "--untracked-files=all"]
    found: dict[str, ChangedFile] = {}
    changed_twice: dict[str, str] = {}
    for line in repository.git.fields("status", *options, "--", prefix + folder or "."):
        if line.startswith("? "):
            path = line[2:].removeprefix(prefix)
            # After `git rm --cached`, a file is listed both as deleted and as untracked.
            found[path] = ChangedFile(path, found[path].committed if path in found else "", False, is_tracked=False)
        elif line.startswith("1 "):
            _, letters, _, mode_then, _, mode_now, at_head, _, path = line.split(" ", 8)
            committed, is_gone = at_head if at_head.strip("0") else "", mode_now == "000000"
            # A file that was staged and then deleted is in neither HEAD nor the work tree.
            if committed or not is_gone:
                found[path.removeprefix(prefix)] = ChangedFile(path.removeprefix(prefix), committed, is_gone, True)
            if letters == "MM" and mode_then == mode_now and mode_now.startswith("100") and path.isprintable():
                changed_twice[path] = committed
        elif line.startswith("u "):
            *_, ours, _, path = line.split(" ", 10)
            committed = ours if ours.strip("0") else ""
            found[path.removeprefix(prefix)] = ChangedFile(path.removeprefix(prefix), committed, False, True)
    for path in _changed_back(repository, changed_twice):
        del found[path.removeprefix(prefix)]
    return list(found.values())


def _changed_back(repository: Repository, committed: dict[str, str]) -> list[str]:
    """The files that are as HEAD has them. Git lists one while its index holds another version."""
    if not committed:
        return []
    now = repository.git.text("hash-object", "--stdin-paths", feed=lines(f"./{path}" for path in committed)).split()
    return [path for path, blob in zip(committed, now, strict=True) if blob == committed[path]]


def paths_in_last_commit(repository: Repository) -> list[str]:
    """From the repository's root."""
    return repository.git.fields("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id", "HEAD")


def commit_only(repository: Repository, files: list[ChangedFile], message: str) -> None:
    """`--only` leaves the rest of the index alone, but takes only files that git has been told of."""
    # Imported only now, since a hook needs the rest of this module.
    from pillbox.safety import screening

    git, from_input = repository.git, ["--pathspec-from-file=-", "--pathspec-file-nul"]
    new = "".join(f"{repository.prefix}{file.path}\0" for file in files if not file.is_tracked).encode()
    if new:
        git.run("add", "--intent-to-add", *from_input, feed=new)
    chosen = "".join(f":(literal){repository.prefix}{file.path}\0" for file in files).encode()
    text = message.replace("\0", "").encode(errors="replace").decode()
    try:
        done = git.as_the_user(
            "commit", "--quiet", "--only", f"--message={text}", *from_input, feed=chosen, patience=_HOOK_PATIENCE
        )
        if done.returncode:
            output = screening.plain((done.stdout + done.stderr).decode(errors="replace")).strip()[-5_000:]
            raise Refused(output or Message("It gave no reason."))
    except BaseException:
        with suppress(PillboxError):
            git.run("update-index", "--force-remove", "-z", "--stdin", feed=new)
        raise
    # What a hook stages goes to a temporary index. The real one would undo it in the user's next commit.
    with suppress(PillboxError):
        if committed := "".join(f"{path}\0" for path in paths_in_last_commit(repository)).encode():
            git.run("reset", "--quiet", *from_input, feed=committed)
