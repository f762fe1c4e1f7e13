"""Whether a folder is on this machine's own disk, or on a share that another machine can change."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

# Others are NFS, 9p, FUSE, or a virtual machine's shared folder.
_LOCAL = frozenset({"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"})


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
