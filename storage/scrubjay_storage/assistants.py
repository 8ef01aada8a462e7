"""Assistants, the clients that they register as, and their sign-ins."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from scrubjay_storage.database import Transaction, from_json, jsonb


@dataclass(frozen=True)
class SignIn:
    """What a client asks for."""

    name: str
    """What it calls itself, which nobody has checked."""
    site: str | None
    """Where it returns to. None for the person's own computer."""
    callback: str
    callback_given: bool
    state: str | None
    challenge: str
    scopes: list[str]
    """OAuth's, which are only handed back. Grants decide what an agent reads."""


@dataclass(frozen=True)
class Tokens:
    access: str
    refresh: str


@dataclass(frozen=True)
class Assistant:
    agent: str
    name: str
    site: str | None
    connected_at: datetime


def register(tx: Transaction, client: str, resource: str, registration: dict[str, Any]) -> None:
    tx.call("register_client", client, resource, jsonb(registration))


def registration(tx: Transaction, client: str, resource: str) -> dict[str, Any] | None:
    found: dict[str, Any] | None = tx.call("registered_client", client, resource)
    return found


def add_code(tx: Transaction, code: str) -> None:
    tx.call("add_sign_in_code", code)


def begin(tx: Transaction, client: str, browser: str, request: SignIn) -> str:
    return str(tx.call("begin_sign_in", client, browser, jsonb(asdict(request))))


def pending(tx: Transaction, sign_in: str, browser: str) -> SignIn:
    return from_json(SignIn, tx.call("sign_in_request", sign_in, browser))


def decline(tx: Transaction, sign_in: str, browser: str) -> None:
    tx.call("decline_sign_in", sign_in, browser)


def confirm(tx: Transaction, sign_in: str, browser: str, code: str, grant: str) -> bool:
    return bool(tx.call("confirm_sign_in", sign_in, browser, code, grant))


def granted(tx: Transaction, client: str, grant: str) -> SignIn | None:
    found = tx.call("granted_request", client, grant)
    return from_json(SignIn, found) if found else None


def connect(tx: Transaction, client: str, grant: str, tokens: Tokens) -> bool:
    return bool(tx.call("connect_assistant", client, grant, tokens.access, tokens.refresh))


def scopes_of(tx: Transaction, client: str, refresh: str) -> list[str] | None:
    found: list[str] | None = tx.call("scopes_of_refresh", client, refresh)
    return found


def renew(tx: Transaction, client: str, used: str, tokens: Tokens) -> bool:
    return bool(tx.call("renew_assistant", client, used, tokens.access, tokens.refresh))


def sign_out(tx: Transaction, token: str) -> None:
    tx.call("sign_out", token)


def mine(tx: Transaction) -> list[Assistant]:
    return tx.call_rows(Assistant, "my_assistants")


def is_assistant(tx: Transaction) -> bool:
    return bool(tx.call("is_assistant"))
