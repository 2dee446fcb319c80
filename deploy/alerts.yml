# Prometheus rules for a coordinator with daily rounds, scraped as the job `highstreet`.
groups:
  - name: highstreet
    rules:
      - alert: HighstreetDown
        expr: up{job="highstreet"} == 0 or highstreet_database_up == 0
        for: 2m
      - alert: HighstreetNoRoundForTwoDays
        expr: time() - highstreet_round_ended_seconds{state="done"} > 2 * 86400
      - alert: HighstreetRoundFailed
        expr: time() - highstreet_round_ended_seconds{state="failed"} < 3600
      - alert: HighstreetShopsLeftOut # `status` names them
        expr: highstreet_shops_left_out > 0
        for: 2d
      - alert: HighstreetWorkerBehind
        expr: max(highstreet_snapshot_round) > min(highstreet_snapshot_round)
        for: 5m
      - alert: HighstreetRequestsFail
        expr: sum(rate(highstreet_request_seconds_count{status=~"5.."}[5m])) > 0.1
        for: 5m
