# Scrape every copy of the services. Each reports the whole fleet, so the rules take the
# maximum over copies, never the sum. docs/operations.md says what to do about each alert.
groups:
  - name: muster-mesh
    rules:
      - alert: MusterAbsent
        expr: absent(muster_build_info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No copy of Muster's services can be scraped.
      - alert: MusterCopyNotReady
        expr: muster_connected == 0 or muster_loaded == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach NATS, or has not read the ledger of fleet {{ $labels.fleet }}."
      - alert: MusterNoStandby
        expr: |
          count by (fleet, service) (muster_role_held) < 2
          and on (fleet) max by (fleet) (muster_ledger_replicas) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Fleet {{ $labels.fleet }} is replicated, but has only one copy of {{ $labels.service }}."
      - alert: MusterRoleVacant
        expr: min by (fleet, service) (muster_role_vacant) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No copy of {{ $labels.service }} serves fleet {{ $labels.fleet }}."
      - alert: MusterRoleLagging
        expr: max by (fleet, service) (muster_role_lag_facts) > 10000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} of fleet {{ $labels.fleet }} is {{ $value }} facts behind."
      - alert: MusterNotListening
        expr: max by (fleet) (muster_presence_listening) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Fleet {{ $labels.fleet }} counts no silence, so dead sessions keep their leases."
      - alert: MusterLedgerUnavailable
        expr: max by (fleet) (muster_ledger_available) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The ledger of fleet {{ $labels.fleet }} cannot be reached or written."
      - alert: MusterReplicaOffline
        expr: max by (fleet) (muster_ledger_replicas - muster_ledger_replicas_online) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A server that stores fleet {{ $labels.fleet }} is offline."
      - alert: MusterLedgerNotTrimmed
        expr: max by (fleet) (muster_ledger_bytes / muster_ledger_limit_bytes) > 1.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The ledger of fleet {{ $labels.fleet }} has outgrown its history size."
  - name: muster-fleet
    rules:
      - alert: MusterAlarm
        expr: max by (fleet, kind) (increase(muster_alarms_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Fleet {{ $labels.fleet }} raised {{ $labels.kind }}. See which agent with: muster alarms"
      - alert: MusterEffectsUnknown
        expr: max by (fleet) (muster_work_unknown_effects) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Fleet {{ $labels.fleet }} has effects whose outcome an operator must establish."
      - alert: MusterWorkUnattended
        expr: |
          max by (fleet) (muster_work_items{state="ready"}) > 0
          and max by (fleet) (muster_work_items{state="running"}) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Fleet {{ $labels.fleet }} has work that is ready, and nobody is doing any."
