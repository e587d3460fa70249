//go:build unix

// Package rig runs NATS servers and Muster's services as real processes on
// loopback, so that tests can kill, pause and restart them.
package rig

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig/binary"
)

// Process is a command that can be run again and again. It is killed when the
// test ends, and its output is shown if the test failed.
type Process struct {
	Name string
	t    testing.TB
	args []string
	env  []string

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
	output bytes.Buffer
}

// Muster starts the binary with these arguments.
func Muster(t testing.TB, args ...string) *Process {
	t.Helper()
	return start(t, fmt.Sprint("muster ", args), append([]string{binary.Path()}, args...), nil)
}

// Self starts the test program again with more variables, by which its TestMain
// must know to play a part instead of running the tests.
func Self(t testing.TB, name string, env ...string) *Process {
	t.Helper()
	return start(t, name, []string{os.Args[0]}, env)
}

func start(t testing.TB, name string, args, env []string) *Process {
	t.Helper()
	p := &Process{Name: name, t: t, args: args, env: env}
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			t.Logf("output of %s:\n%s", p.Name, p.Output())
		}
	})
	p.Start()
	return p
}

// Start runs the command again, once it has exited. It does not wait for it to be ready.
func (p *Process) Start() {
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), p.env...), p, p
	exited := make(chan struct{})
	if err := cmd.Start(); err != nil {
		p.t.Errorf("start %s: %v", p.Name, err)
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

// Write collects the output of every run.
func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output returns what every run so far has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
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

// Pause stops the process where it stands, with its connections open.
func (p *Process) Pause() { p.Signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (p *Process) Resume() { p.Signal(syscall.SIGCONT) }

// Kill is kill -9, and returns once the process is gone.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.Exited()
}

// Exited is closed when the latest run has exited.
func (p *Process) Exited() <-chan struct{} {
	_, exited := p.current()
	return exited
}

// Exit waits for the latest run to exit, and returns its code.
func (p *Process) Exit() int {
	p.t.Helper()
	cmd, exited := p.current()
	select {
	case <-exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not exit", p.Name)
	}
	return cmd.ProcessState.ExitCode()
}

// Patience is how long a test waits for what must happen. It is no claim about speed.
const Patience = time.Minute

// Eventually waits until check returns nil.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	for giveUp := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
	}
}

// Tests take ports from blocks below the range that the kernel gives out, so no client takes one meanwhile.
const firstPort, portsInBlock, portBlocks = 10_000, 200, 110

var ports struct {
	sync.Mutex
	// claim listens on the block's first port for as long as this process lives, so that no other test takes the block.
	claim net.Listener
	used  int
}

func listen(port int) (net.Listener, error) { return net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)) }

// FreeAddr returns a loopback address that a process can listen on across restarts.
func FreeAddr(t testing.TB) string {
	t.Helper()
	ports.Lock()
	defer ports.Unlock()
	for i := 0; ports.claim == nil; i++ {
		if i == portBlocks {
			t.Fatal("no free block of ports")
		}
		ports.claim, _ = listen(firstPort + (os.Getpid()+i)%portBlocks*portsInBlock) // It is nil if the block is taken.
	}
	first := ports.claim.Addr().(*net.TCPAddr).Port
	for range portsInBlock {
		ports.used++
		if listener, err := listen(first + ports.used%portsInBlock); err == nil && listener.Close() == nil {
			return listener.Addr().String()
		}
	}
	t.Fatal("no free port")
	return ""
}
