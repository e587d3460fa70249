//go:build linux

package agents

import (
	"errors"
	"log"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/itest/rig"
)

// installed is the directory into which npm has put the programs.
var installed = os.Getenv("MUSTER_TEST_AGENTS")

const insideVariable = "MUSTER_TEST_AGENTS_INSIDE"

func TestMain(m *testing.M) {
	switch {
	case installed == "":
		m.Run()
	case os.Getenv(insideVariable) == "":
		os.Exit(isolate())
	default:
		if err := furnish(); err != nil {
			log.Fatal("prepare the namespaces: ", err)
		}
		rig.Setup(2)
		rig.Main(m)
	}
}

// isolate runs the tests again in new namespaces, under a shell that reaps what is orphaned there.
func isolate() int {
	cmd := exec.Command("sh", append([]string{"-c", `"$@"; exit $?`, "sh"}, os.Args...)...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), insideVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal("these tests need user namespaces: ", err)
	}
	return cmd.ProcessState.ExitCode()
}

// furnish gives the namespaces their own /proc and a loopback, and refuses any other network.
func furnish() error {
	if all, err := net.Interfaces(); err != nil || len(all) != 1 || all[0].Flags&net.FlagLoopback == 0 {
		return errors.Join(err, errors.New("there is a network besides loopback"))
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback), unix.Close(socket),
		unix.Mount("proc", "/proc", "proc", 0, ""))
}

// start begins a test, and returns its fleet.
func start(t *testing.T) *rig.Fleet {
	t.Helper()
	if installed == "" {
		t.Skip("it runs the real Claude Code and Codex; use: task agents")
	}
	t.Parallel()
	return rig.Start(t)
}
