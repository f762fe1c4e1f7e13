"""Discard, restore, confirm, close and purge, for one id or many, each with its way back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from starlette.responses import HTMLResponse, Response

from pillbox.errors import invalid
from pillbox.review import journal, pruning
from pillbox.review.journal import CannotUndo
from pillbox.review.pruning import NoneKept, NotDiscarded, Outcome, Selection
from pillbox.review.seen import NotAsSeen, OtherBranch
from pillbox.store.bottle import Bottle
from pillbox.web.notices import Notice, Offer
from pillbox.web.pages.visit import Visit


def discard(visit: Visit) -> Response:
    def describe(outcome: Outcome) -> Notice:
        text = visit.language.gettext("Discarded {what}.", what=_named(visit, outcome))
        revived = [pill.title for chosen in outcome.chosen for pill in chosen.revived]
        if not revived:
            return Notice(text, outcome.journals)
        if len(revived) == 1:
            warning = visit.language.gettext("The older {title} is live again.", title=_quoted(revived[0]))
        else:
            warning = visit.language.gettext("{n} older ones are live again.", n=visit.language.number(len(revived)))
        return Notice(f"{text} {warning}", outcome.journals, _offer_to_discard_revived(visit, outcome))

    try:
        return _act(visit, partial(pruning.discard, keep_one="keep_none" not in visit.given), describe)
    except NoneKept as refusal:
        return visit.announce(_ask_to_keep_none(visit, refusal))


def restore(visit: Visit) -> Response:
    def describe(outcome: Outcome) -> Notice:
        return Notice(visit.language.gettext("Restored {what}.", what=_named(visit, outcome)), outcome.journals)

    return _act(visit, pruning.restore, describe)


def confirm(visit: Visit) -> Response:
    def describe(outcome: Outcome) -> Notice:
        if not outcome.pills:
            raise invalid("Only pills can be confirmed. Select at least one.")
        return Notice(visit.language.gettext("Confirmed {what}.", what=_named(visit, outcome)), outcome.journals)

    reason = visit.given.get("reason", "")
    return _act(visit, partial(pruning.confirm, reason=reason, as_distinct="distinct" in visit.given), describe)


def close(visit: Visit) -> Response:
    def describe(outcome: Outcome) -> Notice:
        if not outcome.prescriptions:
            raise invalid("Only prescriptions can be closed. Select at least one.")
        return Notice(visit.language.gettext("Closed {what}.", what=_named(visit, outcome)), outcome.journals)

    return _act(visit, pruning.close, describe)


def ask_to_purge(visit: Visit) -> Response:
    _require_ids(visit)
    try:
        # This page shows them as they are now, and the purge is held to that.
        outcome = pruning.purge_discarded({visit.store: dict.fromkeys(visit.given.getlist("id"), ())}, dry_run=True)
    except NotDiscarded as refusal:
        return _refused(visit, _not_discarded(visit, refusal))
    return visit.show("purge.html", pills=outcome.pills, prescriptions=outcome.prescriptions)


def purge(visit: Visit) -> Response:
    def describe(outcome: Outcome) -> Notice:
        return Notice(visit.language.gettext("Purged {what}.", what=_named(visit, outcome)))

    return _act(visit, pruning.purge_discarded, describe, then=f"{visit.base}/archive")


def offer_undo(visit: Visit) -> Response:
    """An action's notice again, for the pages that follow it, as long as the files are as it left them."""
    notice = visit.site.notices.get(visit.given.get("key", ""))
    if notice and notice.undo and all(each.still_stands() for each in notice.undo):
        return visit.show("notice.html", notice=notice, back=visit.back)
    return HTMLResponse("")


def undo(visit: Visit) -> Response:
    _ = visit.language.gettext
    notice = visit.site.notices.get(visit.given.get("key", ""))
    if notice is None or not notice.undo:
        return _refused(visit, _("That can no longer be undone here. What was discarded is in the archive."), 404)
    try:
        journal.undo(notice.undo)
    except CannotUndo as refusal:
        return _refused(visit, _("Nothing was undone.") + " " + _why_not_undone(visit, refusal))
    return visit.announce(Notice(_("Undone."), bottles=notice.bottles))


