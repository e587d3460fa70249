//go:build unix

package secure

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
)

const password = "pri:vate@/word"

// ownNATS starts a server with more configuration, and returns its URL once it listens.
func ownNATS(t *testing.T, more string) string {
	t.Helper()
	dir, address := t.TempDir(), rig.FreeAddr(t)
	config := fmt.Sprintf("listen: %q\njetstream {store_dir: %q}\n%s\n", address, dir, more)
	var server rig.Server
	server.Launch(t, "nats", rig.WriteFile(t, filepath.Join(dir, "nats.conf"), config))
	server.Await("Server is ready")
	return "nats://" + address
}

func TestTheSDKTakesALoginFromTheEnvironmentOnlyIfItHasNoOther(t *testing.T) {
	user := rig.Must(nkeys.CreateUser())(t)
	url := ownNATS(t, fmt.Sprintf(
		"authorization {users: [{user: ops, password: %q}, {user: b, password: b}, {nkey: %s}]}",
		password, rig.Must(user.PublicKey())(t)))
	seed := rig.WriteFile(t, filepath.Join(t.TempDir(), "seed"), string(rig.Must(user.Seed())(t))+"\r\n")
	try := func(config muster.Config) error {
		client, err := muster.Connect(rig.Context(t), config)
		if err == nil {
			client.Close()
		}
		return err
	}
	rig.Is(t, try(muster.Config{Server: url}), muster.ErrDenied)
	t.Setenv("NATS_NKEY", seed)
	rig.Check(t, try(muster.Config{Server: url}))
	rig.Check(t, try(muster.Config{Server: url, Access: muster.Access{User: "ops", Password: password}}))

	t.Setenv("NATS_NKEY", "/no/such/file")
	rig.Check(t, try(muster.Config{Server: strings.Replace(url, "//", "//b:b@", 1)}))
	rig.Check(t, try(muster.Config{Server: url, Options: []nats.Option{nats.UserInfo("b", "b")}}))
	t.Setenv("NATS_USER", "ops")
	t.Setenv("NATS_PASSWORD", password)
	rig.Check(t, try(muster.Config{Server: url}))
}

func TestEveryCommandGetsInAsTheNATSCommandWould(t *testing.T) {
	rig.Long(t, "it runs the nats CLI, and many commands")
	t.Parallel()
	cli, missing := exec.LookPath(filepath.Join(binary.Root(), ".tools", "nats"))
	rig.Need(t, "the nats CLI (task nats)", missing)
	cert, key := selfSigned(t)
	user := rig.Must(nkeys.CreateUser())(t)
	seed := rig.WriteFile(t, filepath.Join(t.TempDir(), "seed"), rig.Must(user.Seed())(t))
	for name, c := range map[string]struct {
		config           string
		saved, variables []string
	}{
		"a context with a password and TLS first": {
			config: fmt.Sprintf("authorization {user: ops, password: %q}\n"+
				"tls {cert_file: %q, key_file: %q, handshake_first: true, timeout: 30}", password, cert, key),
			saved: []string{"--user", "ops", "--password", password, "--tlsca", cert, "--tlsfirst"},
		},
		"a context with an NKey": {
			config: fmt.Sprintf("authorization {users: [{nkey: %s}]}", rig.Must(user.PublicKey())(t)),
			saved:  []string{"--nkey", seed},
		},
		"a token in the environment": {
			config: fmt.Sprintf("authorization {token: %q}", password), variables: []string{"NATS_TOKEN=" + password},
		},
	} {
		t.Run(name, func(t *testing.T) {
			url, state := ownNATS(t, c.config), t.TempDir()
			shell := rig.NewShell(t).With("XDG_CONFIG_HOME="+t.TempDir(), "XDG_STATE_HOME="+state).Joined()
			flags := []string{"--timeout", "1m"}
			if c.saved != nil {
				shell.Program(cli).Args("context", "save", "work", "--server", url).OK(c.saved...)
				shell, flags = shell.With("NATS_URL=nats://"+rig.FreeAddr(t)), append(flags, "--context", "work")
			} else {
				shell = shell.With("NATS_URL=" + url).With(c.variables...)
			}
			if printed := useEveryCommand(t, shell.Args(flags...)); strings.Contains(printed, password) {
				t.Errorf("the secret was printed:\n%s", printed)
			}
			records := rig.Must(filepath.Glob(filepath.Join(state, "muster", "*", "*", "*.json")))(t)
			rig.Same(t, "runs have records", len(records) > 0, true)
			for _, record := range records {
				rig.Same(t, record+" has the secret", strings.Contains(rig.ReadFile(t, record), password), false)
			}
		})
	}
}

// useEveryCommand runs one command for each way of connecting, and returns all that they printed.
func useEveryCommand(t *testing.T, shell rig.Shell) (printed string) {
	serve := shell.Start("serve")
	awaitUp(t, serve, 1)
	nested := func(resource string) []string {
		return []string{binary.Path(), "claim", "take", resource, "--timeout", "1m"}
	}
	claimed := func(resource string) { rig.Appears(t, func() string { return shell.OK("claim", "ls") }, resource) }
	printed += shell.Args("run", "--agent", "a", "--").OK(nested("by-run")...)
	printed += shell.Args("run", "--agent", "b", "--detach", "--", "sh", "-c", `"$@" && sleep 60`, "sh").
		OK(nested("by-detached")...)
	claimed("by-detached")
	printed += shell.OK("retire", "b")

	file := rig.WriteFile(t, filepath.Join(t.TempDir(), "muster.toml"),
		"name = \"f\"\n[agent.c]\ncommand = [\"muster\", \"claim\", \"take\", \"by-replica\"]\n")
	host := shell.Start("host", "-f", file)
	claimed("by-replica")
	bridge := shell.Start("bridge", "synadia")
	bridge.Await("listening for heartbeats")
	rig.Same(t, "the exit codes", []int{bridge.Stop(), host.Stop()}, []int{0, 0})

	doctor := shell.Run("doctor").Stdout
	rig.HasLine(t, doctor, "ok", "connection")
	backup := filepath.Join(t.TempDir(), "backup")
	printed += doctor + shell.OK("backup", backup) + shell.OK("restore", backup, "--fleet", "copy")
	serve.Stop()
	return printed + serve.Output() + host.Output() + bridge.Output()
}

func TestAContextThatIsMissingStopsOnlyWhatWouldConnect(t *testing.T) {
	t.Parallel()
	shell := rig.NewShell(t).With("XDG_CONFIG_HOME="+t.TempDir(), "MUSTER_CONTEXT=gone")
	shell.Fails(64, "nats context ls", "ls", "--server", rig.FreeAddr(t))
	shell.OK("creds", "permissions", "--operator")
	shell.Fails(64, "muster serve", "up", "--context", "gone", "--data", t.TempDir(), "--listen", "127.0.0.1:0",
		"--http", "off")
}

func TestSetupWritesAContextsNameAndNoneOfItsSecrets(t *testing.T) {
	t.Parallel()
	saved := rig.WriteFile(t, filepath.Join(t.TempDir(), "work.json"), fmt.Sprintf(`{"token":%q}`, password))
	shell := rig.NewShell(t).With("HOME=" + t.TempDir()).Dir(filepath.Dir(saved))
	printed := shell.OK("setup", "codex", "--context", "work.json", "--tlsfirst")
	rig.Says(t, printed, "--context", filepath.Base(filepath.Dir(saved))+"/work.json", "--tlsfirst", "NATS_TOKEN")
	rig.Same(t, "the token is written", strings.Contains(printed, password), false)
}
