package metrics

import (
	"context"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// Description is what the reference says of one metric. Its labels leave out the fleet.
type Description struct {
	Name, Type, Help string
	Labels           []string
}

// Describe returns Muster's own metrics, in the order of their names.
func Describe() ([]Description, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(fullReading))
	families, err := registry.Gather()
	var all []Description
	for _, family := range families {
		d := Description{
			Name: prefix + family.GetName(), Type: strings.ToLower(family.GetType().String()), Help: family.GetHelp(),
		}
		for _, label := range family.GetMetric()[0].GetLabel() {
			d.Labels = append(d.Labels, label.GetName())
		}
		all = append(all, d)
	}
	return all, err
}

// fullReading has something for every metric. A test in itest/deploy fails if a real mesh serves one more.
func fullReading(context.Context) mesh.Reading {
	endings := map[wire.Reason]uint64{wire.ReasonKilled: 0}
	alarms := map[wire.AlarmKind]uint64{wire.AlarmSessionSilent: 0}
	return mesh.Reading{
		Tally:     mesh.Tally{Endings: endings, Alarms: alarms, Suppressed: alarms},
		Connected: true,
		Held:      map[wire.Service]bool{wire.ServiceLeases: true},
		Census: &mesh.Census{
			Statuses: map[wire.Status]int{wire.StatusIdle: 0},
			Items:    map[wire.ItemState]int{wire.ItemReady: 0},
			Messages: map[wire.MessageState]int{wire.MessagePending: 0},
		},
		Roles:  map[wire.Service]wire.RoleStatus{wire.ServiceLeases: {Live: true}},
		Ledger: &mesh.LedgerReading{},
	}
}