def _act(
    visit: Visit, action: Callable[[Selection], Outcome], describe: Callable[[Outcome], Notice], then: str | None = None
) -> Response:
    """A request that comes twice, as from a double click, acts once and gets the same answer both times."""
    _require_ids(visit)
    if not visit.screen.has_versions():
        reason = visit.language.gettext("Nothing was done, because the form does not say what it showed. Look again.")
        return _refused(visit, reason)
    notices, selection = visit.site.notices, visit.screen.selection()
    try:
        with journal.locked(selection):
            notice = notices.earlier_answer(visit.fingerprint)
            if notice is None:
                outcome = action(selection)
                notice = replace(describe(outcome), bottles=_bottles_of(selection))
                notices.note_answer(visit.fingerprint, notice, partial(pruning.still_stands, outcome))
    except OtherBranch as refusal:
        return _refused(visit, visit.language.message(refusal.message))
    except NotAsSeen as refusal:
        return _refused(visit, visit.language.gettext("Nothing was done.") + " " + _what_changed(visit, refusal))
    except NotDiscarded as refusal:
        return _refused(visit, _not_discarded(visit, refusal))
    return visit.announce(notice, then=then)


def _bottles_of(selection: Selection) -> tuple[str, ...]:
    return tuple(store.name() for store in selection if isinstance(store, Bottle))


def _require_ids(visit: Visit) -> None:
    if not visit.given.getlist("id"):
        raise invalid("Nothing is selected. Tick at least one item.")


def _offer_to_discard_revived(visit: Visit, outcome: Outcome) -> Offer:
    screen, fields = visit.screen, []
    for chosen in outcome.chosen:
        bottle = screen.bottle_of(chosen.store)
        for pill in chosen.revived:
            fields += [("id", screen.name(pill, bottle)), screen.version(pill, bottle)]
    total = sum(len(chosen.revived) for chosen in outcome.chosen)
    return Offer(visit.language.ngettext("Discard it too", "Discard them too", total), f"{visit.base}/discard", fields)


def _ask_to_keep_none(visit: Visit, refusal: NoneKept) -> Notice:
    _ = visit.language.gettext
    titles = ", ".join(map(_quoted, refusal.titles[:6])) + (", …" if refusal.titles[6:] else "")
    text = _(
        "Nothing is discarded yet. Of these duplicates or rivals, none would be left: {titles}.",
        titles=titles,
    )
    fields = [(name, value) for name, value in visit.given.multi_items() if name != "back"]
    return Notice(text, offer=Offer(_("Discard anyway"), visit.path, [*fields, ("keep_none", "on")]))


def _refused(visit: Visit, reason: str, status: int = 409) -> Response:
    return visit.show("not_done.html", status, reason=reason)


def _what_changed(visit: Visit, refusal: NotAsSeen) -> str:
    _, title = visit.language.gettext, _quoted(refusal.title)
    match refusal.change:
        case "text":
            return _("{title} has changed since the page showed it.", title=title)
        case "state":
            return _("{title}, or one that competes with it, was discarded, restored or replaced.", title=title)
        case "neighbour":
            return _("What was shown beside {title} has changed, or is no longer live.", title=title)
        case "code":
            return _("The code that {title} cites, or its flag, has changed since the page showed it.", title=title)
        case "prescription":
            return _("{title} or its pills have changed since the page showed it.", title=title)
        case "gone":
            return _("{title} is no longer here. It may have been purged, or be on another branch.", title=title)


def _why_not_undone(visit: Visit, refusal: CannotUndo) -> str:
    _ = visit.language.gettext
    match refusal.reason:
        case "branch":
            return _("That was done on the branch {name}. Check it out, and undo again.", name=refusal.what)
        case "changed":
            return _("{path} has changed since, perhaps by an edit, a checkout or a stash.", path=refusal.what)
        case "gone":
            return _("{path} is gone, perhaps by a purge, a checkout or a stash.", path=refusal.what)


def _not_discarded(visit: Visit, refusal: NotDiscarded) -> str:
    return visit.language.gettext(
        "“{title}” is not discarded, so nothing was purged. Discard it first.", title=refusal.title
    )


def _quoted(title: str) -> str:
    return f"“{title}”" if len(title) <= 70 else f"“{title[:69]}…”"


def _named(visit: Visit, outcome: Outcome) -> str:
    language, pills, prescriptions = visit.language, outcome.pills, outcome.prescriptions
    titles = [pill.title for pill in pills] + [prescription.title for prescription in prescriptions]
    if len(titles) == 1:
        return _quoted(titles[0])
    if not visit.name:
        return language.ngettext("{n} capsule", "{n} capsules", len(pills))
    parts = [
        language.ngettext("{n} pill", "{n} pills", len(pills)) if pills else "",
        language.ngettext("{n} prescription", "{n} prescriptions", len(prescriptions)) if prescriptions else "",
    ]
    return language.gettext(" and ").join(filter(None, parts))
