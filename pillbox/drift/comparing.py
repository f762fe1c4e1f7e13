"""How what a pill is about differs between one commit and HEAD."""

import re
from fnmatch import fnmatchcase

from pillbox.drift import moves
from pillbox.drift.code import Code
from pillbox.drift.subject import Difference, Subject, split
from pillbox.format import names
from pillbox.git.runner import Change
from pillbox.model import Drift

# A folder in which more files than this have changed counts as changed, without a look at them.
_MOST_IN_FOLDER = 200
_WILDCARD = re.compile(r"[*?]")


def since(code: Code, subject: Subject, anchor: str, first: str = "") -> list[Drift]:
    """`first` is the pill's oldest anchor. What had already moved between the two is still followed."""
    found = [drift for cited in subject.files for drift in _of_citation(code, subject, anchor, first or anchor, cited)]
    # A symbol that has moved from one cited file to another is not new in the second.
    arrivals = {(drift.moved_to, drift.symbol) for drift in found}
    return [drift for drift in dict.fromkeys(found) if (drift.path, drift.symbol) not in arrivals]


def paths_to_look_up(cited: str) -> set[str]:
    return {cited, _plain_path(cited)}


def path_of(code: Code, anchor: str, cited: str) -> str:
    """The file or folder that a citation means. Release 1 stored globs and `a.py#f` as they came."""
    return cited if code.object(anchor, cited) or code.object(code.tip, cited) else _plain_path(cited)


def differing_files(code: Code, subject: Subject, cited: str, path: str, then: str, now: str) -> list[Change]:
    """Those files of a folder in which the pill's subject differs. Their paths are from the project's root."""
    changes = [it._replace(path=f"{path}/{it.path}".lstrip("/")) for it in code.git.changes(then, now)]
    changes = [it for it in changes if it.mode != "160000" and not it.path.startswith(f"{names.BOTTLE}/")]
    if cited != path:
        changes = [it for it in changes if fnmatchcase(it.path, cited.replace("**/", "*"))]
    if len(changes) > _MOST_IN_FOLDER:
        return changes
    code.load(object for it in changes for object in (it.old, it.new))
    return [
        it for it in changes if code.is_too_large(it.old) or code.is_too_large(it.new) or _differs_in(code, subject, it)
    ]


def _differs_in(code: Code, subject: Subject, change: Change) -> bool:
    if not subject.may_be_in(code.content(change.old) + code.content(change.new)):
        return False
    before, after = code.outline(change.path, change.old), code.outline(change.path, change.new)
    return bool(subject.differences(change.path, before, after, cited=False))


def _plain_path(cited: str) -> str:
    if wildcard := _WILDCARD.search(cited):
        return cited[: wildcard.start()].rpartition("/")[0]
    return split(cited)[0] or cited


def _of_citation(code: Code, subject: Subject, anchor: str, first: str, cited: str) -> list[Drift]:
    path = path_of(code, anchor if code.object(anchor, cited) else first, cited)
    at_anchor = path
    if not code.object(anchor, path) and not code.object(code.tip, path) and code.object(first, path):
        at_anchor = moves.of_file(code, path, anchor) or path
    found = _of_file(code, subject, anchor, cited, path, at_anchor)
    earlier = _of_symbols_moved_earlier(code, subject, anchor, first, cited, path, at_anchor)
    # Compared with no file at all, each symbol that the pill names in it is a difference.
    if earlier and not any(known_differences(code, subject, cited, path, code.object(anchor, at_anchor), "")):
        # All that the pill is about has left the file, so what becomes of the rest does not matter.
        return earlier
    return found + earlier


def _of_file(code: Code, subject: Subject, anchor: str, cited: str, path: str, at_anchor: str) -> list[Drift]:
    then, now = code.object(anchor, at_anchor), code.object(code.tip, path)
    if then == now:
        return []
    if not then:
        return [Drift(path=cited, change="changed")]
    moved_to = None if now else moves.of_file(code, path)
    now = code.object(code.tip, moved_to) if moved_to else now
    found = [
        _followed(code, anchor, at_anchor, moved_to or at_anchor, Drift(path=cited, symbol=symbol, change="gone"))
        if symbol and difference == "gone"
        else Drift(path=cited, symbol=symbol or None, change=difference, moved_to=moved_to)
        for symbol, difference in known_differences(code, subject, cited, path, then, now).items()
    ]
    if not now and not any(drift.moved_to for drift in found):
        return [Drift(path=cited, change="gone")]
    if moved_to and not any(drift.moved_to == moved_to for drift in found):
        found.append(Drift(path=cited, change="moved", moved_to=moved_to))
    return found


def _of_symbols_moved_earlier(
    code: Code, subject: Subject, anchor: str, first: str, cited: str, path: str, at_anchor: str
) -> list[Drift]:
    """Of those that left the file between the `first` anchor and this one."""
    original, then = code.object(first, path), code.object(anchor, at_anchor)
    if not original or original == then:
        return []
    found = []
    for symbol, difference in known_differences(code, subject, cited, path, original, then).items():
        if not symbol or difference != "gone":
            continue
        home = moves.arrived_in(code, first, anchor, symbol, moves.digest_at(code, first, path, symbol))
        if not home:
            continue
        if now := moves.digest_at(code, code.tip, home, symbol):
            is_same = now == moves.digest_at(code, anchor, home, symbol)
            found.append(Drift(path=cited, symbol=symbol, change="moved" if is_same else "changed", moved_to=home))
        else:
            found.append(_followed(code, anchor, home, home, Drift(path=cited, symbol=symbol, change="gone")))
    return found


def known_differences(
    code: Code, subject: Subject, cited: str, path: str, then: str, now: str
) -> dict[str, Difference]:
    return code.head.verdict(
        ("differences", subject.key, cited, then, now), lambda: differences(code, subject, cited, path, then, now)
    )


def differences(code: Code, subject: Subject, cited: str, path: str, then: str, now: str) -> dict[str, Difference]:
    if then == now:
        return {}
    code.load([then, now])
    if code.is_folder(then) and code.is_folder(now):
        return {"": "changed"} if differing_files(code, subject, cited, path, then, now) else {}
    if any(code.is_folder(object) or code.is_too_large(object) for object in (then, now)):
        return {"": "changed"}
    return subject.differences(path, code.outline(path, then), code.outline(path, now))


def _followed(code: Code, anchor: str, path: str, last_path: str, gone: Drift) -> Drift:
    symbol = gone.symbol or ""
    before = moves.digest_at(code, anchor, path, symbol)
    destination = moves.of_symbol(code, anchor, last_path, symbol, before)
    if destination is None:
        return gone
    is_same = moves.digest_at(code, code.tip, destination, symbol) == before
    return Drift(path=gone.path, symbol=symbol, change="moved" if is_same else "changed", moved_to=destination)
