"""Uncommitted changes as text, and as JSON in the shape of `pillbox diff`."""

from collections.abc import Iterable

from pillbox.operations.commit import Outcome
from pillbox.operations.uncommitted import Change, Group
from pillbox.render import replies

_EXCERPT = 800


def text(groups: Iterable[Group]) -> str:
    blocks = []
    for group in groups:
        own = _own_change(group)
        if prescription := group.prescription:
            lines = [f"[{prescription.id}] {replies.inline(prescription.title)}{f': {_verbs(own)}' if own else ''}"]
        else:
            lines = ["Other files:"]
        lines += [line for change in group.changes if change is not own for line in _lines(change)]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def data(groups: Iterable[Group]) -> dict[str, list[dict[str, object]]]:
    prescriptions: list[dict[str, object]] = []
    files: list[dict[str, object]] = []
    for group in groups:
        if group.prescription is None:
            files += [{"path": it.key, "change": _verbs(it), "diff": it.diff} for it in group.changes]
            continue
        own = _own_change(group)
        pills = [
            {"change": _verbs(it), "pill": it.pill, "fields": it.fields, "diff": it.diff}
            for it in group.changes
            if it.pill
        ]
        prescriptions.append({"prescription": group.prescription, "change": own and _verbs(own), "pills": pills})
    return {"prescriptions": prescriptions, "files": files}


def cautions(done: Outcome) -> list[str]:
    """Where a commit holds more than was chosen, or less than its pills rest on."""
    sentences = [
        ("Not chosen, but in a file that is committed whole: {}.", done.brought_along),
        ("A commit hook added: {}.", done.added_by_hooks),
        (
            "These pills link to, supersede or are superseded by pills that stay uncommitted: {}.",
            done.related_pills_left,
        ),
        (
            "These pills cite files that are not committed yet: {}. "
            "Once they are, confirm those pills, or they will be flagged `files changed`.",
            done.cited_files_left,
        ),
    ]
    return [sentence.format(replies.some(list(map(replies.inline, names)))) for sentence, names in sentences if names]


def _own_change(group: Group) -> Change | None:
    return next((change for change in group.changes if group.prescription and not change.pill), None)


def _verbs(change: Change) -> str:
    return ", ".join(change.verbs)


def _lines(change: Change) -> list[str]:
    pill = change.pill
    name = f"[{pill.id}] {replies.inline(pill.title)}" if pill else replies.inline(change.key, 400)
    fields = f" ({', '.join(change.fields)})" if change.fields else ""
    heading = f"  {_verbs(change).capitalize()}{fields}: {name}"
    shown = change.diff
    if pill and "stored" in change.verbs:
        effects = ["pinned"] if pill.pinned else []
        if pill.supersedes:
            effects.append(f"supersedes {replies.some(pill.supersedes)}")
        heading += f" ({'; '.join(effects)})" if effects else ""
        shown = pill.content[:_EXCERPT] + ("…" if pill.content[_EXCERPT:] else "")
    return [heading, replies.indented(replies.indented(shown))] if shown else [heading]
