package runs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/internal/disk"
)

const (
	recordName = "run.json"
	// keptSessions is how many of a run's sessions can name it without the mesh's help.
	keptSessions = 32
)

// Run is the record of one detached run.
type Run struct {
	// Server is the mesh's address, without any password.
	Server string     `json:"server"`
	Fleet  wire.Fleet `json:"fleet"`
	Agent  wire.Agent `json:"agent"`
	Seat   wire.Seat  `json:"seat,omitzero"`
	// Replica is its number, if a host runs it.
	Replica *int `json:"replica,omitzero"`
	// Sessions are its first and its latest, oldest first.
	Sessions   []wire.SessionID `json:"sessions"`
	Host       string           `json:"host"`
	Supervisor proc.ID          `json:"supervisor"`
	StartedAt  time.Time        `json:"started_at"`

	dir string
}

// Create makes the directory of a run that this process supervises.
func Create(mesh muster.Config, agent wire.Agent) (*Run, error) {
	root, err := root()
	if err != nil {
		return nil, err
	}
	r := &Run{Server: address(mesh.Server), Fleet: mesh.Fleet, Agent: agent, StartedAt: time.Now().UTC()}
	r.Host, _ = os.Hostname() // It only keeps another machine with the same home from pruning this.
	r.Supervisor, err = proc.Self()
	if err != nil {
		return nil, err
	}
	if err = os.MkdirAll(root, 0o700); err == nil {
		r.dir, err = os.MkdirTemp(root, "")
	}
	if err == nil {
		err = r.save()
	}
	if err != nil {
		return nil, fmt.Errorf("keep the run's record (set XDG_STATE_HOME to keep it elsewhere): %w", err)
	}
	return r, nil
}

// Opened records the run's new session.
func (r *Run) Opened(session wire.Session) error {
	r.Seat, r.Sessions = session.Seat, append(r.Sessions, session.ID)
	if len(r.Sessions) > keptSessions {
		r.Sessions = slices.Delete(r.Sessions, 1, 2) // The first is the one that was printed.
	}
	return r.save()
}

func (r *Run) save() error {
	data, err := wire.Marshal(r)
	if err != nil {
		return err
	}
	return disk.Write(filepath.Join(r.dir, recordName), disk.Private, append(data, '\n'))
}

// Remove deletes the record and the log.
func (r *Run) Remove() { _ = os.RemoveAll(r.dir) } // What is left is pruned later.

// Running reports whether the run's supervisor is.
func (r *Run) Running() bool { return r.Supervisor.Running() }

// Session returns the latest session, or "" before the first.
func (r *Run) Session() wire.SessionID {
	if len(r.Sessions) == 0 {
		return ""
	}
	return r.Sessions[len(r.Sessions)-1]
}

// In reports whether the run was started with that server and fleet.
func (r *Run) In(mesh muster.Config) bool {
	return r.Fleet == mesh.Fleet && r.Server == address(mesh.Server)
}

func address(servers string) string { return strings.Join(link.Addresses(servers), ",") }
