"""What a person has set for themselves: language, time zone, quiet hours and leave."""

from dataclasses import dataclass
from datetime import datetime, time

from scrubjay_storage.database import Transaction, from_json


@dataclass(frozen=True)
class Preferences:
    time_zone: str | None = None
    language: str | None = None
    language_chosen: bool = False
    """If not, it follows what they write."""
    quiet_from: time | None = None
    quiet_until: time | None = None
    away_from: datetime | None = None
    away_until: datetime | None = None
    stand_in_id: int | None = None
    stand_in: str | None = None


def own(tx: Transaction) -> Preferences:
    return from_json(Preferences, tx.call("own_preferences") or {})


def set_language(tx: Transaction, language: str, *, chosen: bool) -> None:
    tx.execute(
        "insert into languages select person, %(language)s, %(chosen)s"
        " from current_person() as person where person is not null"
        " on conflict (person_id) do update set language = %(language)s, chosen = %(chosen)s",
        {"language": language, "chosen": chosen},
    )


def set_quiet_hours(
    tx: Transaction, start: time | None, end: time | None, zone: str | None
) -> None:
    tx.call("set_own_quiet_hours", start, end, zone)


def set_absence(
    tx: Transaction, start: datetime | None, until: datetime | None, stand_in: int | None
) -> None:
    tx.call("set_own_absence", start, until, stand_in)


def member_called(tx: Transaction, name: str) -> int:
    return int(tx.call("member_called", name))
