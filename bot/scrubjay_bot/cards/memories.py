"""An approved memory or a document up close, with what the viewer may do to it."""

from collections.abc import Sequence
from dataclasses import replace

from scrubjay_bot.answer import Sides
from scrubjay_bot.cards.answers import cautions
from scrubjay_bot.cards.card import LONGEST_EDIT, Block, Button, Card, Heading, Note, Quote, Text
from scrubjay_bot.cards.format import joined, rows, scope_name, shortened
from scrubjay_bot.cards.proposals import lives, shown
from scrubjay_bot.translations import day, say
from scrubjay_storage.documents import Document
from scrubjay_storage.memories import Evidence
from scrubjay_storage.proposals import MemoryVersion

LISTED = 10
# Its button opens the whole.
_LONGEST_LISTED = 200


def quoted(memory: MemoryVersion) -> list[Block]:
    """A version's words, never without its kind and what became of it."""
    facts = [say(f"kind_{memory.kind}"), scope_name(memory.scope)]
    facts.append(f"proposed by {memory.proposed_by} {day(memory.proposed_at)}")
    if memory.decided_at:
        facts.append(f"{memory.status} by {memory.decided_by} {day(memory.decided_at)}")
    else:
        facts.append("waiting for a decision" if memory.status == "pending" else "never decided")
    if memory.verified_at:
        facts.append(
            f"verified by {memory.verified_by} {day(memory.verified_at)}: {memory.verified_how}"
        )
    if memory.valid_until:
        facts.append(f"{'expired' if memory.expired else 'valid until'} {day(memory.valid_until)}")
    if memory.ended_at:
        facts.append(f"{memory.ended_as} {day(memory.ended_at)}")
    note = Note(joined(*facts, memory.rejected_because))
    return [Quote(memory.text), note, *map(Note, cautions(memory.outside, None))]


def memory_card(
    versions: Sequence[MemoryVersion],
    evidence: Sequence[Evidence],
    *,
    contributes: bool,
    approves: bool,
    admin: bool,
) -> Card:
    held = next((v for v in versions if v.status == "approved" and not v.ended_at), None)
    main = held or versions[-1]
    title = "In use" if held and not held.expired else "Not in use"
    blocks = [Heading(title), *quoted(main)]
    if main.kind == "hypothesis":
        blocks += map(Text, cautions(None, Sides.of([e.mark for e in evidence], main.challenged)))
    for side, label in {"supporting": "For", "opposing": "Against", None: "Not judged yet"}.items():
        items = [item for item in evidence if item.mark == side]
        for item in items[-LISTED:]:
            blocks += [Text(f"{label}:"), Quote(item.quote), Note(item.url, "Source:", item.url)]
        blocks += _older(len(items))
    if main.kind == "lesson":
        blocks.append(Note(f"Weight {main.weight}: it rises when the lesson helps."))
    if others := [version for version in reversed(versions) if version is not main]:
        blocks += [
            Text("Other versions:"),
            *(block for v in others[:LISTED] for block in quoted(v)),
        ]
        blocks += _older(len(others))
    buttons = _buttons(held, contributes, approves) if held else []
    if admin:
        buttons.append(Button("Erase…", f"erase?:memory:{main.id}", "danger"))
    ends = [lives("Keep", f"extend:{shown(held)}")] if held and contributes else []
    return Card(title, (*blocks, *rows(buttons), *ends))


def _older(count: int) -> list[Block]:
    return [Note(f"And {count - LISTED} older ones.")] if count > LISTED else []


def _buttons(memory: MemoryVersion, contributes: bool, approves: bool) -> list[Button]:
    this, buttons = shown(memory), []
    if memory.kind == "lesson":
        buttons += [Button("It helped", f"helped:{this}"), Button("It misled", f"misled:{this}")]
    if contributes and len(memory.text) <= LONGEST_EDIT:
        buttons.append(
            Button("Correct", f"correct:{this}", prompt="The right words", prefilled=True)
        )
    if approves:
        if not memory.verified_at:
            buttons.append(Button("Verify", f"verify:{this}", prompt="How did you check it?"))
        if memory.kind == "hypothesis" and not memory.challenged:
            buttons.append(Button("I looked for counter-evidence", f"challenge:{this}"))
        pin = "unpin" if memory.pinned else "pin"
        buttons += [Button(pin.capitalize(), f"{pin}:{this}"), Button("Retire", f"retire:{this}")]
    return buttons


def memories_card(title: str, memories: Sequence[MemoryVersion], notes: Sequence[str] = ()) -> Card:
    blocks, buttons = list[Block]([Heading(title)]), []
    for number, memory in enumerate(memories[:LISTED], 1):
        note = notes[number - 1] if number <= len(notes) else ""
        if len(memory.text) > _LONGEST_LISTED:
            memory = replace(memory, text=shortened(memory.text, _LONGEST_LISTED))
        blocks += [Text(f"{number}. {note}".strip()), *quoted(memory)]
        buttons.append(Button(f"Open {number}", f"about:memory:{memory.id}"))
    if len(memories) > LISTED:
        blocks.append(Note(f"And {len(memories) - LISTED} more. More words narrow it down."))
    return Card(title, (*blocks, *rows(buttons)))


def _document_facts(document: Document) -> list[Block]:
    facts = joined(
        scope_name(document.scope),
        "approved" if document.approved else "not reviewed",
        say("official") if document.official else None,
    )
    note = Note(f"· {facts}", "Open it", document.url) if document.url else Note(facts)
    return [Text(document.source), note, *map(Note, cautions(document.outside, None))]


def document_card(document: Document, *, approves: bool, admin: bool) -> Card:
    buttons = []
    if approves and not document.approved:
        buttons.append(Button("Read and approve", f"read:{document.id}"))
    if admin:
        buttons.append(Button("Erase…", f"erase?:record:{document.id}", "danger"))
    return Card(shortened(document.source, 150), (*_document_facts(document), *rows(buttons)))


def documents_card(documents: Sequence[Document]) -> Card:
    first = list(enumerate(documents[:LISTED], 1))
    title = f"{len(documents)} documents have that name"
    lines = Quote("\n".join(f"{n}. {d.source} in {d.scope}" for n, d in first))
    buttons = [Button(f"Open {n}", f"about:record:{d.id}") for n, d in first]
    return Card(title, (Text(title), lines, *rows(buttons)))


def reading_card(document: Document, text: str) -> Card:
    approve = Button("Approve this text", f"endorse:{document.id}:{document.sha256}", "primary")
    blocks = (*_document_facts(document), Quote(text), *rows([approve]))
    return Card(shortened(document.source, 150), blocks)


def confirm_card(warning: str, label: str, action: str) -> Card:
    return Card(shortened(warning, 150), (Text(warning), *rows([Button(label, action, "danger")])))
