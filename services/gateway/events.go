package gateway

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// quietFor is the silence after which a stream writes at the end of its next read. Proxies allow a minute.
	quietFor = 10 * time.Second
	// gatherFor is the least time between two reads of a stream that has caught up, so a busy fleet's come in bulk.
	gatherFor = 20 * time.Millisecond
)

var errTooManyStreams = wire.Errorf(wire.CodeOverloaded, "too many streams are open; close some, or try again later")

// eventsRequest is the fields in a stream's address.
type eventsRequest struct {
	Cursor wire.Cursor     `json:"cursor"`
	Agent  wire.Agent      `json:"agent"`
	Types  []wire.FactType `json:"type"`
}

// Check implements [wire.Request].
func (r *eventsRequest) Check() error {
	if r.Agent != "" {
		return r.Agent.Check()
	}
	return nil
}

// wants takes a type such as "work" for all that begin with "work.".
func (r *eventsRequest) wants(fact fact) bool {
	return (r.Agent == "" || fact.Agent == r.Agent) && (r.Types == nil ||
		slices.ContainsFunc(r.Types, func(t wire.FactType) bool {
			return fact.Type == t || strings.HasPrefix(string(fact.Type), string(t)+".")
		}))
}

// place is an event's id. The mesh has a cursor only for the end of a reply, so a place
// within one is the cursor before it, and the number of the last fact that was sent.
type place struct {
	cursor wire.Cursor
	sent   wire.Fence
}

func (p place) String() string {
	if p.sent == 0 {
		return string(p.cursor)
	}
	return fmt.Sprintf("%s~%d", p.cursor, p.sent)
}

func parsePlace(id string) (place, error) {
	cursor, fact, within := strings.Cut(id, "~")
	sent, err := strconv.ParseUint(fact, 10, 63)
	if within && (err != nil || cursor == "") {
		return place{}, wire.Errorf(wire.CodeInvalid, "that is not the id of an event")
	}
	return place{wire.Cursor(cursor), wire.Fence(sent)}, nil
}

// stream is one caller's events.
type stream struct {
	gateway *Gateway
	w       http.ResponseWriter
	wanted  eventsRequest
	at      place
	written time.Time
}

// stream sends facts as server-sent events, in order and with none left out, until the caller leaves.
func (g *Gateway) stream(w http.ResponseWriter, r *http.Request, who *caller) error {
	s := &stream{gateway: g, w: w}
	if err := s.parse(r, who.user); err != nil {
		return err
	}
	share := who.asker(route{}, 0)
	if !g.streams.Take(share) {
		return errTooManyStreams
	}
	defer g.streams.Give(share)
	ctx := r.Context()
	first, err := s.begin(ctx, who) // Before the headers, so that a bad cursor is a refusal.
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // Or nginx would hold the events back.
	if err := s.follow(ctx, first); link.Final(err) {
		_ = s.write(fmt.Appendf(nil, "event: refusal\ndata: %s\n\n", encodeRefusal(err))) // It ends either way.
	}
	return nil
}

// parse lets an agent hear only her own events, as on NATS.
func (s *stream) parse(r *http.Request, user wire.TokenUser) error {
	body, err := bodyOfQuery(r.URL.RawQuery, reflect.TypeFor[eventsRequest]())
	if err == nil {
		err = wire.ParseRequest(body, &s.wanted)
	}
	if err != nil {
		return err
	}
	if user.Kind == wire.UserAgent && cmp.Or(s.wanted.Agent, user.Agent) != user.Agent {
		return forbidden("permission denied: this token may hear only the events of agent %q", user.Agent)
	}
	s.wanted.Agent = cmp.Or(s.wanted.Agent, user.Agent)
	s.at, err = parsePlace(cmp.Or(r.Header.Get("Last-Event-ID"), string(s.wanted.Cursor)))
	return err
}

// begin reads the first facts. With no place to go on from, it starts after them, since they could be given no ids.
func (s *stream) begin(ctx context.Context, who *caller) (batch, error) {
	if s.at.cursor != "" {
		return s.gateway.readFacts(ctx, who.name(), wire.ChangesRequest{Cursor: s.at.cursor})
	}
	now, err := s.gateway.readFacts(ctx, who.name(), wire.ChangesRequest{Last: new(uint64)})
	return batch{cursor: now.cursor}, err
}

// follow outlasts an outage of the mesh. It returns why it ended.
func (s *stream) follow(ctx context.Context, next batch) error {
	for {
		if err := s.send(next); err != nil {
			return err
		}
		if !next.more {
			link.Sleep(ctx, gatherFor)
		}
		var err error
		for delays := link.Backoff(2 * time.Second); ; link.Sleep(ctx, delays.NextBackOff()) {
			next, err = s.gateway.awaitFacts(ctx, s.at.cursor)
			if err == nil {
				break
			}
			if link.Final(err) || ctx.Err() != nil || s.write([]byte(": the mesh is unavailable\n\n")) != nil {
				return err
			}
		}
	}
}

// send writes the facts that are wanted. After a silence it writes only an id, which
// is no event, but keeps the stream open and the caller's place in the history that is kept.
func (s *stream) send(next batch) error {
	var out bytes.Buffer
	end := place{next.cursor, s.at.sent}
	for i, fact := range next.facts {
		if fact.N >= end.sent {
			end.sent = 0
		}
		id := place{s.at.cursor, fact.N}
		if i == len(next.facts)-1 {
			id = end
		}
		if fact.N > s.at.sent && s.wanted.wants(fact) {
			fmt.Fprintf(&out, "id: %s\ndata: %s\n\n", id, fact.line)
		}
	}
	s.at = end
	if out.Len() == 0 && time.Since(s.written) < quietFor {
		return nil
	} else if out.Len() == 0 {
		fmt.Fprintf(&out, "id: %s\n\n", end)
	}
	return s.write(out.Bytes())
}

func (s *stream) write(events []byte) error {
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(transferTimeout)) // It fails only where there are no deadlines.
	s.written = time.Now()
	if _, err := s.w.Write(events); err != nil {
		return err
	}
	return control.Flush()
}
