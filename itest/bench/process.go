//go:build linux

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.etcd.io/etcd/server/v3/embed"

	"github.com/muster/muster/pkg/wire/link"
)

var (
	etcdConfig = flag.String("serve-etcd", "", "used by bench itself: be an etcd member with this configuration")
	natsConfig = flag.String("serve-nats", "", "used by bench itself: be a NATS server with this configuration")
)

// serveIfChild returns nil at once, unless this process was started to be a server.
func serveIfChild() error {
	switch {
	case *etcdConfig != "":
		config, err := embed.ConfigFromFile(*etcdConfig)
		if err != nil {
			return err
		}
		member, err := embed.StartEtcd(config)
		if err != nil {
			return err
		}
		return <-member.Err()
	case *natsConfig != "":
		options, err := server.ProcessConfigFile(*natsConfig)
		if err != nil {
			return err
		}
		s, err := server.NewServer(options)
		if err != nil {
			return err
		}
		s.Start()
		s.WaitForShutdown()
		return errors.New("the NATS server stopped")
	}
	return nil
}

// processes are all of one system's.
type processes struct {
	dir     string
	running []*exec.Cmd
}

func (p *processes) start(args ...string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Getenv("BENCH_LOG") != "" {
		cmd.Stderr = os.Stderr
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.running = append(p.running, cmd)
	return nil
}

// serve starts a copy of this program as a server with that configuration.
func (p *processes) serve(flag, config string) error {
	path := fmt.Sprintf("%s/%d.conf", p.dir, len(p.running))
	return errors.Join(os.WriteFile(path, []byte(config), 0o600), p.start(os.Args[0], flag, path))
}

func (p *processes) kill() (killed []*exec.Cmd) {
	for _, cmd := range p.running {
		_ = cmd.Process.Kill()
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

// usage returns the processor time used so far, and the memory now resident in MiB.
func (p *processes) usage() (cpu time.Duration, resident float64, err error) {
	const userTicks, systemTicks, residentPages, tick = 11, 12, 21, 10 * time.Millisecond
	for _, cmd := range p.running {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", cmd.Process.Pid))
		if err != nil {
			return 0, 0, err
		}
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
		cpu += time.Duration(number(userTicks)+number(systemTicks)) * tick
		resident += float64(number(residentPages)*os.Getpagesize()) / (1 << 20)
	}
	return cpu, resident, nil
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
		if err == nil || time.Now().After(giveUp) || !link.Sleep(ctx, 20*time.Millisecond) {
			return err
		}
	}
}
