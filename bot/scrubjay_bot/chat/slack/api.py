"""Web API calls, with every failure turned into a `DeliveryError`."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any

from pydantic import SecretStr
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exception

from scrubjay_bot.chat.gateway import UNHURRIED
from scrubjay_bot.chat.slack.pace import Pace
from scrubjay_bot.delivery.courier import DeliveryError, Untrusted
from scrubjay_bot.network import deadline, untrusted
from scrubjay_bot.settings import Settings

Json = dict[str, Any]

TIMEOUT_SECONDS = 15
SHORT_WAIT_SECONDS = 2
LONG_WAIT_SECONDS = 120
NETWORK_ERRORS = (OSError, HTTPException, SlackClientError, ValueError)

# Anything else is worth another try. That includes a bad token or a missing scope: once the
# operator has put it right, what was owed should still go out.
_PERMANENT = frozenset(
    {
        # The person.
        "cannot_dm_bot",
        "user_disabled",
        "user_not_found",
        "user_not_in_channel",
        "user_not_visible",
        "app_access_restricted",
        # The place.
        "cannot_reply_to_message",
        "channel_is_limited_access",
        "channel_not_found",
        "ekm_access_denied",
        "is_archived",
        "is_inactive",
        "messages_tab_disabled",
        "method_not_supported_for_channel_type",
        "not_enabled",
        "not_in_channel",
        "posting_to_channel_denied",
        "thread_not_found",
        # The file.
        "file_deleted",
        "file_not_found",
        "not_visible",
        # The message.
        "block_mismatch",
        "cant_update_message",
        "edit_window_closed",
        "invalid_arguments",
        "invalid_blocks",
        "invalid_blocks_format",
        "message_not_found",
        "msg_blocks_too_long",
        "msg_too_long",
        "no_text",
        "view_too_large",
    }
)
_PERMANENT_FAMILIES = re.compile(r"restricted_action.*|slack_connect_.*_blocked")


class Refusal(DeliveryError):
    """Slack answered, and the answer was no."""

    def __init__(self, method: str, response: SlackResponse) -> None:
        code = str(response.get("error")) if isinstance(response.data, dict) else ""
        # When a proxy answers in Slack's place, the SDK puts the whole page in `error`.
        self.code = code if re.fullmatch(r"[a-z0-9_]+", code) else f"HTTP {response.status_code}"
        super().__init__(
            f"Slack refused {method}: {self.code}",
            permanent=self.code in _PERMANENT or bool(_PERMANENT_FAMILIES.fullmatch(self.code)),
            retry_after=_wait_asked(response),
        )


@dataclass(frozen=True)
class Identity:
    """Who the bot token says we are."""

    team: str
    user: str
    bot: str
    url: str
    scopes: frozenset[str] | None


class WebApi:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.slack_api_url.rstrip("/") + "/"
        self._client = self.client(usable_token(settings.slack_bot_token))
        self._identity: Identity | None = None
        self._pace = Pace()

    def client(self, token: str | None = None) -> WebClient:
        # By default the SDK sends again when a connection breaks, which can post twice.
        return WebClient(
            token, self._url, timeout=TIMEOUT_SECONDS, retry_handlers=[], logger=sdk_logger()
        )

    @property
    def identity(self) -> Identity:
        return self._identity or self.identify()

    def identify(self) -> Identity:
        reply = self.call("auth.test")
        scopes = _header(reply, "x-oauth-scopes")
        self._identity = Identity(
            team=reply["team_id"],
            user=reply["user_id"],
            bot=reply.get("bot_id", ""),
            url=reply["url"],
            scopes=None if scopes is None else frozenset(re.findall(r"[^,\s]+", scopes)),
        )
        return self._identity

    def call(
        self, method: str, *, patience: float = SHORT_WAIT_SECONDS, **arguments: Any
    ) -> SlackResponse:
        """Waits out rate limits for at most `patience` seconds in all."""
        if self._client.token is None:
            raise DeliveryError("SCRUBJAY_SLACK_BOT_TOKEN does not hold a token")
        given = {name: value for name, value in arguments.items() if value is not None}

        def out_of_patience(state: RetryCallState) -> bool:
            # Each wait counts for at least half a second, or waits of none would never end.
            spent = max(state.idle_for, (state.attempt_number - 1) / 2)
            return spent + state.upcoming_sleep > patience

        return Retrying(
            retry=retry_if_exception(
                lambda e: isinstance(e, Refusal) and e.retry_after is not None
            ),
            wait=wait_exception(retry_after),
            stop=out_of_patience,
            reraise=True,
        )(self._call_once, method, given)

    def _call_once(self, method: str, arguments: Json) -> SlackResponse:
        if UNHURRIED.get():
            self._pace.wait(method)
        try:
            with deadline(TIMEOUT_SECONDS):
                # Methods that only read do not take JSON.
                if method.startswith(("assistant.", "chat.", "views.")):
                    return self._client.api_call(method, json=arguments)
                return self._client.api_call(method, params=arguments)
        except SlackApiError as error:
            raise Refusal(method, error.response) from None
        except NETWORK_ERRORS as error:
            raise unreachable(error) from None

    def pages(
        self, method: str, field: str, limit: int = 200, **arguments: Any
    ) -> Iterator[list[Any]]:
        """Only a missing cursor marks the end: pages may be short, or empty."""
        cursor = None
        while True:
            reply = self.call(method, cursor=cursor, limit=limit, **arguments)
            yield reply[field]
            cursor = (reply["response_metadata"] or {}).get("next_cursor")
            if not cursor:
                return

    def items(self, method: str, field: str, **arguments: Any) -> Iterator[Any]:
        for page in self.pages(method, field, **arguments):
            yield from page


def retry_after(error: BaseException) -> float:
    """Seconds that Slack asked to be left alone."""
    return (isinstance(error, DeliveryError) and error.retry_after) or 0


def unreachable(error: Exception) -> DeliveryError:
    if cause := untrusted(error):
        return Untrusted(f"Slack cannot be used: {cause}")
    return DeliveryError(f"Slack did not answer ({type(error).__name__})")


def usable_token(secret: SecretStr | None) -> str | None:
    """None unless it fits in a header: the error for one that does not would quote it."""
    token = secret.get_secret_value().strip() if secret else ""
    return token if re.fullmatch(r"[!-~]+", token) else None


def sdk_logger() -> logging.Logger:
    """Below warnings the SDK logs whole messages, which are the team's content."""
    logger = logging.getLogger(f"{__name__}.sdk")
    logger.setLevel(logging.WARNING)
    return logger


def _header(response: SlackResponse, name: str) -> str | None:
    return next((str(v) for key, v in response.headers.items() if key.lower() == name), None)


def _wait_asked(response: SlackResponse) -> float | None:
    if response.status_code != 429:
        return None
    seconds = _header(response, "retry-after") or ""
    return float(seconds) if re.fullmatch(r"\d+(\.\d+)?", seconds) else 30.0
