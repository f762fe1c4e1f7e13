"""The edit form. Whatever goes wrong, it comes back with what was typed."""

from starlette.responses import Response

from pillbox.errors import PillboxError
from pillbox.files.cleaning import listed
from pillbox.files.text import trim, unix_lines
from pillbox.model import Pill, Saved
from pillbox.operations import browsing, forms
from pillbox.operations.forms import ChangedMeanwhile, Draft
from pillbox.web import failures, markup
from pillbox.web.pages.visit import Visit


def form(visit: Visit) -> Response:
    pill = visit.store.read(visit.id)
    return _form(visit, Draft.of(pill), pill.version, flagged=forms.is_flagged(pill))


def blank(visit: Visit) -> Response:
    return _form(visit, Draft(), "")


def add(visit: Visit) -> Response:
    draft = _sent(visit)
    try:
        saved = visit.site.capsules.store(
            draft.title, draft.content, compound=draft.compound, supersedes=draft.supersedes, pinned=draft.pinned
        )
    except PillboxError as error:
        return _form(visit, draft, "", error=error)
    return _saved(visit, saved)


def save(visit: Visit) -> Response:
    draft, version = _sent(visit), visit.given.get("version", "")
    flagged, checked = "flagged" in visit.given, bool(visit.name) and "checked" in visit.given
    try:
        saved = forms.save(visit.store, visit.id, draft, version, checked=checked)
    except ChangedMeanwhile as conflict:
        # With the new version: having seen both, the next save is meant.
        return _form(visit, draft, conflict.theirs.version, flagged=flagged, checked=checked, theirs=conflict.theirs)
    except PillboxError as error:
        return _form(visit, draft, version, flagged=flagged, checked=checked, error=error)
    return _saved(visit, saved, confirmed=checked)


def _sent(visit: Visit) -> Draft:
    given = visit.given
    return Draft(
        title=given.get("title", ""),
        content=trim(unix_lines(given.get("content", ""))),
        compound=given.get("compound", "").strip() or "note",
        files=tuple(listed(given.get("files", "").split("\n"))) if visit.name else (),
        supersedes=tuple(given.get("supersedes", "").replace(",", " ").split()),
        pinned="pinned" in given,
    )


def _saved(visit: Visit, saved: Saved, *, confirmed: bool = False) -> Response:
    say = visit.language.say
    if confirmed:
        text = say("Saved and confirmed.") if saved.changed else say("Confirmed.")
    else:
        text = say("Saved.") if saved.changed else say("Nothing changed.")
    if forms.is_flagged(saved.pill):
        text += " " + say("It is still flagged.")
    if saved.redacted:
        text += " " + say("Credentials were redacted: {kinds}.", kinds=", ".join(saved.redacted))
    return visit.done(text, then=visit.back if visit.given.get("back") else visit.pill_url(saved.pill.id))


def _form(
    visit: Visit,
    draft: Draft,
    version: str,
    *,
    flagged: bool = False,
    checked: bool = False,
    error: PillboxError | None = None,
    theirs: Pill | None = None,
) -> Response:
    return visit.show(
        "edit.html",
        failures.STATUS[error.code] if error else 409 if theirs else 200,
        draft=draft,
        version=version,
        flagged=flagged,
        checked=checked,
        error=error,
        theirs=theirs,
        contrasted=markup.contrasted,
        # After an error, the store itself may be what is gone.
        compounds=[] if error else browsing.filter_choices(visit.store)["compound"],
    )
