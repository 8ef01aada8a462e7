"""What `scrubjay doctor` looks at. Each fault comes with its fix."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from scrubjay_bot.monitoring import remedies
from scrubjay_bot.monitoring.health import SILENT_AFTER
from scrubjay_storage import directory, embeddings, health
from scrubjay_storage.database import Database, Transaction
from scrubjay_storage.health import VitalSigns

_PROCESSES = {
    "scheduler": "The scheduler",
    "alerts": "The alerts worker, by way of Redis,",
    "index": "The index worker",
}
_ROUTE_FIX = (
    "`scrubjay person link NAME --email ADDRESS` (with SCRUBJAY_SMTP_URL set), or --slack, "
    "--discord, --webhook or --apprise. A route that failed counts again once a blocker arrives "
    "by it: try `scrubjay drill AGENT`."
)


@dataclass(frozen=True)
class Diagnosis:
    level: Literal["ok", "note", "fault"]
    text: str
    fix: str | None = None


def examine(database: Database, routes_here: Collection[str]) -> list[Diagnosis]:
    """`routes_here` serves until a worker has said which routes it really has."""
    with database.managing() as tx:
        signs = health.vital_signs(tx)
        routes = list(routes_here) if signs.routes is None else signs.routes
        return [
            Diagnosis("ok", "The database answers, and its schema is current."),
            *_processes(signs),
            _embeddings(tx),
            *_illnesses(tx),
            *_reach(tx, routes),
        ]


def _processes(signs: VitalSigns) -> Iterator[Diagnosis]:
    for process, called in _PROCESSES.items():
        silence = signs.silence(process)
        if silence <= SILENT_AFTER:
            yield Diagnosis("ok", f"{called} is alive.")
        else:
            since = "never" if math.isinf(silence) else f"last {silence:.0f} s ago"
            redis = ", and check Redis" if process == "alerts" else ""
            yield Diagnosis(
                "fault",
                f"{called} is not answering (heard from {since}).",
                f"{remedies.start(process)}. If it runs, read {remedies.log(process)}{redis}.",
            )
    if signs.overdue > SILENT_AFTER:
        yield Diagnosis(
            "fault",
            f"Escalation is {signs.overdue:.0f} s behind.",
            "It catches up once the alerts worker runs. "
            f"If that is alive, read {remedies.log('alerts')}.",
        )


def _illnesses(tx: Transaction) -> list[Diagnosis]:
    found = [Diagnosis("fault", illness.summary, illness.fix) for illness in health.illnesses(tx)]
    return found or [Diagnosis("ok", "No card is late, and every agent has its owner.")]


def _embeddings(tx: Transaction) -> Diagnosis:
    if failed := embeddings.failed_embeddings(tx):
        return Diagnosis(
            "fault",
            f"Passages that could not be embedded, and are found only by keyword: {failed}.",
            f"Read {remedies.log('index')}. {remedies.models()}. "
            "They are tried again by themselves.",
        )
    return Diagnosis("ok", "No embedding has failed.")


def _reach(tx: Transaction, routes: list[str]) -> Iterator[Diagnosis]:
    if admins := health.admins_within_reach(tx, routes):
        yield Diagnosis("ok", f"Admins who can be reached: {admins}.")
    else:
        yield Diagnosis(
            "fault",
            "No admin can be reached, so nobody hears of Scrubjay's own trouble.",
            f"Give an admin a route: {_ROUTE_FIX} "
            "To make someone an admin: `scrubjay person set NAME --role admin`.",
        )
    chains = directory.chain_reach(tx, routes)
    for chain in chains:
        missed = ", ".join(chain.unreached)
        fix = f"Change it with `scrubjay chain set {chain.agent} …`, or add a route: {_ROUTE_FIX}"
        if not chain.reached:
            rest = " before the admins" if admins else ""
            text = f"The chain of {chain.agent} reaches nobody{rest}: not {missed}."
            yield Diagnosis("fault", text, fix)
        elif missed:
            yield Diagnosis("note", f"The chain of {chain.agent} passes over {missed}.", fix)
    if all(chain.reached for chain in chains):
        yield Diagnosis("ok", "Every agent's chain reaches someone.")
    if unheard := health.unheard_blockers(tx):
        yield Diagnosis(
            "fault",
            f"Open blockers whose last step reached nobody: {unheard}.",
            "Mend a route: their chains start over every 15 minutes. "
            "`scrubjay blockers --as OWNER` lists them.",
        )
