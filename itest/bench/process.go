//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/muster/muster/pkg/wire/link"
)

// processes are all of one system's.
type processes struct {
	dir     string
	running []*exec.Cmd
}

func (p *processes) start(args ...string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return p.launch(cmd)
}

// launch starts cmd, which must have a Pdeathsig. That signal ends it, whether by kill or because this program dies.
func (p *processes) launch(cmd *exec.Cmd) error {
	cmd.Stderr = serverLog()
	if err := cmd.Start(); err != nil {
		return err
	}
	p.running = append(p.running, cmd)
	return nil
}

func serverLog() io.Writer {
	if os.Getenv("BENCH_LOG") != "" {
		return os.Stderr
	}
	return io.Discard
}

// serve starts a copy of this program as a server with that configuration.
func (p *processes) serve(flag, config string) error {
	path := fmt.Sprintf("%s/%d.conf", p.dir, len(p.running))
	return errors.Join(os.WriteFile(path, []byte(config), 0o600), p.start(os.Args[0], flag, path))
}

func (p *processes) kill() (killed []*exec.Cmd) {
	for _, cmd := range p.running {
		_ = cmd.Process.Signal(cmd.SysProcAttr.Pdeathsig)
		_ = cmd.Wait()
	}
	killed, p.running = p.running, nil
	return killed
}

// crash kills every process, and starts each again.
func (p *processes) crash() (started time.Time, err error) {
	killed := p.kill()
	started = time.Now()
	for _, cmd := range killed {
		err = errors.Join(err, p.start(cmd.Args...))
	}
	return started, err
}

// freeAddrs returns loopback addresses that nothing listens on.
func freeAddrs(count int) ([]string, error) {
	var addrs []string
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() //nolint:errcheck // It was never used.
		addrs = append(addrs, listener.Addr().String())
	}
	return addrs, nil
}

// until repeats try, a second at a time, until it succeeds.
func until(ctx context.Context, try func(context.Context) error) error {
	for giveUp := time.Now().Add(5 * time.Minute); ; {
		attempt, cancel := context.WithTimeout(ctx, time.Second)
		err := try(attempt)
		cancel()
		if err == nil || time.Now().After(giveUp) || !link.Sleep(ctx, 10*time.Millisecond) {
			return err
		}
	}
}
