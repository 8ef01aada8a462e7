"""Days and times as people write them, in any language of the catalogue."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from scrubjay_bot.translations import languages, listed

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

_ANY_DAY = datetime.fromisoformat("2000-01-01")
_BARE_DAY = re.compile(r"(\d{1,2})(?:st|nd|rd|th|\.|go)?")
_BARE_HOUR = re.compile(r"(\d{1,2})(?:h|[.h](\d\d))?")


@dataclass(frozen=True)
class When:
    at: datetime
    """On the writer's own clock, with no zone. For a day, week or month, its start."""
    exact: bool
    """A time of day was given."""


@cache
def _basic_forms() -> dict[str, str]:
    """The library knows a weekday only in the dictionary's form."""
    lines = (line for language in languages() for line in listed(language, "inflected dates"))
    return {form.strip(): basic.strip() for form, _, basic in (s.partition("=") for s in lines)}


def _parser(now: datetime, looking: str) -> "DateDataParser":
    from dateparser.date import DateDataParser

    return DateDataParser(
        languages=list(languages()),
        settings={
            "RELATIVE_BASE": now,
            "PREFER_DATES_FROM": "future" if looking == "ahead" else "past",
            "PREFER_DAY_OF_MONTH": "first",
            "DATE_ORDER": "DMY",
            "RETURN_TIME_AS_PERIOD": True,
            "PARSERS": ["relative-time", "absolute-time"],
        },
    )


def when(phrase: str, now: datetime, looking: Literal["ahead", "back"] = "ahead") -> When | None:
    """`now` is on the writer's own clock, with no zone."""
    from dateutil.relativedelta import relativedelta

    phrase = " ".join(_basic_forms().get(word, word) for word in phrase.lower().split())
    # The library would read 4.01 as a time of day.
    phrase = re.sub(r"^\d{1,2}\.\d\d$", r"\g<0>.", phrase)
    try:
        found = _parser(now.replace(second=0, microsecond=0), looking).get_date_data(phrase)
    except (OverflowError, ValueError):
        return None
    if (at := found.date_obj) is None:
        return None
    if found.period in ("time", "part_of_day"):
        return When(at, exact=True)
    at = at.replace(hour=0, minute=0, second=0, microsecond=0)
    # "Next week" and "this month" name a span, where "two weeks" counts from today.
    if looking == "back" and found.period in ("week", "month"):
        at -= timedelta(at.weekday() if found.period == "week" else at.day - 1)
    if _BARE_DAY.fullmatch(phrase) and (at < now) == (looking == "ahead"):
        at += relativedelta(months=1 if looking == "ahead" else -1)
    return When(at, exact=False)


def is_bare_day(phrase: str) -> bool:
    """As the "4" of "4 to 8 January"."""
    return bool(_BARE_DAY.fullmatch(phrase.lower()))


@lru_cache(10_000)
def is_when(phrase: str) -> bool:
    return bool(_BARE_HOUR.fullmatch(phrase) or when(phrase, _ANY_DAY))


def time_of_day(phrase: str) -> time | None:
    if bare := _BARE_HOUR.fullmatch(phrase):
        hour, minute = int(bare[1]), int(bare[2] or 0)
        return time(hour % 24, minute) if hour <= 24 and minute < 60 else None
    found = when(phrase, _ANY_DAY)
    return found.at.time() if found and found.exact else None
