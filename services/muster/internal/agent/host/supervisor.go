package host

import (
	"encoding/gob"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/detach"
)

// supervisor is a host's end of the process that runs one replica.
type supervisor struct {
	process *detach.Hosted
	// orders has room for one of each, so a supervisor that has been paused does not hold up its host.
	orders chan order
	// patience is more than it can rightly take to stop.
	patience time.Duration
	done     chan struct{}
}

// startSupervisor calls output with each line that the replica prints, and ended after the last.
func startSupervisor(a assignment, output func(line string), ended func()) (*supervisor, error) {
	at := place{a.Agent.Name, a.Number}
	process, err := detach.Host([]string{"host", at.String()}, a.Agent.Dir, environment(a.Agent.Dir))
	if err != nil {
		return nil, err
	}
	s := &supervisor{
		process: process, orders: make(chan order, orderHurry+1), done: make(chan struct{}),
		patience: 2*a.Agent.StopTimeout + 3*a.Timeout + 10*time.Second,
	}
	questions := make(chan struct{}, 1)
	var tasks sync.WaitGroup
	tasks.Go(func() { copyLines(process.Ties.Output, output) })
	tasks.Go(func() { s.listen(questions) })
	go s.speak(a, questions)
	go func() {
		_ = process.Wait() // Its output has said why, and its session tells what follows.
		tasks.Wait()
		close(s.done)
		process.Close()
		ended()
	}()
	return s, nil
}

// environment is ours, without what would put a replica in a surrounding session, or on another connection.
func environment(dir string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "MUSTER_") || slices.Contains(link.Variables(), name)
	}), "PWD="+dir)
}

func (s *supervisor) listen(questions chan<- struct{}) {
	for buffer := make([]byte, 64); ; {
		if _, err := s.process.Reports.Read(buffer); err != nil {
			return
		}
		select {
		case questions <- struct{}{}:
		default:
		}
	}
}

func (s *supervisor) speak(a assignment, questions <-chan struct{}) {
	encoder := gob.NewEncoder(s.process.Orders)
	for err := encoder.Encode(a); err == nil; {
		select {
		case <-questions:
			err = encoder.Encode(orderCarryOn)
		case next := <-s.orders:
			err = encoder.Encode(next)
		case <-s.done:
			return
		}
	}
}

// stop gives an order, and kills the supervisor, and with it its command, if it has not ended within that time.
func (s *supervisor) stop(order order, within time.Duration) {
	select {
	case s.orders <- order:
	default:
	}
	go func() {
		select {
		case <-s.done:
		case <-time.After(within):
			_ = s.process.Process.Kill() // It fails only if it has just ended.
		}
	}()
}
