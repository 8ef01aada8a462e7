"""Commands with a strict form: those that name scopes, roles or tokens, where no guess will do."""

import re
from collections.abc import Callable
from typing import get_args

from scrubjay_bot.actions import agents
from scrubjay_bot.cards.card import Card, Quote, Text, notice
from scrubjay_bot.cards.home import admin_help_card
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import (
    admin,
    captures,
    contributions,
    heartbeats,
    memories,
    rotations,
)
from scrubjay_bot.settings import load_settings
from scrubjay_bot.translations import say
from scrubjay_storage.proposals import Kind

_SCOPE = r"(system|everyone|\w+/[\w.-]+)"
_ROLE = r"(?: (reader|contributor|approver))?"
_WHO = r"""(@?[\w.'@-]+|["“„][^"“”]{1,64}["”“])"""


def remember(attempt: ReplyAttempt, kind: str | None, text: str) -> None:
    contributions.remember_typed(attempt, text, kind and kind.lower())


def new_token(attempt: ReplyAttempt, name: str) -> None:
    token = agents.own_token(attempt.person, name)
    lead = say(
        "This is the token of your agent {name}. It reads what you may, so keep it secret.",
        name=name,
    )
    tail = say(
        'It replaces any earlier token of that name. To end this one, say "revoke token {name}".',
        name=name,
    )
    url = load_settings().outside_url
    how = say("To connect Claude Code, run this on your computer and paste the token when it asks:")
    command = f"curl -fsSO {url}/scrubjay.pyz && python3 scrubjay.pyz connect {url}"
    other = say("Other agents use it as a bearer token at {url}", url=f"{url}/mcp")
    blocks = (Text(lead), Quote(token), Text(how), Quote(command), Text(other), Text(tail))
    attempt.tell(Card(say("Your agent's token"), blocks))


def revoke_token(attempt: ReplyAttempt, name: str) -> None:
    agents.revoke_own_token(attempt.person, name)
    attempt.tell(notice(say("The token of {name} no longer works.", name=name)))


_COMMANDS: dict[str, Callable[..., None]] = {
    r"admin help": lambda attempt: attempt.tell(admin_help_card()),
    rf"(?:remember|zapami[eę]taj|zapamatuj si)(?: ({'|'.join(get_args(Kind))}))?:\s*(.*)": remember,
    r"history:(.*)": memories.history,
    r"on (\d{4}-\d\d-\d\d):(.*)": memories.believed,
    r"document:(.+)": memories.document,
    rf"(official|not official): ?(\S.{{0,300}}) in {_SCOPE}": memories.official,
    r"new token ([\w.-]+)": new_token,
    r"revoke token ([\w.-]+)": revoke_token,
    r"new heartbeat ([\w.-]+)(?: (.+))?": heartbeats.make,
    r"new rotation (\S+)": rotations.make,
    r"people": admin.list_people,
    r"scopes": admin.list_scopes,
    r"audit(?: log)?(?: before (\d{1,18}))?": admin.audit,
    r"inspect (\w+/[^:/]{1,100}):(.+)": admin.inspect,
    r"unanswered": admin.unanswered,
    r"add scope (\S+)": admin.add_scope,
    rf"grant {_WHO} {_SCOPE}{_ROLE}": admin.grant,
    rf"revoke {_WHO} {_SCOPE}": admin.revoke,
    rf"make {_WHO} (?:an? )?(admin|member|guest)": admin.make,
    rf"deactivate {_WHO}(?: to {_WHO})?": admin.deactivate,
    rf"reactivate {_WHO}": admin.reactivate,
    rf"erase person {_WHO}": admin.erase_person,
    rf"set {_SCOPE} (second-person|approved-only) (on|off)": admin.set_rule,
    rf"bind {_SCOPE}": admin.bind,
    r"unbind": admin.unbind,
    rf"capture on(?: (?:into )?{_SCOPE})?": captures.start,
    r"capture (off|forget)(?: (\w*\d\w*))?": captures.stop,
    r"captures": captures.show,
    rf"review {_SCOPE} here": admin.review_here,
    rf"(follow|unfollow)(?: role (\d+))? {_SCOPE}{_ROLE}": admin.follow,
}


def _readings(text: str) -> list[str]:
    """As typed, then without the marks of inline code, in which commands are often copied."""
    text = text.strip()
    wrapped = re.fullmatch(r"(`+)(.*)\1", text, re.DOTALL)
    return [text, *([wrapped[2].strip()] if wrapped else []), text.replace("`", "").strip()]


def recognise(text: str) -> tuple[Callable[..., None], tuple[str, ...]] | None:
    for reading in dict.fromkeys(_readings(text)):
        for form, command in _COMMANDS.items():
            pattern = form.replace(" ?", r"\s*").replace(" ", r"\s+")
            if found := re.fullmatch(pattern, reading, re.IGNORECASE | re.DOTALL):
                return command, found.groups()
    return None


def bare(text: str) -> str:
    """Without the marks of inline code around all of it."""
    return text.strip().strip("`").strip() if re.fullmatch(r"\s*`+[^`]+`+\s*", text) else text
