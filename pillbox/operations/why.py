"""Why is this like this: the pills about a file or a symbol, then the commits that shaped it."""

from pillbox import model
from pillbox.core.bottle import Bottle
from pillbox.drift import names
from pillbox.drift.subject import split
from pillbox.errors import PillboxError
from pillbox.history.history import History
from pillbox.history.targets import Target
from pillbox.model import Pill, Why


def why(history: History, bottle: Bottle | None, given: str, limit: int = 10) -> Why:
    """`limit` holds for the pills and for the commits. A repository with no bottle has only commits."""
    target = history.locate(given)
    found = history.shaping(target, limit)
    pills = _pills_about(bottle, target)[:limit] if bottle else []
    if not (pills or found.commits or (history.project / target.path).exists()):
        raise PillboxError(
            "not_found", f"There is no {target.path} in the project or in its history. Check the path's spelling."
        )
    return Why(path=target.path, symbol=target.symbol, pills=tuple(pills), commits=found.commits, gaps=found.gaps)


def _pills_about(bottle: Bottle, target: Target) -> list[Pill]:
    """Those about the symbol come first, then those that cite the file itself, and then its folders. Newest first."""
    hits = bottle.search(files=[target.path], limit=model.MAX_RESULTS).hits
    if target.symbol and len(hits) == model.MAX_RESULTS:
        hits += bottle.search(target.symbol, files=[target.path], limit=model.MAX_RESULTS).hits
    pills = {hit.pill.path: hit.pill for hit in hits}.values()
    return sorted(pills, key=lambda pill: (-_closeness(pill, target), target.path not in pill.files))


def _closeness(pill: Pill, target: Target) -> int:
    """2 if it cites or names the symbol, and 1 if a class around it."""
    if not target.symbol:
        return 0
    cited = [symbol for path, symbol in map(split, (*pill.symbols, *pill.files)) if path == target.path and symbol]
    mentioned = names.in_pill(f"{pill.title}\n{pill.content}") | {part for it in cited for part in it.split(".")}
    *around, name = target.symbol.split(".")
    return 2 if name in mentioned else int(not mentioned.isdisjoint(around))
