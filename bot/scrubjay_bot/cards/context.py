"""Memory as lines for an agent's context. Each says what it is, and how far to trust it."""

from collections.abc import Sequence

from scrubjay_bot.answer import Citation
from scrubjay_bot.cards.answers import cautions, fate_of
from scrubjay_bot.cards.format import standing_name
from scrubjay_bot.translations import day
from scrubjay_storage.proposals import MemoryVersion


def item(facts: Sequence[str | None], text: str, outside: str | None = None) -> str:
    """Further lines are indented, so that no text can pass for another item or a heading."""
    lines = text.splitlines()
    if outside:
        lines = [*cautions(outside, None), *(f"> {line}" for line in lines)]
    label = " ".join(", ".join(filter(None, facts)).split())
    return f"- [{label}] " + "\n  ".join(lines)


def memory_line(memory: MemoryVersion) -> str:
    since = day(memory.decided_at or memory.proposed_at)
    facts = [
        f"{standing_name(memory.standing, memory.kind)} {since}",
        memory.scope,
        f"valid until {day(memory.valid_until)}" if memory.valid_until else None,
        f"id {memory.id}",
    ]
    return item(facts, memory.text, memory.outside)


def notes(citations: Sequence[Citation]) -> str:
    lines = [
        item(
            [
                standing_name(c.standing, c.kind),
                day(c.date),
                c.scope,
                f"id {c.memory_id}" if c.memory_id else f"{c.author or 'written'} in {c.source}",
                *fate_of(c),
            ],
            c.quote,
            c.outside,
        )
        for c in citations
    ]
    return (
        "\n".join(["Notes from the team's memory that may bear on this:", *lines]) if lines else ""
    )
