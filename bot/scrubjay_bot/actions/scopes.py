"""Scopes, their grants and their channels."""

import re
from typing import Final

from scrubjay_bot.actions import validators
from scrubjay_bot.translations import say
from scrubjay_storage import directory, people
from scrubjay_storage.database import Manager, Transaction
from scrubjay_storage.errors import Invalid, NotFound


def add_scope(database: Manager, name: str) -> bool:
    with database.managing() as tx:
        return directory.add_scope(tx, validators.new_scope(name))


def add_members_scope(database: Manager, channel_id: str) -> None:
    """The scope that live capture would give a private channel, with or without that."""
    platform = "discord" if channel_id.isdigit() else "slack"
    _, address = validators.channel(f"{platform}#{channel_id.upper()}")
    with database.managing() as tx:
        if directory.add_scope(tx, name := f"channel/{address.lower()}"):
            scope = directory.scope_id(tx, name)
            directory.follow(tx, platform, "channel", address, scope, "contributor")


def shared_scope(tx: Transaction, name: str) -> int:
    if validators.scope(name).startswith("private/"):
        raise Invalid("A private scope belongs to its person alone.")
    return directory.scope_id(tx, validators.scope(name))


def active_person(tx: Transaction, name: str) -> int:
    person = people.named(tx, name)
    if person.membership == "gone":
        raise Invalid(f"{person.name} is deactivated, or has left the workspace.")
    return person.id


def grant(database: Manager, name: str, scope: str, role: str) -> None:
    with database.managing() as tx:
        directory.grant(tx, active_person(tx, name), shared_scope(tx, scope), role)


def revoke(database: Manager, name: str, scope: str) -> None:
    with database.managing() as tx:
        if not directory.revoke(tx, people.named(tx, name).id, shared_scope(tx, scope)):
            raise NotFound(f"{name} has no grant on {scope}.")


def set_review_channel(database: Manager, scope: str, channel: str | None) -> None:
    platform, channel_id = validators.channel(channel) if channel else (None, None)
    with database.managing() as tx:
        directory.set_review_channel(tx, shared_scope(tx, scope), platform, channel_id)


def set_may_leave(database: Manager, scope: str, allowed: bool) -> None:
    with database.managing() as tx:
        directory.set_may_leave(tx, directory.scope_id(tx, validators.scope(scope)), allowed)


def bind(database: Manager, channel: str, scope: str) -> None:
    with database.managing() as tx:
        directory.bind(tx, *validators.channel(channel), shared_scope(tx, scope))


def unbind(database: Manager, channel: str) -> None:
    with database.managing() as tx:
        if not directory.unbind(tx, *validators.channel(channel)):
            raise NotFound(f"{channel} is not bound to a scope.")


def set_rule(database: Manager, scope: str, rule: str, on: bool) -> None:
    """`rule` is `second-person` or `approved-only`."""
    column: Final = "second_person" if rule == "second-person" else "approved_only"
    with database.managing(long=True) as tx:
        directory.set_rule(tx, shared_scope(tx, scope), column, on)


def follow(database: Manager, scope: str, group: str, role: str | None) -> None:
    """`group` is a private channel, or `discord@ID` for a role. With no role, stops following."""
    if found := re.fullmatch(r"discord@([0-9]{1,20})", group):
        platform, kind, address = "discord", "role", found[1]
    else:
        (platform, address), kind = validators.channel(group), "channel"
    if role == "approver":
        raise Invalid("Joining a channel or role can make someone a contributor at most.")
    with database.managing() as tx:
        if role:
            directory.follow(tx, platform, kind, address, shared_scope(tx, scope), role)
        elif not directory.unfollow(tx, platform, kind, address, shared_scope(tx, scope)):
            raise NotFound(f"{scope} does not follow {group}.")


def opened_to_guest(database: Manager, name: str, scope: str) -> str | None:
    """What a grant would open, if the person is a guest."""
    with database.managing() as tx:
        if people.named(tx, name).membership != "guest":
            return None
        held = directory.contents(tx, shared_scope(tx, scope))
    sources = say(" (from {sources})", sources=", ".join(held.sources)) if held.sources else ""
    return say(
        "{name} is a guest. {scope} holds {documents} documents{sources} and {memories} approved "
        "memories. A grant opens all of it, and all that is added later.",
        name=name,
        scope=scope,
        documents=held.documents,
        sources=sources,
        memories=held.memories,
    )
