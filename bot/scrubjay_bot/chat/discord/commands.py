"""The application commands that the bot registers."""

from typing import Any

import discord

_OFFERED = {
    "contexts": [0, 1],  # servers, and DMs with the bot
    "integration_types": [0],  # installed in a server, not on a person's account
}
QUEUE, HOME = "queue", "home"
COMMANDS: list[Any] = [
    {
        "name": "scrubjay",
        "description": "Ask the team's memory, or add to it. Only you see the reply.",
        "type": discord.AppCommandType.chat_input.value,
        "options": [
            {
                "name": "question",
                "description": 'A question, or a command such as "remember that…" or "help"',
                "type": discord.AppCommandOptionType.string.value,
                "required": True,
            }
        ],
        **_OFFERED,
    },
    {
        "name": QUEUE,
        "description": "See what waits for your decision. Only you see the reply.",
        "type": discord.AppCommandType.chat_input.value,
        **_OFFERED,
    },
    {
        "name": HOME,
        "description": "Your blockers, what waits for you and what to try. Only you see the reply.",
        "type": discord.AppCommandType.chat_input.value,
        **_OFFERED,
    },
    {"name": "Remember this", "type": discord.AppCommandType.message.value, **_OFFERED},
]
