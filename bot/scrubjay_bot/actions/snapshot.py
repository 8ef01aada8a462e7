"""A small block of memory for an agent to start from, most important first."""

from dataclasses import asdict, dataclass
from datetime import timedelta

from scrubjay_bot.actions.lookups import Anchor, anchor_of
from scrubjay_bot.cards.context import item, memory_line
from scrubjay_bot.cards.format import kind_name, shortened
from scrubjay_bot.translations import day
from scrubjay_storage import conversations, identity, kept_replies, memories
from scrubjay_storage.database import Actor, Transaction, from_json
from scrubjay_storage.proposals import MemoryVersion

LONGEST = 4000
_ROOM_FOR_COUNT = 80
_FROZEN_FOR = timedelta(days=7)
_GUIDING = ("decision", "preference", "lesson")
_MOST_BLOCKERS = 5

_Item = tuple[str, Anchor | None]


@dataclass(frozen=True)
class Snapshot:
    text: str
    left_out: int
    anchors: list[Anchor]


def snapshot(agent: Actor, conversation: str | None = None, longest: int = LONGEST) -> Snapshot:
    """The same for a whole conversation, so that prompt caches hold, unless access is lost."""
    key = f"snapshot {longest} {conversation}"
    with agent.transaction() as tx:
        if conversation and (kept := kept_replies.claim(tx, key, "")) and kept.reply:
            return from_json(Snapshot, kept.reply)
        taken = _take(tx, longest)
        if conversation:
            kept_replies.keep(tx, key, asdict(taken), _FROZEN_FOR)
        return taken


def _take(tx: Transaction, longest: int) -> Snapshot:
    owner, now, held = conversations.owner(tx), identity.now(tx), memories.for_snapshot(tx)
    zone = f" ({owner.time_zone})" if owner.time_zone else ""
    text = f"Team memory as of {day(now)}. You are {owner.agent}, working for {owner.name}{zone}."

    def section(memory: MemoryVersion) -> str:
        if memory.pinned:
            return "Pinned"
        if now - (memory.decided_at or now) < timedelta(days=1):
            return "Changed in the last day"
        if now - max(filter(None, (memory.used_at, memory.decided_at))) > timedelta(days=90):
            return "Long unused"
        guiding = memory.kind in _GUIDING and memory.weight > 0
        return "Decisions, preferences and lessons" if guiding else "Other memory"

    blockers = [
        item([b.status, b.agent or "Scrubjay"], shortened(b.summary or "Stuck.", 200))
        for b in owner.blockers
    ]
    said = [
        item([f"{kind_name(s.kind)}, unreviewed", day(s.said_at)], s.text)
        for s in conversations.said_lately(tx)
    ]
    sections: dict[str, list[_Item]] = {
        "Pinned": [],
        "Their unresolved blockers": [(line, None) for line in blockers[:_MOST_BLOCKERS]],
        "They said lately, unreviewed": [(line, None) for line in said],
        "Changed in the last day": [],
        "Decisions, preferences and lessons": [],
        "Other memory": [],
        "Long unused": [],
    }
    for memory in held:
        sections[section(memory)].append((memory_line(memory), anchor_of(memory)))

    left_out, anchors = len(blockers[_MOST_BLOCKERS:]), []
    for title, items in sections.items():
        heading = f"\n{title}:"
        for line, anchor in items:
            if len(text) + len(heading) + len(line) + 1 > longest - _ROOM_FOR_COUNT:
                left_out += 1
                continue
            text, heading = f"{text}{heading}\n{line}", ""
            anchors += [anchor] if anchor else []
    if left_out:
        text += f"\nLeft out for lack of room: {left_out}. Ask the memory for more."
    elif not held:
        text += "\nThere is no approved memory that you may read yet. `ask` also reads documents."
    return Snapshot(text, left_out, anchors)
