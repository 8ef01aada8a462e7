import random

import pytest

from scrubjay_bot.cards.card import (
    Button,
    Card,
    Controls,
    Heading,
    Note,
    PersonPicker,
    Quote,
    Text,
)
from scrubjay_bot.delivery.courier import Destination

AWKWARD = [
    *["<!channel>", "<!here|here>", "<@U00000001>", "@here", "@everyone", "<!subteam^S1>"],
    *["*bold*", "_it_", "~gone~", "`", "```", "\n> ", ":tada:", "&amp;", "&", "<", ">", "|"],
    *["https://example.com/?a=1&b=2", "<https://example.com|click>", "#general", '"', "\\"],
    *[" ", "\n", "\n\n", "\t", "word ", "zażółć", "記憶", "👩‍👩‍👧", "\u202e", "\x01", "x" * 90],
]


def show(gateway, slack, channel, card):
    """Posts a card, then edits each part to itself, since an edit has the stricter limits."""
    for number, message in enumerate(gateway.render(card)):
        message_id = gateway.post(Destination(channel), message, f"part{number}", maybe_sent=False)
        assert slack.public(channel)[-1].pings == ()
        gateway.edit(Destination(channel), message_id, message)
    return slack.public(channel)


def spans(messages):
    return [
        span
        for seen in messages
        for block in seen.raw["blocks"]
        if block["type"] == "rich_text"
        for part in block["elements"]
        for span in part["elements"]
    ]


@pytest.mark.parametrize("seed", range(40))
def test_any_text_arrives_whole_within_limits_and_pings_nobody(slack, gateway, general, seed):
    chance = random.Random(seed)

    def text(sizes):
        alphabet = chance.sample(AWKWARD, chance.choice([1, 3, len(AWKWARD)]))
        return "".join(chance.choices(alphabet, k=chance.choice(sizes)))

    count, sizes = chance.choice([(1, [1, 3000]), (5, [0, 3, 60, 900]), (120, [1, 2])])
    prose = [chance.choice([Heading, Text, Quote, Note])(text(sizes)) for _ in range(count)]
    prose.append(Note("", text([1, 400]), "https://example.com/" + "a" * chance.choice([1, 1900])))
    rows = [
        Controls(tuple(Button(text([20])[:75], f"{row}:{n}".ljust(90, "a")) for n in range(5)))
        for row in range(chance.randrange(3))
    ]
    blocks = [*prose, *rows]
    for row in rows:
        blocks.remove(row)
        blocks.insert(chance.randrange(len(blocks)), row)

    messages = show(gateway, slack, general, Card(text([0, 5, 2000]), tuple(blocks)))

    written = "".join(block.text or getattr(block, "link_label", None) or "" for block in prose)
    assert "".join(span["text"] for span in spans(messages)) == written
    assert all(seen.pings == () for seen in messages)
    assert [len(seen.controls) for seen in messages] == [0] * (len(messages) - 1) + [5 * len(rows)]


def test_a_card_reads_as_written(slack, gateway, general):
    quote = "<!channel> *pay* `now` :tada:\n> R&D &amp; <@U00000001>"
    card = Card(
        "<!channel> found it",
        (
            Heading("Found it"),
            Quote(quote),
            Note("approved", "pay_roll_.md", "https://example.com/pay roll"),
            Controls((Button("Approve", "a", "primary"), Button("Reject", "r", "danger", "Why?"))),
            Controls((PersonPicker("Hand over", "h"),)),
        ),
    )
    [seen] = show(gateway, slack, general, card)
    assert seen.text == f"Found it\n{quote}\npay_roll_.md · approved"
    assert seen.controls == ("Approve", "Reject", "Hand over")
    assert [span["url"] for span in spans([seen]) if "url" in span] == [
        "https://example.com/pay%20roll"
    ]


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "file:///etc/hosts",
        "slack://open",
        "https://",
        "https://" + "a" * 5000,
    ],
    ids=lambda url: url[:12],
)
def test_only_web_addresses_become_links(slack, gateway, general, url):
    [seen] = show(gateway, slack, general, Card("x", (Note("today", "notes.md", url),)))
    assert seen.text == "notes.md · today"
    assert {span["type"] for span in spans([seen])} == {"text"}


def test_long_text_is_split_between_words(slack, gateway, general):
    messages = show(gateway, slack, general, Card("x", (Quote("remember " * 3000),)))
    assert len(messages) == 3
    assert {word for seen in messages for word in seen.text.split()} == {"remember"}


def test_a_card_without_words_shows_its_summary(slack, gateway, general):
    [seen] = show(gateway, slack, general, Card("Done", (Text(""), Controls(()))))
    assert seen.text == "Done"
