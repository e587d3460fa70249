package bridge

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const askTimeout = 2 * time.Second

// SeatID identifies an outside process.
type SeatID struct {
	Agent wire.Agent
	Seat  wire.Seat
}

// Appearance is how an outside process should appear.
type Appearance struct {
	// Title and Labels are fixed when a session opens. They are cut to fit.
	Title  string
	Labels map[string]string
	// Interval is within the protocol's limits, or zero for the fleet's. A session
	// with another is replaced, unless this one is Guessed.
	Interval time.Duration
	Guessed  bool
	// Parent must not lead back here. A session that has none is replaced to gain it.
	Parent SeatID
	Status wire.Status
	Note   string
	// Heard is the process's own last sign of life. Each gets one beat, so that the session's last beat is that.
	// While it is zero, the bridge beats at every interval.
	Heard time.Time
	// Covered adds a beat whenever the grace would otherwise run out, with Heard in its note.
	Covered bool
	// Overdue withholds beats, so that the mesh's own grace runs.
	Overdue bool
}

// Roster brings the fleet's sessions into line with what it is told, in the
// background and through any outage. Only [Roster.Prompt] waits for the mesh.
type Roster struct {
	Log *Log

	ctx   context.Context
	conn  *nats.Conn
	fleet wire.Fleet
	kind  Kind
	tasks sync.WaitGroup

	mu    sync.Mutex
	seats map[SeatID]*seat
}

// Show keeps a session in a seat, unless an operator forbids it. Call it when something changes.
func (r *Roster) Show(seatID SeatID, appearance Appearance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.seats[seatID]
	if s == nil {
		s = &seat{SeatID: seatID, roster: r, wake: make(chan struct{}, 1)}
		r.seats[seatID] = s
		r.tasks.Go(s.keep)
	}
	s.desired = desired{Appearance: appearance}
	s.rouse()
}

// SignOut ends a seat's session without an alarm.
func (r *Roster) SignOut(seatID SeatID, note string) {
	r.leave(seatID, desired{gone: true, farewell: note})
}

// Abandon leaves a seat's session to the sweeper, which raises an alarm.
func (r *Roster) Abandon(seatID SeatID) { r.leave(seatID, desired{gone: true}) }

func (r *Roster) leave(seatID SeatID, last desired) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.seats[seatID]; s != nil {
		s.desired = last
		s.rouse()
	}
}

// Prompt adds a prompt edge, and reports false if either end has no session yet.
// After that or an error, call it again with the same id.
func (r *Roster) Prompt(ctx context.Context, from, to SeatID, id wire.RequestID) (bool, error) {
	sender, recipient := r.standing(from), r.standing(to)
	if !sender.live || !recipient.live {
		return false, nil
	}
	request := wire.PromptRequest{
		Mutation: wire.Mutation{RequestID: id}, Session: sender.session, To: recipient.session,
	}
	_, err := ask[struct{}](ctx, r, wire.EdgePrompt, from.Agent, &request, askTimeout)
	if err != nil && !link.Final(err) {
		return false, err
	}
	return true, nil
}

// standing is what others may know of a seat.
type standing struct {
	// session is its latest, which may have ended.
	session wire.SessionID
	live    bool
	// settled is set once the mesh has given or refused it a session.
	settled bool
}

func (r *Roster) standing(seatID SeatID) standing {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.seats[seatID]; s != nil {
		return s.standing
	}
	return standing{settled: true}
}

func ask[Reply any](
	ctx context.Context, r *Roster, endpoint wire.Endpoint, agent wire.Agent, request wire.Request,
	timeout time.Duration,
) (Reply, error) {
	body, err := wire.Marshal(request)
	if err != nil {
		var none Reply
		return none, err
	}
	return link.Ask[Reply](ctx, r.conn, endpoint.Subject(r.fleet, agent), body, timeout)
}
