//go:build unix

package deploy

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh/requirements"
)

// hosted has the limits of a hosted NATS, each as low as Muster says that it may be.
func hosted(streamBytes int) setup {
	return setup{
		accountJetStream: fmt.Sprintf("max_bytes_required: true, max_mem: 0, max_file: %d, disk_max_stream_bytes: %d, "+
			"max_streams: 4, max_consumers: %d, max_ack_pending: 100",
			account.LeastDisk, streamBytes, requirements.LeastConsumers),
		connection: fmt.Sprintf("max_connections: 10, max_payload: %d, max_subscriptions: %d",
			requirements.LeastPayload, requirements.LeastSubscriptions),
	}
}

func TestAFleetLivesOnOtherPeoplesNATS(t *testing.T) {
	rig.Long(t, "each fleet is restarted and restored")
	for name, s := range map[string]setup{
		"hosted":       hosted(account.LeastStream),
		"js_ack_fc_v2": {server: "feature_flags { js_ack_fc_v2: true }"},
		"a small server": {
			jetstream: "max_file_store: 96MB, max_memory_store: 0", accountJetStream: "max_bytes_required: true",
		},
		"a small account": {accountJetStream: "max_file: 64MB, max_mem: 1MB"},
		"a cluster with limits": {
			servers: 3, accountJetStream: "max_bytes_required: true, max_file: 192MB, max_mem: 96MB",
		},
		"a cluster with no memory": {servers: 3, jetstream: "max_memory_store: 0"},
	} {
		t.Run(name, func(t *testing.T) { liveOn(t, s) })
	}
}

// built returns the nats-server that `task oldest` names in a variable.
func built(t *testing.T, variable string) string {
	t.Helper()
	program := os.Getenv(variable)
	if program == "" {
		t.Skip("it needs an older nats-server; run: task oldest")
	}
	return program
}

func TestOldestServerServesAFleet(t *testing.T) {
	program := built(t, "MUSTER_TEST_OLDEST_NATS")
	for name, s := range map[string]setup{"plain": {}, "hosted": hosted(account.LeastDisk), "cluster": {servers: 3}} {
		t.Run(name, func(t *testing.T) {
			s.program = program
			if version := liveOn(t, s); version != requirements.OldestServer {
				t.Errorf("that was nats-server %s, and Muster asks for %s", version, requirements.OldestServer)
			}
		})
	}
}

func TestOldestServerHoldsAllStreamsToTheLimitOfOne(t *testing.T) {
	s := hosted(account.LeastStream)
	s.program = built(t, "MUSTER_TEST_OLDEST_NATS")
	o := startOutside(t, s)
	refused(t, dial(t, o.as("anyone")), []string{"--server", o.as("service")},
		"disk_max_stream_bytes", "all streams together")
}

func TestOldestServerIsNeeded(t *testing.T) {
	o := startOutside(t, setup{program: built(t, "MUSTER_TEST_TOO_OLD_NATS")})
	js := dial(t, o.as("anyone"))
	words := "is nats-server " + js.Conn().ConnectedServerVersion()
	refused(t, js, []string{"--server", o.as("service")}, words, "upgrade it to "+requirements.OldestServer)
	diagnose(t, []string{"--server", o.as("anyone")}, "fail version: "+words)

	// Such a server may have dropped what marks a ledger as Muster's, and no restore would mend that.
	_, err := js.CreateStream(rig.Context(t), jetstream.StreamConfig{Name: wire.DefaultFleet.LedgerStream()})
	rig.Check(t, err)
	if r := rig.NewShell(t).Run("serve", "--server", o.as("service")); r.Code != 1 ||
		strings.Contains(r.Stderr, "muster restore") {
		t.Errorf("serve gave %+v", r)
	}
}

