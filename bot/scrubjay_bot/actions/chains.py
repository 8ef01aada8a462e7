"""Chains: who is told of a blocker, and how long until the next step."""

from collections.abc import Sequence
from datetime import timedelta

from scrubjay_bot.actions import validators
from scrubjay_bot.actions.scopes import active_person
from scrubjay_storage import blockers, directory
from scrubjay_storage.database import Manager, Transaction
from scrubjay_storage.directory import ChainStep
from scrubjay_storage.errors import Invalid

TEAM_CHAIN = "default"
_LONGEST_CHAIN = 20


def set_chain(
    database: Manager, target: str, steps: Sequence[str], *, with_content: bool = False
) -> None:
    """`target` is an agent, a scope or `default`; a step is `WHO:WAIT`. No steps clears it."""
    if len(steps) > _LONGEST_CHAIN:
        raise Invalid(f"A chain has at most {_LONGEST_CHAIN} steps.")
    with database.managing() as tx:
        agent = scope = None
        if target == "system" or "/" in target:
            scope = directory.scope_id(tx, validators.scope(target))
        elif target != TEAM_CHAIN:
            agent = directory.agent_id(tx, target)
        directory.set_chain(tx, agent, scope, [_step(tx, step, with_content) for step in steps])


def _step(tx: Transaction, text: str, with_content: bool) -> ChainStep:
    who, colon, wait = text.partition(":")
    pause = validators.duration(wait) if colon else timedelta(minutes=15)
    if "#" not in who:
        return ChainStep(pause, active_person(tx, who))
    platform, channel = validators.channel(who)
    return ChainStep(pause, None, platform, channel, with_content)


def drill(database: Manager, agent: str) -> str:
    with database.managing() as tx:
        return blockers.start_drill(tx, directory.agent_id(tx, agent))
