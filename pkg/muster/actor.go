package muster

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// waitRound is how long one request for a lease waits. Asking again keeps the
// place in line, and bounds what a failover, which forgets the line, can cost.
const waitRound = 2 * time.Second

// Actor acts in a session without keeping it alive. Every [Session] is one, and
// [Client.Surrounding] returns one for the session that this process runs in.
type Actor struct {
	client *Client
	agent  wire.Agent
	id     wire.SessionID
}

// Surrounding returns the session that `muster run` started this process in, or
// [ErrNoSession]. It follows the seat, so it stays right after a renewal.
func (c *Client) Surrounding(ctx context.Context) (*Actor, error) {
	agent, seat, id := os.Getenv("MUSTER_AGENT"), os.Getenv("MUSTER_SEAT"), os.Getenv("MUSTER_SESSION")
	if c.inOtherFleet() {
		return nil, ErrNoSession
	}
	query := wire.SessionRequest{Session: wire.SessionID(id)}
	if agent != "" && seat != "" {
		query = wire.SessionRequest{Agent: wire.Agent(agent), Seat: wire.Seat(seat)}
	} else if id == "" {
		return nil, ErrNoSession
	}
	session, err := c.FindSession(ctx, query)
	if errors.Is(err, ErrNotFound) {
		return nil, wire.Errorf(ErrNotLive, "the surrounding session is not live: %v", err)
	}
	if err != nil {
		return nil, err
	}
	return &Actor{client: c, agent: session.Agent, id: session.ID}, nil
}

// inOtherFleet reports whether this process was started by another fleet than the client's.
func (c *Client) inOtherFleet() bool {
	fleet, err := wire.ParseFleet(os.Getenv("MUSTER_FLEET"))
	return err == nil && fleet != c.fleet
}

// ID returns the session's id.
func (a *Actor) ID() wire.SessionID { return a.id }

// Agent returns the name of the session's agent.
func (a *Actor) Agent() wire.Agent { return a.agent }

func (a *Actor) to(endpoint wire.Endpoint) route { return route{endpoint: endpoint, agent: a.agent} }

func (a *Actor) over(resources []wire.Resource) wire.ResourcesRequest {
	return wire.ResourcesRequest{Mutation: newMutation(), Session: a.id, Resources: slices.Clone(resources)}
}

// SetStatus says what the session is doing. It counts as a beat.
func (a *Actor) SetStatus(ctx context.Context, status wire.Status, note string) error {
	return a.Beat(ctx, status, &note)
}

// Beat beats, and returns once the status and note are stored. An empty status and a nil note are left as they are.
func (a *Actor) Beat(ctx context.Context, status wire.Status, note *string) error {
	ctx, cancel := context.WithTimeout(ctx, retryFor)
	defer cancel()
	for { // The mesh itself waits before it says that a status is pending.
		reply, err := call[wire.BeatReply](ctx, a.client, a.to(wire.Beat),
			&wire.BeatRequest{Session: a.id, Status: status, Note: note})
		if !reply.Pending {
			return err
		}
	}
}

// Prompt records that this session prompted another. No edge is kept to a
// session that is not live.
func (a *Actor) Prompt(ctx context.Context, to wire.SessionID) error {
	_, err := call[wire.EdgeReply](ctx, a.client, a.to(wire.EdgePrompt), &wire.PromptRequest{
		Mutation: newMutation(), Session: a.id, To: to,
	})
	return err
}

// TakeClaims makes the agent responsible for all of the resources, or for none.
func (a *Actor) TakeClaims(ctx context.Context, resources ...wire.Resource) ([]wire.Claim, error) {
	reply, err := call[wire.ClaimsReply](ctx, a.client, a.to(wire.ClaimTake), new(a.over(resources)))
	return reply.Claims, err
}

