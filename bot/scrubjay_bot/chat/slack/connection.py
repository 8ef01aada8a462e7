"""Keeps one Socket Mode connection open."""

import logging
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode import SocketModeClient
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    wait_exception,
    wait_exponential,
)

from scrubjay_bot.chat.gateway import Link
from scrubjay_bot.chat.slack import tokens
from scrubjay_bot.chat.slack.api import (
    NETWORK_ERRORS,
    TIMEOUT_SECONDS,
    Json,
    Refusal,
    WebApi,
    retry_after,
    unreachable,
)
from scrubjay_bot.delivery.courier import DeliveryError, Untrusted
from scrubjay_bot.network import deadline
from scrubjay_bot.settings import SetupError

log = logging.getLogger(__name__)

# The SDK notices a connection that has died quietly only after four unanswered pings.
PING_SECONDS = 3
WATCH_SECONDS = 0.2
FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 30.0


def keep_trying(attempt: Callable[[], None]) -> None:
    back_off = wait_exponential(multiplier=FIRST_RETRY_SECONDS, max=LAST_RETRY_SECONDS)
    asked_for = wait_exception(retry_after)

    def warn(state: RetryCallState) -> None:
        error = state.outcome and state.outcome.exception()
        log.warning("%s; trying again in %.0f s", error, state.upcoming_sleep)

    def once() -> None:
        try:
            attempt()
        except Untrusted as error:
            raise SetupError(f"{error}.") from None

    Retrying(
        retry=retry_if_exception_type(DeliveryError),
        wait=lambda state: max(back_off(state), asked_for(state)),
        before_sleep=warn,
    )(once)


def stay_connected(
    api: WebApi, app: App, app_token: str, link: Link, after_gap: Callable[[], None]
) -> None:
    """Ends only by an exception: an interrupt, or a token that Slack no longer takes."""
    # The SDK would retry a revoked token for ever on a thread of its own, so reconnecting is done
    # here. It still replaces a connection by itself when Slack asks it to.
    client = SocketModeHandler(
        app, app_token, auto_reconnect_enabled=False, ping_interval=PING_SECONDS
    ).client

    def on_frame(_client: object, frame: Json, _raw: str | None) -> None:
        if frame.get("type") == "hello":
            # Every few hours Slack has a new connection opened before the old one is closed.
            if not (link.up.is_set() and frame.get("num_connections", 0) > 1):
                after_gap()
            link.up.set()

    client.message_listeners.append(on_frame)
    try:
        while True:
            keep_trying(lambda: _connect(client, link))
            # Also spaces out attempts when Slack hangs up on each new connection at once.
            time.sleep(FIRST_RETRY_SECONDS)
            while _is_connected(client):
                time.sleep(WATCH_SECONDS)
                _notice_hang_up(client)
            link.up.clear()
            keep_trying(lambda: tokens.check_bot_token(api))
    finally:
        _close(client)


def _connect(client: SocketModeClient, link: Link) -> None:
    try:
        # Forced, even if the SDK has just reconnected by itself, so that a hello follows the gap.
        with deadline(2 * TIMEOUT_SECONDS):
            client.connect_to_new_endpoint(force=not link.up.is_set())
    except SlackApiError as error:
        refusal = Refusal("apps.connections.open", error.response)
        tokens.raise_if_app_token_rejected(refusal)
        raise refusal from None
    except NETWORK_ERRORS as error:
        raise unreachable(error) from None
    if not client.is_connected():
        raise DeliveryError("Slack did not open a Socket Mode connection")


def _is_connected(client: SocketModeClient) -> bool:
    """The moment in which the SDK swaps one connection for the next is no gap."""
    with client.connect_operation_lock:
        return client.is_connected()


def _notice_hang_up(client: SocketModeClient) -> None:
    """On a plain end of stream the SDK spins until five pings have failed, so look for it here."""
    session = client.current_session
    if session is None or (connection := session.sock) is None:
        return
    # A duplicate of the socket can peek beneath TLS. With nothing to read, it raises.
    with (
        suppress(OSError),
        socket.fromfd(connection.fileno(), connection.family, connection.type) as raw,
    ):
        if raw.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b"":
            session.close()


def _close(client: SocketModeClient) -> None:
    # Otherwise closing waits for the SDK's read to time out.
    client.current_session_state.terminated = True
    if client.current_session and (connection := client.current_session.sock):
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RD)
    client.close()
