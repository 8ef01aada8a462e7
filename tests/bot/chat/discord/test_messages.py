import pytest

from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.gateway import Event
from scrubjay_bot.delivery.courier import Destination
from tests.bot.chat.discord.support import eventually, post
from tests.fakes.discord.world import SEND_IN_THREADS, START_THREADS


def test_a_mention_is_answered_in_a_thread_started_once(fake, bot, inbox, alice, general):
    asked = fake.mention(alice, general, "who pays?")
    event = inbox.event(asked)
    assert event == Event(asked, "mention", alice, Destination(general, asked), "who pays?")
    assert bot.reply_place(event) == bot.reply_place(event) == event.place
    post(bot, event.place, notice("Finance."))
    assert [(seen.text, seen.thread) for seen in fake.public(general)] == [("Finance.", asked)]

    followed = inbox.event(fake.mention(alice, general, "and when?", thread=asked))
    assert bot.reply_place(followed) == Destination(general, asked)


@pytest.mark.parametrize("lacking", [START_THREADS, SEND_IN_THREADS])
def test_without_threads_the_answer_goes_to_the_channel(fake, bot, inbox, alice, general, lacking):
    fake.overwrite(general, fake.world.bot, deny=lacking)
    event = inbox.event(fake.mention(alice, general, "who pays?"))
    assert bot.reply_place(event) == Destination(general)


@pytest.mark.parametrize("question", ["", "🐦 long " * 200])
def test_any_question_makes_a_valid_thread_title(fake, bot, inbox, alice, general, question):
    event = inbox.event(fake.mention(alice, general, question))
    assert bot.reply_place(event).thread == event.id


def test_a_question_is_plain_text(fake, bot, inbox, alice, general):
    secret = fake.add_channel("secret", [], private=True)
    typed = (
        f"<@&{fake.home.bot_role}>, did <@{alice}> or <@&{fake.member_role}> put "
        f"<https://a.example> in <#{general}> or <#{secret}> <:hm:1>"
    )
    assert inbox.event(fake.say(alice, general, typed)).text == (
        "did @Alice or @Member put https://a.example in #general or #unknown :hm:"
    )


def test_chatter_bots_and_our_own_messages_are_left_out(fake, bot, inbox, alice, general):
    fake.say(alice, general, "@everyone lunch?")
    fake.mention(fake.add_user("robot", bot=True), general, "ping")
    fake.say(alice, bot.open_dm(alice).channel, "", type=6)  # a pin's announcement
    post(bot, bot.open_dm(alice), notice("Hello"))
    asked = fake.dm(alice, "who pays?")
    assert inbox.event(asked) == Event(asked, "dm", alice, bot.open_dm(alice), "who pays?")
    assert list(inbox.events) == [asked]


def test_mentions_work_without_the_content_intent(fake, listen, inbox, alice, general):
    fake.world.content_intent = False
    listen()
    assert inbox.event(fake.mention(alice, general, "who pays?")).text == "who pays?"


def test_a_mention_in_another_server_can_only_be_answered_privately(fake, bot, inbox, alice):
    foreign = fake.add_channel("foreign", [alice, fake.add_user("otto", "outsider")])
    event = inbox.event(fake.mention(alice, foreign, "who pays?"))
    assert bot.reply_place(event) == Destination(foreign)
    assert bot.audience(event.place) is None
    bot.whisper(event, *bot.render(notice("Finance.")), "key", maybe_sent=False)
    assert [seen.text for seen in fake.private(alice)] == ["Finance."]
    assert fake.public(foreign) == []


def test_a_message_is_kept_until_the_database_is_back(fake, bot, inbox, alice, caplog):
    eventually(lambda: inbox.sessions)
    inbox.away = True
    asked = fake.dm(alice, "what is the secret?")
    eventually(lambda: inbox.refusals)
    inbox.away = False
    assert inbox.event(asked)
    assert "secret" not in caplog.text
