package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

// Forever is a wait that does not end.
const Forever = 100 * 365 * 24 * time.Hour

// DetachedLabel is "true" on the sessions of a process that has a [Supervisor].
const DetachedLabel = "detached"

const (
	// LookupTimeout bounds a query that its asker can do without.
	LookupTimeout = 2 * time.Second
	// openLinger is how long an opening may go on after it is no longer wanted. One
	// that was cut off in flight would leave a session to be abandoned, with an alarm.
	openLinger = 500 * time.Millisecond
)

// Config says whose sessions to keep.
type Config struct {
	// Mesh is also exported to commands, so its defaults must be filled in.
	Mesh  muster.Config
	Agent wire.Agent
	// Interval and Lifetime default to the fleet's settings.
	Interval, Lifetime time.Duration
	// Stall, if set, is after how long without progress a session shows as stalled.
	Stall time.Duration
	// Wait bounds the time until the process can begin. With none, a missing server fails at once.
	Wait time.Duration
	// Timeout is how long the mesh has to answer when there is no Wait, and when signing out.
	Timeout time.Duration
	// Restart lets a session follow one that a freeze ended. See also [Keeper.Restart].
	Restart bool
	// Supervisor is nil unless the process is detached.
	Supervisor Supervisor
	// Replica is nil unless a host runs the process.
	Replica Replica
}

// Supervisor follows a process that has no user watching it. It is safe for concurrent use.
type Supervisor interface {
	// Notice is given what would have been said to the user.
	Notice(message string)
	// Opened is given each of the sessions.
	Opened(wire.Session)
	// Started says that the process is doing what it was started for.
	Started(wire.Session)
	// CommandEnded is called after each command that had the terminal.
	CommandEnded()
	// CloseViewers closes those that are open, while the command carries on.
	CloseViewers()
	// Printed has notice called whenever something is written to the terminal. That must be quick.
	Printed(notice func())
}

// Keeper keeps one process's successive sessions. One goroutine at a time uses it, but any may Report, Progress
// and Say.
type Keeper struct {
	Config
	// Client is nil until it has connected.
	Client *muster.Client
	// Session is the latest, which may have ended. It is nil before the first.
	Session *muster.Session
	// Opening is the same for each session. With no Parent, the surrounding session is the parent.
	Opening muster.SessionConfig
	// Opened, if set, is called for each new session.
	Opened func()

	linger  time.Duration
	left    *muster.Session // The last that we signed out of.
	ended   wire.Session    // What the mesh has said of the last that ended.
	crashes crashes
	status  reporter
}

// New returns a keeper that has not connected. Its seat is always new, and begins with kind:
// an inherited one would make a nested process act as the one around it.
func New(config Config, kind, title string) *Keeper {
	host, _ := os.Hostname() // A label is not worth failing for.
	labels := map[string]string{"host": host, "pid": strconv.Itoa(os.Getpid())}
	if config.Supervisor != nil {
		labels[DetachedLabel] = "true"
	}
	if config.Replica != nil {
		maps.Copy(labels, config.Replica.Labels())
	}
	return &Keeper{Config: config, linger: openLinger, Opening: muster.SessionConfig{
		Agent: config.Agent, Interval: config.Interval, Lifetime: config.Lifetime, Stall: config.Stall,
		Seat: wire.Seat(kind + "-" + uuid.NewString()), Title: wire.CutText(title, wire.MaxTitleBytes), Labels: labels,
	}}
}

// NewChild returns a keeper of sessions under parent, on its connection and with its name, which is all
// that its credential allows. The timeout bounds its sign-out, and an opening that is no longer wanted.
func NewChild(
	client *muster.Client, parent wire.Session, title string, labels map[string]string, timeout time.Duration,
) *Keeper {
	return &Keeper{Config: Config{Timeout: timeout}, Client: client, linger: timeout, Opening: muster.SessionConfig{
		Agent: parent.Agent, Parent: parent.ID, Interval: parent.Interval.Duration(),
		Title: wire.CutText(title, wire.MaxTitleBytes), Labels: labels,
	}}
}

