package rpc

import (
	"context"
	"testing"
)

func TestARequestIsNotReadBehindAnothersFlood(t *testing.T) {
	t.Parallel()
	in := newIntake()
	for range maxUnread {
		in.add(Asker{Agent: "loud"}, nil)
	}
	in.add(Asker{Agent: "quiet"}, nil)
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
