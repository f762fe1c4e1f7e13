"""The pills that a branch puts in doubt, and has not seen to."""

from dataclasses import dataclass

from pillbox.core.bottle import Bottle
from pillbox.drift import anchors, comparing, evidence
from pillbox.drift.code import Code
from pillbox.drift.evidence import Evidence
from pillbox.drift.subject import Subject
from pillbox.errors import PillboxError
from pillbox.git.repository import Repository
from pillbox.index import pills
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill


@dataclass(frozen=True)
class Affected:
    """A pill from before the branch, and the files in which the branch changes what it is about."""

    pill: Pill
    files: tuple[str, ...]
    evidence: tuple[Evidence, ...] = ()


def affected(bottle: Bottle, index: Snapshot, start: str) -> list[Affected]:
    """Among the pills of `index`, for the branch from `start` to HEAD."""
    with bottle.snapshot_at(start) as view:
        older = {pill.id for pill in pills.live_citing(view.index)}
    citing = [pill for pill in pills.live_citing(index) if pill.id in older]
    ledger = bottle.ledger()
    assert ledger
    with ledger.snapshot(with_history=True) as head:
        code = Code(head)
        findings = anchors.drifted(index, head, citing)
        in_doubt = [path for path, finding in findings.items() if finding.has("changed", "gone", "unknown")]
        found = []
        for _, pill in sorted(pills.at_paths(index, in_doubt).items()):
            subject = Subject(pill)
            if shown := evidence.gather(
                code, subject, start, tuple(comparing.since(code, subject, start, findings[pill.path].first))
            ):
                found.append(Affected(pill, tuple(dict.fromkeys(each.drift.path for each in shown)), tuple(shown)))
    return sorted(found, key=lambda each: each.evidence[0].drift.change != "gone")


def span(repository: Repository, base: str | None) -> tuple[str, str]:
    """HEAD, and its merge base with `base` or the default branch."""
    head, default = repository.tips()
    if not head:
        raise PillboxError("not_found", "This branch has no commit yet. Commit first.")
    if not base and not default:
        raise PillboxError(
            "not_found",
            "There is no main or master branch here. Fetch it, or name the base: `diff BASE`, or `check --base BASE`.",
        )
    if found := repository.git.merge_base(head, repository.resolve(base) if base else default):
        return head, found
    raise PillboxError(
        "not_found",
        f"HEAD shares no commit with {base or 'the default branch'}. In a shallow clone, run `git fetch --unshallow`.",
    )
