"""Times as Pillbox writes them, and as people do: in a header, or among the words of a file that is imported.

dateutil would guess at `01/02/2026` and fill in missing parts, and it knows only English months.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

from pillbox.errors import Message

# A line for each language, in the form that a date takes. Any start of a name will do, if it fits only one month.
_MONTHS = (
    "january february march april may june july august september october november december",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mars april maj juni juli augusti september oktober november desember",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
    "ledna února března dubna května června července srpna září října listopadu prosince",
    "januára februára marca apríla mája júna júla augusta septembra októbra novembra decembra",
    "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    "januari februari maret april mei juni juli agustus september oktober november desember",
)
_SHORTEST_MONTH = 3
_LONGEST_TEXT = 200

# These are left uncompiled, since a header nearly always has an ISO time.
_FILLER = (
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|of|del?|at|utc|gmt)\b"
    r"|(?<=\d)(?:st|nd|rd|th|er|º| ?[年月日년월일])"
)
_CLOCK = r"t?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.? ?m\b\.?)?"
_ZONE = r"(?:^|\s)\s*(?:z|(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?(?: \(?[a-z]{3,5}\)?)?)\s*$"
_WORD = r"[^\W\d_]{3,12}"
_ORDINAL = r"(?<!\d)\d\d?(?:st|nd|rd|th|er|[.º°])?"
_YEAR_FIRST = r"\d{4}(?:[-/]| ?[年년.] ?)\d\d?(?:[-/]| ?[月월.] ?)\d\d?(?: ?[日일])?"
# Not the year that starts another date, as in `ADR 12 accepted 2024-03-15`.
_LAST_YEAR = rf"(?!{_YEAR_FIRST})\d{{4}}"
_AMONG_WORDS = (
    rf"(?i){_YEAR_FIRST}"
    r"|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|{_ORDINAL}[ -]?(?:of |de )?{_WORD}[ ,.-]+(?:del? )?{_LAST_YEAR}"
    rf"|{_WORD}[ .-]+{_ORDINAL}[ ,-]+{_LAST_YEAR}"
)

# `fromisoformat` alone is too willing: it takes any character for the T, and `10.04` for ten o'clock.
_ISO = re.compile(r"\d{4}-?(?:\d\d-?\d\d|W\d\d-?\d)(?:[Tt ](?!\d\d[.,]).+)?")


class BadDate(ValueError):
    """The `reason` goes on a sentence that starts with the date."""

    def __init__(self, reason: Message) -> None:
        self.reason = reason
        super().__init__(reason)


def now() -> datetime:
    return datetime.now(UTC)


def write_time(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def is_iso(text: str) -> bool:
    return _iso(text) is not None


def read_time(text: str) -> datetime:
    """A time in UTC, to the second. Raises `BadDate`, also for one that could be read in two ways."""
    try:
        moment = _iso(text) or _spelled(text[:_LONGEST_TEXT].lower())
        return moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).astimezone(UTC)
    except BadDate:
        raise
    except (ValueError, OverflowError):
        raise BadDate(Message("is not a date")) from None


def find_all(text: str) -> list[str]:
    """What looks like a date among these words, as it is spelled there."""
    return re.findall(_AMONG_WORDS, text[:_LONGEST_TEXT])


def find(text: str) -> str:
    """The first of `find_all`, or the empty string."""
    return next(iter(find_all(text)), "")


def in_numbers(text: str) -> str:
    """The text with each date that can be read, such as `15. März 2024`, written like `2024-03-15`."""

    def rewritten(found: re.Match[str]) -> str:
        with suppress(BadDate):
            return read_time(found[0]).date().isoformat()
        return found[0]

    return re.sub(_AMONG_WORDS, rewritten, text)


def without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))


def _iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if _ISO.fullmatch(text) else None
    except ValueError:
        return None


def _spelled(text: str) -> datetime:
    # Seconds or milliseconds since 1970.
    if re.fullmatch(r"1\d{9}(?:\d{3}|\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    hour = minute = second = 0
    zone = UTC
    if clock := re.search(rf"(?<![a-z+]){_CLOCK}", text):
        hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
        if clock[4] and hour <= 12:
            hour = hour % 12 + (12 if clock[4] == "p" else 0)
        rest = text[clock.end() :]
        if offset := re.search(_ZONE, rest):
            shift = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
            zone = timezone(-shift if offset[1] == "-" else shift)
            rest = rest[: offset.start()]
        text = f"{text[: clock.start()]} {rest}"
    year, month, day = _day(re.findall(r"\d+|[^\W\d]+", re.sub(_FILLER, " ", without_accents(text))))
    return datetime(year, month, day, hour, minute, second, tzinfo=zone)


def _day(parts: list[str]) -> tuple[int, int, int]:
    """The year, the month and the day."""
    numbers = [int(part) for part in parts if part.isdecimal()]
    months = [_month(part) for part in parts if not part.isdecimal()]
    if len(parts) != 3 or len(months) > 1:
        raise ValueError
    if max(numbers[0], numbers[-1]) < 1000:
        raise BadDate(Message("is ambiguous without a four-digit year"))
    if months:
        return max(numbers), months[0], min(numbers)
    first, second, third = numbers
    if first >= 1000:
        return first, second, third
    if first != second and max(first, second) <= 12:
        raise BadDate(Message("is ambiguous: the day or the month may come first"))
    return third, min(first, second), max(first, second)


def _month(word: str) -> int:
    fitting = {number for name, number in _month_numbers().items() if name.startswith(word)}
    if len(word) < _SHORTEST_MONTH or len(fitting) != 1:
        raise ValueError
    return fitting.pop()


@cache
def _month_numbers() -> dict[str, int]:
    return {without_accents(name): number for line in _MONTHS for number, name in enumerate(line.split(), 1)}
