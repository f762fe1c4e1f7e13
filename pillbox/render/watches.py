"""What a pill watches, as plain text."""

from pathlib import Path

from pillbox.model import Pill
from pillbox.render.replies import inline, some
from pillbox.store import watches
from pillbox.store.watches import Watch

_MOST_PLACES = 5


def for_reader(pill: Pill) -> list[str]:
    lines = _recorded(pill)
    if paths := watches.unrecorded(pill):
        lines.append(f"Compares {some(paths)} with the commit that adds the pill, since it records no code there.")
    return lines


def for_writer(project: Path, pill: Pill, *, is_new: bool) -> list[str]:
    """With how to correct it. A new pill in git records every cited path that git could commit."""
    if is_new and pill.standing and (paths := watches.unrecorded(pill)):
        lines = [*_recorded(pill), f"Watches nothing in {some(paths)}: missing, or ignored by git."]
    else:
        lines = for_reader(pill)
    if long := watches.long_files(project, pill):
        lines.append(
            f"Any change in {some(long)} will flag it. Revise `files` to path#symbol, "
            "or set `watch` to false (--no-watch) if they only say where to show it."
        )
    return lines


def _recorded(pill: Pill) -> list[str]:
    if not pill.watch:
        return ["Watches nothing, since `watch` is false."]
    found = watches.recorded(pill)
    places = [_place(watch) for watch in found[:_MOST_PLACES]]
    if rest := found[_MOST_PLACES:]:
        places.append(f"{len(rest):,} more")
    if len(places) > 1:
        places[-1] = f"and {places[-1]}"
    return [f"Watches {', '.join(places)}."] if places else []


def _place(watch: Watch) -> str:
    path = inline(watch.path, 200)
    return f"{some(watch.names)} in {path}" if watch.names else f"all of {path}"
