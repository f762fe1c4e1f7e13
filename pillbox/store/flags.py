"""Why a pill is flagged."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pillbox.drift import anchors, evidence, uncommitted
from pillbox.drift.code import Code
from pillbox.drift.evidence import Evidence
from pillbox.drift.subject import Subject
from pillbox.errors import Message, PillboxError
from pillbox.git.runner import NOT_FETCHED, NotFetched
from pillbox.index.pills import Citing
from pillbox.model import Drift, Pill
from pillbox.store.view import View, WorkTreeView

SHALLOW = Message("Drift is unknown in a shallow clone. Run `git fetch --unshallow`.")
PARTIAL = Message("Drift is unknown, since the earlier code cannot be read. {reason}", reason=NOT_FETCHED)


@dataclass(frozen=True)
class Explanation:
    """`uncommitted` is what differs between HEAD and the work tree. `doubt` says why Pillbox could not tell."""

    evidence: list[Evidence] = field(default_factory=list)
    uncommitted: list[Drift] = field(default_factory=list)
    doubt: str = ""


def explain(view: View, pills: Sequence[Pill]) -> dict[str, Explanation]:
    """By each pill's path."""
    explained = {pill.path: Explanation() for pill in pills}
    citing = [pill for pill in pills if pill.files]
    if not (citing and isinstance(view, WorkTreeView) and view.ledger):
        return explained
    try:
        with view.ledger.snapshot(with_history=True) as head:
            code, findings = Code(head), anchors.drifted(view.index, head, [Citing.of(pill) for pill in citing])
            return explained | {pill.path: _of(code, pill, findings.get(pill.path)) for pill in citing}
    except PillboxError as error:
        return explained | {pill.path: Explanation(doubt=failed(error)) for pill in citing}


def failed(error: PillboxError) -> str:
    return Message("Drift is unknown: {reason}", reason=error.message)


def why_unknown(finding: anchors.Finding) -> str:
    """A finding has no anchor if the code at its anchors could not be read."""
    return SHALLOW if finding.anchor else PARTIAL


def _of(code: Code, pill: Pill, finding: anchors.Finding | None) -> Explanation:
    subject = Subject(pill)
    moved_to = {each.moved_to for each in pill.drift if each.moved_to}
    try:
        return Explanation(
            evidence.gather(code, subject, finding.anchor, finding.drift) if finding else [],
            uncommitted.changes(code, subject, (*pill.files, *moved_to)) if pill.standing != "uncommitted" else [],
            why_unknown(finding) if finding and finding.has("unknown") else "",
        )
    except NotFetched as error:
        return Explanation(doubt=error.message)
