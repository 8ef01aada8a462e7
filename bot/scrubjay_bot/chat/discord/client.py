"""What every discord.py client of ours has in common."""

import logging
from typing import Any
from urllib.request import getproxies, proxy_bypass

import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route

from scrubjay_bot.settings import Settings, SetupError

PORTAL = "https://discord.com/developers/applications"
TOKEN_REJECTED = (
    f"Discord rejected SCRUBJAY_DISCORD_TOKEN. At {PORTAL}, open your app, then Bot, "
    "press Reset Token and put the new token in .env."
)


def token(settings: Settings) -> str:
    if settings.discord_token is None:
        raise SetupError(
            f"SCRUBJAY_DISCORD_TOKEN is not set. At {PORTAL}, create an app, open Bot, "
            "press Reset Token and put the token in .env."
        )
    return settings.discord_token.get_secret_value()


def _proxy() -> str | None:
    """discord.py does not look at `HTTPS_PROXY` and `NO_PROXY` itself."""
    api = yarl.URL(Route.BASE)
    return None if proxy_bypass(api.host or "") else getproxies().get(api.scheme)


class Client(discord.Client):
    def __init__(self, settings: Settings, *, read_content: bool = False, **options: Any) -> None:
        # discord.py keeps its addresses in class attributes, so these hold for the process.
        if settings.discord_api_url:
            Route.BASE = settings.discord_api_url.rstrip("/")
        if settings.discord_gateway_url:
            DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord_gateway_url)
        # Its debug log holds whole messages and tokens.
        logging.getLogger("discord").setLevel(logging.WARNING)
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False

        intents = discord.Intents(
            guilds=True,
            members=True,
            guild_messages=True,
            dm_messages=True,
            message_content=read_content,
        )
        super().__init__(
            intents=intents,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            proxy=_proxy(),
            **options,
        )
        self.settings = settings
