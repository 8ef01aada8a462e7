"""The doctor's fixes that differ between one machine and a cluster."""

import os
from pathlib import Path


def start(process: str) -> str:
    return _either("Start `scrubjay up`", f"Look for its pod: `kubectl get pods {_pods(process)}`")


def log(process: str) -> str:
    return _either(f"{process}.log in the logs folder", f"`kubectl logs {_pods(process)}`")


def migrate() -> str:
    return _either("`scrubjay migrate`", "`helm upgrade`")


def models(damaged_in: Path | None = None) -> str:
    run = f"Delete its folder in {damaged_in}, then run" if damaged_in else "Run"
    return _either(f"{run} `scrubjay models`", "Build the image again, with `RUN scrubjay models`")


def _pods(process: str) -> str:
    return f"-l app.kubernetes.io/name=scrubjay,app.kubernetes.io/component={process}"


def _either(on_one_machine: str, in_a_cluster: str) -> str:
    # Kubernetes sets this in every pod.
    return in_a_cluster if os.environ.get("KUBERNETES_SERVICE_HOST") else on_one_machine
