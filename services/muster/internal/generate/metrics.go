package main

import (
	"strings"

	"github.com/muster/muster/services/muster/internal/metrics"
)

func (s *schemas) metricsPage() *page {
	p := newPage("Metrics", "What `/metrics` serves, beside Go's and the process's usual `muster_go_*` and "+
		"`muster_process_*`. Every series has the label `fleet`, and none names an agent. Each copy reports the "+
		"whole fleet, so take the `max` over copies and not the `sum`. Counters start when the process has read "+
		"the ledger.")
	p.say("Counts of the fleet's state keep their last values while NATS is down. A metric that has to be asked " +
		"for is absent when nothing can tell. A scrape appends nothing to the ledger, and waits a second at most.")
	p.say("The label `role` is repeated as `service`, which Prometheus Operator renames. " +
		"Give your targets no label named `role`.")
	all, err := metrics.Describe()
	if err != nil {
		s.complain("describe the metrics: %v", err)
	}
	var rows [][]string
	for _, metric := range all {
		rows = append(rows, []string{code(metric.Name), metric.Type, strings.Join(metric.Labels, ", "), metric.Help})
	}
	p.table([]string{"Metric", "Type", "Labels", "Meaning"}, rows)
	return p
}
