"""The edit form. Whatever goes wrong, it comes back with what was typed."""

import secrets
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

from starlette.responses import RedirectResponse, Response

from pillbox.errors import PillboxError
from pillbox.format import fields
from pillbox.format.text import listed, trim, unix_lines
from pillbox.model import Pill, Saved
from pillbox.review import forms, overviews
from pillbox.review.forms import ChangedMeanwhile, CheckedTooEarly, Draft
from pillbox.web import differences, failures
from pillbox.web.pages.visit import Visit

# Matches no value, so that a save which differs from the file in this field is a conflict.
_UNKNOWN = "x"

_MOST_PASSAGES = 50


class Opening(NamedTuple):
    """`key` tells one opening of a form from another. `digests` are those of its draft."""

    key: str
    digests: tuple[str, ...]

    @classmethod
    def of(cls, draft: Draft) -> Self:
        return cls(secrets.token_hex(6), forms.digests(draft))

    @classmethod
    def parse(cls, written: str) -> Self | None:
        key, *digests = written.split(".")
        return cls(key, tuple(digests)) if len(digests) == len(forms.blank()) else None

    def shown_again(self, draft: Draft) -> "Opening":
        """For the same form, loaded again with `draft`. A field that has changed may hold either value."""
        if self.digests == forms.digests(draft):
            return self
        pairs = zip(self.digests, forms.digests(draft), strict=True)
        return Opening(secrets.token_hex(6), tuple(old if old == new else _UNKNOWN for old, new in pairs))

    def __str__(self) -> str:
        return ".".join([self.key, *self.digests])


@dataclass(frozen=True)
class _Form:
    """`opening` and `commit` say what the draft began from."""

    draft: Draft
    opening: Opening | None = None
    commit: str = ""
    flagged: bool = False
    checked: bool = False


def form(visit: Visit) -> Response:
    commit = visit.screen.commit()
    pill = visit.store.read(visit.id)
    draft, earlier = forms.draft_of(pill), _opening(visit)
    opening = earlier.shown_again(draft) if earlier else Opening.of(draft)
    if not earlier and "text/html" in visit.request.headers.get("accept", ""):
        return RedirectResponse(visit.url(opened=str(opening)), 303)
    return _show(visit, _Form(draft, opening, commit, flagged=forms.is_flagged(pill)))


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
        if sent.opening is None:
            # Nothing says what the writer saw, so they compare their text with the file's before it is saved.
            pill = visit.store.read(visit.id)
            return _show(visit, _begun_from(pill, replace(sent, checked=False)), theirs=pill, has_no_version=True)
        saved = forms.save(
            visit.store,
            visit.id,
            sent.draft,
            opened_with=sent.opening.digests,
            checked=sent.checked,
            commit=sent.commit,
        )
    except ChangedMeanwhile as conflict:
        again = _begun_from(conflict.theirs, replace(sent, draft=conflict.merged))
        if isinstance(conflict, CheckedTooEarly):
            return _show(visit, replace(again, commit=visit.screen.commit(), checked=False), check_again=True)
        return _show(visit, again, theirs=conflict.theirs)
    except Exception as error:  # noqa: BLE001
        return _show(visit, sent, error=failures.foreseen(error))
    visit.site.saved_forms.put(sent.opening.key, forms.digests(sent.draft))
    return _saved(visit, saved, confirmed=sent.checked)


def _begun_from(pill: Pill, form: _Form) -> _Form:
    """The form, now based on the file's version: once the writer has seen both, the next save is meant."""
    return replace(form, opening=Opening.of(forms.draft_of(pill)))


def _opening(visit: Visit) -> Opening | None:
    """A form that has been saved, and is used again after Back, goes on from what it saved."""
    opening = Opening.parse(visit.given.get("opened", ""))
    return opening and opening._replace(digests=visit.site.saved_forms.get(opening.key) or opening.digests)


def _sent(visit: Visit) -> _Form:
    given = visit.given
    draft = forms.blank() | {"title": given.get("title", ""), "content": trim(unix_lines(given.get("content", "")))}
    for field, _setting in _keys(visit):
        draft[field.name] = _value(field, given.get(field.name))
    return _Form(
        draft,
        _opening(visit),
        given.get("commit", ""),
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
        theirs=theirs,
        check_again=check_again,
        has_no_version=has_no_version,
        passages=list(islice(passages, _MOST_PASSAGES)),
        more_passages=sum(1 for _ in passages),
        contrasted=differences.contrasted,
        # After an error, the store itself may be what is gone.
        compounds=[] if error else overviews.filter_choices(visit.store)["compound"],
    )
