package console

import (
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func TestAMeshWhoseLeasesAreAwayIsNotTakenForAnOldOne(t *testing.T) {
	if !hasGoals(wire.FleetStatus{}) {
		t.Error("a mesh with no leases is taken for an old one")
	}
}
