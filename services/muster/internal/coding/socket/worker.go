package socket

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/muster/muster/pkg/proc"
)

const workerFormat = "worker-%d.%d"

// ListenAsWorker opens the socket on which a worker's command reaches it. Closing that removes it.
func ListenAsWorker() (net.Listener, error) {
	self, err := proc.Self()
	if err != nil {
		return nil, err
	}
	dir, err := Directory()
	if err != nil {
		return nil, err
	}
	return net.Listen("unix", filepath.Join(dir, fmt.Sprintf(workerFormat, self.PID, self.Started)))
}

// PruneWorkers removes the sockets of workers that were killed.
func PruneWorkers() {
	self, err := proc.Self()
	if err != nil || checkPrivate(directory()) != nil {
		return
	}
	entries, _ := os.ReadDir(directory()) // Without it, there are none.
	for _, entry := range entries {
		worker := proc.ID{Boot: self.Boot}
		if _, err := fmt.Sscanf(entry.Name(), workerFormat, &worker.PID, &worker.Started); err == nil {
			removeIfDead(filepath.Join(directory(), entry.Name()), worker)
		}
	}
}