// Open makes sure of a live session, trying for as long as ctx lasts. It fails with
// a [Dismissal] or [muster.ErrRetired] if somebody meant the last one to be the last.
func (k *Keeper) Open(ctx context.Context) error {
	switch {
	case k.Session == nil:
		if k.Opening.Parent == "" {
			k.Opening.Parent = surrounding(ctx, k.Client)
		}
	case k.Session.Context().Err() == nil:
		return nil
	default:
		if err := k.checkEnding(ctx); err != nil {
			return err
		}
	}
	lingering, cancel := link.Linger(ctx, k.linger)
	defer cancel()
	if deadline, bounded := ctx.Deadline(); bounded {
		lingering, cancel = context.WithDeadline(lingering, deadline)
		defer cancel()
	}
	// An opening whose answer was lost keeps the seat for a grace, which is a conflict.
	return link.Retry(ctx, func(context.Context) error { return k.open(lingering) }, muster.ErrConflict)
}

func (k *Keeper) open(ctx context.Context) error {
	session, err := k.Client.Open(ctx, k.Opening)
	if err == nil {
		err = k.enter(ctx, session)
	}
	if err != nil {
		return err
	}
	k.Session, k.Opening.Follows = session, session
	k.status.follow(k.Client, session, k.ended)
	if k.Supervisor != nil {
		k.Supervisor.Opened(session.Info())
	}
	if k.Opened != nil {
		k.Opened()
	}
	return nil
}

// Keep replaces the session each time that it ends, until ctx ends or somebody stops the process,
// and returns why. It returns at once when it hears of an order, without asking the mesh for more.
func (k *Keeper) Keep(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
		case <-k.Session.UntilRetired().Done():
		}
		if err := cmp.Or(k.Retired(), k.Dismissed(), context.Cause(ctx)); err != nil {
			return err
		}
		if err := k.Open(ctx); err != nil {
			return err
		}
	}
}

// UntilRetired returns a context that also ends when the present session does, or is retired.
func (k *Keeper) UntilRetired(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	wanted := k.Session.UntilRetired()
	stop := context.AfterFunc(wanted, func() { cancel(context.Cause(wanted)) })
	return ctx, func(cause error) {
		stop()
		cancel(cause)
	}
}

// Retired returns the order, if the present session has been retired.
func (k *Keeper) Retired() error {
	if cause := context.Cause(k.Session.UntilRetired()); errors.Is(cause, muster.ErrRetired) {
		return cause
	}
	return nil
}

// RetiredOnSignal is [Keeper.Retired] for a process that a signal has stopped. One that is detached asks the mesh,
// since retire sends a TERM to those of its own machine, and that can overtake the order.
func (k *Keeper) RetiredOnSignal(ctx context.Context) error {
	if k.Supervisor == nil {
		return k.Retired()
	}
	return k.askIfRetired(ctx)
}

// RetiredOnExit returns the order, if a command has ended by itself because its agent was retired. One that says that
// Muster stopped it may have heard that order before this process does, so this asks the mesh.
func (k *Keeper) RetiredOnExit(ctx context.Context, code exit.Code) error {
	if code != exit.Stopped {
		return nil
	}
	return k.askIfRetired(ctx)
}

func (k *Keeper) askIfRetired(ctx context.Context) error {
	if k.Retired() == nil {
		if session, _ := find(context.WithoutCancel(ctx), k.Client, k.Session); session.Retiring != nil {
			return link.Ordered(muster.ErrRetired, session.Retiring)
		}
	}
	return k.Retired()
}

// Started tells any supervisor that the process has begun.
func (k *Keeper) Started() {
	if k.Supervisor != nil {
		k.Supervisor.Started(k.Session.Info())
	}
}

// Say tells the user something.
func (k *Keeper) Say(format string, args ...any) {
	if k.Supervisor != nil {
		k.Supervisor.Notice(fmt.Sprintf(format, args...))
	} else {
		logpipe.Say(format, args...)
	}
}
