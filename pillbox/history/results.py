"""What the history answers. Apart from the model, since a hook pays for each class that it loads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pillbox.model import Pill, Problem

# Why an answer from the history may be incomplete.
Gap = Literal["no_repository", "no_commits", "shallow", "partial", "indexing", "capped", "submodule"]


@dataclass(frozen=True, kw_only=True)
class Commit:
    """`excerpt` is the telling part of its body. `reverted_by` is the id of the commit that undid it."""

    id: str
    subject: str
    excerpt: str = ""
    author: str
    date: datetime
    files: tuple[str, ...] = ()
    reverted_by: str | None = None
    revert_reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class LikelyFile:
    path: str


@dataclass(frozen=True, kw_only=True)
class HistoryResults:
    """The commits that bear on a question, and the files most likely to matter, each best first."""

    commits: tuple[Commit, ...] = ()
    files: tuple[LikelyFile, ...] = ()
    widened: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Why:
    """The pills about a file or a `symbol` in it, and the commits that shaped it.

    `problems` has the files and bottles that may hold a pill about it, but cannot be read.
    """

    path: str
    symbol: str | None = None
    pills: tuple[Pill, ...] = ()
    commits: tuple[Commit, ...] = ()
    gaps: tuple[Gap, ...] = ()
    problems: tuple[Problem, ...] = ()
