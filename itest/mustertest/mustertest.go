// Package mustertest starts a real mesh inside a test: every service, on an
// embedded NATS server at a free loopback port, with its data in a temporary
// directory. Everything stops when the test ends.
package mustertest

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh"
)

// Mesh is a running mesh. Call its methods from the test's own goroutine.
type Mesh struct {
	config mesh.Config
	hosted *mesh.Mesh
}

// Option changes how a mesh starts.
type Option func(*mesh.Config)

// WithSettings gives the fleet other settings than the defaults, such as a short interval.
func WithSettings(settings wire.SettingsChange) Option {
	return func(c *mesh.Config) { c.Settings = settings }
}

// WithFleet names the fleet.
func WithFleet(fleet wire.Fleet) Option { return func(c *mesh.Config) { c.Fleet = fleet } }

// WithClock replaces the mesh's wall clock, which decides expiry and alarms'
// windows. Silence is always measured in real time.
func WithClock(now func() time.Time) Option { return func(c *mesh.Config) { c.Now = now } }

// Start returns once the mesh serves. Its warnings go to the test's log.
func Start(t testing.TB, options ...Option) *Mesh {
	t.Helper()
	m := &Mesh{config: mesh.Config{
		Fleet: wire.DefaultFleet, Data: t.TempDir(), Listen: "127.0.0.1:0",
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}}
	for _, option := range options {
		option(&m.config)
	}
	t.Cleanup(func() { m.Stop(t) })
	m.Restart(t)
	return m
}

// URL returns the NATS server's address, which a restart keeps.
func (m *Mesh) URL() string { return "nats://" + m.config.Listen }

// Client returns a new client, which is closed when the test ends.
func (m *Mesh) Client(t testing.TB) *muster.Client {
	t.Helper()
	client, err := muster.Connect(context.Background(), muster.Config{Server: m.URL(), Fleet: m.config.Fleet})
	if err != nil {
		t.Fatalf("connect to the mesh: %v", err)
	}
	t.Cleanup(client.Close)
	return client
}

// Conn returns a new NATS connection, for speaking the protocol directly. It is closed when the test ends.
func (m *Mesh) Conn(t testing.TB) *nats.Conn {
	t.Helper()
	conn, err := nats.Connect(m.URL(), link.Options("mustertest")...)
	if err != nil {
		t.Fatalf("connect to the mesh: %v", err)
	}
	t.Cleanup(conn.Close)
	return conn
}

// Stop stops the services and the server, and keeps the data.
func (m *Mesh) Stop(t testing.TB) {
	t.Helper()
	if m.hosted == nil {
		return
	}
	if err := m.hosted.Stop(); err != nil {
		t.Errorf("the mesh had stopped by itself: %v", err)
	}
	m.hosted = nil
}

// Restart stops the mesh if it is running, and returns once it serves again from the same data.
func (m *Mesh) Restart(t testing.TB) {
	t.Helper()
	m.Stop(t)
	hosted, err := mesh.Start(m.config)
	if err != nil {
		t.Fatalf("start the mesh: %v", err)
	}
	m.hosted, m.config.Listen = hosted, strings.TrimPrefix(hosted.URL(), "nats://")
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := hosted.Ready(ctx); err != nil {
		t.Fatalf("start the mesh: %v", err)
	}
}

// StopService stops one service, and returns once it has.
func (m *Mesh) StopService(t testing.TB, service wire.Service) {
	t.Helper()
	if err := m.hosted.StopService(service); err != nil {
		t.Fatal(err)
	}
}

// StartService starts a service again. It serves shortly after, once leases runs.
func (m *Mesh) StartService(t testing.TB, service wire.Service) {
	t.Helper()
	if err := m.hosted.StartService(service); err != nil {
		t.Fatal(err)
	}
}
