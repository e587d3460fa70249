package wire

import (
	"cmp"
	"time"
)

// Settings are a fleet's defaults and policies. They live in its ledger, so
// that services cannot disagree.
type Settings struct {
	// Interval and Lifetime apply to sessions that ask for none.
	Interval Millis `json:"interval_ms" schema:"min=MinInterval max=MaxInterval"`
	Lifetime Millis `json:"lifetime_ms" schema:"min=MinLifetime max=MaxLifetime"`
	// MissedBeats times a session's interval is its grace, which is fixed when it opens.
	MissedBeats int `json:"missed_beats" schema:"min=minMissedBeats max=maxMissedBeats"`
	// AlarmDedupe is the window in which an agent raises one alarm of a kind.
	AlarmDedupe Millis `json:"alarm_dedupe_ms" schema:"max=MaxLifetime"`
	// Patience is how long something may wait for a person before an alarm says so.
	Patience Millis `json:"patience_ms,omitzero" schema:"min=minWindow max=MaxLifetime"`
	// EdgeWindow is how long a prompt edge lasts.
	EdgeWindow Millis `json:"edge_window_ms" schema:"min=minWindow max=MaxLifetime"`
	// HistoryAge and HistoryBytes bound the ledger. Live state is never trimmed.
	HistoryAge   Millis `json:"history_ms" schema:"min=minKept max=maxHistoryAge"`
	HistoryBytes int64  `json:"history_bytes" schema:"min=minHistoryBytes max=maxHistoryBytes"`
	// Retention is how long finished items, closed messages and posts are kept.
	Retention Millis `json:"retention_ms" schema:"min=minKept max=MaxLifetime"`
	// AgentQuotas apply to each agent, and FleetQuotas to all together.
	AgentQuotas Quotas `json:"agent_quotas"`
	FleetQuotas Quotas `json:"fleet_quotas"`
}

// DefaultSettings returns the settings of a fleet created with none given.
func DefaultSettings() Settings {
	const month = 30 * 24 * time.Hour
	return Settings{
		Interval:     ToMillis(10 * time.Second),
		Lifetime:     ToMillis(month),
		MissedBeats:  3,
		AlarmDedupe:  ToMillis(5 * time.Minute),
		Patience:     ToMillis(15 * time.Minute),
		EdgeWindow:   ToMillis(5 * time.Minute),
		HistoryAge:   ToMillis(month),
		HistoryBytes: 2 << 30,
		Retention:    ToMillis(7 * 24 * time.Hour),
		AgentQuotas: Quotas{
			Sessions: 200_000, Leases: 200_000, Claims: 200_000, Records: 200_000, Waiters: 20_000, Items: 200_000,
			Messages: 100_000, Bytes: 256 << 20,
			Requests: 8_000_000,
		},
		FleetQuotas: Quotas{
			Sessions: 2_000_000, Leases: 2_000_000, Claims: 1_000_000, Records: 1_000_000, Waiters: 200_000,
			Items: 1_000_000, Messages: 1_000_000, Bytes: 2 << 30,
			Requests: 16_000_000,
		},
	}
}

// SettingsChange names the [Settings] to change; a nil or zero field is left alone.
//
//schema:like Settings
type SettingsChange struct {
	Interval     *Millis `json:"interval_ms,omitzero"`
	Lifetime     *Millis `json:"lifetime_ms,omitzero"`
	MissedBeats  *int    `json:"missed_beats,omitzero"`
	AlarmDedupe  *Millis `json:"alarm_dedupe_ms,omitzero"`
	Patience     *Millis `json:"patience_ms,omitzero"`
	EdgeWindow   *Millis `json:"edge_window_ms,omitzero"`
	HistoryAge   *Millis `json:"history_ms,omitzero"`
	HistoryBytes *int64  `json:"history_bytes,omitzero"`
	Retention    *Millis `json:"retention_ms,omitzero"`
	AgentQuotas  Quotas  `json:"agent_quotas,omitzero"`
	FleetQuotas  Quotas  `json:"fleet_quotas,omitzero"`
}

// Check refuses a value that is out of range.
func (c SettingsChange) Check() error {
	return cmp.Or(
		checkMillis("interval_ms", c.Interval, MinInterval, MaxInterval),
		checkMillis("lifetime_ms", c.Lifetime, MinLifetime, MaxLifetime),
		checkRange("missed_beats", c.MissedBeats, minMissedBeats, maxMissedBeats),
		checkMillis("alarm_dedupe_ms", c.AlarmDedupe, 0, MaxLifetime),
		checkMillis("patience_ms", c.Patience, minWindow, MaxLifetime),
		checkMillis("edge_window_ms", c.EdgeWindow, minWindow, MaxLifetime),
		checkMillis("history_ms", c.HistoryAge, minKept, maxHistoryAge),
		checkRange("history_bytes", c.HistoryBytes, minHistoryBytes, maxHistoryBytes),
		checkMillis("retention_ms", c.Retention, minKept, MaxLifetime),
		c.AgentQuotas.check("agent_quotas"), c.FleetQuotas.check("fleet_quotas"),
	)
}

// With returns the settings after a change.
func (s Settings) With(c SettingsChange) Settings {
	return Settings{
		Interval:     *cmp.Or(c.Interval, &s.Interval),
		Lifetime:     *cmp.Or(c.Lifetime, &s.Lifetime),
		MissedBeats:  *cmp.Or(c.MissedBeats, &s.MissedBeats),
		AlarmDedupe:  *cmp.Or(c.AlarmDedupe, &s.AlarmDedupe),
		Patience:     *cmp.Or(c.Patience, &s.Patience),
		EdgeWindow:   *cmp.Or(c.EdgeWindow, &s.EdgeWindow),
		HistoryAge:   *cmp.Or(c.HistoryAge, &s.HistoryAge),
		HistoryBytes: *cmp.Or(c.HistoryBytes, &s.HistoryBytes),
		Retention:    *cmp.Or(c.Retention, &s.Retention),
		AgentQuotas:  s.AgentQuotas.with(c.AgentQuotas),
		FleetQuotas:  s.FleetQuotas.with(c.FleetQuotas),
	}
}
