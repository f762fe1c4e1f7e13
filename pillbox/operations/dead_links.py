"""Links to nothing, for `check`. Only what was plainly meant to lead to a pill counts."""

import os
from contextlib import suppress

from pillbox.core import links
from pillbox.core.bottle import Bottle
from pillbox.core.store import Store
from pillbox.errors import PillboxError
from pillbox.files import disk, mentions, names, text
from pillbox.files.mentions import Mention
from pillbox.index import pills
from pillbox.index.links import paths_with_loose_ends
from pillbox.model import Pill, Problem


def dead_links(store: Store) -> list[Problem]:
    bottle = store if isinstance(store, Bottle) else None
    problems: list[Problem] = []
    with store.snapshot() as view:
        for pill in pills.at_paths(view.index, paths_with_loose_ends(view.index)).values():
            meant = [each for each in mentions.find(pill.content) if _is_meant_for_a_pill(store, pill, each)]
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
    advice = f"Correct or remove it, unless its {store.noun} is still to arrive by a merge."
    return [
        Problem(
            path=pill.path,
            line=first_line + mention.line,
            message=f"The link to {mention.id or mention.written[:200]} leads to no {store.noun}. {advice}",
            severity="warning",
        )
        for mention in dict.fromkeys(dead)
    ]


def _first_line_of_content(store: Store, pill: Pill) -> int:
    with suppress(text.Unreadable):
        source = text.plain(disk.read(store.folder.base, pill.path) or b"")
        return source.count("\n", 0, max(source.rfind(pill.content), 0)) + 1
    return 1
