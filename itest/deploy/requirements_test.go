//go:build unix

package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
)

func emptyBackup(t *testing.T) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "fleet.backup")
	rig.NewShell(t).OK("backup", file, "--server", mustertest.Start(t).URL())
	return file
}

// refused wants each command that creates a fleet to fail with all those words, and to leave no stream behind.
func refused(t *testing.T, js jetstream.JetStream, flags []string, words ...string) {
	t.Helper()
	before := streamNames(t, js)
	for _, command := range [][]string{{"serve"}, {"restore", emptyBackup(t)}} {
		r := rig.NewShell(t).Run(append(command, flags...)...)
		unsaid := func(word string) bool { return !strings.Contains(r.Stderr, word) }
		if r.Code != 1 || slices.ContainsFunc(words, unsaid) {
			t.Errorf("%s gave %+v, want a refusal with %q", command[0], r, words)
		}
		if after := streamNames(t, js); !slices.Equal(after, before) {
			t.Fatalf("%s left the streams %q", command[0], after)
		}
	}
}

func TestEveryMissedLimitIsNamedBeforeAnythingIsCreated(t *testing.T) {
	t.Parallel()
	o := startOutside(t, setup{
		accountJetStream: "max_streams: 4, max_consumers: 1, max_file: 100MB, disk_max_stream_bytes: 60MB",
		connection:       "max_payload: 256KB, max_subscriptions: 50",
	})
	js := dial(t, o.as("anyone"))
	_, err := js.CreateStream(rig.Context(t), jetstream.StreamConfig{Name: "theirs", MaxBytes: 60 << 20})
	rig.Check(t, err)
	words := []string{
		"max_payload: a message may have 256KiB", "max_subscriptions",
		"max_streams: the streams that the account has left are 3",
		"max_consumers", "max_file: the account has 40MiB",
	}
	refused(t, js, []string{"--server", o.as("service")}, words...)
	var findings []string
	for _, word := range words {
		findings = append(findings, "fail limits: "+word)
	}
	diagnose(t, []string{"--server", o.as("anyone")}, findings...)
}

func TestAStreamTooSmallForALedgerIsRefusedByName(t *testing.T) {
	t.Parallel()
	o := startOutside(t, setup{accountJetStream: "max_bytes_required: true, disk_max_stream_bytes: 1MB"})
	refused(t, dial(t, o.as("anyone")), []string{"--server", o.as("service")}, "disk_max_stream_bytes")
}

func TestServeStopsIfOnlyTheServerKnowsThatThereIsNoRoom(t *testing.T) {
	t.Parallel()
	o := startOutside(t, setup{jetstream: "max_file_store: 20MB", accountJetStream: "max_bytes_required: true"})
	js := dial(t, o.as("anyone"))
	refused(t, js, []string{"--server", o.as("service")}, "insufficient storage")
}

func TestAnAccountWithTiersServesTheReplicasThatItHasATierFor(t *testing.T) {
	t.Parallel()
	tier := jwt.JetStreamLimits{DiskStorage: 64 << 20, Streams: 4, Consumer: 4, MaxBytesRequired: true}
	url, creds := startTiered(t, jwt.JetStreamTieredLimits{"R3": tier})
	flags := []string{"--server", url, "--creds", creds}
	refused(t, dial(t, url, nats.UserCredentials(creds)), flags, "no tier R1, only R3")
	diagnose(t, flags, "fail limits: no tier R1")
	diagnose(t, append(flags, "--replicas", "3"), "ok limits", "fail roles")

	url, creds = startTiered(t, jwt.JetStreamTieredLimits{"R1": tier})
	flags = []string{"--server", url, "--creds", creds}
	rig.Muster(t, append([]string{"serve"}, flags...)...).Await("is up")
	diagnose(t, flags, "ok limits", "ok ledger", "ok storage: max_bytes is 16MiB")
}

// startTiered starts a server with an operator, since only an account's JWT can have tiers.
func startTiered(t *testing.T, tiers jwt.JetStreamTieredLimits) (url, creds string) {
	t.Helper()
	create := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(kind)
		rig.Check(t, err)
		public, err := pair.PublicKey()
		rig.Check(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		rig.Check(t, err)
		return token
	}
	operator, operatorID := create(nkeys.PrefixByteOperator)
	account, accountID := create(nkeys.PrefixByteAccount)
	_, systemID := create(nkeys.PrefixByteAccount)
	user, userID := create(nkeys.PrefixByteUser)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamTieredLimits = tiers
	addr := rig.FreeAddr(t)
	startServer(t, "", t.TempDir(), fmt.Sprintf(`listen: %q
		jetstream { store_dir: %q }
		operator: %q
		system_account: %s
		resolver: MEMORY
		resolver_preload { %[4]s: %q, %s: %q }`,
		addr, t.TempDir(), sign(jwt.NewOperatorClaims(operatorID), operator),
		systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(claims, operator)))
	seed, err := user.Seed()
	rig.Check(t, err)
	file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	rig.Check(t, err)
	creds = filepath.Join(t.TempDir(), "user.creds")
	rig.Check(t, os.WriteFile(creds, file, 0o600))
	return "nats://" + addr, creds
}

