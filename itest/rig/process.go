package rig

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
)

// Process is a command that runs beside the test, and can be run again and again.
// It is killed when the test ends, and its output is shown if the test failed.
type Process struct {
	Name string
	// Stdout and Stderr have what every run so far has printed.
	Stdout, Stderr Buffer

	shell Shell
	args  []string

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts a command, and does not wait for it.
func (s Shell) Start(args ...string) *Process {
	s.t.Helper()
	p := &Process{Name: s.describe(args), shell: s, args: args}
	s.t.Cleanup(func() {
		p.Kill()
		if s.t.Failed() {
			s.t.Logf("output of %s:\n%s", p.Name, p.Output())
		}
	})
	p.Start()
	return p
}

// Muster starts the binary with these arguments, and its outputs joined.
func Muster(t testing.TB, args ...string) *Process {
	t.Helper()
	return NewShell(t).Joined().Start(args...)
}

// Command is [Muster] for any program.
func Command(t testing.TB, args ...string) *Process {
	t.Helper()
	return NewShell(t).Program(args[0]).Joined().Start(args[1:]...)
}

// Self starts the test program again with more variables, by which its TestMain
// must know to play a part instead of running the tests.
func Self(t testing.TB, name string, env ...string) *Process {
	t.Helper()
	p := NewShell(t).Program(os.Args[0]).With(env...).Joined().Start()
	p.Name = name
	return p
}

// Start runs the command again, once it has exited. It does not wait for it to be ready.
func (p *Process) Start() {
	cmd := p.shell.Cmd(context.Background(), p.args...) // It must outlast cleanups that still use it.
	p.shell.collect(cmd, &p.Stdout, &p.Stderr)
	exited := make(chan struct{})
	if err := cmd.Start(); err != nil {
		p.shell.t.Errorf("start %s: %v", p.Name, err)
		close(exited)
	} else {
		go func() {
			_ = cmd.Wait() // Exit reports it.
			close(exited)
		}()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cmd, p.exited = cmd, exited
}

func (p *Process) current() (*exec.Cmd, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cmd, p.exited
}

// Output returns the standard output of every run so far, and then the standard error.
func (p *Process) Output() string { return p.Stdout.String() + p.Stderr.String() }

// Await waits until the process has printed those words.
func (p *Process) Await(words string) {
	p.shell.t.Helper()
	Appears(p.shell.t, p.Output, words)
}

// PID returns the id of the latest run.
func (p *Process) PID() int {
	cmd, _ := p.current()
	return cmd.Process.Pid
}

// Signal signals the latest run, unless it has exited.
func (p *Process) Signal(signal os.Signal) {
	if cmd, _ := p.current(); cmd.Process != nil {
		_ = cmd.Process.Signal(signal)
	}
}

// Kill is kill -9, and returns once the process is gone.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.Exited()
}

// Stop sends SIGTERM, and returns the exit code.
func (p *Process) Stop() int {
	p.shell.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Exit()
}

// Exited is closed when the latest run has exited, and nothing that it started has its output open.
func (p *Process) Exited() <-chan struct{} {
	_, exited := p.current()
	return exited
}

// Exit waits for the latest run to exit, and returns its code.
func (p *Process) Exit() int {
	p.shell.t.Helper()
	cmd, exited := p.current()
	Receive(p.shell.t, p.Name+" exits", exited)
	return cmd.ProcessState.ExitCode()
}

// Exits waits for the latest run, which must exit with that code.
func (p *Process) Exits(code int) Result {
	p.shell.t.Helper()
	return Result{p.Exit(), p.Stdout.String(), p.Stderr.String()}.want(p.shell.t, p.Name, code)
}

// StillRunning wants none of the processes to have exited.
func StillRunning(t testing.TB, processes ...*Process) {
	t.Helper()
	for _, process := range processes {
		select {
		case <-process.Exited():
			t.Errorf("%s has exited", process.Name)
		default:
		}
	}
}
