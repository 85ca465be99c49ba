# Written by "npm run rules" from telemetry/alerts.yml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: counterfoil
spec:
  groups:
    - name: counterfoil-health
      rules:
        - alert: CounterfoilCallPathDown
          expr: |-
            absent(counterfoil_info{component="edge"})
            or absent(counterfoil_info{component="policy"})
            or absent(counterfoil_info{component="dispatch"})
            or absent(counterfoil_info{component="receipts"})
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: No replica of {{ $labels.component }} is running.
            runbook: docs/runbook.md#counterfoilcallpathdown
        - alert: CounterfoilSideServiceDown
          expr: |-
            absent(counterfoil_info{component="meter"})
            or absent(counterfoil_info{component="control"})
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: No replica of {{ $labels.component }} is running.
            runbook: docs/runbook.md#counterfoilsideservicedown
        - alert: CounterfoilNotReady
          expr: max by (component, check) (counterfoil_ready) == 0
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: Every replica of {{ $labels.component }} fails its {{ $labels.check }} check.
            runbook: docs/runbook.md#counterfoilnotready
        - alert: CounterfoilReplicaNotReady
          expr: |-
            min by (component, check, instance) (counterfoil_ready) == 0
            and on (component, check) counterfoil_ready == 1
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: '{{ $labels.instance }} alone fails the {{ $labels.check }} check of {{ $labels.component }}.'
            runbook: docs/runbook.md#counterfoilreplicanotready
    - name: counterfoil-calls
      rules:
        - alert: CounterfoilErrorsHigh
          expr: |-
            sum(rate(counterfoil_errors_total{code=~"internal|not_ready|deadline_exceeded|secret_unavailable"}[5m]))
            > 0.05 * sum(rate(counterfoil_request_seconds_count{route!~"/healthz|/readyz|/metrics"}[5m]))
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: Over 5% of requests fail through a fault of the gateway.
            runbook: docs/runbook.md#counterfoilerrorshigh
        - alert: CounterfoilShedding
          expr: sum by (why) (rate(counterfoil_shed_total[5m])) > 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: 'Edge keeps shedding calls: {{ $labels.why }}.'
            runbook: docs/runbook.md#counterfoilshedding
        # A breaker closes only on a call, so one that nobody calls stays open and does no harm.
        - alert: CounterfoilBreakerOpen
          expr: max(counterfoil_breakers_open) > 0 and sum(rate(counterfoil_errors_total{code="breaker_open"}[5m])) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: An open breaker is refusing calls to a vendor.
            runbook: docs/runbook.md#counterfoilbreakeropen
        - alert: CounterfoilToolsDrifted
          expr: max by (workspace, connection) (counterfoil_drifted_tools) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: The tools of {{ $labels.connection }} in {{ $labels.workspace }} differ from its lock file.
            runbook: docs/runbook.md#counterfoiltoolsdrifted
    - name: counterfoil-streams
      rules:
        # Half the age at which edge sheds every new call, by default.
        - alert: CounterfoilCallsWaiting
          expr: max by (partition, stream) (counterfoil_backlog_age_seconds{stream=~"calls|permits|outcomes|model-calls"}) > 5
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: Calls wait over 5 s on {{ $labels.stream }} in partition {{ $labels.partition }}.
            runbook: docs/runbook.md#counterfoilcallswaiting
        - alert: CounterfoilStreamBehind
          expr: max by (partition, stream) (counterfoil_backlog_age_seconds{stream!~"calls|permits|outcomes|model-calls"}) > 60
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: Messages wait over a minute on {{ $labels.stream }} in partition {{ $labels.partition }}.
            runbook: docs/runbook.md#counterfoilstreambehind
        - alert: CounterfoilMessageStuck
          expr: max by (partition, stream) (counterfoil_backlog_pending_age_seconds{stream!~"outcomes|settlements"}) > 900
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: A message on {{ $labels.stream }} in partition {{ $labels.partition }} is unfinished after 15 minutes.
            runbook: docs/runbook.md#counterfoilmessagestuck
        - alert: CounterfoilDeadLetters
          expr: max by (partition) (counterfoil_dead_letters) > 0
          labels: { severity: warning }
          annotations:
            summary: Partition {{ $labels.partition }} has dead letters.
            runbook: docs/runbook.md#counterfoildeadletters
        - alert: CounterfoilJobsFailing
          expr: sum by (queue) (increase(counterfoil_job_seconds_count{result!="handled"}[15m])) > 5
          labels: { severity: warning }
          annotations:
            summary: Jobs on the {{ $labels.queue }} queue keep failing.
            runbook: docs/runbook.md#counterfoiljobsfailing
    - name: counterfoil-ledger
      rules:
        # The histogram of delay is silent while nothing commits.
        - alert: CounterfoilLedgerStalled
          expr: max by (partition, stream) (counterfoil_backlog_pending_age_seconds{stream=~"outcomes|settlements"}) > 30
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: Receipts cannot commit {{ $labels.stream }} of partition {{ $labels.partition }}.
            runbook: docs/runbook.md#counterfoilledgerstalled
        - alert: CounterfoilLedgerSlow
          expr: histogram_quantile(0.99, sum by (le) (rate(counterfoil_ledger_delay_seconds_bucket[5m]))) > 1
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: Over 1% of receipts take more than a second to commit.
            runbook: docs/runbook.md#counterfoilledgerslow
        # The second half of this rule and the next is for a new replica that counted one before its first scrape.
        - alert: CounterfoilOutcomesUnknown
          expr: |-
            sum(increase(counterfoil_receipts_total{outcome="unknown"}[15m])) > 0
            or sum(counterfoil_receipts_total{outcome="unknown"}
              unless last_over_time(counterfoil_receipts_total{outcome="unknown"}[1h] offset 15m)) > 0
          labels: { severity: warning }
          annotations:
            summary: A call may or may not have taken effect.
            runbook: docs/runbook.md#counterfoiloutcomesunknown
        - alert: CounterfoilReceiptsContradicted
          expr: |-
            sum(increase(counterfoil_verifications_total{verification="contradicted"}[15m])) > 0
            or sum(counterfoil_verifications_total{verification="contradicted"}
              unless last_over_time(counterfoil_verifications_total{verification="contradicted"}[1h] offset 15m)) > 0
          labels: { severity: warning }
          annotations:
            summary: Evidence from a vendor contradicts a call.
            runbook: docs/runbook.md#counterfoilreceiptscontradicted
        - alert: CounterfoilWitnessFailing
          expr: |-
            sum(increase(counterfoil_witness_pushes_total{result="failed"}[15m])) > 0
            unless sum(increase(counterfoil_witness_pushes_total{result="taken"}[15m])) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: The witness has taken no checkpoint for 20 minutes.
            runbook: docs/runbook.md#counterfoilwitnessfailing
    - name: counterfoil-usage
      rules:
        - alert: CounterfoilUsageDropped
          expr: sum by (why) (increase(counterfoil_usage_dropped_total[15m])) > 0
          labels: { severity: warning }
          annotations:
            summary: 'Dispatch has lost usage events: {{ $labels.why }}.'
            runbook: docs/runbook.md#counterfoilusagedropped
        - alert: CounterfoilSpendSurge
          expr: |-
            sum(increase(counterfoil_spend_micro_usd_total[1h])) > 10e6
            > 3 * sum(increase(counterfoil_spend_micro_usd_total[1d] offset 1h)) / 24
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The last hour cost over $10, and over three times the day's mean.
            runbook: docs/runbook.md#counterfoilspendsurge