func TestUsedUpConnectionsAreNamedAndWaitedFor(t *testing.T) {
	t.Parallel()
	for whose, s := range map[string]setup{
		"account": {connection: "max_connections: 12"},
		"server":  {server: "max_connections: 12"},
	} {
		t.Run(whose, func(t *testing.T) {
			t.Parallel()
			o := startOutside(t, s)
			var others []jetstream.JetStream
			for range 12 {
				others = append(others, dial(t, o.as("anyone")))
			}
			words := fmt.Sprintf("max_connections: the %s's connections are used up", whose)
			diagnose(t, []string{"--server", o.as("anyone")}, "fail connection: "+words)
			others[0].Conn().Close() // One is not enough for a copy.
			waiting := o.serve()
			waiting.Await(words)
			if names := streamNames(t, others[1]); names != nil {
				t.Errorf("a copy that cannot serve has created %q", names)
			}
			for _, other := range others {
				other.Conn().Close()
			}
			waiting.Await("is up")
		})
	}
}

func TestServeSaysThatTheAccountHasNoJetStream(t *testing.T) {
	t.Parallel()
	addr := rig.FreeAddr(t)
	startServer(t, "", t.TempDir(), fmt.Sprintf(
		"listen: %q\njetstream {store_dir: %q}\naccounts {A {users: [{user: u, password: p}]}}", addr, t.TempDir()))
	const words = "this user's account has no JetStream"
	rig.Muster(t, "serve", "--server", "nats://u:p@"+addr).Await(words)
	r := rig.NewShell(t).Run("restore", emptyBackup(t), "--server", "nats://u:p@"+addr)
	if r.Code != 1 || !strings.Contains(r.Stderr, words) {
		t.Errorf("restore gave %+v", r)
	}
}

func TestWorkKeepsItsRoleUnderASmallMaxPayload(t *testing.T) {
	t.Parallel()
	o := startOutside(t, setup{})
	served := o.serve()
	client := rig.Connect(t, o.as("anyone"))
	rig.Ready(t, client)
	large := wire.ItemSpec{Title: "large", Key: "large", Body: strings.Repeat("x", wire.MaxItemBodyBytes)}
	rig.Must(client.AddItems(t.Context(), wire.Order{}, large))(t)
	stop(served)
	o.restart(setup{server: "max_payload: 128KB"})
	served = o.serve()
	served.Await("is up")
	rig.Ready(t, client)
	session, spec := open(t, client, "a"), wire.ItemSpec{Title: "x", Body: strings.Repeat("x", 4000)}

	rig.Check(t, load.Each(rig.Context(t), 1000, func(int) error { // Each fits, but not all that come together.
		_, err := session.AddItem(t.Context(), spec)
		return err
	}))
	spec.Body = strings.Repeat("x", 128<<10-800) // Its request fits, and its facts do not.
	_, err := session.AddItem(rig.Context(t), spec)

	rig.Is(t, err, wire.CodeTooLarge)
	rig.Must(client.CancelItem(rig.Context(t), wire.ItemOrder{Item: "large"}))(t)
	brief := wire.SettingsChange{Retention: new(wire.Millis(1000))}
	rig.Must(client.ChangeSettings(t.Context(), wire.SettingsRequest{SettingsChange: brief}))(t)
	rig.Until(t, "the item whose body no longer fits is forgotten", func() bool {
		return rig.Must(client.Status(t.Context()))(t).Work.Cancelled == 0
	})
	rig.Same(t, "items", rig.Must(client.Status(t.Context()))(t).Work.Ready, 1000)
	rig.Same(t, "terms that ended", strings.Count(served.Output(), "its term ended"), 0)
}

