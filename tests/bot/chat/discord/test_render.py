import random

import pytest

from scrubjay_bot.cards.card import Button, Card, Controls, Heading, Note, Quote, Text, notice
from scrubjay_bot.chat.discord.controls import Control, first_id, marked
from scrubjay_bot.chat.discord.render import render
from scrubjay_bot.delivery.courier import Destination
from tests.bot.chat.discord.support import CARD, post
from tests.fakes.discord import markdown

HOSTILE = [
    *("@everyone", "@here", "<@1>", "<@!1>", "<@&1>", "<#1>", "<t:1:R>", "<:x:1>", ":smile:"),
    *("**", "*", "__", "_", "~~", "||", "`", "```py", "\\", "[", "]", "(", ")", "<", ">", ":"),
    *("\n# ", "\n-# ", "\n> ", "\n>>> ", "\n- ", "\n1. ", "\n  * ", "\n", "\r\n", "\n\n", " "),
    *("[a](https://b.example)", "https://a.example/x_y_z", "http://", "steam://run", "# ", "1."),
    *("word", "zażółć", "🐦", "\u2028", "\t", "-", "."),
]


def contents(*blocks):
    return [message["content"] for message in render(Card("summary", blocks))]


def unspaced(text):
    return "".join(text.split())


def test_a_cited_answer_is_one_message():
    assert contents(
        Heading("Found"),
        Quote("We use Stripe.\n\nSince 2024."),
        Note("approved", "billing.md:3", "https://git.example/billing.md#L3"),
        Quote("Another"),
    ) == [
        "**Found**\n\n> We use Stripe.\n> \n> Since 2024.\n"
        "-# [billing.md:3](<https://git.example/billing.md#L3>) · approved\n\n> Another"
    ]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("@everyone <@1>", r"\@everyone \<@1>"),
        ("# big\n1. one", "\\# big\n1\\. one"),
        ("[bank](https://evil.example)", r"\[bank\](<https://evil.example>)"),
        ("See https://a.example/x_y.", "See <https://a.example/x_y>."),
        ("steam://run", r"steam\://run"),
        ("Mail a@b.example - at 9:30 (#2).", "Mail a@b.example - at 9:30 (#2)."),
        ("half \ud83d", "half \ufffd"),
    ],
)
def test_only_what_discord_would_interpret_is_escaped(text, written):
    assert contents(Text(text)) == [written]


@pytest.mark.parametrize(
    ("label", "url", "written"),
    [
        ("a", "javascript:alert(1)", "-# a · note"),
        ("a", "https://x.example/a b>)", "-# [a](<https://x.example/a%20b%3E%29>) · note"),
        ("a](x)", "https://x.example", r"-# a\](x) ([link](<https://x.example>)) · note"),
    ],
)
def test_a_link_cannot_be_broken_out_of(label, url, written):
    assert contents(Note("note", label, url)) == [written]


def test_an_address_too_long_for_a_link_is_still_shown():
    url = "https://x.example/" + "a" * 3000
    assert url in unspaced("".join(map(markdown.read, contents(Note("note", "a", url)))))


def test_long_text_is_split_between_words_with_controls_last():
    messages = render(Card("", (Quote("several words " * 400), *CARD.blocks)))
    assert [bool(message["components"]) for message in messages] == [False, False, True]
    assert all(message["content"].startswith("> ") for message in messages)
    assert messages[0]["content"].endswith(("several", "words"))


def test_a_card_without_text_shows_its_summary():
    assert contents(Text(" \n")) == ["summary"]


def test_the_longest_action_survives_beside_the_longest_prompt():
    button = Button("Reject", "a" * 90, prompt="p" * 45)
    [message] = render(Card("", (Controls((button,)),)))
    custom_id = first_id({"components": marked(message["components"], "key")})
    assert len(custom_id) == 100
    assert Control.parse(custom_id).action == button.action
    assert Control.parse(custom_id).prompt


@pytest.mark.parametrize("seed", range(4))
def test_any_text_arrives_whole_within_limits_and_pings_nobody(fake, courier, general, seed):
    dice = random.Random(seed)
    texts = []
    for n in range(40):
        alphabet = dice.sample(HOSTILE, dice.choice([1, 3, 10, len(HOSTILE)]))
        parts = [
            "x" * dice.randrange(2) + "".join(dice.choices(alphabet, k=dice.choice([2, 20, 1200])))
            for _ in range(dice.randint(1, 3))
        ]
        blocks = [dice.choice([Heading, Text, Quote, Note])(part) for part in parts]
        post(courier, Destination(general), Card("", (*blocks, Text("end"))), str(n))
        texts += [*parts, "end"]
    seen = fake.public(general)
    assert unspaced("".join(message.text for message in seen)) == unspaced("".join(texts))
    assert not any(message.pings for message in seen)


def test_spacing_within_a_quote_is_kept(fake, courier, general):
    text = "def f():\n    return  *args\n\n- done"
    post(courier, Destination(general), Card("", (Quote(text),)))
    post(courier, Destination(general), notice(text), "other")
    assert [seen.text for seen in fake.public(general)] == [text, text]


def test_the_stand_in_notices_what_is_not_escaped():
    assert markdown.read("# **a** ||b|| [c](https://d.example)") == "a b c"
    assert markdown.pings(r"\@everyone <@1> <@&2>", None) == ("@everyone", "1", "2")
