package mesh

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Mesh is the services that this process hosts.
type Mesh struct {
	config   Config
	instance string
	server   *embedded // Nil on an existing NATS.
	head     *headFile
	// conn is the mirror's, and backstage the one on which the services speak to each other.
	// An existing NATS may limit connections, so there they are one, and the services share a front.
	conn, backstage *nats.Conn
	front           *front // Nil on an embedded server.
	local           role.Local
	// fewSubscriptions is set if NATS would not let one connection have every service's endpoints.
	fewSubscriptions atomic.Bool

	ctx  context.Context
	stop context.CancelCauseFunc
	done chan struct{}
	err  error

	// hosting is set while there is a mirror.
	hosting atomic.Bool

	mu     sync.Mutex
	wanted map[wire.Service]bool
	copies map[wire.Service]*running
	mirror *ledger.Mirror // Nil while the ledger is being loaded.
}

var errStopped = errors.New("the mesh was stopped")

// Start starts the embedded server, if there is one, and then the services in
// the background. They wait for NATS and for each other. Call [Mesh.Stop] to end them.
func Start(config Config) (*Mesh, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	m := &Mesh{
		config: config, instance: config.instance(), head: headFileOf(config), done: make(chan struct{}),
		wanted: map[wire.Service]bool{}, copies: map[wire.Service]*running{},
	}
	for _, service := range config.Services {
		m.wanted[service] = true
	}
	if config.Data != "" {
		m.server, err = startEmbedded(config)
		if err != nil {
			return nil, err
		}
	}
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	if err = m.head.load(); err == nil {
		err = m.dial()
	}
	if err != nil {
		m.stop(err)
		m.release()
		return nil, err
	}
	go m.watchStore()
	if config.PaceGC {
		go m.paceGC()
	}
	go func() {
		defer close(m.done)
		defer m.release()
		if m.server == nil {
			var probing sync.WaitGroup
			probing.Go(m.followMajority)
			defer probing.Wait()
		}
		m.stop(m.run())
		if !errors.Is(context.Cause(m.ctx), errStopped) {
			m.err = context.Cause(m.ctx)
		}
	}()
	return m, nil
}

func (m *Mesh) release() {
	if m.front != nil {
		m.front.close()
	}
	m.conn.Close() // Either may be nil.
	m.backstage.Close()
	if m.server != nil {
		m.server.stop()
	}
}

// URL returns where clients reach the mesh.
func (m *Mesh) URL() string {
	if m.server != nil {
		return m.server.ClientURL()
	}
	return m.config.Server
}

// Done is closed once the mesh has stopped, which it does by itself if the ledger cannot be trusted.
func (m *Mesh) Done() <-chan struct{} { return m.done }

// Stop hands the roles over and waits for everything to end. It returns the
// reason if the mesh had stopped by itself.
func (m *Mesh) Stop() error {
	m.stop(errStopped)
	<-m.done
	return m.err
}

// Loaded reports whether this process is connected and has read the ledger, so
// that each of its services is serving or standing by.
func (m *Mesh) Loaded() bool {
	return m.hosting.Load() && m.conn.IsConnected() && (m.front == nil || m.front.reachable())
}

// run hosts the services on one mirror after another, until the mesh stops.
func (m *Mesh) run() error {
	for known := m.head.saved; ; {
		mirror, err := m.load(known)
		if err != nil {
			return err
		}
		err = m.host(mirror)
		known = mirror.Position()
		if saving := m.head.save(known); saving != nil {
			m.config.Log.Error("cannot record the ledger's head", "error", saving)
		}
		switch {
		case errors.Is(err, ledger.ErrTrimmed):
			m.config.Log.Warn("fell behind the ledger's start; loading it again")
		case errors.Is(err, ledger.ErrSpillUnreadable):
			m.config.Log.Error("loading the ledger again", "cause", err)
		default:
			return err
		}
	}
}

// host follows the ledger and runs the services. They stop before the mirror, which they need to resign.
func (m *Mesh) host(mirror *ledger.Mirror) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(m.ctx))
	followed := make(chan error, 1)
	var following sync.WaitGroup
	following.Go(func() { followed <- mirror.Run(ctx) })
	defer following.Wait()
	defer cancel()
	m.setMirror(mirror)
	defer m.setMirror(nil)
	const saveHeadEvery = 500 * time.Millisecond
	timer := time.NewTimer(saveHeadEvery)
	defer timer.Stop()
	for checked, failing := false, false; ; {
		select {
		case <-m.ctx.Done():
			return context.Cause(m.ctx)
		case err := <-followed:
			return err
		case <-timer.C:
			timer.Reset(link.UntilTick(saveHeadEvery))
		}
		checked = checked || m.checkSettings(mirror)
		err := m.head.save(mirror.Position())
		if err != nil && !failing {
			m.config.Log.Error("cannot record the ledger's head", "error", err)
		}
		failing = err != nil
	}
}
