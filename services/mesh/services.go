package mesh

import (
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/edges"
	"github.com/muster/muster/services/inbox"
	"github.com/muster/muster/services/leases"
	"github.com/muster/muster/services/notify"
	"github.com/muster/muster/services/presence"
	"github.com/muster/muster/services/snapshot"
	"github.com/muster/muster/services/sweeper"
	"github.com/muster/muster/services/work"
)

// running is this process's copy of one service.
type running struct {
	stop context.CancelFunc
	done chan struct{}
}

// StartService starts this process's copy of a service, if it is not running.
func (m *Mesh) StartService(service wire.Service) error { return m.want(service, true) }

// StopService stops this process's copy of a service, which gives up its role.
func (m *Mesh) StopService(service wire.Service) error { return m.want(service, false) }

func (m *Mesh) want(service wire.Service, wanted bool) error {
	if !slices.Contains(wire.Services(), service) {
		return wire.Errorf(wire.CodeInvalid, "there is no service %q", service)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wanted[service] = wanted
	m.reconcile()
	return nil
}

// currentMirror returns nil until the ledger has been read.
func (m *Mesh) currentMirror() *ledger.Mirror {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.mirror
}

func (m *Mesh) setMirror(mirror *ledger.Mirror) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.mirror = mirror
	m.reconcile()
	m.hosting.Store(mirror != nil)
}

// reconcile runs the wanted copies if there is a mirror, and no others. The caller holds the lock.
func (m *Mesh) reconcile() {
	for _, last := range []bool{false, true} { // Leases stops last, since the others resign to it.
		leaving := maps.Clone(m.copies)
		maps.DeleteFunc(leaving, func(service wire.Service, _ *running) bool {
			return m.mirror != nil && m.wanted[service] || (service == wire.ServiceLeases) != last
		})
		for _, c := range leaving {
			c.stop()
		}
		for service, c := range leaving {
			<-c.done
			delete(m.copies, service)
		}
	}
	for _, service := range wire.Services() {
		if m.mirror != nil && m.wanted[service] && m.copies[service] == nil {
			ctx, stop := context.WithCancel(context.WithoutCancel(m.ctx))
			c, mirror := &running{stop: stop, done: make(chan struct{})}, m.mirror
			m.copies[service] = c
			go func() {
				defer close(c.done)
				if err := m.runService(ctx, service, mirror); err != nil {
					m.stop(err)
				}
			}()
		}
	}
}

// runService gives a service a front of its own where connections cost nothing,
// so that a flood for one delays no other, or where the shared one could not hold it.
func (m *Mesh) runService(ctx context.Context, service wire.Service, mirror *ledger.Mirror) (err error) {
	front, few := m.front, m.fewSubscriptions.Load()
	if front == nil || few {
		front, err = m.openFront(string(service))
		if err != nil {
			return err
		}
		defer front.close()
	}
	env := role.Env{
		Service: service, Instance: m.instance, Conn: front.conn, Backstage: m.backstage, Reachable: front.reachable,
		Local: &m.local, Mirror: mirror, Log: m.config.Log.With("service", service), Now: m.config.Now,
		FewSubscriptions: few,
	}
	return map[wire.Service]interface{ Run(context.Context) error }{
		wire.ServiceLeases:   leases.Service{Env: env, Initial: wire.DefaultSettings().With(m.config.Settings)},
		wire.ServicePresence: presence.Service{Env: env},
		wire.ServiceSweeper:  sweeper.Service{Env: env},
		wire.ServiceEdges:    edges.Service{Env: env},
		wire.ServiceWork:     work.Service{Env: env},
		wire.ServiceInbox:    inbox.Service{Env: env},
		wire.ServiceNotify:   notify.Service{Env: env, Webhooks: m.config.Webhooks, Quiet: m.config.NotifyQuiet},
		wire.ServiceSnapshot: snapshot.Service{Env: env, Warnings: m.syncWarnings},
	}[service].Run(ctx)
}
