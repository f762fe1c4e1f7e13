"""Everything that is wrong with a bottle or the capsules, by file and line."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from pillbox.drift.work_tree import WorkTree
from pillbox.errors import Message, PillboxError
from pillbox.format import disk, documents, editing, mentions, names, text
from pillbox.format.fields import PILL_KEYS
from pillbox.format.header import Header
from pillbox.format.mentions import Mention
from pillbox.git.repository import why_git_fails
from pillbox.git.runner import NoGit
from pillbox.index import files, pills, prescriptions
from pillbox.index.folder import IndexedFolder
from pillbox.index.links import paths_with_loose_ends
from pillbox.index.pills import Citing
from pillbox.model import Pill, Problem, places
from pillbox.render import replies
from pillbox.review import encodings
from pillbox.review.diff import affected, span
from pillbox.safety.screening import problems as unsafe_problems
from pillbox.store import links
from pillbox.store.bottle import Bottle
from pillbox.store.store import Store
from pillbox.store.view import View, WorkTreeView


@dataclass(frozen=True)
class Fixed:
    written: list[str] = field(default_factory=list)
    # The files that are not in the encoding that was named.
    left_alone: list[Problem] = field(default_factory=list)


def check(store: Store) -> list[Problem]:
    with store.snapshot() as view:
        found = [*files.problems(view.index), *files.warnings(view.index)]
        found += map(_undeclared, prescriptions.undeclared_folders(view.index))
        rivals, citing, paths = pills.rivals(view.index), pills.live_citing(view.index), files.opened(view.index)
        citing = [it for it in citing if not all(map(store.folder.exists, it.files))]
        moved = _moved(view, citing)
    found += [_rival(store.folder, pill) for pill in rivals]
    found += _gone(store.folder, citing, moved)
    found += dead_links(store)
    for path in paths:
        found += unsafe(store.folder, path)
    if isinstance(store, Bottle):
        found += (from_git := ignored(store))
        git_has_failed = any(problem.path == names.BOTTLE for problem in from_git)
        if not git_has_failed:
            found += encodings.marked_binary(store, paths)
    return sorted(found, key=lambda problem: (problem.path, problem.line, problem.message))


def unconfirmed(bottle: Bottle, base: str | None = None) -> list[Problem]:
    """An error for each pill whose subject this branch's commits change, until it is confirmed or replaced."""
    repository = bottle.require_repository("`--drift`")
    head, default = repository.tips()
    # Such a clone, which is the default in CI, cannot tell a pull request from the default branch.
    if repository.shallow_commits() and not base and default in ("", head):
        raise PillboxError(
            "not_found",
            "This shallow clone cannot tell what the branch has changed. Fetch its base, and name it with `--base`.",
        )
    with bottle.snapshot() as view:
        found = affected(bottle, view.index, span(repository, base)[1])
    return [
        Problem(
            path=each.pill.path,
            line=_line(bottle.folder, each.pill.path, "files"),
            message=Message(
                "This branch changes {choices}. If the pill still holds, run `pillbox pill confirm {id}`. "
                "If not, supersede it. Without Pillbox: if it holds, commit a file {name} beside the pill, "
                "with the line `- {id}`; if not, delete the pill's file. "
                "If you have confirmed it already, merge the base branch in and confirm it again.",
                choices=replies.some(places(it.drift for it in each.evidence)),
                id=each.pill.id,
                name=_confirmation_name(each.pill.id, head),
            ),
        )
        for each in found
    ]


def _confirmation_name(id: str, commit: str) -> str:
    """A confirmation is known by its name, so each needs one of its own."""
    return f"_confirmed-{id}-{commit[:8]}.yaml"


