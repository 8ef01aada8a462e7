"""The cards of errands: small things that a person is asked to look at."""

from datetime import datetime

from scrubjay_bot.cards.answers import cautions
from scrubjay_bot.cards.card import (
    LONGEST_EDIT,
    Block,
    Button,
    Card,
    Heading,
    Note,
    Quote,
    Text,
    notice,
)
from scrubjay_bot.cards.format import joined, rows, scope_name
from scrubjay_bot.cards.memories import memories_card, quoted
from scrubjay_bot.translations import day
from scrubjay_storage.errands import Errand

_Parts = tuple[str, list[Block], list[Button]]


def errand_card(errand: Errand, link: str) -> Card:
    """`link` leads to the page that opens a draft in a mail program."""
    if errand.outcome == "Erased":
        return notice("An admin has erased what this was about.")
    if errand.kind == "upkeep":
        title = f"This week's upkeep of {scope_name(errand.scope or '')}"
        return memories_card(title, errand.memories, errand.facts["notes"])
    title, blocks, buttons = _parts(errand, link)
    closer = f" by {errand.closed_by}" if errand.closed_by else ""
    ending = [Text(f"{errand.outcome}{closer}.")] if errand.outcome else rows(buttons)
    return Card(title, (Heading(title), *blocks, *ending))


def _parts(errand: Errand, link: str) -> _Parts:
    facts = errand.facts
    memory = [block for version in errand.memories[:1] for block in quoted(version)]
    words: list[Block] = [Quote(facts["text"])] if facts.get("text") else []

    def button(label: str, choice: str, prompt: str | None = None) -> Button:
        action = f"errand:{errand.id}:{choice}"
        return Button(label, action, prompt=prompt, prefilled=choice == "correct")

    editable = [v for v in errand.memories[:1] if len(v.text) <= LONGEST_EDIT]
    correct = [button("Correct", "correct", "The right words") for _ in editable]
    match errand.kind:
        case "wrong":
            why = [Text("They say:"), *words] if words else []
            title = f"{errand.sender} says this is wrong"
            if memory:
                moves = [*correct, button("Retire", "retire"), button("It is right", "close")]
                return title, [*memory, *why], moves
            url = facts.get("url")
            source = Note(joined(facts["source"], errand.scope), url and "Open it:", url)
            return title, [source, *why], [button("Done", "close")]
        case "question":
            reply = button("Reply", "reply", "Your answer")
            note = Note(
                f"Your reply goes to them, and is proposed for {scope_name(errand.scope or '')}."
            )
            return f"{errand.sender} asks", [*words, note], [reply, button("Dismiss", "close")]
        case "reply":
            said = f"{errand.sender} says:" if words else f"{errand.sender} has no answer to it."
            asked: list[Block] = [Quote(facts["question"]), Text(said)]
            return "A reply to your question", [*asked, *words], []
        case "still_true":
            moves = [button("Still true", "renew"), *correct, button("Let it expire", "close")]
            until = day(datetime.fromisoformat(facts["until"]))
            return "Is this still true?", [*memory, Text(f"If so, it stays until {until}.")], moves
        case "undecidable":
            cure = (
                f"A proposal for {facts['scope']} is waiting, and nobody may approve it: the scope "
                "has no approver, or needs a second person. An admin can say: "
                f"grant PERSON {facts['scope']} approver"
            )
            return "Nobody can approve a proposal", [Text(cure)], []
        case "retire":
            moves = [button("Retire", "retire"), button("Keep", "keep")]
            return "This lesson keeps misleading. Retire it?", memory, moves
        case "evidence":
            source = Note(facts["url"], "Source:", facts["url"])
            found = [Text("The source says:"), *words, source, *map(Note, cautions("web", None))]
            moves = [
                button(side.capitalize(), side) for side in ("supporting", "opposing", "irrelevant")
            ]
            return f"{facts['agent']} found evidence", [*memory, *found], moves
        case "draft":
            lines = (
                f"{name.capitalize()}: {facts[name]}" for name in ("to", "subject") if facts[name]
            )
            opener = Note("or copy it. I never send it.", "Open it in your mail program,", link)
            title = f"{facts['agent']} wrote a draft for you to send"
            return title, [*map(Text, lines), *words, opener], [button("Done", "close")]
        case _:
            warning = (
                f"{facts['guest']} is now in {facts['channel']}, and can scroll back to answers "
                f"from {facts['text']}, which they have not been granted."
            )
            return "A guest can see earlier answers", [Text(warning)], []
