"""The cards with which a person connects an assistant, and sees those that they have."""

from collections.abc import Sequence

from scrubjay_bot.cards.card import Block, Button, Card, Heading, Note, Quote, Text, notice
from scrubjay_bot.cards.format import joined, rows
from scrubjay_bot.translations import day, say
from scrubjay_storage.assistants import Assistant

_MOST_BUTTONS = 20


def code_card(address: str, code: str) -> Card:
    title = say("Connect your assistant")
    blocks: list[Block] = [
        Heading(title),
        Text(say("In Claude or ChatGPT, add a custom connector with this address:")),
        Quote(address),
        Text(say("It opens my page. Enter this code there, within ten minutes:")),
        Quote(code),
        Text(
            say(
                "The code lets an assistant read what you may. Give it to nobody, and never enter "
                "it on a page that someone sent you."
            )
        ),
    ]
    if not address.startswith("https:"):
        local = say(
            "This address works only on the computer that I run on. For Claude or ChatGPT, "
            "whoever runs me has to set an https address as SCRUBJAY_PUBLIC_URL."
        )
        blocks.append(Note(local))
    return Card(title, tuple(blocks))


def assistants_card(assistants: Sequence[Assistant]) -> Card:
    if not assistants:
        return notice(say("You have no assistant connected. Say “connect my assistant”."))
    title = say("Your assistants")
    lines = (
        joined(
            f"{assistant.name} ({assistant.agent})",
            assistant.site or say("on your computer"),
            say("connected {day}", day=day(assistant.connected_at)),
        )
        for assistant in assistants
    )
    buttons = [
        Button(say("Disconnect {name}", name=assistant.agent), f"disconnect:{assistant.agent}")
        for assistant in assistants[:_MOST_BUTTONS]
    ]
    return Card(title, (Heading(title), Quote("\n".join(lines)), *rows(buttons)))
