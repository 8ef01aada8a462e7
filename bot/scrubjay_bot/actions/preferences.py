"""A person's own language, time zone, quiet hours and leave."""

from dataclasses import replace
from typing import Any

from scrubjay_storage import identity, preferences
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Forbidden
from scrubjay_storage.preferences import Preferences


def own(person: Actor) -> Preferences:
    with person.transaction() as tx:
        return preferences.own(tx)


def change(person: Actor, **changes: Any) -> Preferences:
    """Returns them as they now are."""
    with person.transaction() as tx:
        if not identity.is_known(tx):
            raise Forbidden("I do not know you as one of this team.")
        new = replace(preferences.own(tx), **changes)
        if changes.keys() & {"language", "language_chosen"}:
            preferences.set_language(tx, new.language or "en", chosen=new.language_chosen)
        if changes.keys() & {"quiet_from", "time_zone"}:
            preferences.set_quiet_hours(tx, new.quiet_from, new.quiet_until, new.time_zone)
        if changes.keys() & {"away_until", "stand_in_id"}:
            preferences.set_absence(tx, new.away_from, new.away_until, new.stand_in_id)
        return preferences.own(tx)


def note_language(person: Actor, language: str) -> None:
    """What they wrote in, so that cards come in it too."""
    with person.transaction() as tx:
        preferences.set_language(tx, language, chosen=False)


def member_called(person: Actor, name: str) -> int:
    with person.transaction() as tx:
        return preferences.member_called(tx, name)
