package synadia

import (
	"context"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/pkg/wire"
)

const (
	// answerTimeout is how long agents have to answer.
	answerTimeout = 2 * time.Second
	// usualSeconds is the interval that the protocol recommends.
	usualSeconds = 30
	maxAsking    = 64
)

// registration is the part of a reply to $SRV.INFO that is used.
type registration struct {
	ID        string  `json:"id"`
	Metadata  payload `json:"metadata"`
	Endpoints []struct {
		Name    string `json:"name"`
		Subject string `json:"subject"`
	} `json:"endpoints"`
}

// discover reports the running instances without waiting for their heartbeats. Any that it misses are found by those.
func discover(ctx context.Context, conn *nats.Conn, owners Owners, found chan<- sighting) {
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return
	}
	defer func() { _ = replies.Unsubscribe() }() // It fails only on a closed connection.
	if conn.PublishRequest("$SRV.INFO.agents", replies.Subject, nil) != nil {
		return
	}
	var asking errgroup.Group
	asking.SetLimit(maxAsking)
	defer func() { _ = asking.Wait() }() // None fails.
	for range maxInstances {
		waiting, cancel := context.WithTimeout(ctx, answerTimeout)
		reply, err := replies.NextMsgWithContext(waiting)
		cancel()
		if err != nil {
			return
		}
		asking.Go(func() error {
			if seen, ok := identify(ctx, conn, owners, reply.Data); ok {
				select {
				case found <- seen:
				case <-ctx.Done():
				}
			}
			return nil
		})
	}
}

// identify reads a registration, which has no interval, and asks the status endpoint for one.
// Instances share that endpoint, so a sibling may answer; its interval is then the best guess.
func identify(ctx context.Context, conn *nats.Conn, owners Owners, data []byte) (sighting, bool) {
	var r registration
	if wire.Unmarshal(data, &r) != nil {
		return sighting{}, false
	}
	own, subject, guessed := r.Metadata, "", true
	own.Instance, own.Seconds = r.ID, usualSeconds
	for _, endpoint := range r.Endpoints {
		// Only a default subject gives the name. Nor may a stranger choose where our credentials publish.
		if !strings.HasPrefix(endpoint.Subject, "agents."+endpoint.Name+".") || !owners.selects(endpoint.Subject) {
			continue
		}
		switch endpoint.Name {
		case "prompt":
			subject = endpoint.Subject
		case "status":
			if status := askStatus(ctx, conn, endpoint.Subject); status.Seconds > 0 {
				own.Seconds, guessed = status.Seconds, status.Instance != r.ID
			}
		}
	}
	seen, err := own.sighting(subject)
	seen.appearance.Guessed = guessed
	return seen, err == nil
}

// askStatus returns the zero payload if there is no good answer.
func askStatus(ctx context.Context, conn *nats.Conn, subject string) payload {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var status payload
	if reply, err := conn.RequestWithContext(ctx, subject, nil); err != nil ||
		wire.Unmarshal(reply.Data, &status) != nil {
		return payload{}
	}
	return status
}
