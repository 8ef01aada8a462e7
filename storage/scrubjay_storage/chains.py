"""Chains: any of them for the operator, and an agent's for those who tend it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta

from scrubjay_storage.database import Transaction, from_json, jsonb


@dataclass(frozen=True)
class ChainStep:
    wait: timedelta
    person_id: int | None = None
    platform: str | None = None
    channel: str | None = None
    with_content: bool = False
    rotation_id: int | None = None
    name: str = ""
    now: str | None = None
    """Who would be told now, where that is not the one named."""


@dataclass(frozen=True)
class Chain:
    agent_id: int
    agent: str
    own: bool
    """Otherwise it is the team's, or the owner alone."""
    editable: bool
    steps: tuple[ChainStep, ...]


@dataclass(frozen=True)
class ListedStep:
    chain: str
    told: str
    wait: timedelta


def save(tx: Transaction, agent: int | None, scope: int | None, steps: Sequence[ChainStep]) -> None:
    chain = {"agent": agent, "scope": scope}
    tx.execute(
        "delete from chain_steps where agent_id is not distinct from %(agent)s"
        " and scope_id is not distinct from %(scope)s",
        chain,
    )
    for position, step in enumerate(steps, 1):
        tx.execute(
            "insert into chain_steps values (%(agent)s, %(scope)s, %(position)s, %(person_id)s,"
            " %(platform)s, %(channel)s, %(with_content)s, %(wait)s, %(rotation_id)s)",
            {**chain, **asdict(step), "position": position},
        )


def all_steps(tx: Transaction) -> list[ListedStep]:
    return tx.rows(
        ListedStep,
        """
        select coalesce(agents.name, scopes.name, 'default') as chain,
               coalesce(people.name, '@' || rotations.name, platform || '#' || channel) as told,
               wait
        from chain_steps as c
        left join agents on agents.id = c.agent_id
        left join scopes on scopes.id = c.scope_id
        left join people on people.id = c.person_id
        left join rotations on rotations.id = c.rotation_id
        order by 1, position
        """,
    )


def of_agents(tx: Transaction, agent: str | None) -> list[Chain]:
    """With no agent named, of each that the person owns or may be woken by."""
    return [from_json(Chain, row[0]) for row in tx.execute("select agents_chains(%s)", [agent])]


def save_for_agent(tx: Transaction, agent: str, steps: Sequence[ChainStep]) -> None:
    given = [asdict(step) | {"wait": f"{step.wait.total_seconds():f} seconds"} for step in steps]
    tx.call("set_agents_chain", agent, jsonb(given))
