//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// box is all that a process sees and may do: a machine, a container, or a unit's sandbox.
type box struct {
	Root     string
	ReadOnly bool
	Mounts   []mount
	// Network is the path of a namespace. It and Hostname are inherited if empty.
	Network, Hostname string

	User            user
	Groups          []int
	NoCapabilities  bool
	NoNewPrivileges bool

	Env   map[string]string
	Dir   string
	Umask int
}

type mount struct {
	Source, Target string
	ReadOnly       bool
}

// command runs this program again, in namespaces of its own, where it turns into args.
func (b box) command(args ...string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", append([]string{string(must(json.Marshal(b)))}, args...)...)
	cmd.Args[0] = "box"
	// Go also makes the mounts private, so that none that is made there shows outside.
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS | unix.CLONE_NEWUTS}
	return cmd
}

func enterBox(args []string) {
	runtime.LockOSThread() // The network and the capabilities are a thread's.
	var b box
	check(json.Unmarshal([]byte(args[0]), &b))
	if b.Network != "" {
		check(unix.Setns(must(unix.Open(b.Network, unix.O_RDONLY|unix.O_CLOEXEC, 0)), unix.CLONE_NEWNET))
	}
	if b.Hostname != "" {
		check(unix.Sethostname([]byte(b.Hostname)))
	}
	unix.Umask(0o022)
	check(unix.Chroot(b.assemble()))
	check(os.Chdir(cmp.Or(b.Dir, "/")))
	b.dropPrivileges()
	unix.Umask(cmp.Or(b.Umask, 0o022))

	os.Clearenv()
	for name, value := range b.Env {
		check(os.Setenv(name, value))
	}
	log.Fatal(unix.Exec(must(exec.LookPath(args[1])), args[1:], os.Environ()))
}

// assemble mounts the box's files, and returns their root.
func (b box) assemble() string {
	root := must(os.MkdirTemp("", "box"))
	check(unix.Mount(b.Root, root, "", unix.MS_BIND|unix.MS_REC, ""))
	if b.Root != "/" {
		for _, device := range strings.Fields("/dev/null /dev/zero /dev/random /dev/urandom") {
			mount{Source: device, Target: device}.bind(root)
		}
		check(unix.Mount("proc", makeDir(root+"/proc", user{}, 0o555), "proc", 0, ""))
		check(unix.Mount("devpts", makeDir(root+"/dev/pts", user{}, 0o755), "devpts", 0, "newinstance,ptmxmode=666"))
		mount{Source: root + "/dev/pts/ptmx", Target: "/dev/ptmx"}.bind(root)
	}
	for _, m := range b.Mounts {
		m.bind(root)
	}
	if b.ReadOnly {
		makeReadOnly(root)
	}
	return root
}

func (m mount) bind(root string) {
	target := filepath.Join(root, m.Target)
	switch isDir := must(os.Stat(m.Source)).IsDir(); {
	case exists(target):
	case isDir:
		check(os.MkdirAll(target, 0o755))
	default:
		write(target, "", user{}, 0o644)
	}
	check(unix.Mount(m.Source, target, "", unix.MS_BIND, ""))
	if m.ReadOnly {
		makeReadOnly(target)
	}
}

func makeReadOnly(path string) {
	check(unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}

func (b box) dropPrivileges() {
	if b.NoCapabilities { // Even root is then held to the modes of files.
		for capability := range uintptr(unix.CAP_LAST_CAP + 1) {
			check(unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0))
		}
	}
	if b.NoNewPrivileges {
		check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	}
	check(syscall.Setgroups(b.Groups))
	check(syscall.Setgid(b.User.GID))
	check(syscall.Setuid(b.User.UID))
}
