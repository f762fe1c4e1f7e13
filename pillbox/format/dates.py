"""Times as Pillbox writes them, and as people do."""

import re
from datetime import UTC, datetime, timedelta, timezone

from pillbox.errors import Message

_MONTH_NAMES = (
    "january enero",
    "february febrero",
    "march marzo",
    "april abril",
    "may mayo",
    "june junio",
    "july julio",
    "august agosto",
    "september septiembre",
    "october octubre",
    "november noviembre",
    "december diciembre",
)
_MONTHS = {
    name[:size]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for size in (3, 4, len(name))
}
_FILLER = (
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|of|de|at|utc|gmt)\b"
    r"|(?<=\d)(?:st|nd|rd|th|[年月日])"
)
_CLOCK = r"t?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.? ?m\b\.?)?"
_ZONE = r"(?:^|\s)\s*(?:z|(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?(?: \(?[a-z]{3,5}\)?)?)\s*$"
# `fromisoformat` alone is too willing: it takes any character for the T, and `10.04` for ten o'clock.
_ISO = re.compile(r"\d{4}-?(?:\d\d-?\d\d|W\d\d-?\d)(?:[Tt ](?!\d\d[.,]).+)?")


def now() -> datetime:
    return datetime.now(UTC)


def write_time(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def is_iso(text: str) -> bool:
    return _iso(text) is not None


def _iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if _ISO.fullmatch(text) else None
    except ValueError:
        return None


def read_time(text: str) -> datetime:
    """A time in UTC, to the second. The `ValueError` for a bad or ambiguous one says which it is."""
    try:
        moment = _iso(text) or _spelled(text[:100].lower())
        return moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).astimezone(UTC)
    except _Ambiguous:
        raise
    except (ValueError, OverflowError):
        raise ValueError(Message("is not a date")) from None


class _Ambiguous(ValueError):
    pass


def _spelled(text: str) -> datetime:
    if re.fullmatch(r"1\d{9}(?:\d{3})?", text):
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
    year, month, day = _day(re.findall(r"\d+|[^\W\d]+", re.sub(_FILLER, " ", text)))
    return datetime(year, month, day, hour, minute, second, tzinfo=zone)


def _day(parts: list[str]) -> tuple[int, int, int]:
    numbers = [int(part) for part in parts if part.isdecimal()]
    months = [_MONTHS[part] for part in parts if part in _MONTHS]
    if len(parts) != 3 or len(numbers) + len(months) != 3 or len(months) > 1:
        raise ValueError
    if max(numbers[0], numbers[-1]) < 1000:
        raise _Ambiguous(Message("is ambiguous without a four-digit year"))
    if months:
        return max(numbers), months[0], min(numbers)
    first, second, third = numbers
    if first >= 1000:
        return first, second, third
    if first != second and max(first, second) <= 12:
        raise _Ambiguous(Message("is ambiguous: the day or the month may come first"))
    return third, min(first, second), max(first, second)
