//go:build unix

package compat

import (
	"slices"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func writeSettings(f *fleet) {
	f.ask(wire.SettingsSet, `"missed_beats":4,"alarm_dedupe_ms":3600000,"edge_window_ms":3600000`)
	f.ask(wire.SettingsSet, `"agent_quotas":{"claims":2}`)
}

func useSettings(f *fleet) {
	s := f.open("hoarder")
	rig.Same(f.t, "grace", s.Grace.Duration(), 4*time.Hour)
	f.refused(wire.CodeFull, s.send(wire.ClaimTake, `"resources":["x","y","z"]`))
}

func writeSessions(f *fleet) {
	alice := f.open("alice", `"seat":"desk","title":"ship it","labels":{"team":"web"}`)
	bob := f.open("bob", field("parent", alice.ID))
	alice.ask(wire.Beat, `"status":"working","note":"café <b>"`)
	alice.ask(wire.EdgePrompt, field("to", bob.ID))
	f.ask(wire.SessionRetire, `"agent":"bob","by":"ann","note":"time to go"`)
	rig.Until(f.t, "the status and both edges show", func() bool {
		seen := f.ask(wire.QuerySnapshot, `"agent":"alice"`)
		return len(seen.Edges) == 2 && seen.Sessions[0].Status == wire.StatusWorking
	})
}

func useSessions(f *fleet) {
	alice, bob := f.resume("alice"), f.resume("bob")
	rig.Same(f.t, "who has the seat", f.ask(wire.QuerySession, `"agent":"alice","seat":"desk"`).Session.ID, alice.ID)
	rig.Same(f.t, "alice is live", alice.ask(wire.Beat).Live, true)
	rig.Same(f.t, "bob is retiring", bob.ask(wire.Beat).Retiring != nil, true)
	rig.Same(f.t, "sessions in the tree", len(f.ask(wire.SessionKill, alice.fields, `"tree":true`).Sessions), 2)
	rig.Until(f.t, "their edges go", func() bool {
		return len(f.ask(wire.QuerySnapshot, `"agent":"alice"`).Edges) == 0
	})
}

func writeLease(f *fleet) {
	s := f.open("deployer")
	fence := field("fence", s.ask(wire.LeaseAcquire, `"resources":["deploy"]`).Lease.Fence)
	s.ask(wire.RecordPut, fence, `"resource":"deploy/prod","value":"v1"`)
	s.ask(wire.RecordPut, fence, `"resource":"deploy/prod","value":{"tag":"v2"}`)
}

func useLease(f *fleet) {
	holder, rival := f.resume("deployer"), f.open("rival")
	old := f.ask(wire.QueryRecord, `"resource":"deploy/prod"`).Record.Fence
	f.refused(wire.CodeHeld, rival.send(wire.LeaseAcquire, `"resources":["deploy/prod"]`))
	rig.Same(f.t, "fences lost", len(holder.ask(wire.Beat, field("fences", []wire.Fence{old})).Lost), 0)
	holder.ask(wire.RecordPut, field("fence", old), `"resource":"deploy/prod","value":"v3","if_version":2`)
	holder.ask(wire.LeaseRelease, field("fence", old))
	next := rival.ask(wire.LeaseAcquire, `"resources":["deploy"]`).Lease.Fence
	rig.Same(f.t, "the next fence is higher", next > old, true)
}

func writeClaim(f *fleet) {
	s := f.open("writer")
	s.ask(wire.ClaimTake, `"resources":["docs"]`)
	s.ask(wire.SessionClose, `"exit_code":0,"note":"back tomorrow"`)
}

func useClaim(f *fleet) {
	editor := f.open("editor")
	f.refused(wire.CodeClaimed, editor.send(wire.ClaimTake, `"resources":["docs/intro"]`))
	f.open("writer").ask(wire.ClaimDrop, `"resources":["docs"]`)
	editor.ask(wire.ClaimTake, `"resources":["docs/intro"]`)
}

func writeFreeze(f *fleet) {
	f.open("mallory")
	f.ask(wire.AgentFreeze, `"agent":"mallory","by":"ann","note":"runaway spend"`)
}

func useFreeze(f *fleet) {
	f.refused(wire.CodeFrozen, f.send(wire.SessionOpen, "mallory"))
	f.ask(wire.AgentUnfreeze, `"agent":"mallory"`)
	rig.Same(f.t, "identity", f.open("mallory").AgentID, f.resume("mallory").AgentID)
}

func writeBar(f *fleet) {
	f.ask(wire.SessionKill, f.open("looper").fields, `"tree":true,"by":"ann"`)
}

func useBar(f *fleet) {
	f.refused(wire.CodeFrozen, f.send(wire.SessionOpen, "offshoot", field("parent", f.resume("looper").ID)))
}

// crash ends a new session of the agent with a failure, which raises an alarm.
func (f *fleet) crash(agent wire.Agent) {
	f.open(agent).ask(wire.SessionClose, `"exit_code":3,"note":"oops"`)
}

// fallSilent has a new session of the agent abandoned, which takes presence, the sweeper and leases together.
func (f *fleet) fallSilent(agent wire.Agent) {
	f.accepted(f.send(wire.SessionOpen, agent, `"interval_ms":200`))
	rig.Until(f.t, "the silent session is abandoned", func() bool { return len(f.alarmsOf(agent)) == 1 })
}

func (f *fleet) alarmsOf(agent wire.Agent) []wire.Alarm {
	return slices.DeleteFunc(f.ask(wire.QueryAlarms).Alarms, func(a wire.Alarm) bool { return a.Agent != agent })
}

func writeAlarms(f *fleet) {
	f.crash("crasher")
	f.crash("crasher")
	f.fallSilent("sleeper")
}

func useAlarms(f *fleet) {
	f.crash("crasher")
	rig.Same(f.t, "alarms in the window", len(f.alarmsOf("crasher")), 1)
	rig.Same(f.t, "sessions in the history", len(f.history("crasher")), 3)
}

const (
	repeatedAdd  = `"request_id":"add","title":"added once","queue":"receipts"`
	repeatedSend = `"request_id":"send","to":"repeater","text":"sent once"`
	repeatedDrop = `"request_id":"drop","resources":["late"]`
)

func writeReceipts(f *fleet) {
	s := f.open("repeater")
	s.ask(wire.WorkAdd, repeatedAdd)
	s.ask(wire.InboxSend, repeatedSend)
	s.ask(wire.ClaimDrop, repeatedDrop) // It changes nothing, and neither may a late copy.
	s.ask(wire.ClaimTake, `"resources":["late"]`)
}

func useReceipts(f *fleet) {
	s := f.resume("repeater")
	s.ask(wire.WorkAdd, repeatedAdd)
	s.ask(wire.InboxSend, repeatedSend)
	s.ask(wire.ClaimDrop, repeatedDrop)
	rig.Same(f.t, "items", len(f.ask(wire.QueryItems, `"queue":"receipts"`).Items), 1)
	rig.Same(f.t, "messages", len(f.ask(wire.AdminInboxList, `"to":"repeater"`).Messages), 1)
	f.refused(wire.CodeClaimed, f.open("latecomer").send(wire.ClaimTake, `"resources":["late"]`))
}
