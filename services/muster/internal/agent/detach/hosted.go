//go:build linux || darwin

package detach

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

// The descriptors that a host hands to a supervisor, after those that a launcher does.
const (
	ordersFD = reportsFD + 1 + iota
	outputFD
)

// Host starts a supervisor that stays tied to this process. The caller must wait for it, and close its [Ties].
func Host(args []string, dir string, env []string) (*Hosted, error) {
	reports, theirReports, reportsErr := os.Pipe()
	theirOrders, orders, ordersErr := os.Pipe()
	output, theirOutput, outputErr := os.Pipe()
	defer Ties{Orders: theirOrders, Reports: theirReports, Output: theirOutput}.Close()
	hosted := &Hosted{Ties: Ties{Orders: orders, Reports: reports, Output: output}}
	err := errors.Join(reportsErr, ordersErr, outputErr)
	if err == nil {
		var master *os.File
		hosted.Cmd, master, err = start(args, dir, env, defaultSize, theirReports, theirOrders, theirOutput)
		_ = master.Close()
	}
	if err != nil {
		hosted.Close()
		return nil, err
	}
	return hosted, nil
}

// HostTies returns a hosted supervisor's ends of its ties. It must be called once, before any process is started.
func HostTies() Ties {
	proc.BecomeDaemon()
	for _, fd := range []int{masterFD, reportsFD, ordersFD, outputFD} {
		syscall.CloseOnExec(fd)
	}
	return Ties{
		Orders: os.NewFile(ordersFD, "orders"), Reports: os.NewFile(reportsFD, "reports"),
		Output: os.NewFile(outputFD, "output"),
	}
}

// SuperviseReplica is [Supervise] for a process that [Host] started. It copies the terminal's output to echo, for as
// long as that keeps up. A replica that never had a session leaves no record.
func SuperviseReplica(
	config session.Config, number int, echo io.Writer, work func(session.Supervisor, *runs.Run) error,
) error {
	lines := logpipe.New(echo)
	defer lines.Flush()
	s := &supervisor{echo: lines}
	err := s.run(config, func(session.Supervisor) error {
		if err := s.record.BecomeReplica(number); err != nil {
			return err
		}
		return work(s, s.record)
	})
	if s.screen == nil {
		fmt.Fprintln(lines, "muster:", err)
	}
	if s.record != nil && s.record.Session() == "" {
		s.record.Remove()
	}
	return exit.Error{Code: exit.For(err)}
}
