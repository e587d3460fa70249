//go:build unix

package compat

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// teamsParts are the state that the release would act wrongly on. Each alone must raise the format.
var teamsParts = []part{
	teamsItem("goal", `"goal":true`),
	teamsItem("cap", `"max_spend":5`),
	teamsItem("stall", `"stall_ms":60000`),
	teamsOrder("pause", wire.WorkPause),
	teamsOrder("skip", wire.WorkSkip),
	teamsOrder("edit", wire.WorkEdit, `"priority":1`),
	{name: "child", write: func(f *fleet) { f.add("parent"); f.add("child", `"parent":"parent"`) }},
	{name: "after any", write: func(f *fleet) { f.add("any"); f.add("after", `"after_any":["any"]`) }},
	{name: "queue", write: func(f *fleet) { f.ask(wire.QueueSet, `"queue":"capped","max_running":1`) }},
	{name: "hard budget", write: func(f *fleet) { f.ask(wire.BudgetSet, `"agent":"hard","units":5,"hard":true`) }},
	{name: "schedule", write: func(f *fleet) {
		f.ask(wire.ScheduleSet, `"name":"yearly","every_ms":31536000000,"item":{"title":"yearly"}`)
	}},
	{name: "expectation", write: func(f *fleet) { f.ask(wire.ExpectSet, `"agent":"due","live":1`) }},
	{name: "owned budget", write: func(f *fleet) {
		f.ask(wire.FleetApply, `"owner":"shop","entries":[{"budget":{"agent":"owned","units":5}}]`)
	}},
	{name: "member", write: func(f *fleet) { f.open("joiner").ask(wire.ChannelJoin, `"channel":"joined"`) }},
	{name: "post", write: func(f *fleet) { f.ask(wire.AdminChannelPost, `"channel":"posted","text":"hello"`) }},
	{name: "declared channel", write: func(f *fleet) {
		f.ask(wire.FleetApply, `"owner":"talk","entries":[{"channel":{"name":"declared"}}]`)
	}},
	{name: "mail to the operator", write: func(f *fleet) {
		f.open("pleader").ask(wire.InboxSend, `"to_operator":true,"text":"may I?"`)
	}},
	{name: "stalling session", write: func(f *fleet) { f.open("staller", `"stall_ms":3600000`) }},
	{name: "leases", write: writeRefusedCommit},
	{name: "removed record", write: func(f *fleet) {
		s := f.open("unwriter")
		fence := field("fence", s.ask(wire.LeaseAcquire, `"resources":["teams/record"]`).Lease.Fence)
		s.ask(wire.RecordPut, fence, `"resource":"teams/record","value":1`)
		s.ask(wire.RecordRemove, fence, `"resource":"teams/record"`)
	}},
	teamsLease("slot", `"slots":2`),
	teamsLease("shared", `"shared":true`),
}

func teamsItem(name string, fields ...string) part {
	return part{name: name, write: func(f *fleet) { f.add(name, fields...) }}
}

func teamsLease(name, kind string) part {
	return part{name: name + " lease", write: func(f *fleet) {
		f.open(wire.Agent(name)).ask(wire.LeaseAcquire, `"resources":["teams/`+name+`"]`, kind)
	}}
}

func teamsOrder(name string, endpoint wire.Endpoint, fields ...string) part {
	return part{name: name, write: func(f *fleet) {
		f.add(name)
		f.ask(endpoint, append(fields, field("item", name))...)
	}}
}

// writeRefusedCommit has an item ask for a free resource that a session waits for, together with one that is held.
func writeRefusedCommit(f *fleet) {
	f.open("keeper").ask(wire.LeaseAcquire, `"resources":["teams/held"]`)
	f.add("leasing", `"leases":[{"resource":"teams/free"}]`)
	f.open("waiter").send(wire.LeaseAcquire, `"resources":["teams/free","teams/held"],"wait_ms":1`)
	f.open("leasing").ask(wire.WorkTake, `"queue":"leasing"`)
}

