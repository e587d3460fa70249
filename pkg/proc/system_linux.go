package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	adoptsOrphans = true
	sharedClock   = unix.CLOCK_BOOTTIME
)

// adoptOrphans makes this process the parent of any descendant that loses its own.
func adoptOrphans() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("become the parent of orphaned processes: %w", err)
	}
	return nil
}

// dieWithGuard covers the command itself when guard and caller are killed together.
func dieWithGuard(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }

// executable names the running binary even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

func bootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id)), err
}

// nameProcess sets the name that ps and top show, which would otherwise be "exe".
func nameProcess(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }

// checkTable refuses the /proc of another namespace, whose ids mean other processes.
func checkTable() error {
	self, err := os.Readlink("/proc/self")
	if err == nil && self != strconv.Itoa(os.Getpid()) {
		return errors.New("/proc belongs to another PID namespace")
	}
	return err
}

func snapshot() table {
	listed, _ := names("/proc")
	var all table
	for _, name := range listed {
		if pid, err := strconv.Atoi(name); err == nil {
			if e, err := lookup(pid); err == nil {
				all = append(all, e)
			}
		}
	}
	return all
}

// ownChildren returns this process's children. Most callers have none, which the
// kernel can tell without a look at every process on the machine.
func ownChildren() table {
	const justLook = unix.WEXITED | unix.WNOHANG | unix.WNOWAIT | unix.WALL
	if errors.Is(unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), justLook, nil), unix.ECHILD) {
		return nil
	}
	return snapshot().children(os.Getpid())
}

func lookup(pid int) (entry, error) {
	// Not os.ReadFile, which makes three times the system calls, for every process on the machine.
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return entry{}, err
	}
	defer func() { _ = unix.Close(fd) }()
	var buffer [1024]byte
	n, err := unix.Read(fd, buffer[:])
	if err != nil {
		return entry{}, err
	}
	stat := buffer[:n]
	// The process chooses its own name, which may hold spaces and brackets.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const state, parent, group, session, started = 0, 1, 2, 3, 19
	if len(fields) <= started {
		return entry{}, fmt.Errorf("process %d has a short stat file", pid)
	}
	e := entry{identity: identity{PID: pid}, zombie: fields[state] == "Z", stopped: fields[state] == "T"}
	var errs [4]error
	e.parent, errs[0] = strconv.Atoi(fields[parent])
	e.group, errs[1] = strconv.Atoi(fields[group])
	e.session, errs[2] = strconv.Atoi(fields[session])
	e.Started, errs[3] = strconv.ParseInt(fields[started], 10, 64)
	return e, errors.Join(errs[:]...)
}

// signal signals that process, and nothing if it is gone.
func (id identity) signal(sig syscall.Signal) {
	// The pidfd comes before the check, so that both are about one process. Old
	// kernels and some sandboxes have none, and get the check alone.
	fd, err := unix.PidfdOpen(id.PID, 0)
	if err == nil {
		defer func() { _ = unix.Close(fd) }()
	}
	if !id.current() {
		return
	}
	if err == nil {
		if err = unix.PidfdSendSignal(fd, sig, nil, 0); err == nil || errors.Is(err, unix.ESRCH) {
			return
		}
	}
	_ = syscall.Kill(id.PID, sig)
}
