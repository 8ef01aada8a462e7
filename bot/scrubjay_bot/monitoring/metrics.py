"""Prometheus metrics. No label holds a name or anything that the team wrote."""

from collections.abc import Callable, Iterator

from prometheus_client import REGISTRY, Counter, Histogram, start_http_server
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from scrubjay_bot.settings import Settings, SetupError
from scrubjay_storage.errors import Unavailable
from scrubjay_storage.health import Gauges

ANSWERS = Histogram(
    "scrubjay_answer_seconds",
    "Time taken to answer, by status",
    ["status"],
    buckets=(0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30),
)
BUSY = Counter("scrubjay_busy", "Questions turned away because too many were waiting")

_GAUGES = {
    "waiting_passages": ("index_waiting_passages", "Passages that have no vector yet"),
    "index_lag": ("index_lag_seconds", "Age of the oldest of them"),
    "oldest_proposal": ("oldest_pending_proposal_seconds", "Longest wait for a decision"),
    "oldest_blocker": ("oldest_unacknowledged_blocker_seconds", "Longest wait for a person"),
    "failed_deliveries": ("failed_deliveries", "Cards given up on by one route, ever"),
    "failing_deliveries": ("failing_deliveries", "Cards that have failed and are being retried"),
}


class _Queues(Collector):
    def __init__(self, read: Callable[[], Gauges]) -> None:
        self._read = read

    def collect(self) -> Iterator[Metric]:
        try:
            values = vars(self._read())
        except Unavailable:
            values = {}
        yield GaugeMetricFamily("scrubjay_database_up", "Whether Postgres answers", bool(values))
        for field, value in values.items():
            name, about = _GAUGES[field]
            yield GaugeMetricFamily(f"scrubjay_{name}", about, value)


def serve(settings: Settings, gauges: Callable[[], Gauges] | None = None) -> None:
    if settings.metrics_port is None:
        return
    if gauges:
        REGISTRY.register(_Queues(gauges))
    try:
        start_http_server(settings.metrics_port, settings.host)
    except OSError as error:
        raise SetupError(
            f"Cannot serve metrics on port {settings.metrics_port}: {error.strerror}. "
            "Set another SCRUBJAY_METRICS_PORT."
        ) from None
