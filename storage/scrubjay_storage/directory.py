"""Scopes, grants and agents. For the operator's login, in a managing transaction."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from psycopg import sql

from scrubjay_storage.database import Transaction
from scrubjay_storage.errors import Conflict, NotFound


@dataclass(frozen=True)
class Scope:
    name: str
    review_channel: str | None
    bound_channels: list[str]
    may_leave: bool


@dataclass(frozen=True)
class Agent:
    name: str
    owner: str
    only_scopes: list[str] | None


@dataclass(frozen=True)
class Reach:
    agent: str
    reached: list[str]
    unreached: list[str]


@dataclass(frozen=True)
class Contents:
    documents: int
    memories: int
    sources: list[str]


def add_scope(tx: Transaction, name: str) -> bool:
    """False if it was there already."""
    query = "insert into scopes (name) values (%s) on conflict do nothing"
    return tx.execute(query, [name]).rowcount == 1


def scope_id(tx: Transaction, name: str) -> int:
    if found := tx.execute("select id from scopes where name = %s", [name]).fetchall():
        return int(found[0][0])
    raise NotFound(f'There is no scope "{name}". See: scrubjay scope list')


def scopes(tx: Transaction) -> list[Scope]:
    return tx.rows(
        Scope,
        """
        select name, review_platform || '#' || review_channel as review_channel,
               array(select platform || '#' || channel from bindings where scope_id = id)
                   as bound_channels, may_leave
        from scopes where kind <> 'private' and name <> 'channel/(canary)'
        order by kind <> 'system', name
        """,
    )


def set_review_channel(
    tx: Transaction, scope: int, platform: str | None, channel: str | None
) -> None:
    tx.execute(
        "update scopes set review_platform = %s, review_channel = %s where id = %s",
        [platform, channel, scope],
    )


def set_may_leave(tx: Transaction, scope: int, allowed: bool) -> None:
    tx.execute("update scopes set may_leave = %s where id = %s", [allowed, scope])


def bind(tx: Transaction, platform: str, channel: str, scope: int) -> None:
    tx.execute(
        "insert into bindings values (%s, %s, %s)"
        " on conflict (platform, channel) do update set scope_id = excluded.scope_id",
        [platform, channel, scope],
    )


def unbind(tx: Transaction, platform: str, channel: str) -> bool:
    query = "delete from bindings where platform = %s and channel = %s"
    return tx.execute(query, [platform, channel]).rowcount == 1


def grant(tx: Transaction, person: int, scope: int, role: str) -> None:
    tx.execute(
        "insert into grants values (%s, %s, %s)"
        " on conflict (person_id, scope_id) do update set role = excluded.role",
        [person, scope, role],
    )


def revoke(tx: Transaction, person: int, scope: int) -> bool:
    query = "delete from grants where person_id = %s and scope_id = %s"
    return tx.execute(query, [person, scope]).rowcount == 1


def _hashed(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def add_agent(
    tx: Transaction, name: str, owner: int, token: str, only_scopes: list[int] | None
) -> None:
    added = tx.execute(
        "insert into agents (name, owner_id, token_sha256, only_scopes) values (%s, %s, %s, %s)"
        " on conflict do nothing",
        [name, owner, _hashed(token), only_scopes],
    )
    if not added.rowcount:
        raise Conflict(f'An agent is already called "{name}".')


def replace_token(tx: Transaction, agent: int, token: str) -> None:
    tx.execute("update agents set token_sha256 = %s where id = %s", [_hashed(token), agent])


def agent_id(tx: Transaction, name: str) -> int:
    query = "select id from agents where lower(name) = lower(%s)"
    if found := tx.execute(query, [name]).fetchall():
        return int(found[0][0])
    raise NotFound(f'No agent is called "{name}". See: scrubjay agent list')


def agents(tx: Transaction) -> list[Agent]:
    return tx.rows(
        Agent,
        """
        select agents.name, people.name as owner,
               (select array_agg(s.name) from scopes as s where s.id = any(only_scopes))
                   as only_scopes
        from agents join people on people.id = owner_id order by 1
        """,
    )


def chain_reach(tx: Transaction, working_routes: Sequence[str]) -> list[Reach]:
    return tx.call_rows(Reach, "chain_reach", list(working_routes))


def set_rule(
    tx: Transaction, scope: int, rule: Literal["second_person", "approved_only"], on: bool
) -> None:
    tx.execute(
        sql.SQL("update scopes set {} = %s where id = %s").format(sql.Identifier(rule)), [on, scope]
    )


def follow(tx: Transaction, platform: str, kind: str, address: str, scope: int, role: str) -> None:
    tx.execute(
        "insert into followed_groups (platform, kind, address, scope_id, role)"
        " values (%s, %s, %s, %s, %s)"
        " on conflict (platform, kind, address, scope_id) do update set role = excluded.role",
        [platform, kind, address, scope, role],
    )


def unfollow(tx: Transaction, platform: str, kind: str, address: str, scope: int) -> bool:
    query = (
        "delete from followed_groups where (platform, kind, address, scope_id) = (%s, %s, %s, %s)"
    )
    return tx.execute(query, [platform, kind, address, scope]).rowcount == 1


def contents(tx: Transaction, scope: int) -> Contents:
    return tx.call_rows(Contents, "scope_contents", scope)[0]


def narrow(tx: Transaction, agent: int, only_scopes: list[int] | None) -> None:
    tx.execute("update agents set only_scopes = %s where id = %s", [only_scopes, agent])


def set_open(tx: Transaction, agent: int, scope: int, opened: bool) -> None:
    tx.execute(
        "update agents set open_scopes = array_remove(open_scopes, %s::bigint) || %s::bigint[]"
        " where id = %s",
        [scope, [scope] if opened else [], agent],
    )


def own_agents(tx: Transaction) -> list[str]:
    return list(tx.call("my_agents"))


def set_own_token(tx: Transaction, name: str, token: str) -> None:
    tx.call("set_own_token", name, _hashed(token))
