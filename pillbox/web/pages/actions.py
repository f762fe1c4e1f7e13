"""Discard, restore, confirm, close and purge, for one id or many, each with its way back."""

from starlette.responses import Response

from pillbox.errors import PillboxError, invalid
from pillbox.operations import pruning
from pillbox.operations.pruning import Chosen, NotDiscarded
from pillbox.web.pages.visit import Visit


def discard(visit: Visit) -> Response:
    chosen = pruning.discard(visit.store, _ids(visit))
    return visit.done(visit.language.say("Discarded {what}.", what=_named(visit, chosen)), chosen.undo)


def restore(visit: Visit) -> Response:
    chosen = pruning.restore(visit.store, _ids(visit))
    return visit.done(visit.language.say("Restored {what}.", what=_named(visit, chosen)), chosen.undo)


def confirm(visit: Visit) -> Response:
    chosen = pruning.confirm(visit.bottle, _ids(visit))
    if not chosen.pills:
        raise invalid(visit.language.say("Only pills can be confirmed. Select at least one."))
    return visit.done(visit.language.say("Confirmed {what}.", what=_named(visit, chosen)), chosen.undo)


def close(visit: Visit) -> Response:
    chosen = pruning.close(visit.bottle, _ids(visit))
    if not chosen.prescriptions:
        raise invalid(visit.language.say("Only prescriptions can be closed. Select at least one."))
    return visit.done(visit.language.say("Closed {what}.", what=_named(visit, chosen)), chosen.undo)


def ask_to_purge(visit: Visit) -> Response:
    chosen = _purge(visit, dry_run=True)
    return visit.show("purge.html", pills=chosen.pills, prescriptions=chosen.prescriptions)


def purge(visit: Visit) -> Response:
    text = visit.language.say("Purged {what}.", what=_named(visit, _purge(visit, dry_run=False)))
    return visit.done(text, then=f"{visit.base}/archive")


def undo(visit: Visit) -> Response:
    notice = visit.site.notices.take(visit.given.get("key", ""))
    if notice is None or not notice.undo:
        message = visit.language.say("That can no longer be undone here. What was discarded is in the archive.")
        raise PillboxError("not_found", message)
    pruning.undo(notice.undo)
    return visit.done(visit.language.say("Undone."))


def _ids(visit: Visit) -> list[str]:
    if ids := visit.given.getlist("id"):
        return ids
    raise invalid(visit.language.say("Nothing is selected. Tick at least one item."))


def _purge(visit: Visit, *, dry_run: bool) -> Chosen:
    try:
        return pruning.purge_discarded(visit.store, _ids(visit), dry_run=dry_run)
    except NotDiscarded as refusal:
        message = visit.language.say(
            "“{title}” is not discarded, so nothing was purged. Discard it first.", title=refusal.title
        )
        raise PillboxError(refusal.code, message) from refusal


def _named(visit: Visit, chosen: Chosen) -> str:
    language, pills, prescriptions = visit.language, chosen.pills, chosen.prescriptions
    titles = [pill.title for pill in pills] + [prescription.title for prescription in prescriptions]
    if len(titles) == 1:
        return f"“{titles[0]}”" if len(titles[0]) <= 70 else f"“{titles[0][:69]}…”"
    if not visit.name:
        return language.count("{n} capsule", "{n} capsules", len(pills))
    parts = [
        language.count("{n} pill", "{n} pills", len(pills)) if pills else "",
        language.count("{n} prescription", "{n} prescriptions", len(prescriptions)) if prescriptions else "",
    ]
    return language.say(" and ").join(filter(None, parts))
