"""An agent's chain, with the controls that change it."""

from collections.abc import Sequence
from datetime import timedelta

from scrubjay_bot.cards.card import Block, Button, Card, Controls, Heading, Note, PersonPicker, Text
from scrubjay_bot.cards.format import first_lines, menu, rows, scope_tag
from scrubjay_bot.translations import duration, say
from scrubjay_storage.chains import Chain, ChainStep
from scrubjay_storage.rotations import Rotation

_WAITS = [timedelta(minutes=minutes) for minutes in (2, 5, 10, 15, 30, 60, 120, 240, 480, 1440)]


def mark(chain: Chain) -> str:
    """Tells whether a card's step numbers are still those of the chain."""
    return scope_tag(repr([(s.person_id, s.rotation_id, s.channel) for s in chain.steps]))


def _step(number: int, step: ChainStep) -> str:
    who = say("{name} (now {other})", name=step.name, other=step.now) if step.now else step.name
    return f"{number}. " + say(
        "{name}, who has {time} to take it", name=who, time=duration(step.wait)
    )


def chains_card(chains: Sequence[Chain]) -> Card:
    title = say("Who hears when an agent is stuck")
    lines = [f"{chain.agent}: {', '.join(step.name for step in chain.steps)}" for chain in chains]
    agents = [(chain.agent, str(chain.agent_id)) for chain in chains]
    return Card(
        title,
        (
            Heading(title),
            Text(first_lines(lines, 25)),
            Note(say("To open one, pick it or say “chain NAME”.")),
            *menu(say("Open a chain"), "chain:open", agents),
        ),
    )


def chain_card(chain: Chain, rotations: Sequence[Rotation]) -> Card:
    title = say("Who hears when {agent} is stuck", agent=chain.agent)
    steps = [_step(number, step) for number, step in enumerate(chain.steps, 1)]
    blocks: list[Block] = [
        Heading(title),
        Text("\n".join([*steps, say("Then the admins, until one takes it.")])),
    ]
    notes = (
        []
        if chain.own
        else [Note(say("It has no chain of its own yet, so this is the usual one."))]
    )
    controls = _controls(chain, rotations, steps) if chain.editable else []
    return Card(title, (*blocks, *notes, *controls))


def _controls(chain: Chain, rotations: Sequence[Rotation], steps: list[str]) -> list[Controls]:
    this = f"{chain.agent_id}:{mark(chain)}"
    named = [(f"@{rotation.name}", str(rotation.id)) for rotation in rotations]
    numbered = [(step, str(index)) for index, step in enumerate(steps)]
    return [
        Controls((PersonPicker(say("Add a person"), f"chain:person:{this}"),)),
        *menu(say("Add a rotation"), f"chain:rotation:{this}", named),
        *menu(say("Change a step…"), f"chain:step:{this}", numbered),
        *rows([Button(say("Use the usual chain"), f"chain:clear:{this}")] if chain.own else []),
    ]


def step_card(chain: Chain, index: int) -> Card:
    this, text = f"{chain.agent_id}:{mark(chain)}:{index}", _step(index + 1, chain.steps[index])
    waits = [(duration(wait), str(int(wait.total_seconds()))) for wait in _WAITS]
    buttons = [Button(say("Move it up"), f"chain:up:{this}")] if index else []
    buttons.append(Button(say("Remove"), f"chain:remove:{this}", "danger"))
    controls = (*menu(say("Time to take it…"), f"chain:wait:{this}", waits), *rows(buttons))
    return Card(text, (Text(f"{chain.agent} · {text}"), *controls))