func TestAFleetOutlivesALoweredMaxPayload(t *testing.T) {
	rig.Long(t, "it restarts a server and a copy")
	t.Parallel()
	o := startOutside(t, setup{})
	served := o.serve()
	client := rig.Connect(t, o.as("anyone"))
	rig.Ready(t, client)
	large, bystander := open(t, client, "large"), open(t, client, "bystander")
	const leases = 450 // Their release takes over 256 KiB.
	for i := range leases {
		_, err := large.Acquire(rig.Context(t), wire.Resource(fmt.Sprint(i, strings.Repeat("x", 500))))
		rig.Check(t, err)
	}

	small := setup{server: "max_payload: 256KB"}
	o.restart(small)
	view, err := client.View(rig.Context(t))
	rig.Check(t, err)
	if held := len(view.Leases()); held != leases {
		t.Errorf("the view has %d leases of %d", held, leases)
	}
	rig.Check(t, large.Close(rig.Context(t)))
	_, err = bystander.Acquire(rig.Context(t), wire.Resource(fmt.Sprint(0, strings.Repeat("x", 500))))
	rig.Check(t, err)
	fill(t, bystander, 10)
	checkpointAndTrim(t, client, bystander, dial(t, o.as("anyone")))
	rig.NewShell(t).OK("verify", "--server", o.as("anyone"))
	diagnose(t, []string{"--server", o.as("anyone")}, "warn limits: max_payload")

	stop(served)
	backup := filepath.Join(t.TempDir(), "fleet.backup")
	rig.NewShell(t).OK("backup", backup, "--server", o.as("anyone"))
	rig.NewShell(t).OK("restore", backup, "--force", "--save", backup+".old", "--server", o.as("service"))
	again := o.serve()
	again.Await("requirement=max_payload")
	again.Await("is up")
}

func TestAFleetThatExistsIsServedWithFewSubscriptionsOnEachConnection(t *testing.T) {
	rig.Long(t, "it restarts a server and a copy")
	t.Parallel()
	o := startOutside(t, setup{})
	served := o.serve()
	served.Await("is up")
	stop(served)

	o.restart(setup{connection: "max_subscriptions: 50"})
	again := o.serve()

	again.Await("requirement=max_subscriptions")
	again.Await("is up")
	client := rig.Connect(t, o.as("anyone"))
	added, err := open(t, client, "alice").AddItem(rig.Context(t), wire.ItemSpec{Title: "served"})
	rig.Check(t, err)
	shell := rig.NewShell(t)
	shell.OK("work", "cancel", string(added.Item.ID), "--server", o.as("anyone"))
	out := shell.OK("work", "show", string(added.Item.ID), "--server", o.as("anyone"))
	if !strings.Contains(out, "cancelled") {
		t.Errorf("the item was not cancelled: %s", out)
	}
	conn := rig.Dial(t, o.as("anyone"))
	post := func(to wire.Endpoint) *nats.Subscription {
		return rig.Post(t, conn, to.Subject(wire.DefaultFleet, "alice"), nil)
	}
	unknown := []*nats.Subscription{post("agent.work.juggle"), post("agent.work.*")}
	rig.Next(t, post(wire.WorkTake)) // It shares their subscription, and so comes after them.
	for _, inbox := range unknown {
		answers, _, _ := inbox.Pending()
		rig.Same(t, "answers from an unknown endpoint", answers, 0)
	}
}

func TestACopyThatNATSShutsOutStopsAndSaysWhy(t *testing.T) {
	rig.Long(t, "it waits for roles to lapse")
	t.Parallel()
	o := startOutside(t, setup{})
	served := o.serve()
	client := rig.Connect(t, o.as("anyone"))
	rig.Ready(t, client)
	added, err := open(t, client, "alice").AddItem(rig.Context(t), wire.ItemSpec{
		Title: "large", Body: strings.Repeat("x", 20<<10),
	})
	rig.Check(t, err)
	o.reload(setup{server: "max_payload: 16KB"})
	show := []string{"work", "show", string(added.Item.ID), "--server", o.as("anyone"), "--timeout", "1s"}
	rig.Muster(t, show...)
	if code := served.Exit(); code != 1 || !strings.Contains(served.Output(), "Maximum Payload") {
		t.Fatalf("the copy exited with %d", code)
	}
	o.serve().Await("is up")
	rig.Eventually(t, "the limit is named", func() error {
		if r := rig.NewShell(t).Run(show...); !strings.Contains(r.Stderr, "max_payload is 16KiB") {
			return fmt.Errorf("it gave %+v", r)
		}
		return nil
	})
}

func TestABackupTooLargeForTheAccountIsRefusedBeforeAnythingIsRemoved(t *testing.T) {
	rig.Long(t, "it writes 12 MiB")
	t.Parallel()
	m, backup := mustertest.Start(t), filepath.Join(t.TempDir(), "large.backup")
	fill(t, open(t, m.Client(t), "writer"), 200)
	rig.NewShell(t).OK("backup", backup, "--server", m.URL())

	o := startOutside(t, setup{accountJetStream: "max_file: 64MB"})
	served := o.serve()
	life := rig.Ready(t, rig.Connect(t, o.as("anyone"))).Life
	stop(served)
	r := rig.NewShell(t).Run("restore", backup, "--force", "--save", backup+".old", "--server", o.as("service"))
	if r.Code != 1 || !strings.Contains(r.Stderr, "a ledger here holds 10MiB") {
		t.Errorf("restore gave %+v", r)
	}
	if out := rig.NewShell(t).OK("verify", "--server", o.as("anyone")); !strings.Contains(out, string(life)) {
		t.Errorf("life %s is gone: %s", life, out)
	}
}
