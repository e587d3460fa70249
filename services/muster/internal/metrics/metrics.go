// Package metrics gives a mesh's readings to Prometheus. No label's values grow with the fleet.
package metrics

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/muster/internal/build"
)

const prefix = "muster_"

// Handler serves the metrics. Each name starts with muster_, and each series has the fleet as a label.
func Handler(fleet wire.Fleet, meter *mesh.Meter) http.Handler {
	registry := prometheus.NewRegistry()
	prometheus.WrapRegistererWithPrefix(prefix,
		prometheus.WrapRegistererWith(prometheus.Labels{"fleet": string(fleet)}, registry)).MustRegister(
		collector(meter.Read), collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 32})
}

// collector takes a reading for each scrape.
type collector func(context.Context) mesh.Reading

// Describe names nothing, since which metrics there are depends on what can be known.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (read collector) Collect(out chan<- prometheus.Metric) {
	r, s, built := read(context.Background()), scrape(out), build.Read()
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc("build_info",
		"Always 1; the labels say which build this is.", nil,
		prometheus.Labels{"version": built.Version, "revision": built.Revision, "goversion": built.Go}),
		prometheus.GaugeValue, 1)
	s.gauge("connected", "Whether this process is connected to NATS.", truth(r.Connected))
	s.gauge("loaded", "Whether this process has read the ledger.", truth(r.Census != nil))
	for service, held := range r.Held {
		s.role("role_held", "Whether this process's copy of a service is the one that serves.", truth(held), service)
	}
	s.tally(r.Tally)
	if r.Census != nil {
		s.census(r.Census)
	}
	if r.Census != nil && r.Connected {
		s.roles(r.Roles)
		s.gauge("presence_listening", "Whether silence is being counted.", truth(r.Listening))
		s.gauge("ledger_available", "Whether JetStream answers for the ledger, and no write to it is stuck.",
			truth(r.Ledger != nil && !r.Stuck))
	}
	if l := r.Ledger; l != nil {
		s.gauge("ledger_bytes", "Size of the ledger on each replica.", float64(l.Bytes))
		s.gauge("ledger_lag_frames", "Frames that this process has yet to read.", float64(l.Unread))
		s.gauge("ledger_replicas", "Servers that should store the ledger.", float64(l.Replicas))
		s.gauge("ledger_replicas_online", "Servers that store the ledger and are in touch with its leader.",
			float64(l.Online))
	}
}

type scrape chan<- prometheus.Metric

func (s scrape) tally(t mesh.Tally) {
	s.counter("facts_total", "Facts appended to the ledger.", t.Facts)
	s.counter("frames_total", "Frames appended to the ledger, barriers included.", t.Frames)
	s.counter("notifications_set_aside_total", "Notifications that a webhook refused for good.", t.SetAside)
	for reason, n := range t.Endings {
		s.counter("session_endings_total", "Sessions that ended.", n, "reason", string(reason))
	}
	for kind, n := range t.Alarms {
		s.counter("alarms_total", "Alarms raised.", n, "kind", string(kind))
	}
	for kind, n := range t.Suppressed {
		s.counter("alarms_suppressed_total", "Alarms held back as repeats.", n, "kind", string(kind))
	}
}

func (s scrape) census(c *mesh.Census) {
	for status, n := range c.Statuses {
		s.gauge("sessions", "Live sessions.", float64(n), "status", string(status))
	}
	for state, n := range c.Items {
		s.gauge("work_items", "Items of work.", float64(n), "state", string(state))
	}
	for state, n := range c.Messages {
		s.gauge("messages", "Open messages.", float64(n), "state", string(state))
	}
	s.gauge("messages_overdue", "Open messages that are past their deadline.", float64(c.Overdue))
	s.gauge("agents", "Agents that the fleet knows.", float64(c.Agents))
	s.gauge("agents_frozen", "Agents that are frozen.", float64(c.FrozenAgents))
	s.gauge("leases", "Leases held.", float64(c.Leases))
	s.gauge("claims", "Claims held.", float64(c.Claims))
	s.gauge("records", "Records stored.", float64(c.Records))
	s.gauge("edges", "Edges between live sessions.", float64(c.Edges))
	s.gauge("work_gated_items", "Items that wait at a gate.", float64(c.Gates))
	s.gauge("work_unknown_effects", "Effects whose outcome nobody knows.", float64(c.UnknownEffects))
	s.gauge("ledger_limit_bytes", "The history size, to which the ledger is trimmed.", float64(c.Settings.HistoryBytes))
}

func (s scrape) roles(roles map[wire.Service]wire.RoleStatus) {
	for _, service := range wire.Services() {
		// Only leases knows who renews a role, so without it the others are unknown.
		if roles != nil || service == wire.ServiceLeases {
			s.role("role_vacant",
				"Whether no copy of a service is serving. While leases is vacant, the others are absent.",
				truth(!roles[service].Live), service)
		}
		if roles[service].Live {
			s.role("role_lag_facts", "Facts that a role's holder had yet to read when it last renewed.",
				float64(roles[service].Lag), service)
		}
	}
}

// role names the service twice. Prometheus Operator takes the label "service" for Kubernetes' own, and renames ours.
func (s scrape) role(name, help string, value float64, service wire.Service) {
	labels := prometheus.Labels{"role": string(service), "service": string(service)}
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
}

// gauge and counter take at most one label, as a name and a value.
func (s scrape) gauge(name, help string, value float64, label ...string) {
	s.send(prometheus.GaugeValue, name, help, value, label)
}

func (s scrape) counter(name, help string, value uint64, label ...string) {
	s.send(prometheus.CounterValue, name, help, float64(value), label)
}

func (s scrape) send(kind prometheus.ValueType, name, help string, value float64, label []string) {
	half := len(label) / 2
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, label[:half], nil), kind, value, label[half:]...)
}

func truth(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
