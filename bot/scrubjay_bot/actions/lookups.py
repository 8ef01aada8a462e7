"""What an agent looks up by itself, or is reminded of without asking."""

import re
from dataclasses import dataclass, replace

from scrubjay_bot.actions.questions import Answerer, annotated, searching_in
from scrubjay_bot.answer import Citation, Question
from scrubjay_bot.answering import recall
from scrubjay_bot.cards.context import memory_line
from scrubjay_bot.models import Models
from scrubjay_storage import conversations, memories, proposals
from scrubjay_storage.conversations import Excerpt
from scrubjay_storage.database import Actor
from scrubjay_storage.proposals import MemoryVersion

_LINES_AROUND = 30
_LONGEST_EXCERPT = 12_000
_QUOTED_OR_BARE = re.compile(r"`([^`\s]+)`|([^\s`\"'“”„(),;]+)")
_BARE_PATH = re.compile(r"\*.*\.\w|/(?:$|.*\*|[^/]*\.\w+$)")


@dataclass(frozen=True)
class Anchor:
    id: str
    path: str
    blob: str


@dataclass(frozen=True)
class Intention:
    id: str
    text: str
    paths: list[str]
    anchor: Anchor | None


def anchor_of(memory: MemoryVersion) -> Anchor | None:
    if memory.anchor_path and memory.anchor_blob:
        return Anchor(memory.id, memory.anchor_path, memory.anchor_blob)
    return None


def search(
    reader: Actor, answerer: Answerer, query: Question, scope: str | None, part: slice
) -> list[Citation]:
    reader = searching_in(reader, scope)
    return list(annotated(reader, recall.search(query, reader, answerer.builtin)[part], used=False))


def recalled(
    agent: Actor, models: Models, prompt: str, conversation: str | None
) -> tuple[list[Citation], list[Anchor]]:
    """Only approved memory and the owner's own records: nobody else's words go in unasked."""
    found = list(annotated(agent, recall.recall(prompt, agent, models, conversation)))
    with agent.transaction() as tx:
        cited = (proposals.history(tx, c.memory_id) for c in found if c.memory_id)
        held = [v for versions in cited for v in versions if v.decided_at and not v.ended_at]
    return found, [a for v in held if v.status == "approved" and (a := anchor_of(v))]


def intentions(agent: Actor) -> list[Intention]:
    """Their paths are read from the approved words, so the approver has seen them."""
    with agent.transaction() as tx:
        held = [memory for memory in memories.for_snapshot(tx) if memory.kind == "intention"]
    return [
        Intention(memory.id, memory_line(memory), paths, anchor_of(memory))
        for memory in held
        if (paths := _paths(memory.text))
    ]


def _paths(text: str) -> list[str]:
    """In backticks, or bare if it is plainly a path or a pattern, as "and/or" is not."""
    paths = []
    for quoted, bare in _QUOTED_OR_BARE.findall(text):
        path = quoted or bare.rstrip(".:!?")
        is_path = set(path) & set("/*.") if quoted else _BARE_PATH.search(path[:300])
        if is_path and "://" not in path:
            paths.append(path)
    return paths


def in_context(reader: Actor, record: int, line: int | None) -> list[Excerpt]:
    """The lines around a citation or, in a conversation, the turns around it."""
    with reader.transaction() as tx:
        return [_trimmed(excerpt, line or 1) for excerpt in conversations.around(tx, record, 2)]


def _trimmed(excerpt: Excerpt, line: int) -> Excerpt:
    if excerpt.kind != "conversation":
        lines = excerpt.text.split("\n")
        line = min(line, len(lines))
        first = max(1, line - _LINES_AROUND)
        while first < line and sum(map(len, lines[first - 1 : line - 1])) > _LONGEST_EXCERPT / 3:
            first += 1
        excerpt = replace(
            excerpt, line=first, text="\n".join(lines[first - 1 : line + _LINES_AROUND])
        )
    if len(excerpt.text) > _LONGEST_EXCERPT:
        return replace(excerpt, text=excerpt.text[:_LONGEST_EXCERPT] + "\n[The rest is left out.]")
    return excerpt