// liveOn takes a fleet through all that it does with NATS, and returns the server's version.
// It has ten connections at most: two copies, four agents, its own and a command's.
func liveOn(t *testing.T, s setup) string {
	o := startOutside(t, s)
	copies := []*rig.Process{o.serve(), o.serve()}
	js, client := dial(t, o.as("anyone")), rig.Connect(t, o.as("anyone"))
	life, version := rig.Ready(t, client).Life, js.Conn().ConnectedServerVersion()
	alice, bob := open(t, client, "alice"), open(t, rig.Connect(t, o.as("anyone")), "bob")
	carol := open(t, rig.Connect(t, o.as("anyone")), "carol")
	lease, err := alice.Acquire(rig.Context(t), "deploy/prod")
	rig.Check(t, err)
	if _, err := bob.Acquire(rig.Context(t), "deploy"); !errors.Is(err, muster.ErrHeld) {
		t.Errorf("a second holder got %v", err)
	}
	workAndMail(t, alice, bob)
	abandonOne(t, o, js, client)
	digests, err := js.Stream(rig.Context(t), account.Digests.Stream(wire.DefaultFleet))
	rig.Check(t, err)
	if digests.CachedInfo().Config.MaxBytes == account.TrialBytes {
		t.Error("the digests were left with the size that only tried for room")
	}
	outgrowTheLedger(t, js, carol)
	fill(t, carol, 50) // A checkpoint of over 2 MiB is read under flow control.
	checkpointAndTrim(t, client, carol, js)
	diagnose(t, []string{"--server", o.as("anyone")}, "ok limits", "ok roles", "ok ledger")

	for _, p := range copies { // Whichever held a role, the other takes it up.
		stop(p)
		rig.Ready(t, client)
		p.Start()
		rig.Eventually(t, "the copy is up again", func() error {
			if strings.Count(p.Output(), "is up") < 2 {
				return errors.New("it has not said so")
			}
			return nil
		})
	}
	stop(copies...)
	o.restart(s)
	copies = append(copies, o.serve(), o.serve())
	if resumed := rig.Ready(t, client); resumed.Life != life || resumed.Counts.Sessions != 3 {
		t.Errorf("life %s with 3 sessions came back as %+v", life, resumed)
	}
	if current, err := client.CheckFence(rig.Context(t), "deploy/prod", lease.Fence()); !current {
		t.Errorf("the lease was lost: %v", err)
	}
	workAndMail(t, bob, alice)
	records := rig.Ready(t, client).Counts.Records
	rig.NewShell(t).OK("verify", "--server", o.as("anyone"))

	backup := filepath.Join(t.TempDir(), "fleet.backup")
	rig.NewShell(t).OK("backup", backup, "--server", o.as("anyone"))
	stop(copies[2:]...)
	rig.NewShell(t).OK("restore", backup, "--force", "--save", backup+".old", "--server", o.as("service"))
	copies = append(copies, o.serve())
	if restored := rig.Ready(t, client); restored.Life == life || restored.Counts.Records != records {
		t.Errorf("life %s with %d records was restored as %+v", life, records, restored)
	}
	rig.NewShell(t).OK("verify", "--server", o.as("anyone"))
	for _, p := range copies {
		for _, complaint := range []string{"Violation", "maximum", "lacks", "cannot be written"} {
			if strings.Contains(p.Output(), complaint) {
				t.Errorf("a copy logged %q", complaint)
			}
		}
	}
	return version
}

func workAndMail(t *testing.T, from, to *muster.Session) {
	t.Helper()
	ctx := rig.Context(t)
	added, err := from.AddItem(ctx, wire.ItemSpec{Title: "build", Queue: "builds"})
	rig.Check(t, err)
	attempt, err := to.Take(ctx, "builds")
	rig.Check(t, err)
	done, err := attempt.Complete(ctx, "built")
	rig.Check(t, err)
	if done.ID != added.Item.ID || done.State != wire.ItemDone {
		t.Errorf("item %s ended as %+v", added.Item.ID, done)
	}
	_, err = from.Mail().Send(ctx, wire.Draft{To: to.Agent(), Text: "thanks", FYI: true})
	rig.Check(t, err)
	letter, err := to.Receive(ctx)
	rig.Check(t, err)
	if letter.Text != "thanks" {
		t.Errorf("the letter is %+v", letter)
	}
}

