"""Links to pills and prescriptions, as HTML."""

import re
from collections.abc import Sequence
from contextlib import suppress

from markupsafe import Markup, escape

from pillbox.errors import PillboxError
from pillbox.format.mentions import BARE_ID, Mention
from pillbox.model import MAX_TITLE, Pill
from pillbox.safety.hidden import reveal
from pillbox.store import details
from pillbox.store.links import Target
from pillbox.web import markup
from pillbox.web.language import Language
from pillbox.web.markup import Allowance
from pillbox.web.place import Place

_MOST_SUCCESSORS = 5
_BRACKETED_ID = re.compile(rf"\[\[((?:<mark>)?({BARE_ID.pattern})(?:</mark>)?)\]\]")


class Linker:
    """For one request."""

    def __init__(self, place: Place, language: Language) -> None:
        self._place = place
        self._language = language

    def content(self, pill: Pill) -> Markup:
        """A pill's Markdown."""

        def resolve(found: list[Mention]) -> dict[Mention, markup.Destination]:
            return {
                mention: markup.Destination(self._url(target), _title(target), self._remarks(target))
                for mention, target in self._follow(found, pill).items()
            }

        return markup.markdown(pill.content, resolve)

    def link(self, target: Target) -> Markup:
        return Markup('<a href="{}">{}</a>').format(self._url(target), reveal(_title(target))) + self._remarks(target)

    def message(self, text: str) -> Markup:
        """Each id is followed by its title. The id stays, since the message may ask the reader to type it."""
        html = _escaped(text)
        return self._with_links(html, self._named_in(html), "{id} ({link})")

    def snippet(self, text: str) -> Markup:
        """Each id gives way to its title. `text` is plain, or HTML with no tag but `mark`."""
        html = _escaped(text)
        targets = self._named_in(html)
        html = _BRACKETED_ID.sub(lambda match: match[1] if match[2] in targets else match[0], html)
        return self._with_links(html, targets, "{link}")

    def _with_links(self, html: str, targets: dict[str, Target], form: str) -> Markup:
        allowance = Allowance(html)

        def linked(id: re.Match[str]) -> str:
            if id[0] not in targets or allowance.is_spent:
                return id[0]
            link = self.link(targets[id[0]])
            allowance.spend(link)
            return form.format(id=id[0], link=link)

        return Markup(BARE_ID.sub(linked, html))

    def _named_in(self, html: str) -> dict[str, Target]:
        found = self._follow([Mention("bare", id) for id in BARE_ID.findall(html)])
        return {mention.written: target for mention, target in found.items()}

    def _follow(self, found: list[Mention], within: Pill | None = None) -> dict[Mention, Target]:
        # The page may be the one that says why the store cannot be opened.
        with suppress(PillboxError):
            return details.follow(self._place.store, found, within) if found else {}
        return {}

    def _url(self, target: Target) -> str:
        place = self._place
        if target.bottle:
            # This also makes the bottle known, without which the server would not open it.
            return f"{place.bottle_url(place.site.workspace.name(target.bottle))}/pills/{target.id}"
        return f"{place.base}/prescriptions/{target.id}" if target.id.startswith("r") else place.pill_url(target.id)

    def _remarks(self, target: Target) -> Markup:
        language = self._language
        remarks = []
        if target.bottle:
            remarks.append(escape(language.gettext("in {bottle}", bottle=reveal(target.bottle.name()))))
        if target.discarded:
            remarks.append(escape(language.gettext("discarded")))
        if target.successors:
            remarks.append(Markup("{} {}").format(language.gettext("superseded by"), self._links(target.successors)))
        return Markup(' <span class="muted">({})</span>').format(Markup("; ").join(remarks)) if remarks else Markup()

    def _links(self, targets: Sequence[Target]) -> Markup:
        link = Markup('<a href="{}">{}</a>')
        links = [link.format(self._url(target), reveal(_title(target))) for target in targets[:_MOST_SUCCESSORS]]
        if left_out := targets[_MOST_SUCCESSORS:]:
            links.append(escape(self._language.gettext("{n} more", n=len(left_out))))
        return Markup(", ").join(links)


def _title(target: Target) -> str:
    """A file that was written by hand can have a title of any length."""
    return target.title if len(target.title) <= MAX_TITLE else f"{target.title[:MAX_TITLE]}…"


def _escaped(text: str) -> str:
    return str(text if isinstance(text, Markup) else escape(reveal(text)))
