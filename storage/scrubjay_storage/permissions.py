"""An agent's request to make one tool call."""

from dataclasses import asdict, dataclass
from typing import Literal

from scrubjay_storage.database import Transaction, jsonb

Answer = Literal["waiting", "allowed", "denied"]


@dataclass(frozen=True)
class Asked:
    summary: str
    detail: str
    """The call as people are shown it."""
    fingerprint: str
    """Tells apart calls that look the same once redacted."""
    job_key: str | None
    wait_seconds: float
    urgent: bool


def ask(tx: Transaction, scope: str | None, asked: Asked) -> tuple[str, Answer]:
    """The id of its blocker, and the answer. `allowed` is returned once."""
    query = "select * from ask_permission(%s, %s)"
    blocker, answer = tx.execute(query, [scope, jsonb(asdict(asked))]).fetchall()[0]
    return blocker, answer
