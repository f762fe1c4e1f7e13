"""Ids, file names, and what a name says about its file."""

import os
import re
import unicodedata
from datetime import datetime
from typing import Literal

BOTTLE = ".pillbox"
CAPSULES = "capsules"
SETTINGS = "bottle.yaml"
PRESCRIPTION = "_prescription.md"
CLOSED = "_closed"
DISCARDED = "_discarded"

IdKind = Literal["r", "p", "c"]
FileKind = Literal["pill", "prescription", "closed", "discarded", "confirmed", "settings"]

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
ID = re.compile(rf"[rpc][{_ALPHABET}]{{10}}")
_SUFFIX = re.compile(rf"(?:^|-)({ID.pattern})(?:\.md)?$")
_MARKERS: dict[str, FileKind] = {PRESCRIPTION: "prescription", CLOSED: "closed", DISCARDED: "discarded"}
_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "'": "", "’": ""})


def new_id(kind: IdKind, moment: datetime) -> str:
    """A random id.

    Its first two characters come from the fraction of the second, which is as good as random between
    writers. Times are stored to the second, so this keeps "newest first" true, and alike in every clone.
    """
    fraction = moment.microsecond * 1024 // 1_000_000
    id = kind + _ALPHABET[fraction >> 5] + _ALPHABET[fraction & 31] + _spell(os.urandom(8))
    return new_id(kind, moment) if is_word(id) else id


def derived_id(kind: IdKind, seed: str) -> str:
    import hashlib

    return kind + _spell(hashlib.sha256(unicodedata.normalize("NFC", seed).encode()).digest()[:10])


def _spell(data: bytes) -> str:
    return "".join(_ALPHABET[byte & 31] for byte in data)


def id_in_name(path: str) -> str | None:
    match = _SUFFIX.search(path[-15:].lower().rpartition("/")[2])
    return match[1] if match and not is_word(match[1]) else None


def is_word(id: str) -> bool:
    """`preferences` and `passphrases` have the shape of an id, and end the names of hand-written files."""
    return id.isalpha() and sum(map(id.count, "aey")) >= 3 and len(set(id)) >= 5


def implied_id(kind: IdKind, path: str) -> str:
    """The id of a file or folder that states none."""
    named = id_in_name(path)
    return named if named and named[0] == kind else derived_id(kind, path.partition("/")[2])


def implied_title(path: str) -> str:
    stem = re.sub(r"(?i)\.md$", "", name_of(path))
    words = re.sub(r"[-_\s]+", " ", stem[:-11] if id_in_name(stem) else stem).strip()
    return words or stem


def name_for(title: str, id: str) -> str:
    """A name that checks out everywhere. The id keeps it unique, and clear of Windows' device names."""
    letters = unicodedata.normalize("NFKD", title.casefold().translate(_LETTERS))
    words = re.findall(r"[a-z0-9]+", "".join(c for c in letters if not unicodedata.combining(c)))
    slug = "-".join(words)
    if len(slug) > 40:
        slug = slug[:41].rpartition("-")[0] or slug[:40]
    return f"{slug}-{id}" if slug else id


def confirmation_name() -> str:
    return f"_confirmed-{_spell(os.urandom(10))}.yaml"


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def kind_of(path: str) -> FileKind | None:
    """What the file at a path from the project's root (or the home store) is to Pillbox, if anything."""
    folder, _, name = path.rpartition("/")
    name = name.lower()
    if name.startswith("_"):
        if name.startswith("_confirmed-") and name.endswith(".yaml"):
            return "confirmed"
        return _MARKERS.get(name)
    if name.endswith(".md"):
        return None if name[0] == "." or (name == "readme.md" and "/" not in folder) else "pill"
    return "settings" if name == SETTINGS and folder == BOTTLE else None


def is_ours(path: str) -> bool:
    """Whether a scan of the disk would list this path. It passes over hidden folders."""
    return kind_of(path) is not None and "/." not in path
