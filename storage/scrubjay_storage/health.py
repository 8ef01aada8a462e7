"""Signs of whether Scrubjay itself is working. They hold none of the team's words."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from scrubjay_storage.database import Transaction
from scrubjay_storage.records import Cut, as_arguments


@dataclass(frozen=True)
class VitalSigns:
    silences: dict[str, float]
    routes: list[str] | None
    """What the workers can send by; None if they have never run."""
    troubles: list[str]
    """The topics of Scrubjay's own unresolved blockers."""
    overdue: float
    """Seconds by which the oldest step of a chain is late."""

    def silence(self, process: str) -> float:
        """Seconds since the process showed life."""
        return self.silences.get(process, math.inf)


def pulse(tx: Transaction, process: str, routes: Collection[str] = ()) -> None:
    tx.call("pulse", process, list(routes))


def vital_signs(tx: Transaction) -> VitalSigns:
    return tx.call_rows(VitalSigns, "vital_signs")[0]


@dataclass(frozen=True)
class Illness:
    topic: str
    sign: str
    summary: str
    fix: str


def illnesses(tx: Transaction) -> list[Illness]:
    return tx.call_rows(Illness, "illnesses")


def signs_of_illness(tx: Transaction) -> list[str]:
    """They name nobody."""
    return list(tx.call("signs_of_illness"))


def report_illnesses(tx: Transaction) -> None:
    tx.call("report_illnesses")


def probe_disk(tx: Transaction) -> None:
    """Raises `Full`."""
    tx.call("probe_disk")


def unheard_blockers(tx: Transaction) -> int:
    return int(tx.call("unheard_blockers"))


def admins_within_reach(tx: Transaction, routes: Collection[str]) -> int:
    return int(tx.call("admins_within_reach", list(routes)))


@dataclass(frozen=True)
class Gauges:
    waiting_passages: int
    index_lag: float
    oldest_proposal: float
    oldest_blocker: float
    failed_deliveries: int
    failing_deliveries: int


def gauges(tx: Transaction, model: str) -> Gauges:
    return tx.call_rows(Gauges, "gauges", model)[0]


def lease_canary(tx: Transaction, model: str) -> bool | None:
    """None unless a check is due. Otherwise, whether the index is standing still."""
    stuck: bool | None = tx.call("lease_canary", model)
    return stuck


def write_canary(tx: Transaction, cut: Cut) -> None:
    tx.call("write_canary", *as_arguments(cut))


def finish_canary(tx: Transaction, fault: str | None) -> None:
    tx.call("finish_canary", fault)
