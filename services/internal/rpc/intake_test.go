package rpc

import (
	"context"
	"testing"
	"time"
)

func TestARequestIsNotReadBehindAnothersFlood(t *testing.T) {
	t.Parallel()
	in := newIntake()
	for range floodBacklog {
		in.add(time.Time{}, Asker{Agent: "loud"}, nil)
	}
	in.add(time.Time{}, Asker{Agent: "quiet"}, nil)
	ctx, stop := context.WithTimeout(t.Context(), throttleWindow*100)
	defer stop()
	var read int
	in.run(ctx, func(a Asker, _ []byte) {
		read++
		if a.Agent == "quiet" {
			stop()
		}
	})
	if read != 2 {
		t.Errorf("%d requests were read, want one of the flood and then the other's", read)
	}
}

func TestAFloodIsRationedUntilItSlows(t *testing.T) {
	t.Parallel()
	in, now := newIntake(), time.Now()
	for _, window := range []struct{ sent, read int }{
		{floodBacklog + 1, floodBacklog}, // A burst keeps what fits.
		{floodBacklog, floodBacklog},
		{floodBacklog + 1, floodBacklog},
		{floodBacklog + 1, floodBacklog},
		{floodBacklog + 1, floodBacklog},
		{floodBacklog + 1, floodBacklog},
		{floodBacklog + 1, 0},
		{5000, floodRation},
		{floodRation, floodRation},
		{5000, 5000},
	} {
		now = now.Add(throttleWindow + 1)
		in.add(now, Asker{Agent: "quiet"}, nil)
		for range window.sent {
			in.add(now, Asker{Agent: "loud"}, nil)
		}
		if read := len(in.unread.PopAll()) - 1; read != window.read {
			t.Fatalf("of %d sent, %d were read; want %d", window.sent, read, window.read)
		}
	}
}
