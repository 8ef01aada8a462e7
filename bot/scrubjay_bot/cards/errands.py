"""The cards of errands: small things that a person is asked to look at."""

from datetime import datetime
from functools import partial
from typing import Final

from scrubjay_bot.cards.answers import cautions, led_by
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
from scrubjay_bot.cards.format import rows, scope_name
from scrubjay_bot.cards.memories import memories_card, quoted
from scrubjay_bot.cards.outcomes import outcome_card
from scrubjay_bot.cards.reports import report_card
from scrubjay_bot.cards.rotations import shift_card
from scrubjay_bot.text.markdown import readable
from scrubjay_bot.translations import day, later, moment, say, translated
from scrubjay_storage.errands import Errand

_Parts = tuple[str, list[Block], list[Button]]
_ENDINGS = {
    "Answered": later("Answered by {name}."),
    "Dismissed": later("Dismissed by {name}."),
    "Closed": later("Closed by {name}."),
    "Confirmed": later("Confirmed by {name}."),
    "Corrected": later("Corrected by {name}."),
    "A correction was proposed": later("A correction was proposed by {name}."),
    "Marked outdated": later("Marked outdated by {name}."),
    "Removed": later("Removed by {name}."),
    "It had been removed already": later("It had been removed already."),
    "Left as it is": later("Left as it is by {name}."),
    "Retired": later("Retired by {name}."),
    "Kept": later("Kept by {name}."),
    "Marked as supporting": later("Marked as supporting by {name}."),
    "Marked as opposing": later("Marked as opposing by {name}."),
    "Marked as irrelevant": later("Marked as irrelevant by {name}."),
}


def errand_card(errand: Errand, link: str | None, *, reminder: bool = False) -> Card:
    """`link` leads to the page that opens a draft in a mail program."""
    if errand.outcome == "Erased":
        return notice(say("An admin has erased what this was about."))
    match errand.kind:
        case "upkeep":
            title = say("This week's upkeep for {scope}", scope=scope_name(errand.scope or ""))
            return memories_card(title, errand.memories, errand.facts["notes"])
        case "reply" | "outcome":
            return outcome_card(errand)
        case "report":
            return (
                report_card(errand.report) if errand.report else notice(say("This is for admins."))
            )
        case "on_call":
            return shift_card(errand.facts)
        case "muted":
            return notice(
                say(
                    "{person} has muted {name} until {time}. To end that, say “unmute {name}”.",
                    person=errand.sender,
                    name=errand.facts["name"],
                    time=moment(datetime.fromisoformat(errand.facts["until"])),
                )
            )
        case "notice":
            return notice(translated(errand.facts["text"]))
    title, blocks, buttons = _parts(errand, link)
    if errand.outcome:
        ending = say(_ENDINGS.get(errand.outcome, _ENDINGS["Closed"]), name=errand.closed_by)
        return Card(title, (Heading(title), *blocks, Text(ending)))
    title = say("Still waiting: {title}", title=title) if reminder else title
    return Card(title, (Heading(title), *blocks, *rows(buttons)))


def _button(errand: Errand, label: str, choice: str, prompt: str | None = None) -> Button:
    style: Final = "danger" if choice == "remove" else "plain"
    return Button(label, f"errand:{errand.id}:{choice}", style, prompt, choice == "correct")


def _correct(errand: Errand) -> list[Button]:
    texts = [errand.quote] if errand.quote else [v.text for v in errand.memories[:1]]
    button = _button(
        errand, say("Correct"), "correct", say("The right words, in place of all these")
    )
    return [button for text in texts if len(text) <= LONGEST_EDIT]


def _wrong(errand: Errand, memory: list[Block]) -> _Parts:
    facts, button = errand.facts, partial(_button, errand)
    blocks: list[Block] = []
    if facts.get("question"):
        blocks += [Text(say("The question:")), Quote(facts["question"])]
    if memory or errand.quote:
        blocks += [Text(say("I quoted:")), *(memory or [Quote(readable(errand.quote or ""))])]
    moves = _correct(errand)
    if memory:
        moves.append(button(say("Retire"), "retire"))
    else:
        blocks.append(led_by(facts["source"], facts.get("url"), scope_name(errand.scope or "")))
        moves += [button(say("Mark outdated"), "outdated")] if errand.quote else []
        what = say("Remove the message") if facts.get("is_message") else say("Remove the document")
        moves += [button(what, "remove")] if errand.record_id else []
    if facts.get("text"):
        blocks += [Text(say("They say:")), Quote(facts["text"])]
    moves += [button(say("It is right"), "right")]
    moves += [] if memory else [button(say("Done"), "close")]
    if agent := facts.get("agent"):
        return say("The agent {name} says this is wrong", name=agent), blocks, moves
    return say("{name} says this is wrong", name=errand.sender), blocks, moves


def _parts(errand: Errand, link: str | None) -> _Parts:
    facts, button = errand.facts, partial(_button, errand)
    memory = [block for version in errand.memories[:1] for block in quoted(version)]
    words: list[Block] = [Quote(facts["text"])] if facts.get("text") else []
    match errand.kind:
        case "wrong":
            return _wrong(errand, memory)
        case "question":
            scope = scope_name(errand.scope or "")
            note = Note(say("Your reply goes to them, and is proposed for {scope}.", scope=scope))
            moves = [
                button(say("Reply"), "reply", say("Your answer")),
                button(say("Dismiss"), "close"),
            ]
            return say("{name} asks", name=errand.sender), [*words, note], moves
        case "still_true":
            moves = [
                button(say("Still true"), "renew"),
                *_correct(errand),
                button(say("Let it expire"), "close"),
            ]
            until = day(datetime.fromisoformat(facts["until"]))
            stays = Text(say("If so, it stays until {day}.", day=until))
            return say("Is this still true?"), [*memory, stays], moves
        case "undecidable":
            cure = say(
                "A proposal for {scope} is waiting, and nobody may approve it: it has no approver, "
                "or needs a second person. An admin can say: grant PERSON {typed} approver",
                scope=scope_name(facts["scope"]),
                typed="everyone" if facts["scope"] == "system" else facts["scope"],
            )
            return say("Nobody can approve a proposal"), [Text(cure)], []
        case "retire":
            moves = [button(say("Retire"), "retire"), button(say("Keep"), "keep")]
            return say("This lesson keeps misleading. Retire it?"), memory, moves
        case "evidence":
            source = Note(facts["url"], say("Source:"), facts["url"])
            found = [
                Text(say("The source says:")),
                *words,
                source,
                *map(Note, cautions("web", None)),
            ]
            moves = [
                button(say("Supporting"), "supporting"),
                button(say("Opposing"), "opposing"),
                button(say("Irrelevant"), "irrelevant"),
            ]
            return say("{agent} found evidence", agent=facts["agent"]), [*memory, *found], moves
        case "draft":
            fields = {"to": say("To:"), "subject": say("Subject:")}
            lines = (f"{label} {facts[name]}" for name, label in fields.items() if facts[name])
            opener = Note(
                say("I never send it."), link and say("Open it in your mail program"), link
            )
            title = say("{agent} wrote a draft for you to send", agent=facts["agent"])
            return title, [*map(Text, lines), *words, opener], [button(say("Done"), "close")]
        case _:
            warning = say(
                "{guest} is now in {channel}, and can scroll back to answers from {scopes}, which "
                "they have not been granted.",
                guest=facts["guest"],
                channel=facts["channel"],
                scopes=", ".join(map(scope_name, facts["text"].split(", "))),
            )
            return say("A guest can see earlier answers"), [Text(warning)], []
