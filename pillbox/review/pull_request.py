"""A diff as Markdown for a pull request.

Stored text appears only in code spans and fences. Backslash escapes would not do: a forge still turns
an escaped address into a link, and an escaped @name into a mention.
"""

import re
from collections import Counter

from pillbox.format import names
from pillbox.format.fields import TRIGGERS
from pillbox.render import evidence, replies
from pillbox.review.diff import VERBS, Diff, PillChange
from pillbox.safety.hidden import reveal

# GitHub refuses a comment of more than 65,536 characters.
_MAX_CHARS = 60_000
_EXCERPT = 800
_DIFF = 1_500
_MOST_FLAGS = 6
_MOST_TRIGGERS = 20


def markdown(diff: Diff) -> str:
    counts = Counter(each.change for group in diff.prescriptions for each in group.pills)
    tally = ", ".join(f"{counts[verb]} {verb}" for verb in VERBS if counts[verb])
    top = ["## Pillbox", f"Pills: {tally}." if tally else "No pill changes on this branch."]
    for excerpts in (True, False):
        blocks = [*top, *_problems(diff), *_changes(diff, excerpts), *_affected(diff, excerpts)]
        if len(text := "\n\n".join(blocks)) <= _MAX_CHARS:
            return text
    # With no excerpts there are no fences, so any line's end is a safe place to stop.
    cut = text[: text.rfind("\n", 0, _MAX_CHARS)]
    return f"{cut}\n\nThe rest is left out. `pillbox diff --json` lists everything."


def _problems(diff: Diff) -> list[str]:
    lines = [f"- {_span(replies.problem_line(problem))}" for problem in diff.problems]
    return ["### Problems", "\n".join(lines)] if lines else []


def _changes(diff: Diff, excerpts: bool) -> list[str]:
    blocks = []
    for group in diff.prescriptions:
        prescription = group.prescription
        facts = [
            _span(prescription.id),
            prescription.author and f"by {_span(prescription.author)}",
            prescription.agent and f"with {_span(prescription.agent)}",
            group.change,
            _project_of(prescription.path),
        ]
        blocks += [f"### {_span(prescription.title)}", " · ".join(filter(None, facts))]
        if group.pills:
            blocks.append("\n".join(_change(each, excerpts) for each in group.pills))
    return blocks


def _change(change: PillChange, excerpts: bool) -> str:
    pill = change.pill
    facts = [_span(pill.id), _span(pill.compound)]
    if pill.agent:
        facts.append(f"written with {_span(pill.agent)}")
    if change.fields:
        facts.append(f"changed: {', '.join(change.fields)}")
    if change.change == "added" and pill.discarded:
        facts.append("discarded")
    for name, values in (
        ("superseded by", pill.superseded_by),
        ("supersedes", pill.supersedes),
        ("cites", pill.files),
    ):
        if values:
            facts.append(f"{name} {_spans(values)}")
    if pill.pinned:
        facts.append("pinned")
    line = f"- **{change.change.capitalize()}** {_span(pill.title)} ({'; '.join(facts)})"
    if change.by:
        line += f" by {_span(change.by)}"
    if change.reason:
        line += f": {_span(change.reason)}"
    for key in TRIGGERS:
        if (values := getattr(pill, key)) or key in change.fields:
            line += f"\n  - {key.replace('_', ' ').capitalize()}: {_spans(values, _MOST_TRIGGERS) or 'cleared'}"
    if excerpts and pill.content and (change.change == "added" or "content" in change.fields):
        return f"{line}\n{_fenced(pill.content[:_EXCERPT] + ('…' if pill.content[_EXCERPT:] else ''))}"
    return line


def _affected(diff: Diff, excerpts: bool) -> list[str]:
    lines = []
    for each in diff.affected:
        facts = ", ".join(filter(None, [_span(each.pill.id), _project_of(each.pill.path)]))
        lines.append(f"- {_span(each.pill.title)} ({facts}) cites {_spans(each.files)}")
        for found in each.evidence[:_MOST_FLAGS]:
            commits = "".join(f"; {_span(evidence.commit(commit))}" for commit in found.commits)
            lines.append(f"  - {found.drift.change.capitalize()}: {_span(evidence.where(found.drift))}{commits}")
            if excerpts and found.diff:
                lines += (f"  {line}" for line in _fenced(found.diff_within(_DIFF), "diff").split("\n"))
            elif found.diff:
                lines.append(f"    The diff is left out: {_span(found.command)}")
        if more := each.evidence[_MOST_FLAGS:]:
            lines.append(f"  - and {len(more)} more, which `pillbox diff --json` lists")
    advice = "Are they still true? Run `pillbox pill confirm ID`, or supersede them."
    return ["### Existing pills about code that this branch changes", advice, "\n".join(lines)] if lines else []


def _project_of(path: str) -> str:
    """Empty unless the path is in a nested bottle."""
    project = f"/{path}".partition(f"/{names.BOTTLE}")[0][1:]
    return project and f"in {_span(project)}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall(r"`+", text))])


def _span(text: str) -> str:
    text = replies.inline(text, 600)
    padding = " " if "`" in text else ""
    return f"{_ticks(text, 1)}{padding}{text}{padding}{_ticks(text, 1)}"


def _spans(values: tuple[str, ...], most: int = 5) -> str:
    return ", ".join(map(_span, values[:most])) + (f" and {len(values) - most} more" if len(values) > most else "")


def _fenced(content: str, language: str = "text") -> str:
    text = reveal(content)
    return "\n".join(f"  {line}" for line in [f"{_ticks(text, 3)}{language}", *text.split("\n"), _ticks(text, 3)])
