"""The git repository around a project. What every call needs is read from its files, with no process."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pillbox.errors import PillboxError, invalid
from pillbox.format import names, paths
from pillbox.git.runner import OLDEST_GIT, Git

# A clone's only branch is not taken for the default: CI fetches just the branch that it tests.
_USUAL_NAMES = ("main", "master", "trunk")
_DEFAULTS = (
    "refs/remotes/origin/HEAD",
    *(f"refs/remotes/origin/{name}" for name in _USUAL_NAMES),
    *(f"refs/heads/{name}" for name in _USUAL_NAMES),
)
# An older git fetches the files of two commits even to list which of them differ.
_OLDEST_GIT_FOR_PARTIAL_CLONES = (2, 27)
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Repository:
    def __init__(self, project: Path, root: Path, own: Path) -> None:
        self.project = project
        self.git = Git(root)
        # From the top of the work tree: "" or "services/api/".
        self.prefix = "".join(f"{part}/" for part in project.relative_to(root).parts)
        self.bottle = self.prefix + names.BOTTLE
        self._own = str(own)
        self._common = os.path.normpath(own / _read(f"{own}/commondir"))

    @cached_property
    def cache(self) -> Path:
        """Worked out late, since a subfolder's needs hashlib, which is slow for a hook to import."""
        return Path(self._own, "pillbox", names.derived_id("r", ascii(self.prefix))[1:] if self.prefix else "root")

    @property
    def main_cache(self) -> Path:
        """The same project's caches in the main work tree."""
        return Path(self._common, "pillbox", self.cache.name)

    def caches_of_every_work_tree(self) -> list[Path]:
        return [self.main_cache, *Path(self._common).glob(f"worktrees/*/pillbox/{self.cache.name}")]

    @property
    def common(self) -> str:
        """The git directory that all the work trees share."""
        return os.path.realpath(self._common)

    def has_linked_trees(self) -> bool:
        return os.path.isdir(f"{self._common}/worktrees")

    def work_trees(self) -> list[Path]:
        """The top of each, also of one whose folder was deleted without telling git."""
        common = Path(self.common)
        trees = [self.git.folder, common.parent] if common.name == ".git" else [self.git.folder]
        for pointer in common.glob("worktrees/*/gitdir"):
            if target := _read(str(pointer)):
                trees.append(Path(os.path.realpath(pointer.parent / target)).parent)
        return trees

    @classmethod
    def around(cls, project: Path) -> "Repository | None":
        found = find_git_directory(project)
        return cls(project, Path(found[0]), Path(found[1])) if found else None

    def for_project(self, project: Path) -> "Repository":
        """The same repository, for another of its projects, whose folder need not exist."""
        return Repository(project, self.git.folder, Path(self._own))

    def has_directory(self) -> bool:
        """False for a work tree or a submodule whose git directory has moved away."""
        return os.path.isdir(self._own)

    def stamp(self) -> str:
        """Changes whenever HEAD or the default branch may have."""
        common = self._common
        parts: list[object] = []
        for place in (f"{self._own}/HEAD", *(f"{common}/{ref}" for ref in _DEFAULTS)):
            parts.append(value := _read(place))
            if value.startswith("ref: "):
                parts.append(_read(f"{common}/{value[5:]}"))
        parts += [_read(f"{folder}/reftable/tables.list") for folder in dict.fromkeys([common, self._own])]
        return ascii([*parts, _status(f"{common}/packed-refs"), self.depth()])

    def depth(self) -> str:
        """Changes when a shallow clone is deepened, which gives old commits new parents."""
        return _status(f"{self._common}/shallow")

    def shallow_commits(self) -> set[str]:
        """The commits at which a shallow clone's history is cut off."""
        with suppress(OSError):
            return set(Path(self._common, "shallow").read_text(errors="replace").split())
        return set()

    def is_partial(self) -> bool:
        return is_partial(self.git)

    def list_files(self, *options: str, folder: str = "") -> list[str]:
        """What `git ls-files` has below one of the project's folders, from the project's root."""
        listed = self.git.fields("ls-files", "-z", *options, "--", self.prefix + folder or ".")
        return [path.removeprefix(self.prefix) for path in listed]

    def leaves_out_bottle(self) -> bool:
        """Whether the project has a bottle that a sparse checkout has left out."""
        return f"{names.BOTTLE}/{names.SETTINGS}" in self.left_out(names.BOTTLE)

    def left_out(self, folder: str = ".") -> list[str]:
        """The files below one of the project's folders that a sparse checkout has left out, from the project's root."""
        if not os.path.exists(f"{self._own}/info/sparse-checkout"):
            return []
        is_sparse = self.git.text("config", "--bool", "core.sparseCheckout", allow=(0, 1)) == "true"
        listed = self.git.fields("ls-files", "-z", "-t", "--", self.prefix + folder) if is_sparse else []
        # Git marks a file that it has left out with an S.
        return [line.removeprefix(f"S {self.prefix}") for line in listed if line.startswith("S ")]

    def index_stamp(self) -> str:
        return _status(f"{self._own}/index")

    def settings_stamp(self) -> str:
        return _status(f"{self._common}/config")

    def branch(self) -> str | None:
        name = _read(f"{self._own}/HEAD")
        if name == "ref: refs/heads/.invalid":  # The refs are in a reftable.
            with suppress(PillboxError):
                return self.git.text("symbolic-ref", "--short", "HEAD")
            return None
        return name.removeprefix("ref: refs/heads/") if name.startswith("ref: refs/heads/") else None

    def has_only_its_own_branch(self) -> bool:
        """Whether there is no other branch, here or on a remote, that could be the default."""
        refs = self.git.text("for-each-ref", "--count=2", "--format=%(refname)", "refs/heads", "refs/remotes")
        return refs.split() == [f"refs/heads/{self.branch()}"]

    def unfinished(self) -> str | None:
        """The operation that git has stopped in the middle of, if any."""
        return next((name for file, name in _OPERATIONS.items() if os.path.exists(f"{self._own}/{file}")), None)

    def tips(self) -> tuple[str, str]:
        """The commits of HEAD and of the default branch; empty where there is none."""
        head, *defaults = self.git.objects(["HEAD", *_DEFAULTS])
        if not head:
            self._require_no_commits_yet()
        return head, next(filter(None, defaults), "")

    def _require_no_commits_yet(self) -> None:
        """A branch whose ref is damaged, or whose commit is lost, must not pass for a new one."""
        is_on_a_branch = self.git.text("symbolic-ref", "--quiet", "HEAD", allow=(0, 1, 128))
        if not is_on_a_branch or self.git.text("rev-parse", "--quiet", "--verify", "HEAD", allow=(0, 1)):
            raise PillboxError("storage_error", "Git cannot read the commit of HEAD. Run `git fsck` to see why.")

    def resolve(self, ref: str) -> str:
        if ref.startswith("-") or not ref.isprintable() or len(ref) > 255:
            raise invalid("{ref!r} is not a ref. Give a branch, a tag or a commit.", ref=ref[:80])
        # In two steps, since `:/text^{commit}` would search for the suffix too.
        for suffix in ("", "^{commit}"):
            found = self.git.text("rev-parse", "--verify", "--quiet", ref + suffix, allow=(0, 1, 128))
            if not found.isalnum():
                self.git.run("rev-parse", "--git-dir")  # Git may be refusing the whole repository.
                raise PillboxError(
                    "not_found",
                    "Git knows no commit `{ref}`. See `git branch --all` and `git tag`; a teammate's branch "
                    "needs `git fetch`, and is named like origin/<branch>.",
                    ref=ref,
                )
            ref = found
        return ref


