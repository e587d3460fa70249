// Package cli_test uses the real binary's client commands as a person or a script would.
package cli_test

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
)

func TestMain(m *testing.M) {
	rig.Setup(4)
	rig.Main(m)
}

// fleet is a mesh, with a shell outside any session.
type fleet struct {
	rig.Shell
	mesh *rig.Fleet
}

func startFleet(t *testing.T) fleet {
	t.Helper()
	t.Parallel()
	mesh := rig.Start(t)
	return fleet{mesh.Shell(), mesh}
}

// open returns a session, and a shell inside it.
func (f fleet) open(config muster.SessionConfig) (*muster.Session, rig.Shell) {
	f.mesh.T.Helper()
	session := rig.Open(f.mesh.T, f.mesh.Client, config)
	return session, f.In(session)
}
