"""Agents, their tokens and what they reach."""

import secrets
from collections.abc import Sequence

from scrubjay_bot.actions import validators
from scrubjay_bot.actions.chains import TEAM_CHAIN
from scrubjay_bot.actions.scopes import active_person, shared_scope
from scrubjay_storage import directory, identity
from scrubjay_storage.database import Actor, Manager
from scrubjay_storage.errors import Invalid, NotFound
from scrubjay_storage.identity import AgentsScope


def new_token() -> str:
    return "sj_" + secrets.token_urlsafe(32)


def _agent_name(name: str) -> str:
    if name.strip().lower() in (TEAM_CHAIN, "system", "scrubjay"):
        raise Invalid(f'"{name}" is a reserved name, so an agent cannot be called that.')
    return validators.name(name)


def add_agent(database: Manager, name: str, owner: str, scopes: Sequence[str] = ()) -> str:
    """Returns its token, which is stored only as a hash."""
    name, token = _agent_name(name), new_token()
    with database.managing() as tx:
        only = [directory.scope_id(tx, validators.scope(scope)) for scope in scopes]
        directory.add_agent(tx, name, active_person(tx, owner), token, only or None)
    return token


def rotate_token(database: Manager, agent: str) -> str:
    token = new_token()
    with database.managing() as tx:
        directory.replace_token(tx, directory.agent_id(tx, agent), token)
    return token


def narrow(database: Manager, agent: str, scopes: Sequence[str]) -> None:
    """With no scopes, it reaches all that its owner was granted again."""
    with database.managing() as tx:
        only = [directory.scope_id(tx, validators.scope(scope)) for scope in scopes]
        directory.narrow(tx, directory.agent_id(tx, agent), only or None)


def set_open(database: Manager, agent: str, scope: str, opened: bool) -> None:
    with database.managing() as tx:
        directory.set_open(tx, directory.agent_id(tx, agent), shared_scope(tx, scope), opened)


def own_scopes(agent: Actor) -> list[AgentsScope]:
    with agent.transaction() as tx:
        return identity.agents_scopes(tx)


def own_token(person: Actor, agent: str) -> str:
    token = new_token()
    with person.transaction() as tx:
        directory.set_own_token(tx, _agent_name(agent), token)
    return token


def revoke_own_token(person: Actor, agent: str) -> None:
    with person.transaction() as tx:
        if agent.lower() not in map(str.lower, directory.own_agents(tx)):
            raise NotFound(f'You have no agent called "{agent}".')
        directory.set_own_token(tx, agent, new_token())


def own_agent(person: Actor, agent: str) -> str:
    """Makes it if the person has none of that name. Nobody is told its token."""
    with person.transaction() as tx:
        if agent.lower() not in map(str.lower, directory.own_agents(tx)):
            directory.set_own_token(tx, _agent_name(agent), new_token())
    return agent
