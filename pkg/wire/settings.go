package wire

import (
	"cmp"
	"time"
)

// Settings are a fleet's defaults and policies. They live in its ledger, so
// that services cannot disagree.
type Settings struct {
	// Interval and Lifetime apply to sessions that ask for none.
	Interval Millis `json:"interval_ms"`
	Lifetime Millis `json:"lifetime_ms"`
	// MissedBeats times a session's interval is its grace, which is fixed when it opens.
	MissedBeats int `json:"missed_beats"`
	// AlarmDedupe is the window in which an agent raises one alarm of a kind.
	AlarmDedupe Millis `json:"alarm_dedupe_ms"`
	// EdgeWindow is how long a prompt edge lasts.
	EdgeWindow Millis `json:"edge_window_ms"`
	// HistoryAge and HistoryBytes bound the ledger. Live state is never trimmed.
	HistoryAge   Millis `json:"history_ms"`
	HistoryBytes int64  `json:"history_bytes"`
	// Retention is how long finished items and closed messages are kept.
	Retention Millis `json:"retention_ms"`
}

// DefaultSettings returns the settings of a fleet created with none given.
func DefaultSettings() Settings {
	const month = 30 * 24 * time.Hour
	return Settings{
		Interval:     ToMillis(10 * time.Second),
		Lifetime:     ToMillis(month),
		MissedBeats:  3,
		AlarmDedupe:  ToMillis(5 * time.Minute),
		EdgeWindow:   ToMillis(5 * time.Minute),
		HistoryAge:   ToMillis(month),
		HistoryBytes: 2 << 30,
		Retention:    ToMillis(7 * 24 * time.Hour),
	}
}

// SettingsChange names the [Settings] to change; a nil field is left alone.
type SettingsChange struct {
	Interval     *Millis `json:"interval_ms,omitzero"`
	Lifetime     *Millis `json:"lifetime_ms,omitzero"`
	MissedBeats  *int    `json:"missed_beats,omitzero"`
	AlarmDedupe  *Millis `json:"alarm_dedupe_ms,omitzero"`
	EdgeWindow   *Millis `json:"edge_window_ms,omitzero"`
	HistoryAge   *Millis `json:"history_ms,omitzero"`
	HistoryBytes *int64  `json:"history_bytes,omitzero"`
	Retention    *Millis `json:"retention_ms,omitzero"`
}

// Check refuses a value that is out of range.
func (c SettingsChange) Check() error {
	return cmp.Or(
		checkMillis("interval_ms", c.Interval, MinInterval, MaxInterval),
		checkMillis("lifetime_ms", c.Lifetime, MinLifetime, MaxLifetime),
		checkRange("missed_beats", c.MissedBeats, 2, 1000),
		checkMillis("alarm_dedupe_ms", c.AlarmDedupe, 0, MaxLifetime),
		checkMillis("edge_window_ms", c.EdgeWindow, 100*time.Millisecond, MaxLifetime),
		checkMillis("history_ms", c.HistoryAge, time.Second, 100*MaxLifetime),
		checkRange("history_bytes", c.HistoryBytes, 1<<20, 1<<50),
		checkMillis("retention_ms", c.Retention, time.Second, MaxLifetime),
	)
}

// With returns the settings after a change.
func (s Settings) With(c SettingsChange) Settings {
	return Settings{
		Interval:     *cmp.Or(c.Interval, &s.Interval),
		Lifetime:     *cmp.Or(c.Lifetime, &s.Lifetime),
		MissedBeats:  *cmp.Or(c.MissedBeats, &s.MissedBeats),
		AlarmDedupe:  *cmp.Or(c.AlarmDedupe, &s.AlarmDedupe),
		EdgeWindow:   *cmp.Or(c.EdgeWindow, &s.EdgeWindow),
		HistoryAge:   *cmp.Or(c.HistoryAge, &s.HistoryAge),
		HistoryBytes: *cmp.Or(c.HistoryBytes, &s.HistoryBytes),
		Retention:    *cmp.Or(c.Retention, &s.Retention),
	}
}
