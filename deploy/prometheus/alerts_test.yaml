# For `promtool test rules`. Each fleet is sound for ten minutes, and then has one fault.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'muster_build_info{fleet="f", instance="a"}', values: 1x10}
    alert_rule_test:
      - {alertname: MusterAbsent, eval_time: 10m}
      - alertname: MusterAbsent
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No copy of Muster's services can be scraped."
              description: Check the scrape targets and --http, and read the last line that a copy logged.
  - interval: 1m
    input_series:
      - {series: 'muster_connected{fleet="f", instance="a"}', values: 1x10 0x50}
      - {series: 'muster_loaded{fleet="f", instance="a"}', values: 1x60}
    alert_rule_test:
      - {alertname: MusterCopyNotReady, eval_time: 10m}
      - alertname: MusterCopyNotReady
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: f, instance: a}
            exp_annotations:
              summary: "a cannot reach NATS, or has not read the ledger of fleet f."
              description: Its log says what it waits for.
  - interval: 1m
    input_series:
      - {series: 'muster_role_held{fleet="f", instance="a", role="leases", service="leases"}', values: 1x60}
      - {series: 'muster_role_held{fleet="f", instance="b", role="leases", service="leases"}', values: 0x10}
      - {series: 'muster_ledger_replicas{fleet="f", instance="a"}', values: 3x60}
    alert_rule_test:
      - {alertname: MusterNoStandby, eval_time: 10m}
      - alertname: MusterNoStandby
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: f, role: leases, service: leases}
            exp_annotations:
              summary: "Fleet f is replicated, but has only one copy of leases."
              description: Start another copy of muster serve.
  - interval: 1m
    input_series:
      - {series: 'muster_role_vacant{fleet="f", instance="a", role="sweeper", service="sweeper"}', values: 0x10 1x50}
      - {series: 'muster_role_vacant{fleet="f", instance="b", role="sweeper", service="sweeper"}', values: 1x60}
    alert_rule_test:
      - {alertname: MusterRoleVacant, eval_time: 10m}
      - alertname: MusterRoleVacant
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, fleet: f, role: sweeper, service: sweeper}
            exp_annotations:
              summary: "No copy of sweeper serves fleet f."
              description: Start muster serve. docs/architecture.md says what stops meanwhile.
  - interval: 1m
    input_series:
      - {series: 'muster_role_lag_facts{fleet="f", instance="a", role="edges", service="edges"}', values: 500x10 20000x50}
    alert_rule_test:
      - {alertname: MusterRoleLagging, eval_time: 10m}
      - alertname: MusterRoleLagging
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: f, role: edges, service: edges}
            exp_annotations:
              summary: "edges of fleet f is 20000 facts behind."
              description: Give its machine more processor, or split the fleet.
  - interval: 1m
    input_series:
      - {series: 'muster_presence_listening{fleet="f", instance="a"}', values: 1x10 0x50}
    alert_rule_test:
      - {alertname: MusterNotListening, eval_time: 10m}
      - alertname: MusterNotListening
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, fleet: f}
            exp_annotations:
              summary: "Fleet f counts no silence, so dead sessions keep their leases."
              description: Run muster doctor. If all roles are served, presence is starved or flooded.
  - interval: 1m
    input_series:
      - {series: 'muster_ledger_available{fleet="f", instance="a"}', values: 1x10 0x50}
    alert_rule_test:
      - {alertname: MusterLedgerUnavailable, eval_time: 10m}
      - alertname: MusterLedgerUnavailable
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, fleet: f}
            exp_annotations:
              summary: "The ledger of fleet f cannot be reached or written."
              description: Bring back two of the three servers, or make room in their stores.
  - interval: 1m
    input_series:
      - {series: 'muster_ledger_replicas{fleet="f", instance="a"}', values: 3x60}
      - {series: 'muster_ledger_replicas_online{fleet="f", instance="a"}', values: 3x10 2x50}
    alert_rule_test:
      - {alertname: MusterReplicaOffline, eval_time: 10m}
      - alertname: MusterReplicaOffline
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: f}
            exp_annotations:
              summary: "A server that stores fleet f is offline."
              description: Start the server that muster status names, under that name, with an empty disk if need be.
  - interval: 1m
    input_series:
      - {series: 'muster_ledger_bytes{fleet="f", instance="a"}', values: 110x10 200x50}
      - {series: 'muster_ledger_limit_bytes{fleet="f", instance="a"}', values: 100x60}
    alert_rule_test:
      - {alertname: MusterLedgerNotTrimmed, eval_time: 10m}
      - alertname: MusterLedgerNotTrimmed
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: f}
            exp_annotations:
              summary: "The ledger of fleet f has outgrown its history size."
              description: The log of leases says why it cannot checkpoint or trim.
  - interval: 1m
    input_series:
      - {series: 'muster_alarms_total{fleet="f", instance="a", kind="work_failed"}', values: 0x45 1x15}
    alert_rule_test:
      - {alertname: MusterAlarm, eval_time: 10m}
      - alertname: MusterAlarm
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: f, kind: work_failed}
            exp_annotations:
              summary: "Fleet f raised work_failed. See which agent with: muster alarms"
              description: docs/watching.md says what to do about each kind.
  - interval: 1m
    input_series:
      - {series: 'muster_work_unknown_effects{fleet="f", instance="a"}', values: 0x10 1x50}
    alert_rule_test:
      - {alertname: MusterEffectsUnknown, eval_time: 10m}
      - alertname: MusterEffectsUnknown
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: f}
            exp_annotations:
              summary: "Fleet f has effects whose outcome an operator must establish."
              description: Look in the outside system, and run muster work resolve.
  - interval: 1m
    input_series:
      - {series: 'muster_work_items{fleet="f", instance="a", state="ready"}', values: 5x60}
      - {series: 'muster_work_items{fleet="f", instance="a", state="running"}', values: 1x10 0x50}
    alert_rule_test:
      - {alertname: MusterWorkUnattended, eval_time: 10m}
      - alertname: MusterWorkUnattended
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: f}
            exp_annotations:
              summary: "Fleet f has work that is ready, and nobody is doing any."
              description: Start muster work serve on their queue, or ask muster why.
