//go:build linux || darwin

package viewer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

const (
	// startWithin is how long the server may take to listen.
	startWithin = 30 * time.Second
	// stopWithin is how long it has to put its threads away. Told to stop, it would wait for their turns to end.
	stopWithin = time.Second
	// maxDelay is the longest wait before a viewer that has failed is opened again. It is well within the minute for
	// which Codex keeps a thread that has none.
	maxDelay = 20 * time.Second
)

// Run runs Codex's command line until its viewer or its server exits. With reopen, a viewer that exits is
// opened again on the same conversation, for whoever attaches next.
func Run(ctx context.Context, args []string, reopen bool) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT) // The viewer gets those too, and decides.
	s, err := startServer(ctx, args)
	if ctx.Err() == nil && err != nil {
		logpipe.Say("nothing will wake this Codex, since its server did not start: %v", err)
		return view(ctx, slices.Insert(args, 1, "--no-daemon"))
	} else if err != nil {
		return err
	}
	defer s.stop(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-s.exited
		cancel(errServerExited)
	}()
	remote := []string{args[0], "--remote", "unix://" + s.socket}
	for next, delay := slices.Concat(remote, args[1:]), time.Second; ; {
		err := view(ctx, next)
		if errors.Is(context.Cause(ctx), errServerExited) {
			return errServerExited
		}
		if !reopen || ctx.Err() != nil {
			return err
		}
		id := codex.ThreadID(socket.ViewerClosed(ctx))
		switch {
		case s.resumable(ctx, id): // The thread has its settings, and Codex refuses to be given some of them again.
			next = slices.Concat(remote, []string{"resume", string(id)})
		case err != nil:
			return err
		default:
			next = slices.Concat(remote, parse(args[1:]).lasting)
		}
		if err == nil {
			delay = time.Second
		} else if link.Sleep(ctx, delay) {
			delay = min(2*delay, maxDelay)
		}
	}
}

// resumable reports whether a thread has had a turn, without which Codex cannot resume it.
func (s *server) resumable(ctx context.Context, id codex.ThreadID) bool {
	threads, err := codex.Follow(ctx, s.socket)
	if err != nil {
		return false
	}
	defer threads.Close()
	turn, _ := threads.LastTurn(ctx, id)
	return turn.ID != ""
}

var errServerExited = errors.New("the server of this Codex has exited")

// view runs a command on the terminal, and fails with its exit code.
func view(ctx context.Context, args []string) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopWithin
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return exit.Error{Code: 128 + exit.Code(status.Signal())}
	} else if code := status.ExitStatus(); code != 0 {
		return exit.Error{Code: exit.Code(code)}
	}
	return nil
}

// server is an app-server in a process group of its own.
type server struct {
	socket string
	group  int
	exited chan struct{}
}

func startServer(ctx context.Context, args []string) (*server, error) {
	path, err := socket.ForCodex()
	if err != nil {
		return nil, err
	}
	s := &server{socket: path, exited: make(chan struct{})}
	cmd := exec.Command(args[0],
		slices.Concat(parse(args[1:]).configuration, []string{"app-server", "--listen", "unix://" + path})...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.group = cmd.Process.Pid
	ctx, cancel := context.WithTimeout(ctx, startWithin)
	defer cancel()
	go func() {
		defer close(s.exited)
		defer cancel()
		_ = cmd.Wait() // It is not meant to exit by itself, with any code.
	}()
	for {
		// It does not greet the server, which would then tell the provider that its client is Muster.
		conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
		if err == nil {
			_ = conn.Close()
			return s, nil
		}
		if !link.Sleep(ctx, 20*time.Millisecond) {
			s.stop(ctx)
			return nil, fmt.Errorf("%s app-server: %w", filepath.Base(args[0]), err)
		}
	}
}

func (s *server) stop(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWithin)
	defer cancel()
	if threads, err := codex.Follow(ctx, s.socket); err == nil {
		threads.Halt(ctx, "")
		threads.Close()
	}
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-s.exited:
		default:
			_ = syscall.Kill(-s.group, sig) // It may have just exited.
		}
		select {
		case <-s.exited:
		case <-ctx.Done():
		}
	}
	_ = os.Remove(s.socket) // The server removes it, unless it was killed.
}
