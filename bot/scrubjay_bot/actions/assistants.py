"""Signing an assistant in.

The code goes from the bot to the page. The other way round, anyone could begin a sign-in and ask a
teammate to pass its code to the bot.
"""

import secrets

from scrubjay_bot.actions.agents import new_token
from scrubjay_storage import assistants
from scrubjay_storage.assistants import Assistant, SignIn, Tokens
from scrubjay_storage.database import Actor, Database

# Without those that are mistaken for one another. Twelve of them are 58 bits.
_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
# What the SQL function `lineage_of` takes of a refresh token: one whole `new_token`.
_LINEAGE = 46


def new_code(person: Actor) -> str:
    groups = ["".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3)]
    with person.transaction() as tx:
        assistants.add_code(tx, "".join(groups))
    return "-".join(groups)


def connected(person: Actor) -> list[Assistant]:
    with person.transaction() as tx:
        return assistants.mine(tx)


def is_assistant(agent: Actor) -> bool:
    with agent.transaction() as tx:
        return assistants.is_assistant(tx)


def pending(database: Database, sign_in: str, browser: str) -> SignIn:
    with database.transaction() as tx:
        return assistants.pending(tx, sign_in, browser)


def decline(database: Database, sign_in: str, browser: str) -> None:
    with database.transaction() as tx:
        assistants.decline(tx, sign_in, browser)


def confirm(database: Database, sign_in: str, browser: str, typed: str) -> str | None:
    """The client's authorization code, or None if what was typed is nobody's code."""
    code, grant = "".join(filter(str.isalnum, typed)).upper(), secrets.token_urlsafe(32)
    with database.transaction() as tx:
        return grant if assistants.confirm(tx, sign_in, browser, code, grant) else None


def first_tokens() -> Tokens:
    return next_tokens(new_token())


def next_tokens(refresh: str) -> Tokens:
    return Tokens(new_token(), refresh[:_LINEAGE] + secrets.token_urlsafe(32))
