//go:build unix

package console

import (
	"cmp"
	"log"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"github.com/muster/muster/itest/rig"
)

// browser is the one process that the package's tests share. The first that needs it starts it.
var browser struct {
	once sync.Once
	engine
	*bidi
	focus sync.Mutex
	// stop ends it, and removes all that it wrote.
	stop func()
}

// needBrowser returns once the browser that MUSTER_BROWSER names is running.
func needBrowser(t testing.TB) {
	t.Helper()
	name := cmp.Or(os.Getenv("MUSTER_BROWSER"), "chromium")
	chosen, known := engines[name]
	if !known {
		t.Fatalf("MUSTER_BROWSER is %q; set it to chromium or firefox", name)
	}
	program, err := firstOnPath(chosen.programs)
	rig.Need(t, chosen.programs[0], err)
	browser.once.Do(func() { launchBrowser(t, chosen, program) })
	if browser.bidi == nil {
		t.Fatalf("%s did not start; the first test that needed it says why", name)
	}
}

func firstOnPath(programs []string) (path string, err error) {
	for _, program := range programs {
		path, err = exec.LookPath(program)
		if err == nil {
			break
		}
	}
	return path, err
}

// untilInputCloses runs a program in a shell that then kills its own process group. The
// browser's many processes thus end with the tests, even if those panic or time out.
const untilInputCloses = `"$@" & read -r _; kill -KILL 0`

func launchBrowser(t testing.TB, chosen engine, program string) {
	home, addr := rig.Must(os.MkdirTemp("", "browser"))(t), rig.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	args, capabilities := chosen.prepare(t, home, port)

	var output rig.Buffer
	cmd := exec.Command("sh", append([]string{"-c", untilInputCloses, "sh", program}, args...)...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "LANG=C.UTF-8", "MOZ_CRASHREPORTER_DISABLE=1",
	}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, rig.Patience
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input := rig.Must(cmd.StdinPipe())(t)
	rig.Check(t, cmd.Start())
	browser.stop = func() {
		_ = input.Close()
		_ = cmd.Wait() // It was killed.
		if err := os.RemoveAll(home); err != nil {
			log.Print(err)
		}
	}
	t.Cleanup(func() {
		if browser.bidi == nil {
			t.Logf("output of %s:\n%s", program, &output)
		}
	})

	var conn *websocket.Conn
	rig.Eventually(t, program+" listens", func() (err error) {
		conn, _, err = websocket.Dial(t.Context(), "ws://"+addr+"/session", nil)
		return err
	})
	c := newBidi(conn)
	capabilities["acceptInsecureCerts"] = true // A test's proxy signs its own.
	rig.Check(t, c.call("session.new", params{"capabilities": params{"alwaysMatch": capabilities}}, nil))
	rig.Check(t, c.call("session.subscribe", params{"events": []string{"script.message"}}, nil))
	browser.engine, browser.bidi = chosen, c
}
