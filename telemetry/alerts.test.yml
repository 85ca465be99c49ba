# promtool test rules telemetry/alerts.test.yml. Each series has a value for every minute.
rule_files: [alerts.yml]
tests:
  - name: CallPathDown fires when the last replica goes, and not when one of two does
    interval: 1m
    input_series:
      - series: counterfoil_info{component="edge", instance="a"}
        values: 1x40
      - series: counterfoil_info{component="dispatch", instance="a"}
        values: 1x40
      - series: counterfoil_info{component="receipts", instance="a"}
        values: 1x40
      - series: counterfoil_info{component="policy", instance="a"}
        values: 1x5 stale
      - series: counterfoil_info{component="policy", instance="b"}
        values: 1x20 stale
    alert_rule_test:
      - { alertname: CounterfoilCallPathDown, eval_time: 20m, exp_alerts: [] }
      - alertname: CounterfoilCallPathDown
        eval_time: 24m
        exp_alerts:
          - exp_labels: { severity: critical, component: policy }
            exp_annotations:
              summary: No replica of policy is running.
              runbook: docs/runbook.md#counterfoilcallpathdown
  - name: SideServiceDown fires when control stays away, and not for a restart
    interval: 1m
    input_series:
      - series: counterfoil_info{component="meter", instance="a"}
        values: 1x40
      - series: counterfoil_info{component="control", instance="a"}
        values: 1x5 stale _x2 1x10 stale
    alert_rule_test:
      - { alertname: CounterfoilSideServiceDown, eval_time: 8m, exp_alerts: [] }
      - alertname: CounterfoilSideServiceDown
        eval_time: 28m
        exp_alerts:
          - exp_labels: { severity: warning, component: control }
            exp_annotations:
              summary: No replica of control is running.
              runbook: docs/runbook.md#counterfoilsideservicedown
  - name: NotReady fires when every replica fails a check, and not when one does
    interval: 1m
    input_series:
      - series: counterfoil_ready{component="receipts", check="database", instance="a"}
        values: 0x30
      - series: counterfoil_ready{component="receipts", check="database", instance="b"}
        values: 1x15 0x14
    alert_rule_test:
      - { alertname: CounterfoilNotReady, eval_time: 15m, exp_alerts: [] }
      - alertname: CounterfoilNotReady
        eval_time: 19m
        exp_alerts:
          - exp_labels: { severity: critical, component: receipts, check: database }
            exp_annotations:
              summary: Every replica of receipts fails its database check.
              runbook: docs/runbook.md#counterfoilnotready
  - name: ReplicaNotReady fires when one replica fails a check that another passes, and not when all fail
    interval: 1m
    input_series:
      - series: counterfoil_ready{component="receipts", check="database", instance="a"}
        values: 0x40
      - series: counterfoil_ready{component="receipts", check="database", instance="b"}
        values: 0x15 1x24
    alert_rule_test:
      - { alertname: CounterfoilReplicaNotReady, eval_time: 15m, exp_alerts: [] }
      - alertname: CounterfoilReplicaNotReady
        eval_time: 27m
        exp_alerts:
          - exp_labels: { severity: warning, component: receipts, check: database, instance: a }
            exp_annotations:
              summary: a alone fails the database check of receipts.
              runbook: docs/runbook.md#counterfoilreplicanotready
  - name: ErrorsHigh fires at 10% of requests, and not at 4%, whatever callers' faults and probes there are
    interval: 1m
    input_series:
      - series: counterfoil_request_seconds_count{route="/mcp", status="200"}
        values: 0+100x40
      - series: counterfoil_request_seconds_count{route="/readyz", status="200"}
        values: 0+1000x40
      - series: counterfoil_errors_total{code="policy_denied"}
        values: 0+50x40
      - series: counterfoil_errors_total{code="not_ready"}
        values: 0+4x20 90+10x19
    alert_rule_test:
      - { alertname: CounterfoilErrorsHigh, eval_time: 20m, exp_alerts: [] }
      - alertname: CounterfoilErrorsHigh
        eval_time: 32m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Over 5% of requests fail through a fault of the gateway.
              runbook: docs/runbook.md#counterfoilerrorshigh
  - name: Shedding fires when shedding goes on, and not for one burst
    interval: 1m
    input_series:
      - series: counterfoil_shed_total{why="share"}
        values: 0x5 900x14 1000+100x19
    alert_rule_test:
      - { alertname: CounterfoilShedding, eval_time: 17m, exp_alerts: [] }
      - alertname: CounterfoilShedding
        eval_time: 33m
        exp_alerts:
          - exp_labels: { severity: warning, why: share }
            exp_annotations:
              summary: 'Edge keeps shedding calls: share.'
              runbook: docs/runbook.md#counterfoilshedding
  - name: BreakerOpen fires when calls meet an open breaker, and not while none do
    interval: 1m
    input_series:
      - series: counterfoil_breakers_open
        values: 1x40
      - series: counterfoil_errors_total{code="breaker_open"}
        values: 0x20 3+3x19
    alert_rule_test:
      - { alertname: CounterfoilBreakerOpen, eval_time: 20m, exp_alerts: [] }
      - alertname: CounterfoilBreakerOpen
        eval_time: 28m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An open breaker is refusing calls to a vendor.
              runbook: docs/runbook.md#counterfoilbreakeropen
  - name: ToolsDrifted fires once tools differ
    interval: 1m
    input_series:
      - series: counterfoil_drifted_tools{workspace="acme", connection="wiki"}
        values: 0x10 2x19
    alert_rule_test:
      - { alertname: CounterfoilToolsDrifted, eval_time: 10m, exp_alerts: [] }
      - alertname: CounterfoilToolsDrifted
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: warning, workspace: acme, connection: wiki }
            exp_annotations:
              summary: The tools of wiki in acme differ from its lock file.
              runbook: docs/runbook.md#counterfoiltoolsdrifted
  - name: CallsWaiting fires at 6 s, and not at 4 s or for a stream that no caller waits on
    interval: 1m
    input_series:
      - series: counterfoil_backlog_age_seconds{partition="0", stream="permits"}
        values: 4x10 6x9
      - series: counterfoil_backlog_age_seconds{partition="0", stream="usage"}
        values: 30x20
    alert_rule_test:
      - { alertname: CounterfoilCallsWaiting, eval_time: 10m, exp_alerts: [] }
      - alertname: CounterfoilCallsWaiting
        eval_time: 14m
        exp_alerts:
          - exp_labels: { severity: critical, partition: '0', stream: permits }
            exp_annotations:
              summary: Calls wait over 5 s on permits in partition 0.
              runbook: docs/runbook.md#counterfoilcallswaiting
  - name: StreamBehind fires at 70 s, and not at 50 s
    interval: 1m
    input_series:
      - series: counterfoil_backlog_age_seconds{partition="0", stream="usage"}
        values: 50x10 70x9
      - series: counterfoil_backlog_age_seconds{partition="0", stream="calls"}
        values: 90x20
    alert_rule_test:
      - { alertname: CounterfoilStreamBehind, eval_time: 10m, exp_alerts: [] }
      - alertname: CounterfoilStreamBehind
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: warning, partition: '0', stream: usage }
            exp_annotations:
              summary: Messages wait over a minute on usage in partition 0.
              runbook: docs/runbook.md#counterfoilstreambehind
  - name: MessageStuck fires after a quarter of an hour, and not for a slow vendor
    interval: 1m
    input_series:
      - series: counterfoil_backlog_pending_age_seconds{partition="0", stream="permits"}
        values: 0+60x30
    alert_rule_test:
      - { alertname: CounterfoilMessageStuck, eval_time: 15m, exp_alerts: [] }
      - alertname: CounterfoilMessageStuck
        eval_time: 22m
        exp_alerts:
          - exp_labels: { severity: warning, partition: '0', stream: permits }
            exp_annotations:
              summary: A message on permits in partition 0 is unfinished after 15 minutes.
              runbook: docs/runbook.md#counterfoilmessagestuck
  - name: DeadLetters fires while a letter is kept, and not once it is dropped
    interval: 1m
    input_series:
      - series: counterfoil_dead_letters{partition="0"}
        values: 1x5 0x9
    alert_rule_test:
      - { alertname: CounterfoilDeadLetters, eval_time: 7m, exp_alerts: [] }
      - alertname: CounterfoilDeadLetters
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, partition: '0' }
            exp_annotations:
              summary: Partition 0 has dead letters.
              runbook: docs/runbook.md#counterfoildeadletters
  - name: JobsFailing fires when failures go on, and not for two
    interval: 1m
    input_series:
      - series: counterfoil_job_seconds_count{queue="notices", result="handled"}
        values: 0+50x40
      - series: counterfoil_job_seconds_count{queue="notices", result="failed"}
        values: 0x10 2x9 3+1x19
    alert_rule_test:
      - { alertname: CounterfoilJobsFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: CounterfoilJobsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, queue: notices }
            exp_annotations:
              summary: Jobs on the notices queue keep failing.
              runbook: docs/runbook.md#counterfoiljobsfailing
  - name: LedgerStalled fires when an outcome stays in hand, and not when a permit does
    interval: 1m
    input_series:
      - series: counterfoil_backlog_pending_age_seconds{partition="0", stream="outcomes"}
        values: 1x10 60+60x9
      - series: counterfoil_backlog_pending_age_seconds{partition="0", stream="permits"}
        values: 50x20
    alert_rule_test:
      - { alertname: CounterfoilLedgerStalled, eval_time: 10m, exp_alerts: [] }
      - alertname: CounterfoilLedgerStalled
        eval_time: 14m
        exp_alerts:
          - exp_labels: { severity: critical, partition: '0', stream: outcomes }
            exp_annotations:
              summary: Receipts cannot commit outcomes of partition 0.
              runbook: docs/runbook.md#counterfoilledgerstalled
  - name: LedgerSlow fires when 5% are slow, and not when 0.5% are
    interval: 1m
    input_series:
      - series: counterfoil_ledger_delay_seconds_bucket{le="1"}
        values: 0+995x20 20850+950x19
      - series: counterfoil_ledger_delay_seconds_bucket{le="2.5"}
        values: 0+1000x40
      - series: counterfoil_ledger_delay_seconds_bucket{le="+Inf"}
        values: 0+1000x40
    alert_rule_test:
      - { alertname: CounterfoilLedgerSlow, eval_time: 20m, exp_alerts: [] }
      - alertname: CounterfoilLedgerSlow
        eval_time: 36m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Over 1% of receipts take more than a second to commit.
              runbook: docs/runbook.md#counterfoilledgerslow
  - name: OutcomesUnknown fires for one unknown outcome, and not for failures
    interval: 1m
    input_series:
      - series: counterfoil_receipts_total{outcome="failed"}
        values: 0+9x20
      - series: counterfoil_receipts_total{outcome="unknown"}
        values: 0x10 1x9
    alert_rule_test:
      - { alertname: CounterfoilOutcomesUnknown, eval_time: 10m, exp_alerts: [] }
      - alertname: CounterfoilOutcomesUnknown
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A call may or may not have taken effect.
              runbook: docs/runbook.md#counterfoiloutcomesunknown
  - name: ReceiptsContradicted fires for one contradiction, and not for a restart
    interval: 1m
    input_series:
      - series: counterfoil_verifications_total{verification="verified"}
        values: 0+9x40
      - series: counterfoil_verifications_total{verification="contradicted"}
        values: 4x20 0x9 1x9
    alert_rule_test:
      - { alertname: CounterfoilReceiptsContradicted, eval_time: 25m, exp_alerts: [] }
      - alertname: CounterfoilReceiptsContradicted
        eval_time: 32m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Evidence from a vendor contradicts a call.
              runbook: docs/runbook.md#counterfoilreceiptscontradicted
  - name: OutcomesUnknown fires for what a new replica counted before its first scrape, and then ends
    interval: 1m
    input_series:
      - series: counterfoil_receipts_total{outcome="unknown"}
        values: _x5 1x30
    alert_rule_test:
      - { alertname: CounterfoilOutcomesUnknown, eval_time: 25m, exp_alerts: [] }
      - alertname: CounterfoilOutcomesUnknown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A call may or may not have taken effect.
              runbook: docs/runbook.md#counterfoiloutcomesunknown
  - name: ReceiptsContradicted fires for what a new replica counted before its first scrape, and then ends
    interval: 1m
    input_series:
      - series: counterfoil_verifications_total{verification="contradicted"}
        values: _x5 1x30
    alert_rule_test:
      - { alertname: CounterfoilReceiptsContradicted, eval_time: 25m, exp_alerts: [] }
      - alertname: CounterfoilReceiptsContradicted
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Evidence from a vendor contradicts a call.
              runbook: docs/runbook.md#counterfoilreceiptscontradicted
  - name: WitnessFailing fires when no push is taken, and not while some are
    interval: 1m
    input_series:
      - series: counterfoil_witness_pushes_total{result="failed"}
        values: 0+1x50
      - series: counterfoil_witness_pushes_total{result="taken"}
        values: 0+1x20 20x29
    alert_rule_test:
      - { alertname: CounterfoilWitnessFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: CounterfoilWitnessFailing
        eval_time: 42m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The witness has taken no checkpoint for 20 minutes.
              runbook: docs/runbook.md#counterfoilwitnessfailing
  - name: UsageDropped fires on the first loss
    interval: 1m
    input_series:
      - series: counterfoil_usage_dropped_total{why="write_failed"}
        values: 0x10 64x9
    alert_rule_test:
      - { alertname: CounterfoilUsageDropped, eval_time: 10m, exp_alerts: [] }
      - alertname: CounterfoilUsageDropped
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, why: write_failed }
            exp_annotations:
              summary: 'Dispatch has lost usage events: write_failed.'
              runbook: docs/runbook.md#counterfoilusagedropped
  - name: SpendSurge fires at $60 an hour after $12, and not for a steady $12
    interval: 1m
    input_series:
      - series: counterfoil_spend_micro_usd_total{kind="model"}
        values: 0+200000x1560 313000000+1000000x89
    alert_rule_test:
      - { alertname: CounterfoilSpendSurge, eval_time: 26h, exp_alerts: [] }
      - alertname: CounterfoilSpendSurge
        eval_time: 27h
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The last hour cost over $10, and over three times the day's mean.
              runbook: docs/runbook.md#counterfoilspendsurge
