package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// readWait is how long a read waits. It is short, since one that a failover has lost holds up its streams until
// its time and the gateway's patience are both over.
const readWait = 3 * time.Second

// fact is what a stream reads of a [wire.Fact], and the line that it sends.
type fact struct {
	N     wire.Fence    `json:"n"`
	Type  wire.FactType `json:"type"`
	Agent wire.Agent    `json:"agent"`

	line jsontext.Value
}

// batch is what a stream needs of [wire.Changes]. Streams share it, so none may change it.
type batch struct {
	cursor wire.Cursor
	facts  []fact
	more   bool
}

// awaitFacts returns those after a cursor, or none if it stays quiet. The streams that are at one cursor share a read,
// or each page would cross the connection, which beats use too, once for each of them.
func (g *Gateway) awaitFacts(ctx context.Context, after wire.Cursor) (batch, error) {
	shared := g.reads.DoChan(string(after), func() (any, error) {
		return g.readFacts(g.ctx, "streams", wire.ChangesRequest{Cursor: after, Wait: wire.ToMillis(readWait)})
	})
	select {
	case read := <-shared:
		return read.Val.(batch), read.Err
	case <-ctx.Done():
		return batch{}, context.Cause(ctx)
	}
}

func (g *Gateway) readFacts(ctx context.Context, caller string, asked wire.ChangesRequest) (batch, error) {
	r := request{endpoint: wire.QueryChanges, body: encode(&asked), wait: asked.Wait.Duration(), caller: caller}
	msg, err := g.ask(ctx, r)
	if err != nil {
		return batch{}, err
	}
	reply, err := link.Read[struct {
		Cursor wire.Cursor      `json:"cursor"`
		Facts  []jsontext.Value `json:"facts"`
		More   bool             `json:"more"`
	}](string(r.endpoint), msg)
	if err != nil {
		return batch{}, err
	}
	facts := make([]fact, len(reply.Facts))
	for i, line := range reply.Facts {
		if err := errors.Join(wire.Unmarshal(line, &facts[i]), line.Compact()); err != nil {
			return batch{}, err
		}
		facts[i].line = line
	}
	return batch{reply.Cursor, facts, reply.More}, nil
}
