package render

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Status shows a fleet and the mesh that serves it. Warnings come last, nearest the prompt.
func (s *Screen) Status(status wire.FleetStatus, fleet wire.Fleet) {
	if status.Stale {
		s.Line("STALE: the mesh cannot confirm that this is current.")
	}
	counts := status.Counts
	s.table([]row{
		{"Fleet", fmt.Sprintf("%s (life %s)", fleet, status.Life)},
		{"Has", join(", ", count(counts.Agents, "agent"), count(counts.Sessions, "live session"),
			count(counts.Leases, "lease"),
			count(counts.Claims, "claim"), count(counts.Records, "record"), count(counts.Edges, "edge"))},
		{"Work", workSummary(status.Work)},
		{
			"Beats", fmt.Sprintf("every %s; abandoned after %d are missed", millis(status.Settings.Interval),
				status.Settings.MissedBeats),
		},
		{"Ledger", ledgerSummary(status.Ledger)},
	})
	s.roles(status.Roles)
	if status.Ledger != nil {
		s.servers(status.Ledger.Servers)
	}
	s.frozen(status)
	if len(status.Warnings) > 0 {
		s.gap()
	}
	for _, warning := range status.Warnings {
		s.Line("Warning: %s", s.Localize(warning))
	}
}

func ledgerSummary(ledger *wire.LedgerStatus) string {
	if ledger == nil {
		return "unknown: JetStream did not answer"
	}
	return fmt.Sprintf("at fact %d, %s, %s", ledger.Head, roughSize(ledger.Bytes), count(ledger.Replicas, "replica"))
}

func (s *Screen) roles(roles map[wire.Service]wire.RoleStatus) {
	rows := []row{{"ROLE", "STATE", "LAG", "FENCE", "GRANTED", "INSTANCE"}}
	for _, service := range slices.Sorted(maps.Keys(roles)) {
		role, state := roles[service], "silent"
		if role.Live {
			state = "live"
		}
		rows = append(rows, row{
			string(service), state, strconv.FormatUint(role.Lag, 10), role.Fence.String(), s.ago(role.GrantedAt),
			role.Instance,
		})
	}
	s.section(rows)
}

func (s *Screen) servers(servers []wire.ServerStatus) {
	rows := []row{{"REPLICA", "STATE", "LAG"}}
	for _, server := range servers {
		state := "behind"
		if server.Leader {
			state = "leader"
		} else if server.Current {
			state = "current"
		}
		rows = append(rows, row{server.Name, state, strconv.FormatUint(server.Lag, 10)})
	}
	s.section(rows)
}

func (s *Screen) frozen(status wire.FleetStatus) {
	freezes := map[wire.Agent]wire.Freeze{}
	for _, freeze := range status.Freezes {
		freezes[freeze.Agent] = freeze
	}
	rows := []row{{"FROZEN", "SINCE", "DETAIL"}}
	for _, agent := range status.Frozen {
		freeze, scope := freezes[agent], "" // A long list has more names than freezes.
		if freeze.Tree {
			scope = "with its descendants"
		}
		rows = append(rows, row{
			string(agent), s.ago(freeze.At),
			join(": ", join(", ", scope, prefixed("by ", freeze.By)), clip(freeze.Note, textWidth)),
		})
	}
	s.section(rows)
}

// section adds a table below what is there, unless it has only its heading.
func (s *Screen) section(rows []row) {
	if len(rows) > 1 {
		s.gap()
		s.table(rows)
	}
}

// Settings shows each setting under the name of its flag, as that flag would take it.
func (s *Screen) Settings(reply wire.SettingsReply) {
	s.table(settingRows(reply.Settings))
	s.gap()
	rows := []row{{"QUOTA", "EACH AGENT", "FLEET"}}
	for _, name := range wire.AllQuotas() {
		show := func(n int64) string { return strconv.FormatInt(n, 10) }
		if name == wire.QuotaBytes {
			show = units.Size
		}
		rows = append(rows, row{
			string(name), show(*reply.Settings.AgentQuotas.Of(name)), show(*reply.Settings.FleetQuotas.Of(name)),
		})
	}
	s.table(rows)
}

func settingRows(settings wire.Settings) []row {
	rows := []row{
		{"interval", millis(settings.Interval)},
		{"missed-beats", strconv.Itoa(settings.MissedBeats)},
		{"alarm-dedupe", millis(settings.AlarmDedupe)},
		{"lifetime", millis(settings.Lifetime)},
		{"edge-window", millis(settings.EdgeWindow)},
		{"history-age", millis(settings.HistoryAge)},
		{"history-size", units.Size(settings.HistoryBytes)},
		{"retention", millis(settings.Retention)},
	}
	if settings.Patience > 0 { // An older mesh has none.
		rows = append(rows, row{"patience", millis(settings.Patience)})
	}
	return rows
}

func millis(m wire.Millis) string { return units.Duration(m.Duration()) }
