"""Asking the people in an agent's chain whether it may make one tool call."""

import hashlib
import json
from typing import Any

from scrubjay_bot.actions.blockers import job_key
from scrubjay_bot.client import redact, redacted_call
from scrubjay_bot.text.hidden_characters import spelled_out
from scrubjay_bot.translations import stored
from scrubjay_storage import blockers, permissions
from scrubjay_storage.blockers import Blocker
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Invalid
from scrubjay_storage.permissions import Answer, Asked

LONGEST_CALL = 12_000


def ask(
    agent: Actor,
    tool: str,
    arguments: dict[str, Any],
    *,
    place: str | None = None,
    summary: str | None = None,
    fingerprint: str | None = None,
    job: str | None = None,
    scope: str | None = None,
    urgent: bool = False,
    wait_seconds: float = 0,
) -> tuple[Answer, Blocker]:
    call = {"tool": tool, **({"place": place} if place else {}), "input": arguments}
    exact = json.dumps([call, fingerprint], sort_keys=True)
    asked = Asked(
        redact(summary or stored("It needs permission to use {0}.", tool))[:2000],
        _shown(call),
        hashlib.sha256(exact.encode()).hexdigest(),
        job_key(job) if job else None,
        wait_seconds,
        urgent,
    )
    with agent.transaction() as tx:
        blocker, answer = permissions.ask(tx, scope, asked)
        return answer, blockers.own(tx, blocker)


def _shown(call: dict[str, Any]) -> str:
    """As JSON, in which no value can pass for another argument. Never cut."""
    too_long = Invalid(
        f"The call is too long to show whole: the most is {LONGEST_CALL} characters."
    )
    try:
        # Sorted, since a call is the same in whatever order its arguments come.
        call = call | {"input": json.loads(json.dumps(call["input"], sort_keys=True))}
        text = spelled_out(json.dumps(redacted_call(call), indent=2, ensure_ascii=False))
    except ValueError as error:
        raise Invalid(f"The call cannot be shown: {error}.") from None
    except RecursionError:
        raise too_long from None
    if len(text) > LONGEST_CALL:
        raise too_long
    return text
