package socket

import (
	"fmt"
	"hash/crc32"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/services/muster/internal/worktree"
)

// address is the name of a socket.
type address struct {
	// ancestor is the process whose descendants look for it: a run, or the agent that started keeper.
	ancestor, keeper proc.ID
	// parent and tree, the keeper's parent and worktree, tell apart several sockets of one agent.
	parent int
	tree   uint32
}

const addressFormat = "%d.%d-%d.%d-%d-%d"

func (a address) path() string {
	return filepath.Join(directory(), fmt.Sprintf(addressFormat, a.ancestor.PID, a.ancestor.Started, a.keeper.PID,
		a.keeper.Started, a.parent, a.tree))
}

func treeOf(dir string) uint32 { return crc32.ChecksumIEEE([]byte(worktree.Root(dir))) }

// directory depends on no variable, since an agent gives its hooks and its servers different ones.
func directory() string { return "/tmp/muster-" + strconv.Itoa(os.Getuid()) }

// Directory makes the one that holds this user's sockets, and fails unless it is that user's alone.
func Directory() (string, error) {
	_ = os.Mkdir(directory(), 0o700) // It is usually there, and what counts is the check.
	return directory(), checkPrivate(directory())
}

// addresses returns this user's sockets, some of which may have died.
func addresses(boot string) (all []address) {
	if checkPrivate(directory()) != nil {
		return nil
	}
	entries, _ := os.ReadDir(directory()) // Without it, there are none.
	for _, entry := range entries {
		a := address{ancestor: proc.ID{Boot: boot}, keeper: proc.ID{Boot: boot}}
		if _, err := fmt.Sscanf(entry.Name(), addressFormat, &a.ancestor.PID, &a.ancestor.Started, &a.keeper.PID,
			&a.keeper.Started, &a.parent, &a.tree); err == nil {
			all = append(all, a)
		}
	}
	return all
}

// Listen lets this process's descendants reach the socket.
func (s *Server) Listen() error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	return s.listen(address{ancestor: self, keeper: self})
}

func (s *Server) listen(at address) (err error) {
	if _, err := Directory(); err != nil {
		return err
	}
	s.listener, err = net.Listen("unix", at.path())
	if err != nil {
		return err
	}
	s.address = at
	s.tasks.Go(s.accept)
	s.tasks.Go(func() { s.prune(at.keeper.Boot) })
	return nil
}

// prune removes the sockets of killed processes. Those of another namespace seem so too, but answer.
func (s *Server) prune(boot string) {
	for _, a := range addresses(boot) {
		if s.ctx.Err() != nil {
			return
		}
		removeIfDead(a.path(), a.keeper)
	}
}

func removeIfDead(path string, owner proc.ID) {
	if info, err := os.Lstat(path); err != nil || time.Since(info.ModTime()) < time.Minute || owner.Running() {
		return
	}
	if conn, err := net.Dial("unix", path); err == nil {
		_ = conn.Close()
	} else {
		_ = os.Remove(path)
	}
}
