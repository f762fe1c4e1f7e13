"""The uncommitted changes of the bottles that a page covers, and committing those that a person chooses."""

from itertools import groupby, islice

from starlette.responses import PlainTextResponse, Response

from pillbox.errors import PillboxError, Stale
from pillbox.format.text import unix_lines
from pillbox.review import nested, seen
from pillbox.review.commit import LONGEST_MESSAGE, Outcome, Refused, Unfinished, Unfit
from pillbox.review.commit_choice import Choice
from pillbox.web import failures
from pillbox.web.notices import Notice
from pillbox.web.pages.visit import Visit

# What is not shown cannot be chosen. Committing these brings up the next.
_MOST_SHOWN = 200


class _Unwarned(Exception):
    """The commit would hold an unticked change that the page did not name."""


def page(visit: Visit) -> Response:
    return _show(visit)


def count(visit: Visit) -> Response:
    """For a page that changes pills without being loaded again."""
    return PlainTextResponse(str(visit.standing().changes or ""))


def preview(visit: Visit) -> Response:
    """The suggested message for what is ticked now, and what else that would commit."""
    choice, chosen = Choice(visit.covered), _chosen(visit)
    return visit.show(
        "changes_preview.html", suggested=choice.suggested_message(chosen), brought=choice.brought_by(chosen)
    )


def commit(visit: Visit) -> Response:
    _, chosen = visit.language.gettext, _chosen(visit)
    if not chosen:
        return _show(visit, 422, trouble=_("Nothing is selected. Tick at least one item."))
    try:
        notice = _commit_once(visit, chosen)
    except _Unwarned:
        trouble = _("Nothing was committed yet, since unticked changes would go too. They are named above the button.")
        return _show(visit, 409, trouble=trouble)
    except seen.OtherBranch as error:
        return _show(visit, 409, error=error)
    except Stale:
        trouble = _("These changes are no longer as this page showed them, so nothing was committed. Look again.")
        return _show(visit, 409, trouble=trouble)
    except Unfinished as error:
        trouble = _("Git is in the middle of a {operation}. Finish or abort that first.", operation=error.operation)
        return _show(visit, 409, trouble=trouble)
    except Refused as error:
        trouble = _("Git or one of its hooks refused the commit. It said:")
        return _show(visit, 409, trouble=trouble, output=error.output, hooks_ran=True)
    except Unfit as error:
        return _show(visit, 422, trouble=_("Nothing was committed."), problems=[error.problem])
    except PillboxError as error:
        return _show(visit, failures.STATUS[error.code], error=error)
    return visit.announce(notice, then=f"{visit.base}/changes")


def _commit_once(visit: Visit, chosen: dict[str, str]) -> Notice:
    notices = visit.site.notices
    with visit.site.committing:
        if notice := notices.earlier_answer(visit.fingerprint):
            return notice
        covered = visit.covered
        for member in covered.members:
            seen.require_branch(member.bottle, visit.given.get("branch", ""))
        choice = Choice(covered)
        choice.require_seen(chosen)
        if {row.key for row in choice.brought_by(chosen)}.difference(visit.given.getlist("warned")):
            raise _Unwarned
        done = choice.commit(chosen, _own_message(visit))
        names = tuple(map(visit.site.workspace.name, choice.bottles_of(chosen)))
        notice = Notice(_report(visit, done), bottles=names, commit_url=visit.commit_url(done.commit or ""))
        bottle = covered.members[0].bottle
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


def _show(visit: Visit, status: int = 200, *, hooks_ran: bool = False, **trouble: object) -> Response:
    """After a refusal, the message stays, and so does the tick on each change that is still as it was."""
    values: dict[str, object] = {"trouble": "", "output": "", "problems": [], "error": None} | trouble
    if visit.history.repository() is None:
        return visit.show("changes.html", status, rows=None, left_out=[], rewritten=[], **values)
    covered = visit.covered
    choice = Choice(covered)
    rows = list(islice(choice.rows.values(), _MOST_SHOWN))
    versions = {row.key: row.version for row in rows}
    is_first_look = visit.request.method != "POST"
    chosen = versions if is_first_look else _chosen(visit)
    ticked = [key for key, version in versions.items() if chosen.get(key) == version]
    suggested = choice.suggested_message(ticked)
    return visit.show(
        "changes.html",
        status,
        choice=choice,
        rows=rows,
        sections=[list(together) for _, together in groupby(rows, lambda row: (row.member, row.group))],
        ticked=ticked,
        brought=choice.brought_by(ticked),
        rewritten=[row for row in rows if hooks_ran and row.key in chosen and row.key not in ticked],
        left_out=nested.left_out(covered),
        not_shown=len(choice.rows) - len(rows),
        suggested=suggested,
        message=_own_message(visit) or suggested,
        longest_message=LONGEST_MESSAGE,
        **values,
    )
