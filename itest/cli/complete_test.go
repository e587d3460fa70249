package cli_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// offered returns the lines that a shell gets for the last of the words. It must be told to offer no files.
func offered(t *testing.T, shell rig.Shell, words ...string) []string {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(shell.Args("__complete").OK(words...)), "\n")
	rig.Same(t, "the directive", lines[len(lines)-1], ":4")
	return lines[:len(lines)-1]
}

func wantOffers(t *testing.T, shell rig.Shell, line string, want ...string) {
	t.Helper()
	rig.SameJSON(t, "what completes "+line, offered(t, shell, strings.Split(line, " ")...), append([]string{}, want...))
}

func (f fleet) addItem(args ...string) wire.Item {
	return rig.JSON[wire.AddReply](f.Args("work", "add"), args...).Item
}

func TestCompletionOffersTheItemsThatACommandCanActOn(t *testing.T) {
	f := startFleet(t)
	f.addItem("Ship it", "--key", "ship", "--gate", "--queue", "releases")
	f.addItem("Old", "--key", "old")
	odd := f.addItem("a\tb\n\x1b[2J'c'", "--key", "$(two words)")
	f.OK("work", "cancel", "old")
	oddLine := odd.ID.Short() + "\t" + `a\tb\n\x1b[2J'c'`

	wantOffers(t, f.Shell, "work approve ", "ship\tShip it")
	wantOffers(t, f.Shell, "work retry ", "old\tOld")
	wantOffers(t, f.Shell, "work show ", oddLine, "old\tOld", "ship\tShip it")
	wantOffers(t, f.Shell, "work show "+odd.ID.Short()[:6], oddLine)
	wantOffers(t, f.Shell, "work show ship ")
	wantOffers(t, f.Shell, "work cancel ship ", oddLine)
	wantOffers(t, f.Shell, "work add --after sh", "ship\tShip it")
	wantOffers(t, f.Shell, "work ls --queue r", "releases")
	wantOffers(t, f.Shell, "work ls --state ready,r", "ready,running")
	wantOffers(t, f.Shell, "work resolve ship k ", "committed", "absent")
}

func TestCompletionOffersLiveNamesAndWritesNothing(t *testing.T) {
	f := startFleet(t)
	session := f.mesh.Session("alice")
	f.In(session).OK("claim", "take", "docs/a")
	f.OK("expect", "set", "bob", "--succeeds-every", "1d")
	f.OK("schedule", "set", "nightly", "--every", "1d", "--title", "Build")
	f.OK("channel", "join", "ops", "--agent", "alice")
	message := rig.JSON[wire.SendReply](f.Shell, "send", "bob", "hello", "--fyi").Message
	before := len(f.mesh.Facts())

	wantOffers(t, f.Shell, "freeze ", "alice", "bob")
	wantOffers(t, f.Shell, "ls --agent a", "alice")
	wantOffers(t, f.Shell, "expect rm ", "bob")
	wantOffers(t, f.Shell, "kill ", session.ID().Short()+"\talice")
	wantOffers(t, f.Shell, "lease who ", "docs/a\tclaimed by alice")
	wantOffers(t, f.Shell, "schedule pause ", "nightly\tBuild")
	wantOffers(t, f.Shell, "schedule resume ")
	wantOffers(t, f.Shell, "post ", "ops")
	wantOffers(t, f.Shell, "inbox close ", message.ID.Short()+"\toperator: hello")
	wantOffers(t, f.Shell, "mute 1h --kind goal", "goal_stuck")
	wantOffers(t, f.Shell, "freeze --fleet another ")
	elsewhere := f.With("NATS_URL=nats://" + rig.FreeAddr(t))
	wantOffers(t, elsewhere, "freeze ")
	wantOffers(t, elsewhere, "freeze --server "+f.mesh.URL+" a", "alice")
	rig.Same(t, "facts", len(f.mesh.Facts()), before)
}

func TestCompletionOffersNoNameThatAShellWouldTakeForMore(t *testing.T) {
	f := startFleet(t)
	rig.Must(f.mesh.Session("alice").TakeClaims(t.Context(), ".github/é_1.yml",
		"$(date)", "`date`", "a;date", "a|date", "a>b", "a --server b", "a'b", "a!b", "~", "-a", "_activeHelp_"))(t)
	wantOffers(t, f.Shell, "lease who ", ".github/é_1.yml\tclaimed by alice")
}

func TestCompletionOffersRecordsPastAgentsAndWhatCanBeRemoved(t *testing.T) {
	f := startFleet(t)
	session := f.mesh.Session("alice")
	fence := rig.Must(session.Acquire(t.Context(), "deploy"))(t).Fence().String()
	for _, resource := range []string{"deploy/eu/prod", "deploy/eu/test", "deploy/us"} {
		f.In(session).OK("record", "put", resource, "1", "--fence", fence)
	}
	rig.Check(t, session.Close(t.Context()))
	f.addItem("Root", "--key", "root")
	f.addItem("Child", "--parent", "root")
	f.addItem("Busy")
	f.OK("work", "cancel", "root")

	wantOffers(t, f.Shell, "history ", "alice")
	wantOffers(t, f.Shell, "record ls ", "deploy")
	wantOffers(t, f.Shell, "record ls deploy/", "deploy/eu", "deploy/us")
	wantOffers(t, f.Shell, "record get deploy/eu/p", "deploy/eu/prod\twritten by alice")
	wantOffers(t, f.Shell, "record rm deploy/u", "deploy/us\twritten by alice")
	wantOffers(t, f.Shell, "work rm ", "root\tRoot")
	wantOffers(t, f.Shell, "log --item r", "root\tRoot")
	wantOffers(t, f.Shell, "log --type work.done,rec", "work.done,record")
	wantOffers(t, f.Shell, "log --type lease,record.r", "lease,record.removed")
}

func TestCompletionIsBoundedAndStillFindsALateItem(t *testing.T) {
	f := startFleet(t)
	var specs []wire.ItemSpec
	for i := range 1100 {
		specs = append(specs, wire.ItemSpec{Title: "step", Key: fmt.Sprint("step-", i)})
	}
	rig.Must(f.mesh.AddItems(rig.Context(t), wire.Order{}, specs...))(t)
	rig.Until(t, "the most are offered", func() bool { return len(offered(t, f.Shell, "work", "show", "")) == 200 })
	rig.Until(t, "the last is offered", func() bool {
		return slices.Equal(offered(t, f.Shell, "work", "show", "step-1099"), []string{"step-1099\tstep"})
	})
}

func TestCompletionGivesUpOnAServerThatSaysNothing(t *testing.T) {
	rig.Long(t, "it waits for a second")
	t.Parallel()
	silent := rig.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = silent.Close() })
	wantOffers(t, rig.NewShell(t), "work show --timeout 1h --server nats://"+silent.Addr().String()+" ")
}
