"""What Postgres makes of the transaction's identity."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from scrubjay_storage.database import Transaction


@dataclass(frozen=True)
class AgentsScope:
    name: str
    may: list[Literal["read", "propose", "record"]]


def agents_scopes(tx: Transaction) -> list[AgentsScope]:
    return tx.call_rows(AgentsScope, "agents_scopes")


def check_token(tx: Transaction, resource: str) -> str | None:
    """Refuses a bad token. Returns the OAuth client that it was issued to, unless it is fixed."""
    client: str | None = tx.call("check_token", resource)
    return client


def readable_scopes(tx: Transaction) -> list[str]:
    query = "select name from scopes order by kind <> 'system', name"
    return [row[0] for row in tx.execute(query)]


def scopes_with(tx: Transaction, least_role: str) -> list[str]:
    """Where the person holds at least this role, their private scope last."""
    return list(tx.call("my_scopes", least_role))


def is_known(tx: Transaction) -> bool:
    return tx.call("current_person") is not None


def is_admin(tx: Transaction) -> bool:
    return bool(tx.call("is_admin"))


def now(tx: Transaction) -> datetime:
    moment: datetime = tx.call("clock")
    return moment


def scopes_that_may_leave(tx: Transaction) -> list[str]:
    """None at all if the question was asked in a place whose words stay on the server."""
    return list(tx.call("scopes_that_may_leave"))


def access_mark(tx: Transaction) -> str:
    """Changes when a reply that was made for the person may no longer be fit to send."""
    return str(tx.call("access_mark"))
