"""The bot's own words, in the language and time zone of whoever reads them.

English stands in the code. Every other language is one gettext file in `locales/`.
"""

import gettext
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

if TYPE_CHECKING:
    from babel.messages import Catalog

ENGLISH = "en"
_BLANK = re.compile(r"\{\d+\}")


@dataclass(frozen=True)
class Locale:
    language: str = ENGLISH
    zone: tzinfo = UTC


_LOCALE = ContextVar("locale", default=Locale())  # noqa: B039 (it is frozen)


def locale() -> Locale:
    return _LOCALE.get()


@contextmanager
def written_for(language: str | None, zone: str | None = None) -> Iterator[None]:
    token = _LOCALE.set(Locale(zone=_zone(zone) or UTC))
    try:
        switch_to(language)
        yield
    finally:
        _LOCALE.reset(token)


def switch_to(language: str | None, zone: str | None = None) -> None:
    """Until the end of the enclosing `written_for`."""
    spoken = language if language and language in languages() else ENGLISH
    _LOCALE.set(Locale(spoken, _zone(zone) or locale().zone))


def _zone(name: str | None) -> tzinfo | None:
    with suppress(ZoneInfoNotFoundError, ValueError):
        return ZoneInfo(name) if name else None
    return None


@cache
def languages() -> tuple[str, ...]:
    names = (file.name for file in files("scrubjay_bot").joinpath("locales").iterdir())
    return (ENGLISH, *sorted(name.removesuffix(".po") for name in names if name.endswith(".po")))


@cache
def catalogue(language: str) -> "Catalog":
    from babel.messages.pofile import read_po

    name = "messages.pot" if language == ENGLISH else f"{language}.po"
    with files("scrubjay_bot").joinpath("locales", name).open("rb") as file:
        return read_po(file)


@cache
def _compiled(language: str) -> gettext.NullTranslations:
    if language == ENGLISH:
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo

    write_mo(compiled := io.BytesIO(), catalogue(language))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


def say(english: str, /, **values: object) -> str:
    return _compiled(locale().language).gettext(english).format(**values)


def say_count(one: str, many: str, count: int, /, **values: object) -> str:
    return _compiled(locale().language).ngettext(one, many, count).format(count=count, **values)


def later(english: str) -> str:
    """Puts a text in the catalogue, for `say` to be given when it is shown."""
    return english


def stored(english: str, *values: object) -> str:
    """For a text that is kept in English, and `translated` for each reader. Blanks are numbered."""
    return english.format(*values)


def translated(english: str, *, refusal: bool = False) -> str:
    """For what was worded before its reader was known: by `stored`, by Postgres or in a refusal.

    Anything else is someone's own words, and stays as it is.
    """
    for pattern, form in _forms(refusal):
        if found := pattern.fullmatch(english):
            values = (_value(value, refusal) for value in found.groups())
            return _compiled(locale().language).gettext(form).format(*values)
    return english


def _value(value: str, refusal: bool) -> str:
    return say("the whole team") if value == "system" else translated(value, refusal=refusal)


@cache
def _forms(refusal: bool) -> list[tuple[re.Pattern[str], str]]:
    """The most exact first."""
    kinds = {"stored", "refusal"} if refusal else {"stored"}
    forms = [str(m.id) for m in catalogue(ENGLISH) if kinds.intersection(m.auto_comments)]
    return [
        (re.compile("(.{0,600}?)".join(map(re.escape, _BLANK.split(form))), re.DOTALL), form)
        for form in sorted(forms, key=len, reverse=True)
    ]


def listed(language: str, name: str) -> list[str]:
    """Lines that a catalogue supplies of its own, rather than translates."""
    message = catalogue(language).get(name, "list")
    return str(message.string or "").splitlines() if message else []


def _local(at: datetime) -> datetime:
    with suppress(OverflowError):
        return at.astimezone(locale().zone)
    return at


def day(at: datetime) -> str:
    # A date that came without a time is kept as midnight in UTC, and is that day everywhere.
    dated = at.utcoffset() == timedelta(0) and at.time() == time()
    return _date(at if dated else _local(at))


def moment(at: datetime) -> str:
    local = _local(at)
    return f"{_date(local)}, {local:%H:%M %Z}"


def _date(at: datetime) -> str:
    if locale().language == ENGLISH:
        return f"{at.day} {at:%b} {at.year}"
    from babel.dates import format_date

    return format_date(at.date(), "long", locale().language)


def duration(span: timedelta) -> str:
    from babel.dates import format_timedelta

    return format_timedelta(span, threshold=1.5, locale=locale().language)
