"""Chains: who is told of a blocker, and how long until the next step."""

from collections.abc import Sequence
from datetime import timedelta

from scrubjay_bot.actions import rotations, validators
from scrubjay_bot.actions.scopes import active_person
from scrubjay_storage import blockers, chains, directory
from scrubjay_storage.chains import Chain, ChainStep
from scrubjay_storage.database import Manager, Transaction
from scrubjay_storage.errors import Invalid

TEAM_CHAIN = "default"
USUAL_WAIT = timedelta(minutes=15)
_LONGEST_CHAIN = 20


def set_chain(
    database: Manager, target: str, steps: Sequence[str], *, with_content: bool = False
) -> None:
    """`target` is an agent, a scope or `default`; a step is `WHO:WAIT`. No steps clears it."""
    _check_length(steps)
    with database.managing() as tx:
        agent = scope = None
        if target == "system" or "/" in target:
            scope = directory.scope_id(tx, validators.scope(target))
        elif target != TEAM_CHAIN:
            agent = directory.agent_id(tx, target)
        chains.save(tx, agent, scope, [_step(tx, step, with_content) for step in steps])


def _check_length(steps: Sequence[object]) -> None:
    if len(steps) > _LONGEST_CHAIN:
        raise Invalid(f"A chain has at most {_LONGEST_CHAIN} steps.")


def _step(tx: Transaction, text: str, with_content: bool) -> ChainStep:
    who, colon, wait = text.partition(":")
    pause = validators.duration(wait) if colon else USUAL_WAIT
    if who.startswith("@"):
        return ChainStep(pause, rotation_id=rotations.named(tx, who).id)
    if "#" not in who:
        return ChainStep(pause, active_person(tx, who))
    platform, channel = validators.channel(who)
    return ChainStep(pause, None, platform, channel, with_content)


def tended(person: Manager, agent: str | None = None) -> list[Chain]:
    with person.managing() as tx:
        return chains.of_agents(tx, agent)


def set_agents_chain(person: Manager, agent: str, steps: Sequence[ChainStep]) -> Chain:
    """For its owner, or an admin. With no steps, the team's chain applies again."""
    _check_length(steps)
    with person.managing() as tx:
        chains.save_for_agent(tx, agent, steps)
        return chains.of_agents(tx, agent)[0]


def drill(database: Manager, agent: str) -> str:
    with database.managing() as tx:
        return blockers.start_drill(tx, directory.agent_id(tx, agent))