// abandonOne shows that silence counts, and that the bucket gains and loses a session.
func abandonOne(t *testing.T, o *outside, js jetstream.JetStream, client *muster.Client) {
	t.Helper()
	own := rig.Connect(t, o.as("anyone"))
	silent, err := own.Open(rig.Context(t), muster.SessionConfig{Agent: "silent", Interval: 500 * time.Millisecond})
	rig.Check(t, err)
	awaitKey := func(want error) {
		rig.Eventually(t, "the bucket is up to date", func() error {
			bucket, err := js.KeyValue(rig.Context(t), wire.DefaultFleet.SessionsBucket())
			if err == nil {
				_, err = bucket.Get(rig.Context(t), string(silent.ID()))
			}
			if !errors.Is(err, want) {
				return fmt.Errorf("the key gives %w, want %w", err, want)
			}
			return nil
		})
	}
	awaitKey(nil)
	own.Close()
	awaitKey(jetstream.ErrKeyNotFound)
	ended, err := client.FindSession(rig.Context(t), wire.SessionRequest{Session: silent.ID()})
	rig.Check(t, err)
	if ended.Reason != wire.ReasonAbandoned {
		t.Errorf("the silent session is %+v", ended)
	}
}

// recordBytes is the size of what [write] stores, which does not compress much.
const recordBytes = 60 << 10

func write(t *testing.T, lease *muster.Lease) error {
	noise := make([]byte, recordBytes/4*3)
	_, _ = rand.Read(noise) // It never fails.
	value := fmt.Appendf(nil, "%q", base64.StdEncoding.EncodeToString(noise))
	_, err := lease.Put(rig.Context(t), muster.Write{Resource: lease.Info().Resources[0], Value: value})
	return err
}

// burstWriters is how many write at once. Many more of one agent would be shed as a flood.
const burstWriters = 8

// rewrite has some writers write a new record each, that many times.
func rewrite(t *testing.T, session *muster.Session, writers, times int) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(burstWriters)
	for range writers {
		group.Go(func() error {
			lease, err := session.Acquire(rig.Context(t), wire.Resource(rand.Text()))
			for i := 0; i < times && err == nil; i++ {
				err = write(t, lease)
			}
			return err
		})
	}
	rig.Check(t, group.Wait())
}

func fill(t *testing.T, session *muster.Session, records int) {
	t.Helper()
	rewrite(t, session, records, 1)
}

func ledgerInfo(t *testing.T, js jetstream.JetStream) *jetstream.StreamInfo {
	t.Helper()
	stream, err := js.Stream(rig.Context(t), wire.DefaultFleet.LedgerStream())
	rig.Check(t, err)
	return stream.CachedInfo()
}

// outgrowTheLedger writes twice a ledger's max_bytes in a burst, if it has any, under the default history size.
func outgrowTheLedger(t *testing.T, js jetstream.JetStream, session *muster.Session) {
	t.Helper()
	if size := ledgerInfo(t, js).Config.MaxBytes; size > 0 {
		rewrite(t, session, burstWriters, int(2*size/burstWriters/recordBytes))
	}
}

// checkpointAndTrim returns once all that was written so far is only in checkpoints.
func checkpointAndTrim(t *testing.T, client *muster.Client, session *muster.Session, js jetstream.JetStream) {
	t.Helper()
	head := ledgerInfo(t, js).State.LastSeq
	change := wire.SettingsChange{HistoryBytes: new(int64(1 << 20))}
	_, err := client.ChangeSettings(rig.Context(t), wire.SettingsRequest{SettingsChange: change})
	rig.Check(t, err)
	rewrite(t, session, 1, 30)
	rig.Eventually(t, "the ledger is trimmed", func() error {
		if first := ledgerInfo(t, js).State.FirstSeq; first <= head {
			return fmt.Errorf("it starts at %d, which is not past %d", first, head)
		}
		return nil
	})
}