// DropClaims gives up the agent's claims on exactly these resources.
func (a *Actor) DropClaims(ctx context.Context, resources ...wire.Resource) ([]wire.Claim, error) {
	reply, err := call[wire.ClaimsReply](ctx, a.client, a.to(wire.ClaimDrop), new(a.over(resources)))
	return reply.Claims, err
}

// Write is a new value for a record.
type Write struct {
	Resource wire.Resource
	// Value is JSON.
	Value []byte
	// IfVersion, if set, makes the write fail with [ErrConflict] unless the record
	// is at that version. One that does not exist is at version 0.
	IfVersion *uint64
}

// PutRecord writes a record under the lease with that fence.
func (a *Actor) PutRecord(ctx context.Context, fence wire.Fence, write Write) (wire.Record, error) {
	reply, err := call[wire.RecordReply](ctx, a.client, a.to(wire.RecordPut), &wire.PutRequest{
		Mutation: newMutation(), Session: a.id, Fence: fence,
		Resource: write.Resource, Value: write.Value, IfVersion: write.IfVersion,
	})
	return reply.Record, err
}

// AcquireUnwatched takes a lease for the session, waiting in line for at most
// wait. Nothing tells the caller when that lease is lost, so it must pass the
// fence to whatever it changes. Prefer [Session.Acquire].
//
// After [ErrUnavailable] the session may hold the lease; asking again tells.
func (a *Actor) AcquireUnwatched(
	ctx context.Context, wait time.Duration, resources ...wire.Resource,
) (wire.Lease, error) {
	return a.AcquireUnwatchedAs(ctx, wait, wire.Sharing{}, resources...)
}

// AcquireUnwatchedAs is [Actor.AcquireUnwatched] for a slot or a shared lease. Prefer [Session.AcquireAs].
func (a *Actor) AcquireUnwatchedAs(
	ctx context.Context, wait time.Duration, kind wire.Sharing, resources ...wire.Resource,
) (wire.Lease, error) {
	return a.ask(ctx, wire.AcquireRequest{ResourcesRequest: a.over(resources), Sharing: kind}, wait, nil)
}

// ReleaseFence frees the session's lease with that fence. Release a [Lease]
// with its own method.
func (a *Actor) ReleaseFence(ctx context.Context, fence wire.Fence) (wire.Lease, error) {
	reply, err := call[wire.LeaseReply](ctx, a.client, a.to(wire.LeaseRelease), &wire.ReleaseRequest{
		Mutation: newMutation(), Session: a.id, Fence: fence,
	})
	return reply.Lease, err
}

// ask repeats one request, under one id, until it is granted or wait has passed.
func (a *Actor) ask(
	ctx context.Context, request wire.AcquireRequest, wait time.Duration, astray *bool,
) (wire.Lease, error) {
	var held error
	for start := time.Now(); ; {
		to := route{endpoint: wire.LeaseAcquire, agent: a.agent, astray: astray}
		to.wait = max(0, min(waitRound, wait-time.Since(start))).Round(time.Millisecond)
		request.Wait = wire.ToMillis(to.wait)
		reply, err := call[wire.LeaseReply](ctx, a.client, to, &request)
		switch {
		case errors.Is(err, ErrInvalid) && !request.Plain() && strings.Contains(err.Error(), "unknown field"):
			return wire.Lease{}, wire.Errorf(ErrInvalid,
				"the mesh is too old for slots and shared leases; upgrade every copy of it first")
		case errors.Is(err, ErrHeld) && to.wait == waitRound:
			held = err
		case errors.Is(err, ErrUnavailable) && ctx.Err() != nil && held != nil:
			return wire.Lease{}, gaveUpWaiting{held: held, unanswered: err}
		default:
			return reply.Lease, err
		}
	}
}

// gaveUpWaiting is a wait that its context cut short, with the last word on who held the lease.
type gaveUpWaiting struct{ held, unanswered error }

func (e gaveUpWaiting) Error() string   { return e.held.Error() }
func (e gaveUpWaiting) Unwrap() []error { return []error{e.held, e.unanswered} }
