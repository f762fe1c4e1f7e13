"""Keeps capsules in step between one person's machines, through a git remote of their own.

The home store is never a work tree. A bare repository inside it exchanges commits that are built from
capsule files alone, so no token, registry or cache can travel. Files are merged whole, against the
commit of the last sync, and nothing here changes until the remote has taken the result.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass

from pillbox.core.capsules import Capsules
from pillbox.errors import PillboxError, invalid
from pillbox.files import disk, editing, formats, names, scan, text
from pillbox.git.runner import Git
from pillbox.model import MAX_BYTES

_SYNCED = "refs/pillbox/synced"
_FETCHED = "refs/pillbox/fetched"

Files = dict[str, bytes]


@dataclass(frozen=True)
class Synced:
    """Paths in the home store. `both_kept` are our versions of capsules that both sides had changed."""

    sent: list[str]
    received: list[str]
    both_kept: list[str]


def sync(capsules: Capsules, remote: str | None = None) -> Synced:
    shelf = capsules._shelf
    folder = capsules.home / "sync.git"
    git = Git(capsules.home, {"GIT_DIR": str(folder)})
    with shelf.locked():
        remote = _remote(git, remote)
        # Asked before our repository exists, so that a wrong address leaves nothing behind.
        branch, tip = _remote_branch(git, remote)
        if not (folder / "HEAD").exists():
            git.run("init", "--quiet", "--bare", f"--object-format={'sha256' if len(tip) == 64 else 'sha1'}")
        if tip:
            git.run("fetch", "--quiet", "--no-tags", "--", remote, f"+{branch}:{_FETCHED}")
        tip, last = git.objects([_FETCHED if tip else "-", _SYNCED])
        ours, theirs = _on_disk(capsules), _in_commit(git, tip)
        # A new remote, or a capsules folder that is lost whole, must not read as "everything was deleted".
        related = tip and last and git.is_ancestor(last, tip) and (capsules.home / names.CAPSULES).is_dir()
        merged, copies = _merge(_in_commit(git, last) if related else {}, ours, theirs)
        sent, received = _differing(theirs, merged), _differing(ours, merged)
        if sent:
            tip = _commit(git, tip, {path: merged.get(path) for path in sent})
            git.run("push", "--quiet", "--no-verify", "--", remote, f"{tip}:{branch}")
        for path in sorted(received, key=lambda path: path not in copies):
            if path in merged:
                shelf.write(path, merged[path])
            else:
                shelf.remove(path)
        if tip:
            git.run("update-ref", _SYNCED, tip)
        git.run("config", "pillbox.remote", remote)
    return Synced(sent, [path for path in received if path not in copies], copies)


def _remote(git: Git, given: str | None) -> str:
    if not given:
        given = git.text("config", "--local", "pillbox.remote", allow=(0, 1, 128))
    if not given:
        raise invalid("No remote is set. Create an empty private repository, then run `pillbox capsule sync URL`.")
    if given.startswith("-") or not given.isprintable():
        raise invalid(f"{given!r} is not a git remote. Give its URL or its path.")
    return os.path.abspath(given) if os.path.exists(given) else given


def _remote_branch(git: Git, remote: str) -> tuple[str, str]:
    """The remote's default branch, or else `main`, and its commit if it has one."""
    listed = git.text("ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*")
    tips = {name: id for id, name in re.findall(r"^(\w+)\t(\S+)$", listed, re.MULTILINE)}
    default = re.search(r"^ref: (\S+)\tHEAD$", listed, re.MULTILINE)
    branch = default[1] if default and default[1] in tips else "refs/heads/main"
    return branch, tips.get(branch, "")


def _is_capsule(path: str) -> bool:
    portable = not re.search(r"[\\:\0-\x1f]", path)
    return portable and path.startswith(f"{names.CAPSULES}/") and names.is_ours(path) and names.kind_of(path) == "pill"


def _on_disk(capsules: Capsules) -> Files:
    files = {}
    for path, signature in scan.scan(capsules.home, names.CAPSULES).items():
        data = signature if isinstance(signature, text.Unreadable) else disk.attempt(capsules.home, path)
        if isinstance(data, text.Unreadable):
            raise PillboxError("storage_error", f"{path}: {data.message} Nothing was synced.")
        if data is not None and _is_capsule(path):
            files[path] = data
    return files


def _in_commit(git: Git, commit: str) -> Files:
    blobs = {}
    for line in git.fields("ls-tree", "-r", "-z", "--long", commit) if commit else ():
        details, _, path = line.partition("\t")
        mode, _, blob, size = details.split()
        if mode.startswith("100") and _is_capsule(path) and int(size) <= MAX_BYTES:
            blobs[path] = blob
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
        data = editing.edit(data, {"id": id}, formats.PILL_KEYS)
    return f"{names.folder_of(path)}/{names.name_for(title, id)}.md", data


def _commit(git: Git, parent: str, changes: dict[str, bytes | None]) -> str:
    """A commit on `parent` that changes these files, and keeps whatever else the remote holds."""
    stream = [b"commit refs/pillbox/outgoing\ncommitter Pillbox <> now\ndata 14\nSync capsules\n"]
    if parent:
        stream.append(f"from {parent}\n".encode())
    for path, data in changes.items():
        name = path.encode()
        stream.append(
            b"D %b\n" % name if data is None else b"M 100644 inline %b\ndata %d\n%b\n" % (name, len(data), data)
        )
    git.run("fast-import", "--quiet", "--force", "--date-format=now", feed=b"".join(stream))
    return git.objects(["refs/pillbox/outgoing"])[0]
