//go:build unix

package secure

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestADenialReachesTheUserAsOne(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	alice := g.Issue(t, "--agent", "alice")
	// Each would take the whole minute to time out.
	for words, args := range map[string][]string{
		"muster.default.agent.bob.session.open": {"run", "--agent", "bob", "--wait", "forever", "--", "true"},
		"muster.default.admin.agent.freeze":     {"freeze", "bob"},
		"muster.other.query.snapshot":           {"ls", "--fleet", "other"},
		"an operator's credentials":             {"backup", filepath.Join(t.TempDir(), "backup")},
		"a service's credentials":               {"serve"},
		"confined to no fleet":                  {"bench"},
	} {
		expect(t, 77, words, append([]string{"--server", g.URL, "--creds", alice, "--timeout", "1m"}, args...)...)
	}
	expect(t, 77, "muster creds issue", "ls", "--server", g.URL)

	client := g.client(t, alice)
	session := rig.Must(client.Open(rig.Context(t), muster.SessionConfig{Agent: "alice"}))(t)
	if _, err := client.Kill(rig.Context(t), wire.KillRequest{Session: session.ID()}); !errors.Is(err,
		muster.ErrDenied) {
		t.Errorf("an agent's kill gave %v", err)
	}
	rig.Must(session.Acquire(rig.Context(t), "src"))(t) // The connection is none the worse.
}

func TestRevokingDropsOneHolderAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	first, second, bob := g.Issue(t, "--agent", "alice"), g.Issue(t, "--agent", "alice"), g.Issue(t, "--agent", "bob")
	open := func(creds string, agent wire.Agent) *muster.Session {
		return rig.Must(g.client(t, creds).Open(rig.Context(t), muster.SessionConfig{Agent: agent}))(t)
	}
	one, other, bobs := open(first, "alice"), open(second, "alice"), open(bob, "bob")
	lease := rig.Must(one.Acquire(rig.Context(t), "src"))(t)

	expect(t, 0, "revoked", "creds", "revoke", first, "--data", g.Data)
	if err := rig.Ended(t, lease.Context()); !errors.Is(err, muster.ErrDenied) {
		t.Errorf("the lease ended with %v", err)
	}
	rig.Must(other.Acquire(rig.Context(t), "docs"))(t)
	expect(t, 0, "revoked", "creds", "revoke", "--agent", "alice", "--data", g.Data)
	if err := rig.Ended(t, other.Context()); !errors.Is(err, muster.ErrDenied) {
		t.Errorf("the second session ended with %v", err)
	}
	rig.Must(bobs.Acquire(rig.Context(t), "web"))(t)

	g.Kill()
	g.Start()
	awaitUp(t, g.Process, 2)
	expect(t, 77, "revoked", "ls", "--server", g.URL, "--creds", second)
	expect(t, 0, "bob", "ls", "--server", g.URL, "--creds", g.Issue(t, "--agent", "alice"), "--timeout", "1m")
	expect(t, 1, "no such credential", "creds", "revoke", "--agent", "nobody", "--data", g.Data)
	if out := expect(t, 0, "agent bob", "creds", "ls", "--data", g.Data); strings.Count(out, "revoked") != 2 {
		t.Errorf("the list is %s", out)
	}
}

func TestACredentialExpires(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	rig.Must(g.client(t, g.Issue(t, "--viewer", "--expires", "1h")).Status(rig.Context(t)))(t)
	brief := g.Issue(t, "--viewer", "--expires", "1s")
	rig.Eventually(t, "it has expired", func() error {
		if out, code := run(t, "ls", "--server", g.URL, "--creds", brief); code != 77 {
			return fmt.Errorf("ls exited with %d and printed %q", code, out)
		}
		return nil
	})
}

func TestWhatRunsUnderACredentialStopsWhenItIsRevoked(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	creds, operator := g.Issue(t, "--agent", "alice"), g.client(t, g.Issue(t, "--operator"))
	start := func(args ...string) *rig.Process {
		return rig.Muster(t, append([]string{"--server", g.URL, "--creds", creds, "--timeout", "1m"}, args...)...)
	}
	processes := map[*rig.Process]int{
		start("run", "--agent", "alice", "--", "sh", "-c", "echo started; sleep 600"):              76,
		start("run", "--agent", "alice", "--restart", "--", "sh", "-c", "echo started; sleep 600"): 76,
		start("work", "serve", "--agent", "alice", "--", "true"):                                   77,
		start("inbox", "listen", "--agent", "alice"):                                               77,
	}
	rig.Eventually(t, "they all run", func() error {
		started := 0
		for p := range processes {
			started += strings.Count(p.Output(), "started")
		}
		if live := rig.Must(operator.Status(rig.Context(t)))(t).Counts.Sessions; live < len(processes) || started < 2 {
			return fmt.Errorf("%d are live, and %d commands have started", live, started)
		}
		return nil
	})
	expect(t, 0, "revoked", "creds", "revoke", creds, "--data", g.Data)
	for p, want := range processes {
		if code := p.Exit(); code != want || !strings.Contains(p.Output(), "permission denied") {
			t.Errorf("%s exited with %d, want %d", p.Name, code, want)
		}
	}
}

