"""Discord's refusals, sorted into those worth retrying and those that are not."""

import discord

from scrubjay_bot.chat.discord.client import TOKEN_REJECTED
from scrubjay_bot.delivery.courier import DeliveryError, Untrusted
from scrubjay_bot.network import untrusted
from scrubjay_bot.settings import SetupError

UNKNOWN_CHANNEL = 10003
UNKNOWN_MEMBER = 10007
UNKNOWN_USER = 10013
UNKNOWN_WEBHOOK = 10015
OPENING_DMS_TOO_FAST = 40003
ALREADY_ACKNOWLEDGED = 40060
THREAD_EXISTS = 160004

_CAUSES = {
    UNKNOWN_CHANNEL: "the channel no longer exists",
    10004: "the bot is not in that server",
    10008: "the message no longer exists",
    UNKNOWN_USER: "there is no such account",
    OPENING_DMS_TOO_FAST: "direct messages are being opened too fast",
    50001: "the bot has no access",
    50007: "the person does not accept direct messages from the bot",
    50013: "the bot lacks a permission in that channel",
    50035: "the request was malformed",
    50278: "the person shares no server with the bot",
}
_LONG_PAUSE = 60.0


def delivery_error(error: Exception) -> DeliveryError:
    """The text is our own: the SDK's can hold a message's words or an interaction's token."""
    if cause := untrusted(error):
        return Untrusted(f"Discord cannot be used: {cause}")
    match error:
        case DeliveryError():
            return error
        case discord.RateLimited():
            return DeliveryError("Discord: rate limited", retry_after=error.retry_after)
        case SetupError():
            return DeliveryError(str(error), retry_after=_LONG_PAUSE)
        # A new token cures this, so messages wait. Discord bans an address for repeated 401s.
        case discord.LoginFailure() | discord.HTTPException(status=401, code=0):
            return DeliveryError(TOKEN_REJECTED, retry_after=_LONG_PAUSE)
        case discord.HTTPException():
            cause = _CAUSES.get(error.code, "the request failed")
            too_fast = error.code == OPENING_DMS_TOO_FAST
            # Without a code of Discord's, the refusal came from a proxy on the way.
            refused = 400 <= error.status < 500 and error.status != 429 and error.code != 0
            return DeliveryError(
                f"Discord: {cause} (HTTP {error.status}, code {error.code})",
                permanent=refused and not too_fast,
                retry_after=_LONG_PAUSE if too_fast else None,
            )
    return DeliveryError(f"Discord did not answer ({type(error).__name__})")


def is_permanent(error: Exception) -> bool:
    return delivery_error(error).permanent
