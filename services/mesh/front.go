package mesh

import (
	"context"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire/link"
)

// front is a connection on which agents and operators reach services. A partition
// can part it from backstage, so it moves to another server while backstage cannot reach it.
type front struct {
	conn, backstage *nats.Conn
	mover           *link.Mover
	// echo is a subject on which it answers.
	echo string

	stop    context.CancelFunc
	probing sync.WaitGroup
}

func (m *Mesh) openFront(name string) (*front, error) {
	conn, err := m.connectOrStop(name)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(m.ctx)
	f := &front{
		conn: conn, backstage: m.backstage, mover: link.NewMover(conn, role.Lapse), echo: conn.NewInbox(), stop: stop,
	}
	if m.server != nil {
		return f, nil
	}
	answer := func(msg *nats.Msg) { _ = msg.Respond(nil) } // One that is lost is asked for again.
	if _, err := conn.Subscribe(f.echo, answer); err != nil {
		f.close()
		return nil, err
	}
	f.probing.Go(func() {
		keepInReach(ctx, m.config.Log, f.mover, func() probes { return probes{probeFront: f.probe} })
	})
	return f, nil
}

func (f *front) close() {
	f.stop()
	f.probing.Wait()
	f.conn.Close()
}

// reachable reports whether those who reach backstage's server also reach this connection.
func (f *front) reachable() bool { return f.conn.IsConnected() && !f.mover.Lost(probeFront) }

// probe asks nothing if both connections are on one server, or if backstage is on none.
// So a flood that delays the answer moves this one to backstage's server, and no further.
func (f *front) probe(ctx context.Context) error {
	if server := f.backstage.ConnectedServerId(); server == "" || server == f.conn.ConnectedServerId() {
		return nil
	}
	_, err := f.backstage.RequestWithContext(ctx, f.echo, nil)
	return err
}
