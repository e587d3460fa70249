package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	adoptsOrphans = false
	sharedClock   = unix.CLOCK_MONOTONIC // Unlike Linux's, it runs during sleep.
)

// macOS has no subreapers, no signal on a parent's death and no other /proc to mistake for ours.

func adoptOrphans() error               { return nil }
func dieWithGuard(*syscall.SysProcAttr) {}
func nameProcess(string)                {}
func checkTable() error                 { return nil }

func executable() (string, error) { return os.Executable() }

func bootID() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }

func snapshot() table {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil
	}
	all := make(table, len(infos))
	for i := range infos {
		all[i] = entryOf(&infos[i])
	}
	return all
}

func ownChildren() table { return snapshot().children(os.Getpid()) }

func lookup(pid int) (entry, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, err
	}
	return entryOf(info), nil
}

func entryOf(info *unix.KinfoProc) entry {
	const stopped, zombie = 4, 5 // SSTOP and SZOMB in <sys/proc.h>.
	pid := int(info.Proc.P_pid)
	session, _ := unix.Getsid(pid) // A process that has exited is in no session.
	return entry{
		identity: identity{PID: pid, Started: info.Proc.P_starttime.Nano()},
		parent:   int(info.Eproc.Ppid),
		group:    int(info.Eproc.Pgid),
		session:  session,
		zombie:   info.Proc.P_stat == zombie,
		stopped:  info.Proc.P_stat == stopped,
	}
}

// signal signals that process, and nothing if it is gone. macOS gives out ids in
// order, so a mistake would need all of them used up between these two calls.
func (id identity) signal(sig syscall.Signal) {
	if id.current() {
		_ = syscall.Kill(id.PID, sig)
	}
}
