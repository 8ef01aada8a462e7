"""The Prometheus rules that are shipped, through `promtool`."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml
from prometheus_client import REGISTRY, generate_latest

from scrubjay_bot.monitoring import health, metrics
from tests.deployment.debian import unpacked

pytestmark = pytest.mark.deployment

FILE = Path(__file__).parents[2] / "helm" / "prometheus" / "rules.yaml"
RULES = yaml.safe_load(FILE.read_text())["groups"][0]["rules"]
WELL = {
    'up{job="scrubjay"}': "1+0x30",
    "scrubjay_database_up": "1+0x30",
    "scrubjay_failing_deliveries": "0 1 1 0+0x27",
    "scrubjay_failed_deliveries": "3+0x30",
    "scrubjay_oldest_unacknowledged_blocker_seconds": "0+60x30",
    "scrubjay_index_lag_seconds": "0+60x30",
    'scrubjay_answer_seconds_count{status="degraded"}': "2+0x30",
    "scrubjay_busy_total": "5+0x30",
}
ILL = {
    "ScrubjayProcessDown": ('up{job="scrubjay"}', "0+0x30"),
    "ScrubjaySchedulerMissing": ("scrubjay_database_up", "1 stale"),
    "ScrubjayDatabaseDown": ("scrubjay_database_up", "0+0x30"),
    "ScrubjayDeliveriesFailing": ("scrubjay_failing_deliveries", "1+0x30"),
    "ScrubjayDeliveriesGivenUp": ("scrubjay_failed_deliveries", "3+0x20 4+0x10"),
    "ScrubjayBlockerUnacknowledged": (
        "scrubjay_oldest_unacknowledged_blocker_seconds",
        "14400+60x30",
    ),
    "ScrubjayIndexBehind": ("scrubjay_index_lag_seconds", "3600+60x30"),
    "ScrubjayAnswersDegraded": ('scrubjay_answer_seconds_count{status="degraded"}', "0+1x30"),
    "ScrubjayOverloaded": ("scrubjay_busy_total", "0+5x30"),
}


def case(series, firing):
    expected = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing]
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    return {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [{"expr": query, "eval_time": "30m", "exp_samples": expected}],
    }


def test_each_rule_fires_on_its_own_fault_and_none_otherwise(tmp_path):
    assert set(ILL) == {rule["alert"] for rule in RULES}
    cases = [case(WELL, []), *(case(WELL | dict([fault]), [name]) for name, fault in ILL.items())]
    (tmp_path / "cases.yaml").write_text(
        yaml.safe_dump({"rule_files": [str(FILE)], "tests": cases})
    )

    promtool = unpacked("prometheus") / "usr/bin/promtool"
    subprocess.run([promtool, "check", "rules", FILE], check=True)
    subprocess.run([promtool, "test", "rules", tmp_path / "cases.yaml"], check=True)


def test_every_metric_that_they_read_is_served(team):
    metrics.ANSWERS.labels("degraded")
    queues = metrics._Queues(lambda: health.gauges(team.worker, "model"))
    served = set(
        re.findall(r"scrubjay_\w+", (generate_latest(REGISTRY) + generate_latest(queues)).decode())
    )
    assert set(re.findall(r"scrubjay_\w+", " ".join(rule["expr"] for rule in RULES))) <= served