def ignored(bottle: Bottle) -> list[Problem]:
    """Files that git would leave out of a commit without a word."""
    if (repository := bottle.repository()) is None:
        return []
    git = repository.git.with_patterns()
    try:
        if failure := why_git_fails(repository):
            raise failure
        # `check-ignore` alone would do, but it looks through git's whole index for each path that it is given.
        paths = repository.list_files("--others", "--ignored", "--exclude-standard", folder=names.BOTTLE)
        feed = "".join(f"./{repository.prefix}{path}\0" for path in paths if names.is_ours(path)).encode()
        fields = git.fields("check-ignore", "--no-index", "--stdin", "-z", "--verbose", feed=feed, allow=(0, 1))
    except PillboxError as error:
        message = Message(
            "Git cannot say whether the pills are ignored or committed, or whether they have drifted. {reason}",
            reason=error.message,
        )
        return [
            Problem(path=names.BOTTLE, message=message, severity="warning" if isinstance(error, NoGit) else "error")
        ]
    rules = {}
    for start in range(0, len(fields), 4):
        source, line, pattern, path = fields[start : start + 4]
        rule = Message("`{pattern}` ({source}, line {line})", pattern=pattern, source=source, line=line)
        rules[path.removeprefix(f"./{repository.prefix}")] = rule
    if (settings := f"{names.BOTTLE}/{names.SETTINGS}") in rules:
        message = Message("Git ignores the bottle, so no pill is shared. Remove the rule {rule}.", rule=rules[settings])
        return [Problem(path=settings, message=message)]
    return [
        Problem(
            path=path,
            message=Message(
                "Git ignores this file, by the rule {rule}. "
                "Remove it, or run `pillbox check --fix` if .pillbox/.gitignore is missing.",
                rule=rule,
            ),
        )
        for path, rule in rules.items()
    ]


def fix(store: Store, encoding: str | None = None) -> Fixed:
    """Convert files to UTF-8, and write down the values that are already in use.

    `encoding` is that of the files which cannot be read without it.
    """
    if encoding is not None:
        encoding = text.encoding_named(encoding)
    with store.locked():
        written = documents.write_skeleton(store.directory) if isinstance(store, Bottle) else []
        converted = _convert(store, encoding)
        written += converted.written
        with store.snapshot() as view:
            warnings, undeclared = files.warnings(view.index), prescriptions.undeclared_folders(view.index)
        for path in dict.fromkeys(warning.path for warning in warnings):
            data = store.folder.read(path)
            parsed = documents.parse(path, data)
            if parsed.missing:
                values = {key: getattr(parsed.pill or parsed.prescription, key) for key in parsed.missing}
                store.folder.write(path, editing.edit(data, values, PILL_KEYS), replacing=text.blob_id(data))
                written.append(path)
        for folder in undeclared:
            # A folder whose name ends in an id has its own `_prescription.md` on some other branch.
            if not names.id_in_name(folder):
                prescription = documents.write_prescription(documents.implied_prescription(folder))
                for name, data in ((names.CLOSED, b""), (names.PRESCRIPTION, prescription)):
                    store.folder.write(f"{folder}/{name}", data)
                    written.append(f"{folder}/{name}")
    return Fixed(list(dict.fromkeys(written)), converted.left_alone)


def _convert(store: Store, encoding: str | None) -> Fixed:
    with store.snapshot() as view:
        paths = sorted(files.opened(view.index))
    done = Fixed()
    for path in paths:
        data = store.folder.read(path)
        try:
            fresh = encodings.converted(path, data, encoding)
        except text.Unreadable as error:
            if encoding:
                done.left_alone.append(Problem(path=path, line=error.line, message=error.message))
            continue
        if fresh != data:
            store.folder.write(path, fresh, replacing=text.blob_id(data))
            done.written.append(path)
    return done


def _undeclared(folder: str) -> Problem:
    advice = (
        Message("It may arrive by a merge.")
        if names.id_in_name(folder)
        else Message("`pillbox check --fix` writes one.")
    )
    message = Message("No _prescription.md, so the folder counts as a closed prescription. {advice}", advice=advice)
    return Problem(path=folder, message=message, severity="warning")


