"""Keeps capsules in step between one person's machines, through a git remote of their own.

The home store is never a work tree. A bare repository inside it exchanges commits that are built from
capsule files alone, so no token, registry or cache can travel. Files are merged whole, against the
commit of the last sync, and no capsule here changes until the remote has taken the result.

A remote that holds anything but capsules is refused, since it may be a project that other people read.

The home store is locked only between calls to the remote, so capsules can change during a sync, and
another sync can overtake it.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pillbox.errors import Message, PillboxError, invalid
from pillbox.format import disk, editing, names, text
from pillbox.format.fields import PILL_KEYS
from pillbox.format.text import MAX_FILE_BYTES
from pillbox.git.remote import BareRepository, Branch, Progress, Remote, RemoteMoved, without_credential
from pillbox.git.repository import Repository
from pillbox.git.runner import Git
from pillbox.index import scan
from pillbox.safety import credentials
from pillbox.store import registry
from pillbox.store.capsules import Capsules

_SYNCED = "refs/pillbox/synced"
# Followed by the id of a commit that we push. It names the capsules as they were when that commit was made.
_SNAPSHOTS = "refs/pillbox/snapshots/"

Files = dict[str, bytes]


@dataclass(frozen=True)
class Synced:
    """Paths in the home store. `both_kept` are our versions of capsules that both sides had changed."""

    sent: list[str]
    received: list[str]
    both_kept: list[str]
    credential_dropped: bool


@dataclass(frozen=True)
class _Plan:
    """`merged` joins the capsules that were `read` with the remote's, and `commit` holds it."""

    read: Files
    merged: Files
    commit: str
    sent: list[str]
    copies: list[str]
    spent_snapshots: list[str]


def sync(capsules: Capsules, remote: str | None = None, *, progress: Progress | None = None) -> Synced:
    repository = BareRepository(capsules.home / "sync.git")
    with capsules.locked():
        url = remote or repository.remembered_url()
        repository.forget_credential()
    if not url:
        raise invalid("No remote is set. Create an empty private repository, then run `pillbox capsule sync URL`.")
    origin = Remote(repository, url, progress)
    _refuse_remote_of_project(capsules.home, origin)
    sent: set[str] = set()
    copies: set[str] = set()
    # It starts again only when another sync has finished here, which makes what this one fetched out of date.
    while True:
        with capsules.locked():
            last = _last_synced(repository)
        branch = _fetch(capsules, repository, origin)
        with capsules.locked():
            if _last_synced(repository) != last:
                continue
            plan = _plan(capsules, repository, branch, last)
        if plan.sent:
            try:
                origin.push(plan.commit, branch)
            except RemoteMoved:
                if _last_synced(repository) != last:
                    continue
                raise
        sent.update(plan.sent)
        copies.update(plan.copies)
        with capsules.locked():
            if _last_synced(repository) != last:
                continue
            written, late_copies = _apply(capsules, plan)
            _record(repository, plan)
            repository.remember_url(origin.url)
        copies.update(late_copies)
        received = [path for path in written if path not in copies]
        return Synced(sorted(sent), received, sorted(copies), origin.url != without_credential(origin.url))


def _last_synced(repository: BareRepository) -> str:
    return repository.reader.objects([_SYNCED])[0] if repository.exists() else ""


def _fetch(capsules: Capsules, repository: BareRepository, origin: Remote) -> Branch:
    # Asked before our repository exists, so that a wrong address leaves nothing behind.
    branches = origin.branches()
    filled = [branch for branch in branches if branch.tip]
    with capsules.locked():
        if is_new := not repository.exists():
            repository.create(like=(filled or branches)[0])
    for branch in filled:
        origin.fetch(branch)
        paths = repository.reader.fields("ls-tree", "-r", "-z", "--name-only", branch.tip)
        if other := next((path for path in paths if not _is_capsule(path)), None):
            if is_new:
                with capsules.locked():
                    repository.delete()
            raise _not_personal(
                Message(
                    "This remote holds {path!r}, which is no capsule, on {branch!r}, so nothing was synced.",
                    path=other,
                    branch=branch.ref.removeprefix("refs/heads/"),
                )
            )
    return branches[0]


def _refuse_remote_of_project(home: Path, origin: Remote) -> None:
    """A project's remote is empty until the first push, so what it holds does not always give it away."""
    for name, project in registry.known(home).items():
        urls: list[str] = []
        with suppress(PillboxError):
            if repository := Repository.around(project):
                settings = repository.git.fields("config", "-z", "--get-regexp", r"^remote\..*url$", allow=(0, 1))
                urls = [setting.partition("\n")[2] for setting in settings]
        if any(_address(url, project) == _address(origin.url, project) for url in urls):
            raise _not_personal(
                Message("This remote belongs to the project {name!r}, so nothing was synced.", name=name)
            )


def _address(url: str, project: Path) -> str:
    """The same for the usual ways to write one remote's URL or path."""
    if os.path.exists(path := os.path.join(project, url.removeprefix("file://"))):
        return os.path.realpath(path)
    host_and_path = without_credential(url).rpartition("://")[2].rpartition("@")[2]
    return host_and_path.replace(":", "/").rstrip("/").removesuffix(".git").lower()


def _not_personal(reason: Message) -> PillboxError:
    return invalid(
        "{reason} Capsules are personal, and need a repository of their own. "
        "Create an empty private one, with no README or licence, then run `pillbox capsule sync URL`.",
        reason=reason,
    )