func TestEachStateOfTeamsStopsTheReleaseAndNothingElseDoes(t *testing.T) {
	t.Parallel()
	old := released(t)
	for _, p := range teamsParts {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			url := rig.StartNATS(t, 1, "")[0].URL
			serve(t, today(), "--server", url)
			f := connect(t, url, wire.DefaultFleet, nil)
			standby := serve(t, old, "--server", url)
			rig.Same(t, "format", f.status().Ledger.Format, 1)
			p.write(f)
			stopsAndSaysWhy(t, standby.Process)
			rig.Same(t, "format", f.status().Ledger.Format, 2)
		})
	}
}

func TestReleaseLeavesAFleetWithEveryKindAlone(t *testing.T) {
	t.Parallel()
	old := released(t)
	files := os.DirFS(install(t, today(), slices.Concat(teamsParts, releasedParts, addedParts)).dir)
	holdsEveryKind(t, files, os.DirFS(repository), keptWithoutKeys)
	in := unpack(t, files)
	data := in.path(dataDir)
	for _, remove := range []string{"", "/default.head.json"} { // The stream says so too.
		if remove != "" {
			rig.Check(t, os.Remove(data+remove))
		}
		up := old.start(t, "up", "--http=off", "--listen=127.0.0.1:0", "--data", data)
		stopsAndSaysWhy(t, up)
		rig.Same(t, "it advises a restore", strings.Contains(up.Output(), "muster restore"), false)
		stopsAndSaysWhy(t, old.start(t, "repair", "--data", data))
	}
	stopsAndSaysWhy(t, old.start(t, "restore", in.path(backupFile), "--data", t.TempDir()))
	stopsAndSaysWhy(t, old.start(t, "up", "--http=off", "--listen=127.0.0.1:0", "--data", data,
		"--fleet", string(restoredFleet)))

	f, _ := in.up(today(), wire.DefaultFleet, in.receiver())
	rig.Same(t, "the pause", f.item("pause").Item.BlockedBy, wire.ByPause)
	f.use(slices.Concat(releasedParts, addedParts))
	in.verify(today(), f)
}

func TestReleaseGivesNoPlainLeaseForASlotOrASharedOne(t *testing.T) {
	t.Parallel()
	url := rig.StartNATS(t, 1, "")[0].URL
	serve(t, released(t), "--server", url)
	f := connect(t, url, wire.DefaultFleet, nil)
	for _, kind := range []string{"--slots=2", "--shared"} {
		run := today().start(t, "run", "--server", url, "--agent", "alice", "--lease", "r", kind, "--", "true")
		rig.Same(t, "exit code", run.Exit(), 64)
		rig.Says(t, run.Output(), "too old for slots and shared leases")
	}
	rig.Same(t, "leases", f.status().Counts.Leases, 0)
}

func TestNewerCommandsSayThatTheReleaseIsTooOld(t *testing.T) {
	t.Parallel()
	url := rig.StartNATS(t, 1, "")[0].URL
	serve(t, released(t), "--server", url)
	connect(t, url, wire.DefaultFleet, nil)
	for _, args := range []string{
		"post team hello", "channel ls", "send --operator hello", "inbox ls --operator",
		"history", "record ls", "record rm a", "work rm a",
	} {
		command := today().start(t, append(strings.Fields(args), "--server", url)...)
		rig.Same(t, "exit code of "+args, command.Exit(), 1)
		rig.Says(t, command.Output(), "too old")
	}
}

