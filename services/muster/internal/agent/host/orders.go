package host

import (
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/fleetfile"
)

// A host sends its supervisor one assignment and then orders, in gob. The supervisor sends a byte for each question
// whether the host is still there.

// assignment is what a supervisor is to run.
type assignment struct {
	// Agent has the replica's number filled in, and its credentials.
	Agent   fleetfile.Agent
	Number  int
	Host    identity
	Server  string
	Fleet   wire.Fleet
	Access  muster.Access
	Timeout time.Duration
}

type order int

const (
	// orderCarryOn answers a question.
	orderCarryOn order = iota
	// orderStop stops a run's command, and a server once its job is done. Other hosts leave its place for a grace.
	orderStop
	// orderHandOver is orderStop, but any host may take the place at once.
	orderHandOver
	// orderHurry stops a job without waiting for it.
	orderHurry
)
