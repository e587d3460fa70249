package wire_test

import (
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func TestDefaultsAreThePublishedOnes(t *testing.T) {
	t.Parallel()
	const month = 30 * 24 * 60 * 60 * 1000
	want := wire.Settings{
		Interval: 10_000, Lifetime: month, MissedBeats: 3, AlarmDedupe: 300_000, Patience: 900_000,
		EdgeWindow: 300_000,
		HistoryAge: month, HistoryBytes: 2 << 30, Retention: 7 * 24 * 60 * 60 * 1000,
		AgentQuotas: wire.Quotas{
			Sessions: 2e5, Leases: 2e5, Claims: 2e5, Records: 2e5, Waiters: 2e4, Items: 2e5, Messages: 1e5,
			Bytes: 256 << 20, Requests: 8e6,
		},
		FleetQuotas: wire.Quotas{
			Sessions: 2e6, Leases: 2e6, Claims: 1e6, Records: 1e6, Waiters: 2e5, Items: 1e6, Messages: 1e6,
			Bytes: 2 << 30, Requests: 16e6,
		},
	}
	if got := wire.DefaultSettings(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestChangeSetsWhatItNamesEvenToZero(t *testing.T) {
	t.Parallel()
	want := wire.DefaultSettings()
	want.AlarmDedupe, want.MissedBeats = 0, 5
	if got := wire.DefaultSettings().
		With(wire.SettingsChange{AlarmDedupe: new(wire.Millis(0)), MissedBeats: new(5)}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEverySettingCanBeChanged(t *testing.T) {
	t.Parallel()
	want := wire.Settings{
		Interval: 201, Lifetime: 1002, MissedBeats: 4, AlarmDedupe: 5, Patience: 109,
		EdgeWindow: 106, HistoryAge: 1007,
		HistoryBytes: 1 << 28, Retention: 1008,
	}
	for i, name := range wire.AllQuotas() {
		*want.AgentQuotas.Of(name), *want.FleetQuotas.Of(name) = int64(10+i), int64(20+i)
	}
	body, err := wire.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var request wire.SettingsRequest
	if err := wire.ParseRequest(body, &request); err != nil {
		t.Fatal(err)
	}
	if got := wire.DefaultSettings().With(request.SettingsChange); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
