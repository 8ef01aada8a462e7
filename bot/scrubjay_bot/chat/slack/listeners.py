"""The Bolt app: hands what arrives to the inbox, and only then acknowledges it."""

import logging
import re

from slack_bolt import Ack, App, BoltResponse
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError

from scrubjay_bot.chat.gateway import Inbox
from scrubjay_bot.chat.slack import events, forms
from scrubjay_bot.chat.slack.api import Json, WebApi, sdk_logger
from scrubjay_bot.chat.slack.catch_up import CatchUp
from scrubjay_bot.chat.slack.channels import Channels
from scrubjay_bot.chat.slack.history import History
from scrubjay_bot.chat.slack.markup import mentions
from scrubjay_bot.chat.slack.people import People
from scrubjay_bot.delivery.courier import DeliveryError

log = logging.getLogger(__name__)

_ANY = re.compile("")


def build_app(
    api: WebApi,
    people: People,
    channels: Channels,
    history: History,
    translator: events.Translator,
    catch_up: CatchUp,
    inbox: Inbox,
) -> App:
    us = api.identity

    # Bolt's own way calls Slack on the first event, and acknowledges it unread if that fails.
    def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=None, team_id=us.team, bot_id=us.bot, bot_user_id=us.user
        )

    app = App(
        name="scrubjay",
        client=api.client(),
        authorize=authorize,
        logger=sdk_logger(),
        process_before_response=True,
        raise_error_for_unhandled_request=True,
        request_verification_enabled=False,
        attaching_conversation_kwargs_enabled=False,
    )

    def capture(event: Json) -> None:
        channel = event["channel"]
        if event.get("subtype") == "message_deleted":
            inbox.captures.deleted(channel, [event["deleted_ts"]])
        elif inbox.captures.holds(channel):
            said = history.said(channel, event.get("message") or event)
            inbox.captures.heard(channel, said, public=event["channel_type"] == "channel")

    @app.event("app_mention")
    @app.event("message")
    def on_message(event: Json) -> None:
        catch_up.heard_in(event["channel"])
        try:
            in_channel = event["type"] == "message" and event.get("channel_type") in (
                "channel",
                "group",
            )
            if in_channel:
                capture(event)
            # A mention comes as `app_mention` too, and again whenever it is edited.
            repeat = "edited" in event or (
                in_channel and mentions(event.get("text") or "", us.user)
            )
            if not repeat and (asked := translator.message(event["channel"], event, inbox)):
                inbox.accept(asked)
        except Exception:
            # Slack stops retrying after about six minutes; the database may be away for longer.
            catch_up.request(since=float(event["ts"]) - 1)
            raise

    @app.event("team_join")
    @app.event("user_change")
    def on_account(event: Json) -> None:
        if account := people.human(event["user"]):
            inbox.observe(account)

    # The last two are how the bot hears of its own removal.
    @app.event("member_joined_channel")
    @app.event("member_left_channel")
    @app.event("channel_left")
    @app.event("group_left")
    def on_membership(event: Json) -> None:
        channels.changed(event["channel"])
        inbox.regrouped(event["channel"])

    @app.event("app_home_opened")
    def on_home(event: Json) -> None:
        if event.get("tab") == "home":
            inbox.accept(events.home_opened(event))

    @app.message_shortcut("remember_this")
    def on_shortcut(ack: Ack, body: Json) -> None:
        inbox.accept(translator.shortcut(body))
        ack()

    # Any name: a team with two installations has to rename the command in one of them.
    @app.command(_ANY)
    def on_command(ack: Ack, body: Json) -> None:
        inbox.accept(translator.command(body))
        ack()

    @app.action(_ANY)
    def on_click(ack: Ack, body: Json, action: Json) -> None:
        click = events.click(body)
        if action.get("value"):
            view = forms.form(click, action, inbox)
            api.call("views.open", patience=0, trigger_id=body["trigger_id"], view=view)
        else:
            inbox.accept(click)
        ack()

    @app.view(forms.CALLBACK)
    def on_form(ack: Ack, body: Json) -> None:
        inbox.accept(forms.submission(body))
        ack()

    @app.error
    def on_error(error: Exception) -> BoltResponse:
        # Slack switches off an app's events when too many go unacknowledged.
        if isinstance(error, BoltUnhandledRequestError):
            return BoltResponse(status=200, body="")
        # Unacknowledged, an event is sent again, and a click or command shows the person a failure.
        # A database error may quote the question, so only its type is logged.
        cause = error if isinstance(error, DeliveryError) else type(error).__name__
        log.warning("Left a Slack event unacknowledged: %s", cause)
        return BoltResponse(status=500, body="")

    return app
