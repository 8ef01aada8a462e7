"""Alertmanager's and Grafana's webhook. The real Alertmanager is in the deployment tests."""


def alert(host, status="firing", **labels):
    return {
        "status": status,
        "labels": {"alertname": "DiskFull", "instance": host, **labels},
        "annotations": {"summary": "A disk is full.", "runbook_url": "https://example.com/disks"},
        "endsAt": "0001-01-01T00:00:00Z",
    }


def send(http, *alerts, status="firing", key="{}:{alertname='DiskFull'}", **more):
    body = {"version": "4", "status": status, "groupKey": key, "alerts": alerts, **more}
    return http.post("/v1/alertmanager", json=body).raise_for_status().json()["id"]


def test_a_group_is_one_blocker_from_firing_to_resolved(run, http):
    blocker = send(http, alert("db1"))
    assert run.work() == ["ada"] and "DiskFull: A disk is full." in run.pings[0].text

    assert send(http, alert("db1", "resolved"), alert("db2"), truncatedAlerts=4) == blocker
    seen = run.read(blocker)
    assert (run.work(), seen.summary, seen.urgent) == (
        [],
        "DiskFull: A disk is full. (5 alerts)",
        False,
    )
    assert "db2" in seen.detail and "db1" not in seen.detail and "example.com/disks" in seen.detail

    other = send(http, *(alert(f"web{n}", severity="critical") for n in range(3000)), key="other")
    assert [send(http, alert("db2", "resolved"), status="resolved") for _ in "12"] == [
        blocker,
        None,
    ]
    assert (run.read(blocker).status, run.read(other).status) == ("resolved", "open")
    assert run.read(other).urgent and run.read(other).detail.endswith("And 2990 more.")


def test_grafanas_additions_and_omissions_are_taken(run, http):
    fired = alert("db1", __alert_rule_uid__="x7") | {
        "annotations": None,
        "values": {"B": 97.5},
        "valueString": "[ var='B' value=97.5 ]",
        "dashboardURL": "https://grafana.example.com/d/disks",
    }
    blocker = send(http, fired, key="", orgId=1, state="alerting", groupLabels=None)
    assert run.read(blocker).detail.splitlines() == [
        "alertname=DiskFull instance=db1",
        "[ var='B' value=97.5 ]",
        "https://grafana.example.com/d/disks",
    ]
    assert send(http, fired, key="", status="resolved") == blocker
    assert "status" in http.post("/v1/alertmanager", json={"alerts": []}).json()["error"]