def _plan(capsules: Capsules, repository: BareRepository, branch: Branch, last: str) -> _Plan:
    git = repository.reader
    snapshots = git.text("for-each-ref", "--format=%(refname)", _SNAPSHOTS).split()
    ours, theirs = _on_disk(capsules), _in_commit(git, branch.tip)
    base = {} if _is_lost(capsules) else _in_commit(git, _base(git, branch.tip, last, snapshots))
    merged, copies = _merge(base, ours, theirs)
    sent = _differing(theirs, merged)
    if not sent:
        return _Plan(ours, merged, branch.tip, sent, copies, spent_snapshots=[])
    for path in sent:
        if credentials.find(text.source_code(merged.get(path, b""))):
            raise invalid(
                "Nothing was synced, since {path} seems to hold a credential. "
                "`pillbox check --capsules` gives its line.",
                path=path,
            )
    commit = repository.commit(branch.tip, {path: merged.get(path) for path in sent})
    snapshot = repository.commit(commit, {path: ours.get(path) for path in _differing(merged, ours)})
    repository.set_ref(_SNAPSHOTS + commit, snapshot)
    # Once the remote has taken this commit, each earlier push is either part of it or can never be accepted.
    return _Plan(ours, merged, commit, sent, copies, spent_snapshots=[*snapshots, _SNAPSHOTS + commit])


def _base(git: Git, tip: str, last: str, snapshots: list[str]) -> str:
    """The latest state of our capsules that the remote has taken in, or none for a remote that is new to us.

    That is usually the last sync. But a later one may have pushed, and then stalled or died. Its snapshot
    keeps what it sent from coming back as another machine's change, which would undo a purge.
    """
    if not tip:
        return ""
    related = bool(last) and git.is_ancestor(last, tip)
    if snapshots:
        for commit in git.text("rev-list", "--topo-order", f"{last}..{tip}" if related else tip).split():
            if _SNAPSHOTS + commit in snapshots:
                return _SNAPSHOTS + commit
    return last if related else ""


def _apply(capsules: Capsules, plan: _Plan) -> tuple[list[str], list[str]]:
    """Merge again, with what changed here during the push. Returns the paths changed, and the new copies."""
    now = _on_disk(capsules)
    merged, copies = _merge({} if _is_lost(capsules) else plan.read, now, plan.merged)
    changed = _differing(now, merged)
    # Copies first, so that a crash cannot come between overwriting our version and keeping it.
    for path in sorted(changed, key=lambda path: path not in copies and path not in plan.copies):
        if path in merged:
            capsules.folder.write(path, merged[path], replacing=text.blob_id(now[path]) if path in now else None)
        else:
            capsules.folder.remove(path)
    return changed, copies


def _record(repository: BareRepository, plan: _Plan) -> None:
    if plan.commit:
        repository.set_ref(_SYNCED, plan.commit)
    for ref in plan.spent_snapshots:
        repository.delete_ref(ref)


def _is_lost(capsules: Capsules) -> bool:
    """A capsules folder that is gone whole must not read as "everything was purged"."""
    return not (capsules.home / names.CAPSULES).is_dir()


def _is_capsule(path: str) -> bool:
    portable = not re.search(r"[\\:\0-\x1f]", path)
    return portable and path.startswith(f"{names.CAPSULES}/") and names.is_ours(path) and names.kind_of(path) == "pill"


def _on_disk(capsules: Capsules) -> Files:
    files = {}
    for path, signature in scan.scan(capsules.home, names.CAPSULES).items():
        data = signature if isinstance(signature, text.Unreadable) else disk.attempt(capsules.home, path)
        if isinstance(data, text.Unreadable):
            raise PillboxError(
                "storage_error",
                "{path}: {reason} No capsule on this machine was changed.",
                path=path,
                reason=data.message,
            )
        if data is not None and _is_capsule(path):
            files[path] = data
    return files


def _in_commit(git: Git, commit: str) -> Files:
    listed = git.tree("-r", "--long", commit) if commit else ()
    blobs = {it.path: it.id for it in listed if it.is_file and _is_capsule(it.path) and it.size <= MAX_FILE_BYTES}
    return dict(zip(blobs, git.blobs(list(blobs.values())), strict=True))


def _differing(before: Files, after: Files) -> list[str]:
    return sorted(path for path in before | after if before.get(path) != after.get(path))


def _merge(base: Files, ours: Files, theirs: Files) -> tuple[Files, list[str]]:
    merged, copies = {}, []
    for path in ours | theirs:
        was, mine, other = base.get(path), ours.get(path), theirs.get(path)
        # An edit wins over a deletion.
        kept = other if mine == was else mine if other in (was, None) else other
        if kept is not None:
            merged[path] = kept
        if mine is not None and mine not in (was, kept):
            copy, data = _copy(path, mine)
            merged[copy] = data
            copies.append(copy)
    return merged, copies


def _copy(path: str, data: bytes) -> tuple[str, bytes]:
    """Our version as a capsule of its own. Its id comes from its bytes, so a repeated sync adds no other."""
    id = names.derived_id("c", text.blob_id(data))
    title = names.implied_title(path)
    with suppress(text.Unreadable):
        data = editing.edit(data, {"id": id}, PILL_KEYS)
    return f"{names.folder_of(path)}/{names.name_for(title, id)}.md", data
