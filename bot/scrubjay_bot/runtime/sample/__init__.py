"""A small fictional team, in a data folder of its own, to try all three journeys on."""

import json
import logging
import sys
from pathlib import Path
from typing import Any

import httpx

from scrubjay_bot.actions import agents, chains, people, scopes
from scrubjay_bot.chat.gateway import Account
from scrubjay_bot.chat.terminal.gateway import TerminalGateway
from scrubjay_bot.importers.folder import import_path
from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.runtime.services import serve_chat
from scrubjay_bot.runtime.up import running, wait_until_ready
from scrubjay_bot.settings import Settings
from scrubjay_storage.errors import Conflict
from scrubjay_storage.schema import Login

_TEAM = [
    Account("robin", "robin", "member"),
    Account("wren", "wren", "member"),
    Account("finch", "finch", "member"),
    Account("heron", "heron", "member"),
    Account("cuckoo", "cuckoo", "guest"),
]
_FOLDERS = {"handbook": "system", "acme": "client/acme", "finance": "team/finance"}
_GRANTS = [
    ("wren", "client/acme", "approver"),
    ("wren", "system", "approver"),
    ("finch", "team/finance", "contributor"),
    ("cuckoo", "client/acme", "reader"),
]
_AGENT = "nightly-invoices"
# The sample must reach nobody real and touch no real database, whatever is configured.
_UNSET = ["database_url", "redis_url", "smtp_url", "monitor_url", "public_url", "metrics_port"]
_UNSET += ["slack_bot_token", "slack_app_token", "discord_token"]
_UNSET += ["llm", "llm_model", "llm_url", "llm_key"]

_GUIDE = """
This is Birdhouse Studio, a fictional team. Nothing here touches your own data.
  robin: a teammate       wren: approves, works for Acme      finch: owns the invoice job
  heron: the admin        cuckoo: a guest from Acme

Ask       Type a question:  Who handles payment processing?
                            What should I feed a hamster?
          What is Acme's day rate?  is answered for wren, but not for robin.
          /public QUESTION asks in #general, where everyone sees the reply.
          /say TEXT writes there without calling the bot, and /reply TEXT in the last thread.
          Say "help" for all that it understands.
Approve   /propose [TEXT] has an agent propose a memory. Press a button by its number: /1.
          Put any words that it needs after it:  /3 Invoices go out on Fridays.
Escalate  /block [TEXT] has an agent get stuck. Left for 30 seconds, it goes on to wren.
          /status shows what the agent hears back.

/as NAME switches person, /help shows this again, /quit stops.
"""


def run_sample(own: Settings) -> None:
    home = own.home / "sample"
    settings = own.model_copy(update={**dict.fromkeys(_UNSET), "home": home, "terminal_chat": True})
    print("Starting Scrubjay with the sample team…", file=sys.stderr)
    logging.getLogger("scrubjay_bot.chat").setLevel(logging.WARNING)
    with running(settings) as logins:
        agent = _Agent(settings, _seed(logins))
        wait_until_ready(settings)
        shows = {"propose": agent.propose, "block": agent.block, "status": agent.status}
        serve_chat(settings, "terminal", TerminalGateway(home, _TEAM, _GUIDE, shows))


def _seed(logins: Logins) -> str:
    """Safe to repeat. Returns a token for the sample's agent."""
    with logins.open(Login.OPERATOR) as operator, logins.open(Login.IMPORTER) as importer:
        present = {person.name for person in people.everyone(operator)}
        for account in _TEAM:
            if account.id not in present:
                admin, guest = account.id == "heron", account.status == "guest"
                people.add(operator, account.id, {"terminal": account.id}, admin=admin, guest=guest)
        for folder, scope in _FOLDERS.items():
            scopes.add_scope(operator, scope)
            import_path(importer, Path(__file__).with_name(folder), scope)
        for grant in _GRANTS:
            scopes.grant(operator, *grant)
        try:
            token = agents.add_agent(operator, _AGENT, "finch")
        except Conflict:
            token = agents.rotate_token(operator, _AGENT)
        chains.set_chain(operator, _AGENT, ["finch:30s", "wren:5m"])
        return token


class _Agent:
    """Calls the HTTP API as any agent would."""

    def __init__(self, settings: Settings, token: str) -> None:
        headers = {"Authorization": f"Bearer {token}"}
        self._http = httpx.Client(base_url=settings.local_url, headers=headers, trust_env=False)
        self._blocker: str | None = None

    def propose(self, text: str) -> str:
        body = {
            "scope": "system",
            "kind": "decision",
            "text": text or "Invoices go out on the first working day of each month.",
            "reason": "Agreed at Monday's planning meeting.",
        }
        reply = self._call("POST", "/v1/proposals", body)
        return str(reply.get("error", f"{_AGENT} has proposed it. Approve it, then ask about it."))

    def block(self, text: str) -> str:
        body = {
            "summary": text or "I lost access to the accounting tool, so no invoices went out.",
            "options": ["Renew the API key", "Skip tonight's run"],
        }
        reply = self._call("POST", "/v1/blockers", body)
        self._blocker = reply.get("id", self._blocker)
        if reply.get("count", 1) > 1:
            return f"{_AGENT} has reported it again. It is counted, and nobody is pinged twice."
        return str(reply.get("error", f"{_AGENT} has reported that it is stuck."))

    def status(self, _: str) -> str:
        if self._blocker is None:
            return "Nothing is stuck yet. Try /block."
        reply = self._call("GET", f"/v1/blockers/{self._blocker}")
        return json.dumps({key: reply.get(key) for key in ("status", "resolution")}, indent=2)

    def _call(self, method: str, path: str, body: Any = None) -> dict[str, Any]:
        try:
            return dict(self._http.request(method, path, json=body).json())
        except httpx.HTTPError as error:
            return {"error": f"The API did not answer: {error}"}
