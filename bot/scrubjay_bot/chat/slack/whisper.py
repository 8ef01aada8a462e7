"""Ephemeral messages: shown to one person, in place, and not stored by Slack."""

import time

from slack_sdk.webhook import WebhookClient

from scrubjay_bot.chat.gateway import Event
from scrubjay_bot.chat.slack.api import NETWORK_ERRORS, TIMEOUT_SECONDS, WebApi, sdk_logger
from scrubjay_bot.chat.slack.courier import INERT, UNPARSED
from scrubjay_bot.chat.slack.events import message_ts, read_token
from scrubjay_bot.delivery.courier import DeliveryError, Message
from scrubjay_bot.network import deadline

# Only someone who has Slack open gets an ephemeral message, so a late one may reach nobody.
STILL_LOOKING_SECONDS = 300


def show_in_place(api: WebApi, event: Event, message: Message) -> bool:
    """False when the person would not see it there."""
    if not event.place.channel:
        return False  # The Home tab shows no messages.
    thread = event.place.thread
    arrived, response_url = read_token(event)
    if event.kind in ("mention", "overheard"):
        asked = message_ts(event)
        if time.time() - float(asked) > STILL_LOOKING_SECONDS:
            return False
        if thread == asked:
            # In a thread that has no replies yet, Slack takes the message and never shows it.
            thread = None
    elif thread and time.time() - arrived > STILL_LOOKING_SECONDS:
        return False
    elif response_url and not thread:
        # This works even where the bot is not a member.
        outcome = _respond(response_url, message)
        if outcome in ("ok", "expired"):
            return outcome == "ok"
    try:
        api.call(
            "chat.postEphemeral",
            channel=event.place.channel,
            user=event.account,
            thread_ts=thread,
            **message,
            **UNPARSED,
        )
    except DeliveryError as error:
        if error.permanent:
            return False
        raise
    return True


def _respond(url: str, message: Message) -> str:
    """A response URL takes five messages within thirty minutes."""
    client = WebhookClient(url, timeout=TIMEOUT_SECONDS, retry_handlers=[], logger=sdk_logger())
    try:
        # Left to its default, the answer to a click overwrites the card for everyone.
        with deadline(TIMEOUT_SECONDS):
            reply = client.send_dict(
                {**message, **INERT, "response_type": "ephemeral", "replace_original": False}
            )
    except NETWORK_ERRORS:
        return "failed"
    if "expired_url" in reply.body:
        return "expired"
    return "ok" if reply.status_code == 200 and '"error"' not in reply.body else "failed"
