"""Why a pill is flagged."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pillbox.drift import evidence, findings, fingerprints, recording, trail
from pillbox.drift.code import Code
from pillbox.drift.evidence import BRIEF, Evidence, Limits
from pillbox.drift.seen import Piece
from pillbox.drift.watching import Watched
from pillbox.errors import Message, PillboxError
from pillbox.git.runner import NotFetched
from pillbox.index.pills import Citing
from pillbox.model import Drift, Pill
from pillbox.store.view import View, WorkTreeView

_TOO_BROAD = Message("Drift is unknown, since the pill cites more than 1,000 files. Cite their folders.")


@dataclass(frozen=True)
class Explanation:
    """`uncommitted` is what differs between HEAD and the work tree. `doubt` says why Pillbox could not tell."""

    evidence: list[Evidence] = field(default_factory=list)
    uncommitted: list[Drift] = field(default_factory=list)
    doubt: str = ""


def explain(view: View, pills: Sequence[Pill], most: Limits = BRIEF) -> dict[str, Explanation]:
    """By each pill's path."""
    explained = {pill.path: Explanation() for pill in pills}
    citing = [pill for pill in pills if pill.files and pill.watch]
    if not (citing and isinstance(view, WorkTreeView) and view.ledger):
        return explained
    try:
        with view.ledger.snapshot() as head:
            code = Code(head)
            drifted = findings.drifted(view.index, head, [Citing.of(pill) for pill in citing])
            trail.read_ahead(code, (it for finding in drifted.values() for it in finding.differences))
            watching = findings.watched(view.index, code, citing)
            return explained | {it.path: _of(code, it, watching[it.path], drifted.get(it.path), most) for it in citing}
    except PillboxError as error:
        return explained | {pill.path: Explanation(doubt=failed(error)) for pill in citing}


def explain_in_full(view: View, pill: Pill) -> Explanation:
    """With every flag, commit and line."""
    return explain(view, [pill], evidence.WHOLE)[pill.path]


def failed(error: PillboxError) -> str:
    return Message("Drift is unknown: {reason}", reason=error.message)


def why_unknown(finding: findings.Finding) -> str:
    return next((it.doubt for it in finding.differences if it.doubt), _TOO_BROAD)


def _of(code: Code, pill: Pill, watched: Watched, finding: findings.Finding | None, most: Limits) -> Explanation:
    try:
        unseen = recording.unseen(code, watched)
        return Explanation(
            evidence.gather(code, pill, finding.differences, most) if finding else [],
            list(dict.fromkeys(_as_uncommitted(code, piece) for piece in unseen)),
            why_unknown(finding) if finding and finding.has("unknown") else "",
        )
    except NotFetched as error:
        return Explanation(doubt=error.message)


def _as_uncommitted(code: Code, piece: Piece) -> Drift:
    symbol = piece.name if piece.kind == "definition" and code.disk.file(piece.path) else None
    is_gone = fingerprints.take(piece, code.disk, code.head).is_gone
    return Drift(path=piece.path, symbol=symbol, change="gone" if is_gone else "changed")
