# For `promtool test rules`, with series as Prometheus Operator stores them: "service" is Kubernetes' own, and ours
# has become "exported_service". The namespace "staging" has a sound fleet of the same name.
rule_files: [alerts.yaml]
tests:
  - name: one role has no standby, though the copy that has it is scraped twice
    interval: 1m
    input_series:
      - series: muster_role_held{namespace="prod", service="muster", fleet="f", instance="a", role="leases", exported_service="leases"}
        values: 1x60
      - series: muster_role_held{namespace="prod", service="muster-api", fleet="f", instance="a", role="leases", exported_service="leases"}
        values: 1x60
      - series: muster_role_held{namespace="prod", service="muster", fleet="f", instance="b", role="leases", exported_service="leases"}
        values: 0x10
      - series: muster_role_held{namespace="prod", service="muster", fleet="f", instance="a", role="work", exported_service="work"}
        values: 1x60
      - series: muster_role_held{namespace="prod", service="muster", fleet="f", instance="c", role="work", exported_service="work"}
        values: 0x60
      - series: muster_role_held{namespace="staging", service="muster", fleet="f", instance="d", role="leases", exported_service="leases"}
        values: 1x60
      - series: muster_ledger_replicas{namespace="prod", service="muster", fleet="f", instance="a"}
        values: 3x60
      - series: muster_ledger_replicas{namespace="staging", service="muster", fleet="f", instance="d"}
        values: 1x60
    alert_rule_test:
      - {alertname: MusterNoStandby, eval_time: 10m}
      - alertname: MusterNoStandby
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: prod, fleet: f, role: leases, service: leases}
            exp_annotations:
              summary: "Fleet f is replicated, but has only one copy of leases."
              description: Start another copy of muster serve.
  - name: one role is vacant, and another lags
    interval: 1m
    input_series:
      - series: muster_role_vacant{namespace="prod", service="muster", fleet="f", instance="a", role="sweeper", exported_service="sweeper"}
        values: 0x10 1x50
      - series: muster_role_vacant{namespace="prod", service="muster", fleet="f", instance="a", role="edges", exported_service="edges"}
        values: 0x60
      - series: muster_role_vacant{namespace="staging", service="muster", fleet="f", instance="d", role="sweeper", exported_service="sweeper"}
        values: 0x60
      - series: muster_role_lag_facts{namespace="prod", service="muster", fleet="f", instance="a", role="edges", exported_service="edges"}
        values: 500x10 20000x50
    alert_rule_test:
      - {alertname: MusterRoleVacant, eval_time: 10m}
      - alertname: MusterRoleVacant
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: prod, fleet: f, role: sweeper, service: sweeper}
            exp_annotations:
              summary: "No copy of sweeper serves fleet f."
              description: Start muster serve. docs/architecture.md says what stops meanwhile.
      - alertname: MusterRoleLagging
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: prod, fleet: f, role: edges, service: edges}
            exp_annotations:
              summary: "edges of fleet f is 20000 facts behind."
              description: Give its machine more processor, or split the fleet.
  - name: the ledger is unavailable in one namespace
    interval: 1m
    input_series:
      - series: muster_ledger_available{namespace="prod", service="muster", fleet="f", instance="a"}
        values: 1x10 0x50
      - series: muster_ledger_available{namespace="staging", service="muster", fleet="f", instance="d"}
        values: 1x60
    alert_rule_test:
      - alertname: MusterLedgerUnavailable
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: prod, fleet: f}
            exp_annotations:
              summary: "The ledger of fleet f cannot be reached or written."
              description: Bring back two of the three servers, or make room in their stores.