def _rival(folder: IndexedFolder, pill: Pill) -> Problem:
    message = Message(
        "This is a rival successor: {choices} replaces the same pill. "
        "Supersede or discard one of them; or discard the old pill, if both are meant.",
        choices=", ".join(pill.rivals),
    )
    return Problem(path=pill.path, line=_line(folder, pill.path, "supersedes"), message=message, severity="warning")


def _moved(view: View, citing: list[Citing]) -> set[tuple[str, str]]:
    """Each pill's path, with a file of its own that drift has followed."""
    findings = view.drifted(citing) if isinstance(view, WorkTreeView) else {}
    return {(path, each.path) for path, finding in findings.items() for each in finding.drift if each.moved_to}


def _gone(folder: IndexedFolder, citing: list[Citing], moved: set[tuple[str, str]]) -> Iterator[Problem]:
    work_tree = WorkTree(folder.base, folder.base)
    for pill in citing:
        line = _line(folder, pill.path, "files")
        for cited in pill.files:
            if not work_tree.exists(cited) and (pill.path, cited) not in moved:
                message = Message(
                    "The cited file {cited} is gone, or never existed. "
                    "Correct `files`, or supersede or discard the pill.",
                    cited=cited,
                )
                yield Problem(path=pill.path, line=line, message=message, severity="warning")


def _line(folder: IndexedFolder, path: str, key: str) -> int:
    with suppress(text.Unreadable):
        return Header(text.plain(disk.read(folder.base, path) or b"")).line(key)
    return 1


def unsafe(folder: IndexedFolder, path: str) -> Iterator[Problem]:
    """Credentials, hidden text and bytes that git would not show, which the index does not look for."""
    try:
        data = disk.read(folder.base, path) or b""
        source = text.plain(data)
    except text.Unreadable:
        return
    yield from encodings.binary(path, data)
    yield from unsafe_problems(path, source)


def dead_links(store: Store) -> list[Problem]:
    bottle = store if isinstance(store, Bottle) else None
    problems: list[Problem] = []
    with store.snapshot() as view:
        for pill in pills.at_paths(view.index, paths_with_loose_ends(view.index)).values():
            meant = [each for each in documents.mentions_in(pill.content) if _is_meant_for_a_pill(store, pill, each)]
            found = links.follow(view.index, bottle, meant, pill) if meant else {}
            if bottle and len(found) < len(meant) and not problems:
                # Before the first warning, look for bottles that git does not track yet.
                with suppress(PillboxError):
                    bottle.other_projects(thorough=True)
                found = links.follow(view.index, bottle, meant, pill)
            problems += _warnings(store, pill, [each for each in meant if each not in found])
    return problems


def _is_meant_for_a_pill(store: Store, pill: Pill, mention: Mention) -> bool:
    if mention.form != "file":
        return mention.form == "brackets" and mention.id is not None and not names.is_word(mention.id)
    file, _ = mentions.file_and_anchor(mention.written)
    path = mentions.beside(pill.path, file)
    if any(os.path.lexists(store.folder.base / place) for place in (path, mentions.beside("", file))):
        return False
    is_in_the_store = path.partition("/")[0] == pill.path.partition("/")[0] and names.kind_of(path) == "pill"
    # Imported text was written in another folder, so only the id in a name shows that a pill is meant.
    return is_in_the_store and (not pill.source or names.id_in_name(file) is not None)


def _warnings(store: Store, pill: Pill, dead: list[Mention]) -> list[Problem]:
    first_line = _first_line_of_content(store, pill) if dead else 1
    return [
        Problem(
            path=pill.path,
            line=first_line + mention.line,
            message=Message(
                "The link to {id} leads to no {noun}. "
                "Correct or remove it, unless its {noun} is still to arrive by a merge.",
                id=mention.id or mention.written[:200],
                noun=store.noun,
            ),
            severity="warning",
        )
        for mention in dict.fromkeys(dead)
    ]


def _first_line_of_content(store: Store, pill: Pill) -> int:
    with suppress(text.Unreadable):
        source = text.plain(disk.read(store.folder.base, pill.path) or b"")
        return source.count("\n", 0, max(source.rfind(pill.content), 0)) + 1
    return 1
