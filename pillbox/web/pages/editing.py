"""The edit form. Whatever goes wrong, it comes back with what was typed."""

from dataclasses import dataclass, replace
from itertools import islice

from starlette.responses import Response

from pillbox.errors import PillboxError
from pillbox.format import fields
from pillbox.format.text import listed, trim, unix_lines
from pillbox.model import Pill, Saved
from pillbox.review import forms, overviews, seen
from pillbox.review.forms import ChangedMeanwhile, CheckedTooEarly, Draft
from pillbox.web import differences, failures
from pillbox.web.pages.visit import Visit

_MOST_PASSAGES = 50


@dataclass(frozen=True)
class _Form:
    """`opened`, `commit` and `on_branch` say what the draft began from. Only the page holds them."""

    draft: Draft
    opened: str = ""
    commit: str = ""
    on_branch: str = ""
    flagged: bool = False
    checked: bool = False


def form(visit: Visit) -> Response:
    commit, branch = visit.screen.commit(), visit.screen.branch()
    pill = visit.store.read(visit.id)
    draft = forms.draft_of(pill)
    return _show(visit, _Form(draft, forms.version(draft), commit, branch, flagged=forms.is_flagged(pill)))


def blank(visit: Visit) -> Response:
    return _show(visit, _Form(forms.blank()))


def add(visit: Visit) -> Response:
    sent = _sent(visit)
    try:
        saved = forms.add(visit.site.capsules, sent.draft)
    except Exception as error:  # noqa: BLE001
        return _show(visit, sent, error=failures.foreseen(error))
    return _saved(visit, saved)


def save(visit: Visit) -> Response:
    sent = _sent(visit)
    try:
        if not forms.is_version(sent.opened):
            # Nothing says what the writer saw, so they compare their text with the file's before it is saved.
            pill, again = visit.store.read(visit.id), replace(sent, on_branch=visit.screen.branch(), checked=False)
            return _show(visit, _begun_from(pill, again), theirs=pill, has_no_version=True)
        seen.require_branch(visit.store, sent.on_branch)
        saved = forms.save(
            visit.store, visit.id, sent.draft, opened_with=sent.opened, checked=sent.checked, commit=sent.commit
        )
    except ChangedMeanwhile as conflict:
        again = _begun_from(conflict.theirs, replace(sent, draft=conflict.merged))
        if isinstance(conflict, CheckedTooEarly):
            return _show(visit, replace(again, commit=visit.screen.commit(), checked=False), check_again=True)
        return _show(visit, again, theirs=conflict.theirs)
    except Exception as error:  # noqa: BLE001
        return _show(visit, sent, error=failures.foreseen(error))
    return _saved(visit, saved, confirmed=sent.checked)


def _begun_from(pill: Pill, form: _Form) -> _Form:
    """The form, now based on the file's version: once the writer has seen both, the next save is meant."""
    return replace(form, opened=forms.version(forms.draft_of(pill)))


def _sent(visit: Visit) -> _Form:
    given = visit.given
    draft = forms.blank() | {"title": given.get("title", ""), "content": trim(unix_lines(given.get("content", "")))}
    for field, _setting in _keys(visit):
        draft[field.name] = _value(field, given.get(field.name))
    return _Form(
        draft,
        given.get("opened", ""),
        given.get("commit", ""),
        given.get("branch", ""),
        flagged="flagged" in given,
        checked=bool(visit.name) and "checked" in given,
    )


def _keys(visit: Visit) -> list[tuple[fields.Field, fields.Setting]]:
    return fields.optional("pill" if visit.name else "capsule")


def _value(field: fields.Field, sent: str | None) -> object:
    if field.type == "flag":
        # A browser leaves out a box that is not ticked.
        return sent is not None
    text = sent or ""
    if field.type == "ids":
        return tuple(text.replace(",", " ").split())
    if field.is_list:
        return tuple(listed(text.split("\n")))
    return text.strip() or field.default


def _saved(visit: Visit, saved: Saved, *, confirmed: bool = False) -> Response:
    _ = visit.language.gettext
    if confirmed:
        text = _("Saved and confirmed.") if saved.changed else _("Confirmed.")
    else:
        text = _("Saved.") if saved.changed else _("Nothing changed.")
    if forms.is_flagged(saved.pill):
        text += " " + _("It is still flagged.")
    if missing := saved.missing_files:
        paths = ", ".join(missing[:5]) + (", …" if missing[5:] else "")
        text += " " + _("Cited, but not in the project: {paths}.", paths=paths)
    if ended := ", ".join(saved.ended_holds):
        text += " " + _("Unlike what it supersedes, it is not shown before: {entries}.", entries=ended)
    if saved.warnings:
        text += " " + _("It cannot be committed yet, because it has hidden text or a credential.")
    if saved.redacted:
        text += " " + _("Credentials were redacted: {kinds}.", kinds=", ".join(saved.redacted))
    return visit.done(text, then=visit.back if visit.given.get("back") else visit.pill_url(saved.pill.id))


def _show(
    visit: Visit,
    form: _Form,
    *,
    error: PillboxError | None = None,
    theirs: Pill | None = None,
    check_again: bool = False,
    has_no_version: bool = False,
) -> Response:
    passages = differences.passages(theirs.content, form.draft["content"]) if theirs else iter(())
    return visit.show(
        "edit.html",
        failures.STATUS[error.code] if error else 409 if theirs or check_again else 200,
        **vars(form),
        keys=_keys(visit),
        error=error,
        theirs=forms.draft_of(theirs) if theirs else None,
        check_again=check_again,
        has_no_version=has_no_version,
        passages=list(islice(passages, _MOST_PASSAGES)),
        more_passages=sum(1 for _ in passages),
        contrasted=differences.contrasted,
        # After an error, the store itself may be what is gone.
        compounds=[] if error else overviews.filter_choices(visit.store)["compound"],
    )
