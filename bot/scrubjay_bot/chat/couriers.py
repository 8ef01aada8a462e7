"""The chat platforms that cards can be sent to."""

from scrubjay_bot.delivery.courier import Courier
from scrubjay_bot.settings import Settings


def couriers(settings: Settings) -> dict[str, Courier]:
    """Each SDK is imported only when its platform is in use."""
    found: dict[str, Courier] = {}
    if settings.slack_bot_token:
        from scrubjay_bot.chat.slack.courier import SlackCourier

        found["slack"] = SlackCourier(settings)
    if settings.discord_token:
        from scrubjay_bot.chat.discord.courier import DiscordCourier

        found["discord"] = DiscordCourier(settings)
    if settings.terminal_chat:
        from scrubjay_bot.chat.terminal.courier import TerminalCourier

        found["terminal"] = TerminalCourier(settings.home)
    return found
