# Scrape every copy of the services. Each reports the whole fleet, so the rules take the
# maximum over copies, never the sum. Each alert's description says what to do.
# Name this file in Prometheus's rule_files, or use it as the spec of a PrometheusRule.
#
# Prometheus Operator gives every series its own "service", so the rules go by "role". They also go by
# "namespace", where there is one, so that a sound fleet does not hide the faults of another of its name.
groups:
  - name: muster-mesh
    rules:
      - alert: MusterAbsent
        expr: absent(muster_build_info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No copy of Muster's services can be scraped.
          description: Check the scrape targets and --http, and read the last line that a copy logged.
      - alert: MusterCopyNotReady
        expr: muster_connected == 0 or muster_loaded == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach NATS, or has not read the ledger of fleet {{ $labels.fleet }}."
          description: Its log says what it waits for.
      - alert: MusterNoStandby
        # A copy that is scraped through two Services is still one.
        expr: |
          count by (namespace, fleet, role) (group by (namespace, fleet, role, instance) (muster_role_held)) < 2
          and on (namespace, fleet) max by (namespace, fleet) (muster_ledger_replicas) > 1
        for: 10m
        labels: {severity: warning, service: "{{ $labels.role }}"}
        annotations:
          summary: "Fleet {{ $labels.fleet }} is replicated, but has only one copy of {{ $labels.role }}."
          description: Start another copy of muster serve.
      - alert: MusterRoleVacant
        expr: min by (namespace, fleet, role) (muster_role_vacant) == 1
        for: 1m
        labels: {severity: critical, service: "{{ $labels.role }}"}
        annotations:
          summary: "No copy of {{ $labels.role }} serves fleet {{ $labels.fleet }}."
          description: Start muster serve. docs/architecture.md says what stops meanwhile.
      - alert: MusterRoleLagging
        expr: max by (namespace, fleet, role) (muster_role_lag_facts) > 10000
        for: 5m
        labels: {severity: warning, service: "{{ $labels.role }}"}
        annotations:
          summary: "{{ $labels.role }} of fleet {{ $labels.fleet }} is {{ $value }} facts behind."
          description: Give its machine more processor, or split the fleet.
      - alert: MusterNotListening
        expr: max by (namespace, fleet) (muster_presence_listening) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Fleet {{ $labels.fleet }} counts no silence, so dead sessions keep their leases."
          description: Run muster doctor. If all roles are served, presence is starved or flooded.
      - alert: MusterLedgerUnavailable
        expr: max by (namespace, fleet) (muster_ledger_available) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The ledger of fleet {{ $labels.fleet }} cannot be reached or written."
          description: Bring back two of the three servers, or make room in their stores.
      - alert: MusterReplicaOffline
        expr: max by (namespace, fleet) (muster_ledger_replicas - muster_ledger_replicas_online) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A server that stores fleet {{ $labels.fleet }} is offline."
          description: Start the server that muster status names, under that name, with an empty disk if need be.
      - alert: MusterLedgerNotTrimmed
        expr: max by (namespace, fleet) (muster_ledger_bytes / muster_ledger_limit_bytes) > 1.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The ledger of fleet {{ $labels.fleet }} has outgrown its history size."
          description: The log of leases says why it cannot checkpoint or trim.
  - name: muster-fleet
    rules:
      - alert: MusterAlarm
        expr: max by (namespace, fleet, kind) (increase(muster_alarms_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Fleet {{ $labels.fleet }} raised {{ $labels.kind }}. See which agent with: muster alarms"
          description: docs/watching.md says what to do about each kind.
      - alert: MusterEffectsUnknown
        expr: max by (namespace, fleet) (muster_work_unknown_effects) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Fleet {{ $labels.fleet }} has effects whose outcome an operator must establish."
          description: Look in the outside system, and run muster work resolve.
      - alert: MusterWorkUnattended
        expr: |
          max by (namespace, fleet) (muster_work_items{state="ready"}) > 0
          and max by (namespace, fleet) (muster_work_items{state="running"}) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Fleet {{ $labels.fleet }} has work that is ready, and nobody is doing any."
          description: Start muster work serve on their queue, or ask muster why.
