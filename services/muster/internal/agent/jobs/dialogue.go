package jobs

import (
	"context"
	"os"
	"time"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/coding/preset"
)

// Dialogue is a job's that speaks to its command, where others only feed it.
type Dialogue struct {
	// Args is what to run in place of the server's command.
	Args []string
	// Speak must read the command's standard output to its end. Its steps are passed on and kept in place of that.
	Speak func(preset.Streams)
}

// start runs the command, through the job's dialogue if it has one.
func (s *Server) start(ctx context.Context, cmd command.Command, job Job) (proc.Exit, error) {
	if job.Dialogue == nil {
		return cmd.Run(ctx)
	}
	stdin, feed, err := os.Pipe()
	if err != nil {
		return proc.Exit{}, err
	}
	defer func() { _, _ = stdin.Close(), feed.Close() }()
	printed, stdout, err := os.Pipe()
	if err != nil {
		return proc.Exit{}, err
	}
	defer func() { _ = printed.Close() }()
	streams, spoken := preset.Streams{Stdin: feed, Stdout: printed, Steps: cmd.Stdout}, make(chan struct{})
	go func() {
		defer close(spoken)
		job.Dialogue.Speak(streams)
	}()
	cmd.Args, cmd.Stdin, cmd.Stdout = job.Dialogue.Args, stdin, stdout
	ended, err := cmd.Run(ctx)
	_, _ = stdin.Close(), stdout.Close()
	if len(ended.Survivors) > 0 { // They may keep both pipes open.
		_, _ = feed.Close(), printed.SetReadDeadline(time.Now().Add(time.Second))
	}
	patience, cancel := link.Linger(ctx, s.Timeout)
	defer cancel()
	select {
	case <-spoken:
	case <-patience.Done(): // Whoever reads the server's output has stalled.
		ended.Cause = proc.Stopped
	}
	return ended, err
}
