package socket

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/muster/muster/pkg/proc"
)

// The names of the sockets that are not an agent's, each after the process that it belongs to.
const (
	workerFormat = "worker-%d.%d"
	codexFormat  = "codex-%d.%d"
)

// ListenAsWorker opens the socket on which a worker's command reaches it. Closing that removes it.
func ListenAsWorker() (net.Listener, error) {
	path, err := ownPath(workerFormat)
	if err != nil {
		return nil, err
	}
	return net.Listen("unix", path)
}

// PruneWorkers removes the sockets of workers that were killed.
func PruneWorkers() { pruneNamed(workerFormat) }

// ForCodex returns the path for the socket of an app-server that this process is to start.
func ForCodex() (string, error) {
	pruneNamed(codexFormat)
	return ownPath(codexFormat)
}

func ownPath(format string) (string, error) {
	self, err := proc.Self()
	if err != nil {
		return "", err
	}
	dir, err := Directory()
	return filepath.Join(dir, fmt.Sprintf(format, self.PID, self.Started)), err
}

func pruneNamed(format string) {
	self, err := proc.Self()
	if err != nil || checkPrivate(directory()) != nil {
		return
	}
	entries, _ := os.ReadDir(directory()) // Without it, there are none.
	for _, entry := range entries {
		owner := proc.ID{Boot: self.Boot}
		if _, err := fmt.Sscanf(entry.Name(), format, &owner.PID, &owner.Started); err == nil {
			removeIfDead(filepath.Join(directory(), entry.Name()), owner)
		}
	}
}
