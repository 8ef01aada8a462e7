from concurrent.futures import ThreadPoolExecutor

import pytest

from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.slack.courier import SlackCourier
from scrubjay_bot.delivery.courier import DeliveryError, Destination
from tests.bot.chat.slack.harness import settings_for


@pytest.fixture
def courier(slack):
    courier = SlackCourier(settings_for(slack))
    assert slack.calls == []
    return courier


def post(courier, place, text="hello", key="key", maybe_sent=False):
    return courier.post(place, courier.render(notice(text))[0], key, maybe_sent=maybe_sent)


def failure(action, *arguments, **options):
    with pytest.raises(DeliveryError) as raised:
        action(*arguments, **options)
    return raised.value


def test_a_dm_is_posted_and_edited(slack, courier, ada):
    place = courier.open_dm(ada)
    message_id = post(courier, place)
    courier.edit(place, message_id, courier.render(notice("@here <!channel>"))[0])
    [seen] = slack.private(ada)
    assert (seen.id, seen.text, seen.pings) == (message_id, "@here <!channel>", ())
    assert seen.raw["metadata"]["event_payload"] == {"key": "key"}
    assert not seen.raw["unfurls"]


@pytest.mark.parametrize("threaded", [False, True])
def test_a_post_whose_reply_was_lost_is_found_not_repeated(slack, courier, ada, general, threaded):
    place = Destination(general, slack.say(ada, general, "parent") if threaded else None)
    for number in range(4):
        post(courier, place, "before", f"before{number}")
    slack.lose_reply_to_next_post()
    assert not failure(post, courier, place).permanent
    for number in range(4):
        post(courier, place, "after", f"after{number}")

    message_id = post(courier, place, maybe_sent=True)
    assert [seen.id for seen in slack.public(general) if seen.text == "hello"] == [message_id]


def test_a_doubtful_post_that_never_arrived_is_sent(slack, courier, ada, general):
    lookalike = {"event_type": "scrubjay_delivery", "event_payload": {"key": "key"}}
    slack.say(ada, general, "someone else's", metadata=lookalike)
    message_id = post(courier, Destination(general), maybe_sent=True)
    assert [seen.id for seen in slack.public(general)] == [message_id]


def test_nothing_is_posted_while_an_earlier_attempt_cannot_be_ruled_out(slack, courier, general):
    slack.fail_next("conversations.history", "outage")
    assert not failure(post, courier, Destination(general), maybe_sent=True).permanent
    assert slack.public(general) == []


def test_a_short_rate_limit_is_waited_out_and_a_long_one_reported(slack, courier, general):
    slack.rate_limit_posts(1, 1)
    post(courier, Destination(general))
    slack.rate_limit_posts(1, 45)
    error = failure(post, courier, Destination(general))
    assert (error.permanent, error.retry_after) == (False, 45)
    assert len(slack.public(general)) == 1


def test_failures_that_no_retry_would_mend_are_permanent(slack, courier, ada, general):
    left, closed, shut = map(slack.add_user, ("left", "closed", "shut"))
    slack.remove_user(left)
    opened = courier.open_dm(closed)
    slack.close_dms(closed)
    slack.close_dms(shut)
    archived = slack.add_channel("archived", [ada])
    slack.workspace.channels[archived].archived = True
    errors = [
        failure(courier.open_dm, left),
        failure(courier.open_dm, shut),
        failure(courier.open_dm, "U0NOBODY"),
        failure(post, courier, opened),
        failure(post, courier, Destination(archived)),
        failure(post, courier, Destination(slack.add_channel("other", [ada], with_bot=False))),
        failure(post, courier, Destination("C0NOWHERE"), maybe_sent=True),
        failure(courier.edit, Destination(general), "1.000001", courier.render(notice("x"))[0]),
    ]
    for code in ("app_access_restricted", "slack_connect_file_link_sharing_blocked"):
        slack.fail_next("chat.postMessage", "error", code)
        errors.append(failure(post, courier, Destination(general)))
    assert [error for error in errors if not error.permanent] == []


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        (("outage",), "HTTP 503"),
        (("error", "internal_error"), "internal_error"),
        (("error", "token_revoked"), "token_revoked"),
    ],
)
def test_other_failures_are_worth_retrying(slack, courier, general, fault, says):
    slack.fail_next("chat.postMessage", *fault)
    error = failure(post, courier, Destination(general))
    assert (error.permanent, str(error)) == (False, f"Slack refused chat.postMessage: {says}")


def test_a_missing_token_is_a_delivery_error(slack, ada):
    courier = SlackCourier(settings_for(slack, slack_bot_token=None))
    assert "SCRUBJAY_SLACK_BOT_TOKEN" in str(failure(courier.open_dm, ada))


def test_threads_share_one_courier(slack, courier, general):
    texts = [f"message {number}" for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        ids = list(pool.map(lambda t: post(courier, Destination(general), t, t, True), texts))
    assert {s.id: s.text for s in slack.public(general)} == dict(zip(ids, texts, strict=True))
