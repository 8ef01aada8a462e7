"""Connecting an assistant, seeing those that are connected, and ending one."""

from scrubjay_bot.actions import agents, assistants
from scrubjay_bot.cards.assistants import assistants_card, code_card
from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.settings import load_settings
from scrubjay_bot.translations import say
from scrubjay_storage.errors import Conflict


def connect(attempt: ReplyAttempt) -> None:
    settings = load_settings()
    if not settings.signs_in:
        raise Conflict(
            "Assistants cannot sign in yet. Whoever runs me has to set an https address as "
            "SCRUBJAY_PUBLIC_URL."
        )
    attempt.tell(code_card(settings.mcp_url, assistants.new_code(attempt.person)))


def show(attempt: ReplyAttempt) -> None:
    attempt.tell(assistants_card(assistants.connected(attempt.person)))


def disconnect(attempt: ReplyAttempt, agent: str) -> None:
    agents.revoke_own_token(attempt.person, agent)
    attempt.tell(notice(say("Disconnected {name}. It can no longer read anything.", name=agent)))
