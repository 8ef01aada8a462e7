# Prometheus alert rules for Scrubjay itself. They expect its processes under the job `scrubjay`.
# Send these somewhere other than Scrubjay, which cannot pass on the news that it has stopped.
groups:
  - name: scrubjay
    rules:
      - alert: ScrubjayProcessDown
        expr: up{job="scrubjay"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: ScrubjaySchedulerMissing
        expr: absent(scrubjay_database_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No scheduler reports metrics, so most of these rules see nothing.
      - alert: ScrubjayDatabaseDown
        expr: min(scrubjay_database_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Scrubjay cannot reach Postgres, so it takes no blockers.
      - alert: ScrubjayDeliveriesFailing
        expr: max(scrubjay_failing_deliveries) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Cards keep failing. `scrubjay doctor` names the route.
      - alert: ScrubjayDeliveriesGivenUp
        expr: max(delta(scrubjay_failed_deliveries[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A route was given up on. `scrubjay doctor` says who cannot be reached.
      - alert: ScrubjayBlockerUnacknowledged
        expr: max(scrubjay_oldest_unacknowledged_blocker_seconds) > 4 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Nobody has a blocker that is over four hours old.
      - alert: ScrubjayIndexBehind
        expr: max(scrubjay_index_lag_seconds) > 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Text has waited over an hour to be searchable by meaning.
      - alert: ScrubjayAnswersDegraded
        expr: sum(increase(scrubjay_answer_seconds_count{status="degraded"}[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A stage of search is failing.
      - alert: ScrubjayOverloaded
        expr: sum(increase(scrubjay_busy_total[10m])) > 10
        labels: {severity: warning}
        annotations:
          summary: Questions are being turned away.