func TestKeysAreTheOwnersAloneAndStayOutOfLogsAndLedger(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	alice := g.Issue(t, "--agent", "alice")
	expect(t, 0, "", "run", "--server", g.URL, "--creds", alice, "--agent", "alice", "--timeout", "1m", "--",
		"true", "--token", "hunter2", "API_KEY=hunter2", "--password=hunter2", "https://me:hunter2@example.com",
		"Authorization: Bearer hunter2")
	said := expect(t, 0, "session.opened", "log", "--json", "--server", g.URL, "--creds", alice, "--timeout", "1m")
	contents := rig.ReadFile(t, alice)
	said += expect(t, 64, "not its contents", "ls", "--server", g.URL, "--creds", contents)

	files := []string{alice}
	rig.Check(t, filepath.WalkDir(filepath.Join(g.Data, "auth"), func(path string, _ fs.DirEntry, err error) error {
		files = append(files, path)
		return err
	}))
	seeds := 0
	for _, path := range files {
		if mode := rig.Must(os.Stat(path))(t).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
		data, _ := os.ReadFile(path) // One is a directory.
		for _, seed := range regexp.MustCompile(`\bS[OAU][A-Z2-7]{56}\b`).FindAllString(string(data), -1) {
			seeds++
			if strings.Contains(said+g.Output(), seed) {
				t.Errorf("the seed in %s was printed", path)
			}
		}
	}
	if seeds != 3 || strings.Contains(said, "hunter2") {
		t.Errorf("found %d seeds, want 3, and the log is %s", seeds, said)
	}
}

func TestDataOutlastsTurningAuthenticationOnAndOff(t *testing.T) {
	t.Parallel()
	up := rig.StartUp(t)
	awaitUp(t, up.Process, 1)
	expect(t, 1, "muster up --auth", "creds", "issue", "--viewer", "--data", up.Data)
	expect(t, 0, "", "work", "add", "kept", "--server", up.URL, "--timeout", "1m")
	restart := func(flags ...string) *guarded {
		up.Kill()
		up.Process = rig.Muster(t, append([]string{
			"up", "--http", "off", "--data", up.Data, "--listen", strings.TrimPrefix(up.URL, "nats://"),
		}, flags...)...)
		awaitUp(t, up.Process, 1)
		return &guarded{Up: up, dir: t.TempDir()}
	}
	g := restart("--auth")
	viewer, other := g.Issue(t, "--viewer"), []string{"--server", up.URL, "--fleet", "other", "--timeout", "1m"}
	serve := rig.Muster(t, append(other, "serve", "--creds", g.Issue(t, "--service", "--fleet", "other"))...)
	expect(t, 0, "",
		append(other, "work", "add", "also kept", "--creds", g.Issue(t, "--operator", "--fleet", "other"))...)
	serve.Kill()
	restart() // Forgetting the flag must not open the door.
	expect(t, 77, "permission denied", "ls", "--server", up.URL)
	expect(t, 0, "kept", "work", "ls", "--server", up.URL, "--creds", viewer, "--timeout", "1m")
	up.Kill()
	expect(t, 0, "No promise is broken", "verify", "--data", up.Data)
	rig.Check(t, os.RemoveAll(filepath.Join(up.Data, "auth")))
	restart()
	expect(t, 0, "kept", "work", "ls", "--server", up.URL, "--timeout", "1m")
	rig.Muster(t, append(other, "serve")...)
	expect(t, 0, "also kept", append(other, "work", "ls")...)
}

func TestUpListensBeyondLoopbackOnlyIfToldHow(t *testing.T) {
	t.Parallel()
	for _, listen := range []string{"0.0.0.0:0", ":0", "[::]:0", "example.com:0"} {
		expect(t, 64, "--auth", "up", "--data", t.TempDir(), "--listen", listen)
	}
}

func TestACredentialsFileReadsHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	clean := rig.ReadFile(t, g.Issue(t, "--viewer"))
	saved := func(text string) string {
		path := filepath.Join(t.TempDir(), "saved.creds")
		rig.WriteFile(t, path, text)
		return path
	}
	for _, text := range []string{
		strings.ReplaceAll(clean, "\n", "\r\n"), "\ufeff" + clean, "\n\n" + strings.TrimSpace(clean),
	} {
		rig.Must(g.client(t, saved(text)).Status(rig.Context(t)))(t)
	}
	for _, text := range []string{"", clean[:len(clean)/3], strings.Join(strings.Split(clean, ""), "\x00")} {
		expect(t, 64, "not a NATS credentials file", "ls", "--server", g.URL, "--creds", saved(text))
	}
}