func TestTodaysLogFiltersWhatTheReleaseServes(t *testing.T) {
	t.Parallel()
	url := rig.StartNATS(t, 1, "")[0].URL
	serve(t, released(t), "--server", url)
	f := connect(t, url, wire.DefaultFleet, nil)
	f.add("early")
	between := time.Now()
	f.add("late")
	for _, filter := range []string{"--item=late", "--since=" + between.Format(time.RFC3339Nano)} {
		log := today().start(t, "log", "--server", url, filter)
		rig.Same(t, "exit code", log.Exit(), 0)
		rig.HasLine(t, log.Output(), "work.added", "late")
		rig.Same(t, "it shows the other", strings.Contains(log.Output(), "early"), false)
	}
}

func TestTodaysWorkRefusesWhatReleasedLeasesCannotStore(t *testing.T) {
	t.Parallel()
	url := rig.StartNATS(t, 1, "")[0].URL
	serve(t, released(t), releasedBut(url, wire.ServiceWork)...)
	serve(t, today(), "--server", url, "work")
	f := connect(t, url, wire.DefaultFleet, nil)
	f.add("plain", `"max_failures":1`)
	f.add("unwanted")
	f.ask(wire.WorkCancel, `"item":"unwanted"`)
	for _, refused := range []reply{
		f.send(wire.WorkRemove, "", `"item":"unwanted"`),
		f.send(wire.AdminWorkAdd, "", `"title":"goal","goal":true`),
		f.send(wire.WorkPause, "", `"item":"plain"`),
		f.send(wire.WorkPause, "", `"queue":"plain"`),
		f.send(wire.AdminSignalSend, "", `"target":"ci"`),
		f.send(wire.ScheduleSet, "", `"name":"daily","cron":"@daily","item":{"title":"daily"}`),
		f.send(wire.ExpectSet, "", `"agent":"due","live":1`),
		f.send(wire.FleetApply, "", `"owner":"shop","entries":[{"budget":{"agent":"owned","units":5}}]`),
	} {
		f.refused(wire.CodeConflict, refused)
		rig.Says(t, refused.Error.Message, "upgrade")
	}
	rig.Same(t, "state", f.attempt("plain").ask(wire.WorkFail, `"exit_code":3`).Item.State, wire.ItemFailed)
}

func TestTodaysInboxRefusesWhatReleasedLeasesCannotStore(t *testing.T) {
	t.Parallel()
	url := rig.StartNATS(t, 1, "")[0].URL
	serve(t, released(t), releasedBut(url, wire.ServiceInbox)...)
	serve(t, today(), "--server", url, "inbox")
	f := connect(t, url, wire.DefaultFleet, nil)
	f.ask(wire.AdminInboxSend, `"to":"bob","text":"plain"`)
	for _, refused := range []reply{
		f.send(wire.AdminChannelJoin, "", `"channel":"team","agent":"bob"`),
		f.send(wire.AdminChannelPost, "", `"channel":"team","text":"hello"`),
		f.send(wire.AdminInboxSend, "", `"to_operator":true,"text":"hello"`),
	} {
		f.refused(wire.CodeConflict, refused)
		rig.Says(t, refused.Error.Message, "upgrade")
	}
}

func TestTodaysListenerGetsMailFromTheReleaseAndChannelsSayThatItIsTooOld(t *testing.T) {
	t.Parallel()
	url := rig.StartNATS(t, 1, "")[0].URL
	serve(t, released(t), "--server", url)
	f := connect(t, url, wire.DefaultFleet, nil)
	listener := today().start(t, "inbox", "listen", "--server", url, "--agent", "bob")
	f.ask(wire.AdminInboxSend, `"to":"bob","text":"a letter"`)
	listener.Await("a letter")
	for _, args := range [][]string{{"post", "team", "hello"}, {"channel", "ls"}, {"send", "--operator", "hello"}} {
		today().start(t, append(args, "--server", url)...).Await("upgrade")
	}
}

// releasedBut returns the arguments with which the release serves all but one service.
func releasedBut(url string, but wire.Service) []string {
	args := []string{"--server", url}
	for _, service := range releasedServices {
		if service != but {
			args = append(args, string(service))
		}
	}
	return args
}