def find_git_directory(project: Path) -> tuple[str, str] | None:
    """The top of the work tree around a project, and its git directory. A server asks this at every call."""
    for root in paths.upwards(project):
        if own := git_directory_of(root):
            return root, own
    return None


def git_directory_of(folder: str) -> str | None:
    """None unless the folder is the top of a work tree."""
    own = os.path.join(folder, ".git")
    if not (pointer := _read(own)).startswith("gitdir:"):
        return own if os.path.isfile(f"{own}/HEAD") else None
    target = os.path.realpath(os.path.join(folder, pointer.removeprefix("gitdir:").strip()))
    # If it leads nowhere, git will say so. Nothing can be written below the file, so no cache lands there.
    return target if os.path.isfile(f"{target}/HEAD") else own


def cache_folder(project: Path, home: Path) -> Path:
    """Where a project's caches are: in its git directory, or else in the home store."""
    repository = Repository.around(project)
    if repository and repository.has_directory():
        return repository.cache
    return paths.cache_without_git(project, home)


def is_partial(git: Git) -> bool:
    """Whether the repository was cloned with `--filter`, and so may lack objects that its commits refer to."""
    settings = r"^(extensions\.partialclone|remote\..*\.promisor)$"
    found = git.text("config", "--get-regexp", settings, allow=(0, 1))
    return any(not line.endswith(" false") for line in found.splitlines())


def ignored(root: Path, paths: Iterable[Path]) -> set[Path]:
    """Those of these files and folders that the repository at `root` ignores."""
    # With `./`, git cannot take a name that starts with a colon for a pattern.
    by_name = {os.fsencode(f"./{path.relative_to(root).as_posix()}"): path for path in paths}
    if not by_name:
        return set()
    git = Git(root).with_patterns()
    found = git.run("check-ignore", "-z", "--stdin", feed=b"".join(name + b"\0" for name in by_name), allow=(0, 1))
    return {by_name[name] for name in found.split(b"\0") if name in by_name}


def files_in(folder: Path) -> list[str]:
    """From `folder`, the paths of the files below it that are tracked, or new and not ignored."""
    repository = Repository.around(folder)
    return repository.list_files("--cached", "--others", "--exclude-standard") if repository else []


def author(project: Path) -> str:
    """Git's `user.name`, else the login name."""
    import getpass

    repository = Repository.around(project)
    with suppress(PillboxError):
        if name := (repository.git if repository else Git(project)).text("config", "user.name").strip():
            return name
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        return ""


def why_git_fails(repository: Repository) -> PillboxError | None:
    """Git's own message says how to put a refusal right, as for `safe.directory`."""
    try:
        repository.tips()
    except PillboxError as error:
        return error
    return None


def why_git_is_too_old(repository: Repository) -> PillboxError | None:
    return repository.git.why_too_old(_OLDEST_GIT_FOR_PARTIAL_CLONES if repository.is_partial() else OLDEST_GIT)


def _read(path: str) -> str:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 1 << 14).decode(errors="replace").strip()
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return ""


def _status(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
