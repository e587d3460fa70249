//go:build unix

package compat

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// What an installation's directory holds, beside the credentials.
const (
	dataDir    = "data"
	backupFile = "fleet.backup"
	notesFile  = "notes.json"
)

// restoredFleet is a second fleet in the data directory, restored from the backup and still under its hold.
const restoredFleet wire.Fleet = "restored"

// installation is a directory with all that one version left behind.
type installation struct {
	t   *testing.T
	dir string
	notes
}

// notes is what the writer saw.
type notes struct {
	At         time.Time            `json:"at"`
	TurnedAway string               `json:"turned_away"`
	Views      map[wire.Fleet]views `json:"views"`
}

func (in *installation) path(name string) string { return filepath.Join(in.dir, name) }

func (in *installation) creds(fleet wire.Fleet, holder string) string {
	return in.path(string(fleet) + "-" + holder + ".creds")
}

// install has a version write the parts, with a trim among them, and then a backup and a restore.
func install(t *testing.T, v version, parts []part) *installation {
	in := &installation{t: t, dir: t.TempDir(), notes: notes{Views: map[wire.Fleet]views{}}}
	webhook := newReceiver(t)
	f, up := in.up(v, wire.DefaultFleet, webhook)
	f.write(only(parts, func(p part) bool { return !p.recent }))
	f.trim()
	stop(t, up) // No pass that has read the short history age is under way after this.
	f, up = in.up(v, wire.DefaultFleet, webhook)
	f.write(only(parts, func(p part) bool { return p.recent }))
	in.Views[f.name] = f.views()
	stop(t, up)

	in.issue(v, f.name, "alice", "--agent=alice")
	in.issue(v, f.name, "viewer", "--viewer")
	in.issue(v, f.name, "service", "--service")
	in.issue(v, f.name, "revoked", "--agent=alice")
	v.run(t, 0, "creds", "revoke", in.creds(f.name, "revoked"), "--data", in.path(dataDir))

	v.run(t, 0, "backup", in.path(backupFile), "--data", in.path(dataDir))
	v.run(t, 0, "restore", in.path(backupFile), "--data", in.path(dataDir), "--fleet", string(restoredFleet))
	f, up = in.up(v, restoredFleet, webhook)
	in.Views[f.name] = f.views()
	stop(t, up)

	in.At, in.TurnedAway = time.Now().UTC(), webhook.lastTurnedAway()
	rig.Check(t, os.WriteFile(in.path(notesFile), rig.Must(wire.Marshal(in.notes))(t), 0o600))
	rig.Check(t, os.Remove(in.path(dataDir+"/owner"))) // It names this machine.
	return in
}

func (in *installation) issue(v version, fleet wire.Fleet, holder, flag string) {
	v.run(in.t, 0, "creds", "issue", flag,
		"--fleet", string(fleet), "--data", in.path(dataDir), "--out", in.creds(fleet, holder))
}

// trim has the ledger cut behind its checkpoints, so that a start must read one.
func (f *fleet) trim() {
	written := f.ledger().State.LastSeq
	f.ask(wire.SettingsSet, `"history_ms":1000`)
	rig.Until(f.t, "the ledger is trimmed", func() bool { return f.ledger().State.FirstSeq > written })
	f.ask(wire.SettingsSet, field("history_ms", wire.ToMillis(30*24*time.Hour)))
}

// up has a binary serve the data, and issues the operator's credential if there is none.
func (in *installation) up(v version, name wire.Fleet, webhook *receiver) (*fleet, *rig.Process) {
	listen := rig.FreeAddr(in.t)
	where := []string{"--listen", listen, "--data", in.path(dataDir), "--fleet", string(name)}
	up := v.start(in.t, slices.Concat([]string{"up", "--auth", "--http=off"}, where, webhook.flags(in.t))...)
	rig.Eventually(in.t, "it has keys", func() error {
		_, err := os.Stat(in.path(dataDir + "/auth/" + string(name) + ".account.seed"))
		return err
	})
	if _, err := os.Stat(in.creds(name, "operator")); err != nil {
		in.issue(v, name, "operator", "--operator")
	}
	return connect(in.t, "nats://"+listen, name, webhook, nats.UserCredentials(in.creds(name, "operator"))), up
}

// receiver returns one that remembers what the writer's turned away.
func (in *installation) receiver() *receiver {
	webhook := newReceiver(in.t)
	webhook.turnedAway = in.TurnedAway
	return webhook
}

// config is for today's code in this process. Its clock starts so long after the data was written, whenever that was.
func (in *installation) config(name wire.Fleet, after time.Duration) mesh.Config {
	shift := time.Until(in.At.Add(after))
	return mesh.Config{
		Fleet: name, Data: in.path(dataDir), Listen: "127.0.0.1:0", NotifyQuiet: notifyQuiet,
		Now: func() time.Time { return time.Now().Add(shift) },
		Log: slog.New(slog.NewTextHandler(in.t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
	}
}

func (in *installation) host(config mesh.Config) *fleet {
	webhook := in.receiver()
	config.Webhooks = webhook.config()
	url := startMesh(in.t, config).URL()
	return connect(in.t, url, config.Fleet, webhook, nats.UserCredentials(in.creds(config.Fleet, "operator")))
}

func startMesh(t *testing.T, config mesh.Config) *mesh.Mesh {
	hosted := rig.Must(mesh.Start(config))(t)
	t.Cleanup(func() { rig.Check(t, hosted.Stop()) })
	return hosted
}

// verify has a version check the ledger of a running fleet.
func (in *installation) verify(v version, f *fleet) {
	v.run(in.t, 0, "verify", "--server", f.url, "--fleet", string(f.name), "--creds", in.creds(f.name, "operator"))
}

func (in *installation) useCredentials(f *fleet) {
	t, ctx := in.t, in.t.Context()
	alice := rig.Must(f.client(in.creds(f.name, "alice")))(t)
	rig.Check(t, rig.Must(alice.Open(ctx, muster.SessionConfig{Agent: "alice"}))(t).Close(ctx))
	fails(t, "an agent's order", alice.Unfreeze(ctx, wire.FreezeRequest{Agent: "alice"}), muster.ErrDenied)
	rig.Must(rig.Must(f.client(in.creds(f.name, "viewer")))(t).Status(ctx))(t)
	for _, creds := range []string{in.creds(f.name, "revoked"), ""} {
		_, err := f.client(creds)
		fails(t, "connecting with "+creds, err, muster.ErrDenied)
	}
}

// useRestored uses what a restore carries over.
func (f *fleet) useRestored(parts []part) {
	f.t.Helper()
	f.holdsLeasesBack()
	held := f.ask(wire.QueryItems, `"waiting_for":"operator"`).Items
	rig.Same(f.t, "some items are held", len(held) > 0, true)
	for _, item := range held {
		f.ask(wire.WorkRetry, field("item", item.ID))
	}
	f.use(only(parts, func(p part) bool { return !p.ofOneLife }))
}

func (f *fleet) holdsLeasesBack() {
	f.t.Helper()
	rig.Says(f.t, strings.Join(f.status().Warnings, "\n"), "grants no lease")
}
