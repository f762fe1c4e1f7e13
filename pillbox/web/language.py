"""The pages' words, numbers and dates in the reader's language. English text is the key to the others."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from pillbox.format import dates


class Said(str):
    """Words that are in the reader's language already, and so need no rewording."""


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    words: Mapping[str, str]
    months: str
    thousands: str

    def gettext(self, text: str, /, **values: object) -> str:
        return Said(self.words.get(text, text).format(**values))

    def ngettext(self, one: str, many: str, n: int) -> str:
        return self.gettext(one if n == 1 else many, n=self.number(n))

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

    def change(self, description: str) -> str:
        """What `upkeep.log` says of a commit, such as "revised title, content"."""
        return re.sub(
            r"discarded with its prescription|superseded by|\w+",
            lambda word: self.words.get(f"log: {word[0]}", word[0]),
            description,
        )


def _words_in(folder: Path) -> dict[str, str]:
    return {
        text: said for file in sorted(folder.glob("*.json")) for text, said in json.loads(file.read_bytes()).items()
    }


ENGLISH = Language("en", {}, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", ",")
SPANISH = Language(
    "es",
    _words_in(Path(__file__).with_name("spanish")),
    "ene feb mar abr may jun jul ago sept oct nov dic",
    "\N{NO-BREAK SPACE}",
)
_SPOKEN = {language.code: language for language in (ENGLISH, SPANISH)}
_WISH = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q=([01](?:\.\d*)?))?\s*")


def preferred(accept_language: str) -> Language:
    wishes = filter(None, map(_WISH.fullmatch, accept_language.lower()[:500].split(",")))
    offers = [(float(wish[2] or 1), _SPOKEN[wish[1]]) for wish in wishes if wish[1] in _SPOKEN]
    return max([(0.0, ENGLISH), *offers], key=lambda offer: offer[0])[1]
