package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Server is a NATS and the way into it.
type Server struct {
	URLs   string
	Creds  string
	Access muster.Access
}

// Dial connects, or fails at once. After that the connection mends itself.
func (s Server) Dial(options ...nats.Option) (*nats.Conn, error) {
	admitted, err := link.Access(s.Access).Options(s.URLs, s.Creds)
	if err != nil {
		return nil, err
	}
	quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}) // By default they are printed.
	return nats.Connect(s.URLs,
		slices.Concat(link.Options("muster-bridge"), admitted, []nats.Option{quiet}, options)...)
}

// Config names the fleet that a bridge feeds.
type Config struct {
	Mesh  Server
	Fleet wire.Fleet
	Log   *slog.Logger
}

// Run calls follow, which tells the roster what it sees until its context ends, and then signs everyone out.
// It returns nil if ctx is what ended it.
func Run(ctx context.Context, config Config, kind Kind, follow func(context.Context, *Roster) error) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	conn, err := config.Mesh.Dial(nats.ClosedHandler(func(conn *nats.Conn) {
		stop(fmt.Errorf("the mesh's NATS shut the bridge out: %w", cmp.Or(conn.LastError(), nats.ErrConnectionClosed)))
	}))
	if err == nil {
		defer conn.Close()
		err = link.Probe(conn, wire.Beat.Subject(config.Fleet, kind.Agent("probe")))
	}
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case link.Refused(err), errors.Is(err, nats.ErrPermissionViolation):
		return fmt.Errorf("%w\nA bridge acts as many agents; give --creds a file from: muster creds issue --operator",
			err)
	case unreadable, errors.Is(err, wire.CodeInvalid):
		return err
	case err != nil:
		return fmt.Errorf("the mesh is %w: %w", muster.ErrUnavailable, err)
	}
	roster := &Roster{
		Log: &Log{to: config.Log, said: map[string]saying{}},
		ctx: running, conn: conn, fleet: config.Fleet, kind: kind, seats: map[SeatID]*seat{},
	}
	stop(follow(running, roster))
	roster.tasks.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}
