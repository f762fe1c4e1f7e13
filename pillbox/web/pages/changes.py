"""The bottle's uncommitted changes, and committing those that a person chooses."""

from collections.abc import Collection

from starlette.responses import PlainTextResponse, Response

from pillbox.errors import PillboxError, Stale
from pillbox.format.text import unix_lines
from pillbox.review import commit as committing
from pillbox.review import seen
from pillbox.review.changes import Group, Uncommitted
from pillbox.review.commit import Outcome, Refused, Unfinished, Unfit
from pillbox.web import failures
from pillbox.web.notices import Notice
from pillbox.web.pages.visit import Visit

# What is not shown cannot be chosen. Committing these brings up the next.
_MOST_SHOWN = 200


def page(visit: Visit) -> Response:
    return _show(visit)


def count(visit: Visit) -> Response:
    """For a page that changes pills without being loaded again."""
    return PlainTextResponse(str(visit.standing().changes or ""))


def message(visit: Visit) -> Response:
    """The suggested message for what is ticked now."""
    return PlainTextResponse(_suggestion(visit, Uncommitted(visit.bottle), _chosen(visit)))


def commit(visit: Visit) -> Response:
    _, chosen = visit.language.gettext, _chosen(visit)
    if not chosen:
        return _show(visit, 422, trouble=_("Nothing is selected. Tick at least one item."))
    try:
        notice = _commit_once(visit, chosen)
    except Stale:
        trouble = _("These changes are no longer as this page showed them, so nothing was committed. Look again.")
        return _show(visit, 409, trouble=trouble)
    except Unfinished as error:
        trouble = _("Git is in the middle of a {operation}. Finish or abort that first.", operation=error.operation)
        return _show(visit, 409, trouble=trouble)
    except Refused as error:
        return _show(visit, 409, trouble=_("Git or one of its hooks refused the commit. It said:"), output=error.output)
    except Unfit as error:
        return _show(visit, 422, trouble=_("Nothing was committed."), problems=[error.problem])
    except PillboxError as error:
        return _show(visit, failures.STATUS[error.code], error=error)
    return visit.announce(notice, then=f"{visit.base}/changes")


def _commit_once(visit: Visit, chosen: dict[str, str]) -> Notice:
    notices, bottle = visit.site.notices, visit.bottle
    with visit.site.committing:
        if notice := notices.earlier_answer(visit.fingerprint):
            return notice
        done = committing.commit_seen(bottle, chosen, _own_message(visit))
        notice = Notice(_report(visit, done))
        notices.note_answer(visit.fingerprint, notice, lambda: seen.head_commit(bottle) == done.commit)
        return notice


def _report(visit: Visit, done: Outcome) -> str:
    _ = visit.language.gettext
    sentences = [_("Committed as {commit}.", commit=(done.commit or "")[:10])]
    if names := _first_few(done.brought_along):
        sentences.append(_("Not chosen, but in a file that is committed whole: {titles}.", titles=names))
    if names := _first_few(done.added_by_hooks):
        sentences.append(_("A commit hook added: {files}.", files=names))
    if names := _first_few(done.related_pills_left):
        sentences.append(_("Related pills are not committed yet: {titles}.", titles=names))
    if names := _first_few(done.cited_files_left):
        sentences.append(_("These pills cite code that is not committed yet: {files}.", files=names))
    return " ".join(sentences)


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:5]) + (", …" if names[5:] else "")


def _chosen(visit: Visit) -> dict[str, str]:
    """The version of each ticked change, by its key."""
    pairs = (value.partition(" ") for value in visit.given.getlist("change"))
    return {key: version for version, _, key in pairs}


def _own_message(visit: Visit) -> str:
    """Empty if the person left the suggestion as it was, which may have been made for another selection."""
    typed, suggested = (unix_lines(visit.given.get(name, "")).strip() for name in ("message", "suggested"))
    return "" if typed == suggested else typed


def _suggestion(visit: Visit, pending: Uncommitted, keys: Collection[str]) -> str:
    chosen = [change for key, change in pending.changes.items() if key in keys]
    return committing.suggested_message(committing.narrowed_to(visit.bottle, pending, chosen).groups)


def _show(visit: Visit, status: int = 200, **trouble: object) -> Response:
    """After a refusal, the message stays, and so does the tick on each change that is still as it was."""
    values: dict[str, object] = {"trouble": "", "output": "", "problems": [], "error": None} | trouble
    if visit.bottle.repository() is None:
        return visit.show("changes.html", status, groups=None, **values)
    pending = Uncommitted(visit.bottle)
    groups, room = [], _MOST_SHOWN
    for group in pending.groups:
        if shown := [pending.with_diff(change) for change in group.changes[:room]]:
            groups.append(Group(group.prescription, shown))
            room -= len(shown)
    versions = {change.key: pending.version(change) for group in groups for change in group.changes}
    is_first_look = visit.request.method != "POST"
    chosen = versions if is_first_look else _chosen(visit)
    ticked = {key for key, version in versions.items() if chosen.get(key) == version}
    suggested = _suggestion(visit, pending, ticked)
    return visit.show(
        "changes.html",
        status,
        groups=groups,
        pending=pending,
        versions=versions,
        ticked=ticked,
        not_shown=len(pending.changes) - len(versions),
        suggested=suggested,
        message=_own_message(visit) or suggested,
        longest_message=committing.LONGEST_MESSAGE,
        **values,
    )
