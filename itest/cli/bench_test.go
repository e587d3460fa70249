package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
)

func TestBenchMeasuresAScratchFleetAndLeavesNothingOfIt(t *testing.T) {
	f := startFleet(t)
	result := rig.JSON[struct {
		Sessions int     `json:"sessions"`
		Opens    float64 `json:"opens_per_second"`
		Beats    float64 `json:"beats_per_second"`
		Median   float64 `json:"pair_median_us"`
		Pairs    float64 `json:"pairs_per_second"`
	}](f.Shell, "bench", "--sessions", "300", "--time", "100ms")
	if result.Sessions != 300 || slices.Min([]float64{result.Opens, result.Beats, result.Median, result.Pairs}) <= 0 {
		t.Errorf("the result is %+v", result)
	}

	status, err := f.mesh.Status(t.Context())
	rig.Check(t, err)
	rig.Same(t, "agents in the real fleet", status.Counts.Agents, 0)
	conn, err := nats.Connect(f.mesh.URL)
	rig.Check(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	rig.Check(t, err)
	var streams []string
	for name := range js.StreamNames(t.Context()).Name() {
		streams = append(streams, name)
	}
	if len(streams) != 4 || strings.Contains(strings.Join(streams, " "), "bench") {
		t.Errorf("the server is left with streams %q", streams)
	}
}
