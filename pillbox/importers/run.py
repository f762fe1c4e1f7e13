"""One import, from paths to a report."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pillbox.errors import PillboxError, invalid
from pillbox.format import names, text
from pillbox.git.repository import Repository
from pillbox.importers import detection, merging, restoring
from pillbox.importers.agent_files import claude_slug
from pillbox.importers.batch import Batch, Item, Remark
from pillbox.importers.plan import Outcome, Plan, carry_out
from pillbox.importers.scopes import Scopes
from pillbox.index import pills
from pillbox.safety.credentials import redact
from pillbox.safety.hidden import reveal
from pillbox.store import location
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.store.store import Store


@dataclass(frozen=True)
class Report:
    dry_run: bool
    items: list[Outcome]
    skipped: list[Remark]
    notes: list[Remark]


def run(
    paths: Sequence[Path],
    bottle: Bottle | None,
    capsules: Capsules,
    *,
    variables: Mapping[str, str] | None = None,
    project: str | None = None,
    allow_capsules: bool = False,
    encoding: str | None = None,
    dry_run: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """`variables` is the user's environment. `project` is this project's name in a source that holds several.

    With `allow_capsules`, the user vouches for personal files that git tracks, or that are only found in a folder.
    `encoding` is that of the files that are not UTF-8, or UTF-16 with its mark.
    """
    batch = Batch(
        project=bottle.directory if bottle else None,
        home=capsules.home,
        scopes=Scopes.of_user(variables or {}),
        names=_names(bottle.directory) if bottle else (),
        chosen=project,
        allow_capsules=allow_capsules,
        encoding=None if encoding is None else text.encoding_named(encoding),
    )
    detection.read(paths, batch)
    if bottle:
        _note_personal_pills(bottle, batch)
    _note_unsorted_capsules(capsules, batch)
    with ExitStack() as locks:
        plans = []
        stores: tuple[Store | None, ...] = (bottle, capsules)
        for store in stores:
            personal = store is capsules
            items = [item for item in batch.items.values() if item.personal == personal]
            copies = [copy for copy in batch.copies.values() if copy.personal == personal]
            may_retire = not personal and (batch.instruction_files or batch.folders)
            if store and (items or copies or may_retire):
                locks.enter_context(store.locked())
                plan = Plan(store)
                restoring.restore(copies, plan, batch)
                merging.merge(items, plan, batch)
                if items or copies or plan.outcomes:
                    plans.append(plan)
            elif items or copies:
                if len(items) + len(copies) == len(batch.items) + len(batch.copies):
                    raise location.no_bottle(Path.cwd())
                for name in [item.source for item in items] + [copy.path for copy in copies]:
                    batch.skip(name, "belongs to a project, and there is no bottle here")
        if not plans and (batch.withheld or not (batch.has_export or batch.unsorted)):
            raise _nothing_to_import(batch)
        if not dry_run:
            carry_out(plans, progress)
    outcomes = [outcome for plan in plans for outcome in plan.outcomes]
    return Report(dry_run, outcomes, _redacted(batch.skipped), _redacted(batch.notes))


def _note_personal_pills(bottle: Bottle, batch: Batch) -> None:
    """An earlier import may have taken a personal record for the team's. Only a person may purge it."""
    team_sources = {item.source for item in batch.items.values() if not item.personal}
    withheld = [record for records in batch.withheld.values() for record in records if isinstance(record, Item)]
    records = (*batch.items.values(), *withheld, *batch.unsorted)
    personal_sources = {item.source for item in records if item.personal} - team_sources
    # The user's own .claude/CLAUDE.md goes by the same name as the project's.
    personal_sources -= {
        source for source in personal_sources if _is_a_team_file(bottle.directory / source.partition("#")[0], batch)
    }
    if not personal_sources:
        return
    with bottle.snapshot() as view:
        for pill in pills.everything(view.index):
            if pill.source and pill.source in personal_sources:
                advice = f"Remove it with `pillbox pill purge {pill.id}`."
                batch.note(pill.source, f"is personal, but an earlier import put it in the bottle. {advice}")


def _note_unsorted_capsules(capsules: Capsules, batch: Batch) -> None:
    """An earlier import may have made a capsule of one project's note. It stays until a person discards it."""
    if not batch.unsorted:
        return
    # Two projects' notes may have the same source, but not the same key.
    sources = {names.derived_id(capsules.kind, reveal(item.key)): item.source for item in batch.unsorted}
    with capsules.snapshot() as view:
        for capsule in pills.everything(view.index):
            if capsule.id in sources and capsule.state == "live":
                advice = f"If it is one project's rule, run `pillbox capsule discard {capsule.id}`."
                batch.note(sources[capsule.id], f"is a capsule from an earlier import, which stays. {advice}")


def _is_a_team_file(path: Path, batch: Batch) -> bool:
    is_text = path.suffix.lower() in (".md", ".mdc")
    return is_text and os.path.exists(path) and not batch.scopes.is_personal(path, batch.project)


def _names(project: Path) -> tuple[str, ...]:
    """Other tools name a project after its folder, its main work tree, its remote, or its whole path."""
    folders = [project]
    remote = ""
    if around := Repository.around(project):
        git = around.git
        with suppress(PillboxError):
            remote = git.text("config", "--get", "remote.origin.url", allow=(0, 1))
            folders.append((git.folder / git.text("rev-parse", "--git-common-dir")).resolve().parent)
    repository = re.split(r"[/:\\]", remote.rstrip("/"))[-1].removesuffix(".git")
    of_folders = (name for folder in folders for name in (folder.name, str(folder), claude_slug(folder)))
    return tuple(filter(None, (repository, *of_folders)))


def _redacted(remarks: list[Remark]) -> list[Remark]:
    return [replace(it, source=redact(it.source)[0], message=redact(it.message)[0]) for it in dict.fromkeys(remarks)]


def _nothing_to_import(batch: Batch) -> PillboxError:
    lines = [f"\n  {each.source}: {each.message}" for each in _redacted([*batch.skipped[:20], *batch.notes[:20]])]
    more = f"\n  and {len(batch.skipped) - 20:,} more" if len(batch.skipped) > 20 else ""
    cause = f"Skipped:{''.join(lines)}{more}" if lines else "The source is empty."
    return invalid("There is nothing to import; `pillbox import --help` lists the formats. {cause}", cause=cause)
