"""An approved memory up close, with what the viewer may do to it."""

from collections.abc import Sequence
from dataclasses import replace

from scrubjay_bot.answer import Sides
from scrubjay_bot.cards.answers import cautions
from scrubjay_bot.cards.card import LONGEST_EDIT, Block, Button, Card, Heading, Note, Quote, Text
from scrubjay_bot.cards.format import joined, kind_name, opener, rows, scope_name, shortened
from scrubjay_bot.cards.proposals import lives, shown
from scrubjay_bot.translations import day, later, say, translated
from scrubjay_storage.memories import Evidence
from scrubjay_storage.proposals import MemoryVersion

LISTED = 10
# Its button opens the whole.
_LONGEST_LISTED = 200
_DECIDED = {
    "approved": later("approved by {name} {day}"),
    "rejected": later("rejected by {name} {day}"),
}
_ENDED = {
    "replaced": later("replaced {day}"),
    "retired": later("retired {day}"),
    "erased": later("erased {day}"),
}
_SIDES = {
    "supporting": later("For:"),
    "opposing": later("Against:"),
    None: later("Not judged yet:"),
}


def quoted(memory: MemoryVersion) -> list[Block]:
    """A version's words, never without its kind and what became of it."""
    proposer = say("proposed by {author}", author=memory.proposed_by)
    facts = [kind_name(memory.kind), scope_name(memory.scope)]
    facts.append(f"{proposer} {day(memory.proposed_at)}")
    if memory.decided_at:
        facts.append(
            say(_DECIDED[memory.status], name=memory.decided_by, day=day(memory.decided_at))
        )
    else:
        pending = memory.status == "pending"
        facts.append(say("waiting for a decision") if pending else say("never decided"))
    if memory.verified_at:
        checked = say(
            "verified by {name} {day}", name=memory.verified_by, day=day(memory.verified_at)
        )
        facts.append(f"{checked}: {memory.verified_how}")
    if memory.valid_until:
        form = later("expired {day}") if memory.expired else later("valid until {day}")
        facts.append(say(form, day=day(memory.valid_until)))
    if memory.ended_at and memory.ended_as:
        facts.append(say(_ENDED[memory.ended_as], day=day(memory.ended_at)))
    note = Note(joined(*facts, memory.rejected_because and translated(memory.rejected_because)))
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
    title = say("In use") if held and not held.expired else say("Not in use")
    blocks = [Heading(title), *quoted(main)]
    if main.kind == "hypothesis":
        blocks += map(Text, cautions(None, Sides.of([e.mark for e in evidence], main.challenged)))
    for side, label in _SIDES.items():
        items = [item for item in evidence if item.mark == side]
        for item in items[-LISTED:]:
            blocks += [
                Text(say(label)),
                Quote(item.quote),
                Note(item.url, say("Source:"), item.url),
            ]
        blocks += _older(len(items))
    if main.kind == "lesson":
        blocks.append(
            Note(say("Weight {weight}: it rises when the lesson helps.", weight=main.weight))
        )
    if others := [version for version in reversed(versions) if version is not main]:
        blocks += [
            Text(say("Other versions:")),
            *(block for v in others[:LISTED] for block in quoted(v)),
        ]
        blocks += _older(len(others))
    buttons = _buttons(held, contributes, approves) if held else []
    if admin:
        buttons.append(Button(say("Erase…"), f"erase?:memory:{main.id}", "danger"))
    ends = (
        [lives(later("Keep for {time}"), f"extend:{shown(held)}")] if held and contributes else []
    )
    return Card(title, (*blocks, *rows(buttons), *ends))


def _older(count: int) -> list[Block]:
    return [Note(say("And {count} older ones.", count=count - LISTED))] if count > LISTED else []


def _buttons(memory: MemoryVersion, contributes: bool, approves: bool) -> list[Button]:
    this, buttons = shown(memory), []
    if memory.kind == "lesson":
        buttons += [
            Button(say("It helped"), f"helped:{this}"),
            Button(say("It misled"), f"misled:{this}"),
        ]
    if contributes and len(memory.text) <= LONGEST_EDIT:
        buttons.append(
            Button(say("Correct"), f"correct:{this}", prompt=say("The right words"), prefilled=True)
        )
    if approves:
        if not memory.verified_at:
            buttons.append(
                Button(say("Verify"), f"verify:{this}", prompt=say("How did you check it?"))
            )
        if memory.kind == "hypothesis" and not memory.challenged:
            buttons.append(Button(say("I looked for counter-evidence"), f"challenge:{this}"))
        label, pin = (say("Unpin"), "unpin") if memory.pinned else (say("Pin"), "pin")
        buttons += [Button(label, f"{pin}:{this}"), Button(say("Retire"), f"retire:{this}")]
    return buttons


def memories_card(
    title: str,
    memories: Sequence[MemoryVersion],
    notes: Sequence[str] = (),
    more: str | None = None,
) -> Card:
    """`more` is the action that shows the next ones."""
    blocks, buttons = list[Block]([Heading(title)]), []
    for number, memory in enumerate(memories[:LISTED], 1):
        note = translated(notes[number - 1]) if number <= len(notes) else ""
        if len(memory.text) > _LONGEST_LISTED:
            memory = replace(memory, text=shortened(memory.text, _LONGEST_LISTED))
        blocks += [Text(f"{number}. {note}".strip()), *quoted(memory)]
        buttons.append(opener(number, f"about:memory:{memory.id}"))
    if len(memories) > LISTED:
        rest = len(memories) - LISTED
        blocks.append(Note(say("And {count} more. More words narrow it down.", count=rest)))
    buttons += [Button(say("More"), more)] if more else []
    return Card(title, (*blocks, *rows(buttons)))


def confirm_card(warning: str, label: str, action: str) -> Card:
    return Card(shortened(warning, 150), (Text(warning), *rows([Button(label, action, "danger")])))
