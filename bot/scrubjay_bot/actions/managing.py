"""Scopes, grants, channels, agents and chains."""

import re
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Final

from scrubjay_bot.actions import checks
from scrubjay_storage import blockers, directory, people
from scrubjay_storage.database import Manager, Reader, Transaction
from scrubjay_storage.directory import ChainStep
from scrubjay_storage.errors import Invalid, NotFound

TEAM_CHAIN = "default"
_LONGEST_CHAIN = 20


def add_scope(database: Manager, name: str) -> bool:
    with database.managing() as tx:
        return directory.add_scope(tx, checks.new_scope(name))


def add_members_scope(database: Manager, channel_id: str) -> None:
    """The scope that live capture would give a private channel, with or without that."""
    platform = "discord" if channel_id.isdigit() else "slack"
    _, address = checks.channel(f"{platform}#{channel_id.upper()}")
    with database.managing() as tx:
        if directory.add_scope(tx, name := f"channel/{address.lower()}"):
            scope = directory.scope_id(tx, name)
            directory.follow(tx, platform, "channel", address, scope, "contributor")


def _shared_scope(tx: Transaction, name: str) -> int:
    if checks.scope(name).startswith("private/"):
        raise Invalid("A private scope belongs to its person alone.")
    return directory.scope_id(tx, checks.scope(name))


def _active(tx: Transaction, name: str) -> int:
    person = people.named(tx, name)
    if person.membership == "gone":
        raise Invalid(f"{person.name} is deactivated, or has left the workspace.")
    return person.id


def grant(database: Manager, name: str, scope: str, role: str) -> None:
    with database.managing() as tx:
        directory.grant(tx, _active(tx, name), _shared_scope(tx, scope), role)


def revoke(database: Manager, name: str, scope: str) -> None:
    with database.managing() as tx:
        if not directory.revoke(tx, people.named(tx, name).id, _shared_scope(tx, scope)):
            raise NotFound(f"{name} has no grant on {scope}.")


def set_review_channel(database: Manager, scope: str, channel: str | None) -> None:
    platform, channel_id = checks.channel(channel) if channel else (None, None)
    with database.managing() as tx:
        directory.set_review_channel(tx, _shared_scope(tx, scope), platform, channel_id)


def set_may_leave(database: Manager, scope: str, allowed: bool) -> None:
    with database.managing() as tx:
        directory.set_may_leave(tx, directory.scope_id(tx, checks.scope(scope)), allowed)


def bind(database: Manager, channel: str, scope: str) -> None:
    with database.managing() as tx:
        directory.bind(tx, *checks.channel(channel), _shared_scope(tx, scope))


def unbind(database: Manager, channel: str) -> None:
    with database.managing() as tx:
        if not directory.unbind(tx, *checks.channel(channel)):
            raise NotFound(f"{channel} is not bound to a scope.")


def set_rule(database: Manager, scope: str, rule: str, on: bool) -> None:
    """`rule` is `second-person` or `approved-only`."""
    column: Final = "second_person" if rule == "second-person" else "approved_only"
    with database.managing() as tx:
        directory.set_rule(tx, _shared_scope(tx, scope), column, on)


def follow(database: Manager, scope: str, group: str, role: str | None) -> None:
    """`group` is a private channel, or `discord@ID` for a role. With no role, stops following."""
    if found := re.fullmatch(r"discord@([0-9]{1,20})", group):
        platform, kind, address = "discord", "role", found[1]
    else:
        (platform, address), kind = checks.channel(group), "channel"
    if role == "approver":
        raise Invalid("Joining a channel or role can make someone a contributor at most.")
    with database.managing() as tx:
        if role:
            directory.follow(tx, platform, kind, address, _shared_scope(tx, scope), role)
        elif not directory.unfollow(tx, platform, kind, address, _shared_scope(tx, scope)):
            raise NotFound(f"{scope} does not follow {group}.")


def opened_to_guest(database: Manager, name: str, scope: str) -> str | None:
    """What a grant would open, if the person is a guest."""
    with database.managing() as tx:
        if people.named(tx, name).membership != "guest":
            return None
        held = directory.contents(tx, _shared_scope(tx, scope))
    sources = f" (from {', '.join(held.sources)})" if held.sources else ""
    return (
        f"{name} is a guest. {scope} holds {held.documents} documents{sources} and "
        f"{held.memories} approved memories. A grant opens all of it, and all that is added later."
    )


def _new_token() -> str:
    return "sj_" + secrets.token_urlsafe(32)


def _agent_name(name: str) -> str:
    if name.strip().lower() in (TEAM_CHAIN, "system", "scrubjay"):
        raise Invalid(f'"{name}" is a reserved name, so an agent cannot be called that.')
    return checks.name(name)


def add_agent(database: Manager, name: str, owner: str, scopes: Sequence[str] = ()) -> str:
    """Returns its token, which is stored only as a hash."""
    name, token = _agent_name(name), _new_token()
    with database.managing() as tx:
        only = [directory.scope_id(tx, checks.scope(scope)) for scope in scopes]
        directory.add_agent(tx, name, _active(tx, owner), token, only or None)
    return token


def rotate_token(database: Manager, agent: str) -> str:
    token = _new_token()
    with database.managing() as tx:
        directory.replace_token(tx, directory.agent_id(tx, agent), token)
    return token


def narrow(database: Manager, agent: str, scopes: Sequence[str]) -> None:
    """With no scopes, it reaches all that its owner was granted again."""
    with database.managing() as tx:
        only = [directory.scope_id(tx, checks.scope(scope)) for scope in scopes]
        directory.narrow(tx, directory.agent_id(tx, agent), only or None)


def set_open(database: Manager, agent: str, scope: str, opened: bool) -> None:
    with database.managing() as tx:
        directory.set_open(tx, directory.agent_id(tx, agent), _shared_scope(tx, scope), opened)


def own_token(person: Reader, agent: str) -> str:
    token = _new_token()
    with person.transaction() as tx:
        directory.set_own_token(tx, _agent_name(agent), token)
    return token


def revoke_own_token(person: Reader, agent: str) -> None:
    with person.transaction() as tx:
        if agent.lower() not in map(str.lower, directory.own_agents(tx)):
            raise NotFound(f'You have no agent called "{agent}".')
        directory.set_own_token(tx, agent, _new_token())


def set_chain(
    database: Manager, target: str, steps: Sequence[str], *, with_content: bool = False
) -> None:
    """`target` is an agent, a scope or `default`; a step is `WHO:WAIT`. No steps clears it."""
    if len(steps) > _LONGEST_CHAIN:
        raise Invalid(f"A chain has at most {_LONGEST_CHAIN} steps.")
    with database.managing() as tx:
        agent = scope = None
        if target == "system" or "/" in target:
            scope = directory.scope_id(tx, checks.scope(target))
        elif target != TEAM_CHAIN:
            agent = directory.agent_id(tx, target)
        directory.set_chain(tx, agent, scope, [_step(tx, step, with_content) for step in steps])


def _step(tx: Transaction, text: str, with_content: bool) -> ChainStep:
    who, colon, wait = text.partition(":")
    pause = checks.duration(wait) if colon else timedelta(minutes=15)
    if "#" not in who:
        return ChainStep(pause, _active(tx, who))
    platform, channel = checks.channel(who)
    return ChainStep(pause, None, platform, channel, with_content)


def drill(database: Manager, agent: str) -> str:
    with database.managing() as tx:
        return blockers.start_drill(tx, directory.agent_id(tx, agent))
