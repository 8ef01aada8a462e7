import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.discord.courier import DiscordCourier
from scrubjay_bot.delivery.courier import DeliveryError, Destination
from tests.bot.chat.discord.support import CARD, post
from tests.fakes.discord.world import SEND, VIEW

SUPPRESS_EMBEDS = 4


def failure(call):
    with pytest.raises(DeliveryError) as caught:
        call()
    return caught.value


def test_a_card_is_sent_and_edited_with_no_gateway_connection(fake, courier, alice):
    assert fake.wire.requests == []
    place = courier.open_dm(alice)
    [sent] = post(courier, place, CARD)
    assert fake.private(alice)[0].controls == ("Approve", "Reject", "Hand over")

    courier.edit(place, sent, *courier.render(notice(f"Approved by <@{alice}> @everyone")))
    [seen] = fake.private(alice)
    assert (seen.text, seen.controls, seen.pings) == (f"Approved by <@{alice}> @everyone", (), ())
    assert seen.raw["flags"] & SUPPRESS_EMBEDS
    assert fake.gateway.identified == []


def test_many_threads_share_one_courier(fake, courier, general):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: post(courier, Destination(general), notice(n), n), "abcdefghijkl"))
    assert sorted(seen.text for seen in fake.public(general)) == list("abcdefghijkl")


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_worker_can_use_its_parents_courier(fake, courier, alice):
    place = courier.open_dm(alice)
    worker = multiprocessing.get_context("fork").Process(
        target=post, args=(courier, place, CARD), daemon=True
    )
    worker.start()
    worker.join(30)
    assert len(fake.private(alice)) == 1


@pytest.mark.parametrize(("card", "nonce_seconds"), [(notice("Hello"), 180), (CARD, 0)])
def test_a_post_whose_reply_was_lost_is_not_doubled(fake, courier, general, card, nonce_seconds):
    fake.api.nonce_seconds = nonce_seconds
    fake.lose_reply_to_next_post()
    assert not failure(lambda: post(courier, Destination(general), card)).permanent
    sent = post(courier, Destination(general), card, maybe_sent=True)
    assert [seen.id for seen in fake.public(general)] == sent


@pytest.mark.parametrize("card", [notice("I don't know."), CARD])
def test_an_equal_message_is_not_taken_for_an_earlier_attempt(fake, courier, general, card):
    post(courier, Destination(general), card, "first")
    post(courier, Destination(general), card, "second", maybe_sent=True)
    assert len(fake.public(general)) == 2


def test_a_short_rate_limit_is_waited_out(fake, courier, general):
    fake.rate_limit_posts(2, 0.05)
    post(courier, Destination(general), CARD)
    assert len(fake.public(general)) == 1


def test_a_long_rate_limit_is_raised(fake, courier, general):
    fake.rate_limit_posts(1, 20)
    error = failure(lambda: post(courier, Destination(general), CARD))
    assert (error.permanent, error.retry_after) == (False, 20)
    post(courier, Destination(general), CARD)
    assert len(fake.public(general)) == 1


def test_refusals_that_will_not_pass_are_permanent(fake, courier, alice, general):
    stranger = fake.world.add_user("stranger")
    closed, muted = fake.add_channel("closed", []), fake.add_channel("muted", [])
    fake.close_dms(alice)
    fake.overwrite(closed, fake.world.bot, deny=VIEW)
    fake.overwrite(muted, fake.world.bot, deny=SEND)
    refused = {
        "50007": lambda: post(courier, courier.open_dm(alice), CARD),
        "50278": lambda: post(courier, courier.open_dm(stranger), CARD),
        "50001": lambda: post(courier, Destination(closed), CARD),
        "50013": lambda: post(courier, Destination(muted), CARD),
        "10003": lambda: post(courier, Destination("1"), CARD),
        "10008": lambda: courier.edit(Destination(general), "1", *courier.render(CARD)),
        "10013": lambda: courier.open_dm("1"),
        "must be a number": lambda: courier.open_dm("alice"),
    }
    for cause, call in refused.items():
        error = failure(call)
        assert error.permanent
        assert cause in str(error)


def test_an_outage_is_temporary_even_before_the_first_login(fake, courier, alice):
    fake.wire.reachable = False
    assert not failure(lambda: courier.open_dm(alice)).permanent
    fake.wire.reachable = True
    assert courier.open_dm(alice)


def test_messages_wait_for_a_rejected_token_to_be_replaced(settings, alice):
    with closing(DiscordCourier(settings(discord_token="mistyped"))) as courier:
        error = failure(lambda: courier.open_dm(alice))
    assert not error.permanent
    assert "SCRUBJAY_DISCORD_TOKEN" in str(error)
    assert "mistyped" not in str(error)
