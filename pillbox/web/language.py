"""The pages' words, numbers and dates in the reader's language.

The wordings are in `locale/`, keyed by the English in the source. Their blanks are those of `str.format`.
The wording of a `Message` may leave a blank out. It may also write `{name:field}` for the label of the field with that
name, and `{strerror:cause}` for what the operating system said, in the reader's language if it is a common cause.
"""

import errno
import io
import os
import re
from dataclasses import dataclass
from datetime import date, datetime
from gettext import GNUTranslations
from pathlib import Path
from string import Formatter

import polib
from markupsafe import Markup, escape

from pillbox.errors import Message
from pillbox.format import dates
from pillbox.format.fields import FIELDS
from pillbox.safety.hidden import reveal

LOCALE = Path(__file__).with_name("locale")

_CODE = re.compile(r"`([^`]+)`")
_LONGEST_ARGUMENT = 2_000
_WISH = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q=([01](?:\.\d*)?))?\s*")

_WORDS_FOR = {
    "field": {
        **{field.name: field.setting.label for field in FIELDS if field.setting},
        "content": Message("Content"),
        "author": Message("Author"),
        "path": Message("File, line or symbol"),
        "query": Message("Search"),
    },
    "cause": {
        os.strerror(errno.EACCES): Message("Permission denied"),
        os.strerror(errno.EPERM): Message("Operation not permitted"),
        os.strerror(errno.ENOSPC): Message("The disk is full"),
        os.strerror(errno.EROFS): Message("The disk is read-only"),
    },
}


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    translations: GNUTranslations
    months: str
    thousands: str

    def gettext(self, text: str, /, **values: object) -> str:
        return self.translations.gettext(text).format(**values)

    def ngettext(self, one: str, many: str, n: int) -> str:
        return self.translations.ngettext(one, many, n).format(n=self.number(n))

    def message(self, text: str) -> Markup:
        """An error or a problem, as HTML with no tag but `code`. Text that is no `Message` stays in its language."""
        if not isinstance(text, Message):
            return self._argument(text)
        # To gettext, the empty text is the key of the file's header.
        wording = self.translations.gettext(text.template) if text.template else ""
        # Backticks count only in the wording: an argument may be anything that a file or a form holds.
        html = _CODE.sub(r"<code>\1</code>", str(escape(reveal(wording))))
        if not text.arguments:
            return Markup(html)
        filled = Markup()
        for literal, name, form, conversion in Formatter().parse(html):
            filled += Markup(literal)
            if name:
                value = text.arguments[name]
                filled += self._argument(repr(value) if conversion else value, form or "")
        return filled

    def _argument(self, value: object, form: str = "") -> Markup:
        if form in _WORDS_FOR:
            value = _WORDS_FOR[form].get(str(value), value)
        if isinstance(value, Message):
            return self.message(value)
        text = self.number(value) if form == "," and isinstance(value, int) else str(value)
        return escape(reveal(text if len(text) <= _LONGEST_ARGUMENT else f"{text[:_LONGEST_ARGUMENT]}…"))

    def number(self, n: int) -> str:
        return f"{n:,}".replace(",", self.thousands)

    def month(self, day: date) -> str:
        return f"{self.months.split()[day.month - 1]} {day.year}"

    def day(self, day: date) -> str:
        return f"{day.day} {self.month(day)}"

    def age(self, moment: datetime) -> str:
        """How long ago, for the last two weeks; otherwise the day."""
        minutes = int((dates.now() - moment).total_seconds() / 60)
        if not 0 <= minutes < 14 * 24 * 60:
            return self.day(moment)
        if minutes >= 24 * 60:
            return self.ngettext("{n} day ago", "{n} days ago", minutes // (24 * 60))
        if minutes >= 60:
            return self.ngettext("{n} hour ago", "{n} hours ago", minutes // 60)
        return self.ngettext("{n} minute ago", "{n} minutes ago", minutes) if minutes else self.gettext("just now")


def _read(code: str) -> GNUTranslations:
    """Compiled in memory, so that the reviewed text is the only copy."""
    return GNUTranslations(io.BytesIO(polib.pofile(str(LOCALE / f"{code}.po")).to_binary()))


ENGLISH = Language("en", _read("en"), "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", ",")
SPANISH = Language("es", _read("es"), "ene feb mar abr may jun jul ago sept oct nov dic", "\N{NO-BREAK SPACE}")
_SPOKEN = {language.code: language for language in (ENGLISH, SPANISH)}


def preferred(accept_language: str) -> Language:
    wishes = filter(None, map(_WISH.fullmatch, accept_language.lower()[:500].split(",")))
    offers = [(float(wish[2] or 1), _SPOKEN[wish[1]]) for wish in wishes if wish[1] in _SPOKEN]
    return max([(0.0, ENGLISH), *offers], key=lambda offer: offer[0])[1]
