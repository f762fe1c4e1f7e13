"""Why is this like this: the pills about a file or a symbol, then the commits that shaped it."""

import os

from pillbox import model
from pillbox.core.bottle import Bottle
from pillbox.drift import names
from pillbox.drift.subject import split
from pillbox.errors import PillboxError
from pillbox.history.history import History
from pillbox.history.targets import Target
from pillbox.index.filters import Filters
from pillbox.model import Gap, Pill, Why, from_bottle
from pillbox.operations import applying


def why(history: History, bottle: Bottle | None, given: str, limit: int = 10) -> Why:
    """`limit` holds for the pills and for the commits. A repository with no bottle has only commits."""
    target = history.locate(given)
    found = history.shaping(target, limit)
    pills = _pills_about(bottle, target)[:limit] if bottle else []
    if not (pills or found.commits or (history.project / target.path).exists()):
        raise _not_found(target.path, found.gaps)
    return Why(path=target.path, symbol=target.symbol, pills=tuple(pills), commits=found.commits, gaps=found.gaps)


def _not_found(path: str, gaps: tuple[Gap, ...]) -> PillboxError:
    clone = next((gap for gap in gaps if gap in ("shallow", "partial")), None)
    if clone:
        searched = f"the project or in the part of its history that this {clone} clone has"
    elif "no_repository" in gaps:
        searched = "the project, which is not in a git repository"
    else:
        searched = "the project or in its history"
    return PillboxError("not_found", f"There is no {path} in {searched}. Check the path's spelling.")


def _pills_about(bottle: Bottle, target: Target) -> list[Pill]:
    """Those about the symbol come first, then those that cite the file itself, and then its folders. Newest first."""
    ranked = []
    for other, files in applying.applying(bottle, [target.path])[0]:
        path = os.path.relpath(bottle.directory / target.path, other.directory).replace(os.sep, "/")
        for pill in _citing(other, Filters(files=files), target.symbol) if files else []:
            rank = -_closeness(pill, target._replace(path=path)), path not in pill.files
            ranked.append((rank, pill if other is bottle else from_bottle(pill, other.name())))
    return [pill for _, pill in sorted(ranked, key=lambda pair: pair[0])]


def _citing(bottle: Bottle, filters: Filters, symbol: str | None) -> list[Pill]:
    with bottle.snapshot() as view:
        hits = view.search(None, filters, model.MAX_RESULTS).hits
        if symbol and len(hits) == model.MAX_RESULTS:
            hits += view.search(symbol, filters, model.MAX_RESULTS).hits
    return list({hit.pill.path: hit.pill for hit in hits}.values())


def _closeness(pill: Pill, target: Target) -> int:
    """2 if it cites or names the symbol, and 1 if a class around it."""
    if not target.symbol:
        return 0
    cited = [symbol for path, symbol in map(split, (*pill.symbols, *pill.files)) if path == target.path and symbol]
    mentioned = names.in_pill(f"{pill.title}\n{pill.content}") | {part for it in cited for part in it.split(".")}
    *around, name = target.symbol.split(".")
    return 2 if name in mentioned else int(not mentioned.isdisjoint(around))
