"""Typed commands. Each has a strict form, so that no ordinary question is taken for one."""

import re
from collections.abc import Callable
from typing import get_args

from scrubjay_bot.actions import agents, availability, blockers
from scrubjay_bot.cards.blockers import list_card
from scrubjay_bot.cards.card import Card, Quote, Text, notice
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import admin, captures, contributions, memories, review
from scrubjay_bot.settings import load_settings
from scrubjay_storage.proposals import Kind

HELP = """\
Ask me a question: mention me, message me or use /scrubjay. I quote what the team has written \
down, with its source and date, or say that I don't know. In a channel I use only what everyone \
there may read, and anything more goes to you alone.

remember: TEXT — propose something for the memory
Send me a file, and I ask who may get answers from it.
queue — the proposals that wait for your decision
blockers — the stuck automations that wait for you
quiet 22:00-07:00 · quiet off — hold blockers that are not urgent overnight
away until 2027-01-04, stand-in NAME · back — pass your blockers on meanwhile
history: WORDS — a memory's versions, and who decided
on 2026-03-31: WORDS — what was believed that day
document: FILE — look at a document, or approve it
new token NAME · revoke token NAME — connect an agent of your own
admin help — for admins and approvers"""

_ADMIN_HELP = """\
people · scopes · unanswered · captures · audit
inspect SCOPE: QUESTION — ask within a private or channel scope; the audit log records it
add scope client/acme
grant PERSON SCOPE reader|contributor|approver · revoke PERSON SCOPE
A PERSON is a mention, a name, or "a name with spaces".
make PERSON admin|member|guest
deactivate PERSON · deactivate PERSON to HEIR · reactivate PERSON · erase person PERSON
set SCOPE second-person on|off · set SCOPE approved-only on|off
official: FOLDER in SCOPE · not official: FOLDER in SCOPE
In a channel: bind SCOPE · unbind · review SCOPE here · follow SCOPE reader|contributor · \
unfollow SCOPE
To keep a channel's messages: capture on · capture on SCOPE · capture off · capture forget
On Discord: follow role ID SCOPE reader|contributor · unfollow role ID SCOPE"""

_SCOPE = r"(system|\w+/[\w.-]+)"
_ROLE = r"(?: (reader|contributor|approver))?"
_WHO = r"""(@?[\w.'@-]+|["“„][^"“”]{1,64}["”“])"""


def _help(attempt: ReplyAttempt) -> None:
    (attempt.post if attempt.event.kind == "mention" else attempt.tell)(notice(HELP))


def new_token(attempt: ReplyAttempt, name: str) -> None:
    token = agents.own_token(attempt.person, name)
    lead = f"This is the token of your agent {name}. It reads what you may, so keep it secret."
    tail = f'Its earlier tokens have stopped working. To end this one, say "revoke token {name}".'
    url = load_settings().outside_url
    how = "To connect Claude Code, run this on your computer and paste the token when it asks:"
    command = f"curl -fsSO {url}/scrubjay.pyz && python3 scrubjay.pyz connect {url}"
    other = f"Other agents use it as a bearer token at {url}/mcp"
    blocks = (Text(lead), Quote(token), Text(how), Quote(command), Text(other), Text(tail))
    attempt.tell(Card("Your agent's token", blocks))


def revoke_token(attempt: ReplyAttempt, name: str) -> None:
    agents.revoke_own_token(attempt.person, name)
    attempt.tell(notice(f"The token of {name} no longer works."))


_COMMANDS: dict[str, Callable[..., None]] = {
    r"(?:help)?[?!.]*": _help,
    r"admin help": lambda attempt: attempt.tell(notice(_ADMIN_HELP)),
    r"(?:my )?blockers[?!.]*": lambda attempt: attempt.tell(
        list_card(blockers.unresolved(attempt.person))
    ),
    r"(?:my )?queue[?!.]*": review.show_queue,
    rf"(?:remember|zapami[eę]taj|zapamatuj si)(?: ({'|'.join(get_args(Kind))}))?:\s*(.*)": (
        lambda attempt, kind, text: contributions.remember_typed(
            attempt, text, kind and kind.lower()
        )
    ),
    r"history:(.*)": memories.history,
    r"on (\d{4}-\d\d-\d\d):(.*)": memories.believed,
    r"document:(.+)": memories.document,
    rf"(official|not official): ?(\S.{{0,300}}) in {_SCOPE}": memories.official,
    r"new token ([\w.-]+)": new_token,
    r"revoke token ([\w.-]+)": revoke_token,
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


def obey(attempt: ReplyAttempt) -> bool:
    """False when the text is no command."""
    text = attempt.event.text
    if attempt.event.forwards and not text.strip(" ?!."):
        return False
    text = re.sub(r"(?i)^remember(?: this| that| it)?[.!]?$", "remember:", text)
    if recognised := recognise(text):
        command, arguments = recognised
        command(attempt, *arguments)
        return True
    if confirmation := availability.obey(attempt.person, _readings(text)[-1]):
        attempt.tell(notice(confirmation))
    return bool(confirmation)
