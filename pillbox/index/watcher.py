"""A server's short cut past the scan: asks Linux which paths have changed.

The kernel queues an event before the writer's call returns, so draining the queue at the start of a
call misses nothing, and takes no thread and no waiting. Where that cannot be vouched for, there is no
watcher, and every call scans.
"""

import errno
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

# Others are NFS, 9p, FUSE, or a virtual machine's shared folder.
_LOCAL = frozenset({"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"})


class Watcher:
    def __init__(self, base: Path, top: str) -> None:
        import inotify_simple

        self._base = base
        self._top = top
        self._flags = flags = inotify_simple.flags
        self._inotify = inotify_simple.INotify(nonblocking=True)
        self._mask = (flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE) | (
            flags.MOVED_FROM | flags.MOVED_TO | flags.ONLYDIR | flags.DONT_FOLLOW
        )
        self._folders: dict[int, str] = {}
        self._root: int | None = None
        self._complete = True

    @classmethod
    def start(cls, base: Path, top: str) -> "Watcher | None":
        # On a share, a change that another machine makes raises no event.
        if sys.platform == "linux" and not may_be_shared(base / top):
            with suppress(OSError, ImportError):
                return cls(base, top)
        return None

    def watch(self, folder: str) -> None:
        """Call this before listing the folder, so that nothing falls between the two."""
        try:
            descriptor = self._inotify.add_watch(f"{self._base}/{folder}", self._mask)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR):
                self._complete = False  # Out of watches, most likely.
            return
        self._folders[descriptor] = folder
        if folder == self._top:
            self._root = descriptor

    def changes(self) -> set[str]:
        """The files and folders to look at again: the top one, whenever there is any doubt."""
        # Watching a folder again gives the same descriptor only if it is still the same folder.
        root, self._root = self._root, None
        self.watch(self._top)
        changed = set() if self._complete and root is not None and root == self._root else {self._top}
        while events := self._inotify.read(timeout=0):
            for event in events:
                folder = self._folders.get(event.wd)
                if event.mask & (self._flags.Q_OVERFLOW | self._flags.UNMOUNT):
                    changed.add(self._top)
                elif event.mask & self._flags.IGNORED:
                    self._folders.pop(event.wd, None)
                elif folder is not None and not event.name.startswith("."):
                    changed.add(f"{folder}/{event.name}" if event.name else folder)
        return changed

    def close(self) -> None:
        self._inotify.close()


def may_be_shared(path: Path) -> bool:
    """Only Linux is asked. Elsewhere, only a Windows network path counts as shared."""
    if sys.platform != "linux":
        return str(path).startswith("\\\\")
    mounts = _mounts()
    return next((mounts[str(place)] for place in (path, *path.parents) if str(place) in mounts), "") not in _LOCAL


def _mounts() -> dict[str, str]:
    """Each mount point with its kind of file system."""
    mounts = {}
    with suppress(OSError), open("/proc/self/mounts", "rb") as file:
        for line in os.fsdecode(file.read()).splitlines():
            _, point, kind, *_ = line.split(" ")
            if "\\" in point:
                point = re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), point)
            mounts[point] = kind
    return mounts
