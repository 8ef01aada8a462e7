"""The webhook of Prometheus's Alertmanager, which Grafana's follows."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, BeforeValidator, Field

from scrubjay_bot.actions import blockers, validators
from scrubjay_bot.api.dependencies import Agent, Shared, on_lifeline
from scrubjay_bot.api.schemas import Output
from scrubjay_bot.translations import stored

router = APIRouter(tags=["blockers"])

_LISTED = 10
_URGENT = {"critical", "page"}

# Go writes an empty map as null.
_Pairs = Annotated[dict[Output, Output], BeforeValidator(lambda pairs: pairs or {})]


class Alert(BaseModel):
    status: Output = "firing"
    labels: _Pairs = {}
    annotations: _Pairs = {}
    generatorURL: Output | None = None
    dashboardURL: Output | None = None
    valueString: Output | None = None


class AlertGroup(BaseModel):
    """Other fields are ignored."""

    status: Literal["firing", "resolved"]
    alerts: list[Alert]
    groupKey: Output | None = None
    groupLabels: _Pairs = {}
    commonLabels: _Pairs = {}
    truncatedAlerts: int | None = Field(None, ge=0)


class AlertReply(BaseModel):
    id: str | None = Field(description="The group's blocker. Null if there was none to resolve.")


@router.post("/v1/alertmanager")
async def take_alerts(
    group: AlertGroup,
    agent: Agent,
    services: Shared,
    scope: Annotated[str | None, Query(max_length=200, description="Chooses its chain.")] = None,
) -> AlertReply:
    """A firing group is one blocker. Its repeats fold into it, and `resolved` resolves it."""
    named = group.groupKey or _pairs(group.groupLabels or _shared(group.alerts))
    key = f"alertmanager:{named}"
    if group.status == "resolved":
        ending = partial(blockers.resolve_own, key=key, note=stored("The alert stopped firing."))
        return AlertReply(id=await on_lifeline(services, agent, ending))
    firing = [alert for alert in group.alerts if alert.status != "resolved"]
    count = len(firing) + (group.truncatedAlerts or 0)
    report = partial(
        blockers.raise_blocker,
        summary=_summary(group, firing, count),
        detail=_detail(firing, count),
        key=key,
        scope=scope and validators.scope(scope),
        urgent=any(alert.labels.get("severity", "").lower() in _URGENT for alert in firing),
        restate=True,
    )
    return AlertReply(id=(await on_lifeline(services, agent, report)).id)


def _pairs(labels: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in sorted(labels.items()))


def _shared(alerts: list[Alert]) -> dict[str, str]:
    labels = [set(alert.labels.items()) for alert in alerts] or [set()]
    return dict(set.intersection(*labels))


def _summary(group: AlertGroup, firing: list[Alert], count: int) -> str:
    names = sorted({alert.labels.get("alertname", "") for alert in firing} - {""})
    name = ", ".join(names[:_LISTED]) or _pairs(group.groupLabels or group.commonLabels) or "Alert"
    said = {alert.annotations.get("summary", "") for alert in firing}
    headline = f"{name}: {said.pop()}" if len(said) == 1 and all(said) else name
    return f"{headline} ({count} alerts)" if count > 1 else headline


def _detail(firing: list[Alert], count: int) -> str:
    parts = [_described(alert, alone=count == 1) for alert in firing[:_LISTED]]
    if rest := count - len(parts):
        parts.append(f"And {rest} more.")
    return "\n\n".join(parts)


def _described(alert: Alert, *, alone: bool) -> str:
    # Grafana keeps its own ids in names that start with two underscores.
    notes = {name: text for name, text in alert.annotations.items() if not name.startswith("__")}
    labels = {name: text for name, text in alert.labels.items() if not name.startswith("__")}
    summary, description = notes.pop("summary", None), notes.pop("description", None)
    lines = [None if alone else summary, description, _pairs(labels), alert.valueString]
    lines += [f"{name}: {text}" for name, text in notes.items()]
    return "\n".join(filter(None, [*lines, alert.dashboardURL or alert.generatorURL]))
