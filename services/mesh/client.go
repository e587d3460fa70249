package mesh

import (
	"context"

	"github.com/muster/muster/pkg/muster"
)

// Client returns a new client of the fleet, with this process's own right to do anything in it.
// Close it before the mesh is stopped.
func (m *Mesh) Client(ctx context.Context) (*muster.Client, error) {
	conn, err := connect(m.config, m.server, "client")
	if err != nil {
		return nil, err
	}
	client, err := muster.Connect(ctx, muster.Config{Conn: conn, Fleet: m.config.Fleet})
	if err != nil {
		conn.Close()
	}
	return client, err
}

// Guarded reports whether the mesh's NATS asks for credentials. Until it is first reached, it is taken to.
func (m *Mesh) Guarded() bool {
	unreached := m.conn.MaxPayload() == 0 // What a server last said of itself is kept through an outage.
	return unreached || m.conn.AuthRequired() || m.config.Access.Cert != ""
}
