//go:build unix

package compat

import (
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// add adds an item whose title, key and queue are all name.
func (f *fleet) add(name string, fields ...string) {
	f.ask(wire.AdminWorkAdd, append(fields, field("title", name), field("key", name), field("queue", name))...)
}

func (f *fleet) item(name string) reply { return f.ask(wire.QueryItem, field("item", name)) }

// take has a new session of an agent called name take the item of that name.
func (f *fleet) take(name string) (session, reply) {
	f.t.Helper()
	s := f.open(wire.Agent(name))
	taken := s.ask(wire.WorkTake, field("queue", name), `"wait_ms":1000`)
	rig.Same(f.t, "the item taken", taken.Item.Key, name)
	return s.at(taken.Item.ID, taken.Attempt.Fence), taken
}

func (f *fleet) attempt(name string) session {
	f.t.Helper()
	attempt, _ := f.take(name)
	return attempt
}

func (s session) complete() {
	s.f.t.Helper()
	rig.Same(s.f.t, "state", s.ask(wire.WorkComplete, `"result":"it works"`).Item.State, wire.ItemDone)
}

const itemBody = "Mend the greeting.\n\tIt says \"héllo\"."

func writeHandoff(f *fleet) {
	f.add("mend", field("body", itemBody), `"priority":7,"assignee":"mend","timeout_ms":3600000,"max_failures":9`)
	attempt := f.attempt("mend")
	attempt.ask(wire.WorkNote, `"progress":"half way","evidence":["a test fails"],"revision":"r1","next":"mend it"`)
	attempt.ask(wire.EffectBegin, `"key":"branch","intent":"push a branch"`)
	attempt.ask(wire.EffectSettle, `"key":"branch","state":"committed","receipt":"pushed"`)
	attempt.ask(wire.WorkRelease, `"note":"out of time"`)
}

func useHandoff(f *fleet) {
	attempt, taken := f.take("mend")
	rig.Same(f.t, "body", taken.Item.Body, itemBody)
	rig.Same(f.t, "next step", taken.Handoff.Next, "mend it")
	rig.Same(f.t, "the fence is higher", taken.Attempt.Fence > taken.Item.Attempts[0].Fence, true)
	effect := attempt.ask(wire.EffectBegin, `"key":"branch","intent":"push a branch"`).Effect
	rig.Same(f.t, "receipt", effect.Receipt, "pushed")
	attempt.complete()
}

func writeAttempt(f *fleet) {
	f.add("build")
	f.add("ship", `"after":["build"]`)
	f.attempt("build").ask(wire.EffectBegin, `"key":"upload"`)
}

func useAttempt(f *fleet) {
	item := f.item("build").Item
	rig.Same(f.t, "state", item.State, wire.ItemRunning)
	rig.Same(f.t, "its dependant waits for", f.item("ship").Item.WaitingFor, wire.ForPrerequisites)
	attempt := f.resume("build").at(item.ID, item.Current().Fence)
	attempt.ask(wire.EffectSettle, `"key":"upload","state":"committed"`)
	attempt.complete()
	f.attempt("ship").complete()
}

func writeFinished(f *fleet) {
	for _, name := range []string{"done", "failed", "cancelled"} {
		f.add(name)
	}
	f.attempt("done").complete()
	f.attempt("failed").ask(wire.WorkFail, `"final":true,"note":"no such file"`)
	f.ask(wire.WorkCancel, `"item":"cancelled","by":"ann","note":"not needed"`)
}

func useFinished(f *fleet) {
	again := f.ask(wire.AdminWorkAdd, `"title":"again","key":"done"`).Item
	rig.Same(f.t, "what its key finds", again.Result, "it works")
	for _, name := range []string{"failed", "cancelled"} {
		rig.Same(f.t, "state", string(f.item(name).Item.State), name)
		f.ask(wire.WorkRetry, field("item", name))
		f.attempt(name).complete()
	}
}

func writeGate(f *fleet) {
	f.add("gated", `"gate":true,"review":true,"revision":"r1"`)
	f.ask(wire.WorkApprove, `"item":"gated","by":"ann"`)
	f.attempt("gated").ask(wire.WorkWait, `"gate":"Deliver it?","revision":"r2"`)
}

func useGate(f *fleet) {
	f.refused(wire.CodeConflict, f.send(wire.WorkApprove, "", `"item":"gated","revision":"r1"`))
	f.ask(wire.WorkApprove, `"item":"gated","revision":"r2"`)
	rig.Same(f.t, "it waits for", f.attempt("gated").ask(wire.WorkComplete).Item.WaitingFor, wire.ForGate)
	rig.Same(f.t, "state after review", f.ask(wire.WorkApprove, `"item":"gated"`).Item.State, wire.ItemDone)
}

func writeUnknownEffect(f *fleet) {
	f.add("pay")
	attempt := f.attempt("pay")
	attempt.ask(wire.EffectBegin, `"key":"transfer","intent":"send 5"`)
	f.ask(wire.SessionKill, field("session", attempt.ID))
	rig.Until(f.t, "the attempt is lost", func() bool { return f.item("pay").Item.State == wire.ItemReady })
	f.attempt("pay").ask(wire.WorkWait, `"effect":true`)
}

func useUnknownEffect(f *fleet) {
	rig.Same(f.t, "it waits for", f.item("pay").Item.WaitingFor, wire.ForEffect)
	f.ask(wire.EffectResolve, `"item":"pay","key":"transfer","state":"committed","receipt":"sent"`)
	attempt := f.attempt("pay")
	rig.Same(f.t, "receipt", attempt.ask(wire.EffectBegin, `"key":"transfer","intent":"send 5"`).Effect.Receipt, "sent")
	attempt.complete()
}

func writeMonitor(f *fleet) {
	f.add("watch")
	f.attempt("watch").ask(wire.WorkWait, `"monitor":{"target":"ci/7","seen":"pending","interval_ms":100}`)
	rig.Until(f.t, "the monitor is due", func() bool { return f.item("watch").Monitor.Unattended })
}

func useMonitor(f *fleet) {
	observer := f.open("observer")
	monitor := observer.ask(wire.MonitorTake, `"queue":"watch","wait_ms":1000`).Monitor
	rig.Same(f.t, "target", monitor.Target, "ci/7")
	observer.at(monitor.Item, monitor.Observer.Fence).ask(wire.MonitorReport, `"observation":"passed"`)
	attempt, taken := f.take("watch")
	rig.Same(f.t, "the monitor's state", taken.Monitor.State, wire.MonitorChanged)
	attempt.complete()
}

func writeDelay(f *fleet) { f.add("later", `"delay_ms":3600000`) }

func useDelay(f *fleet) {
	rig.Same(f.t, "it waits for", f.item("later").Item.WaitingFor, wire.ForTime)
	f.ask(wire.WorkRetry, `"item":"later"`)
	f.attempt("later").complete()
}

func writeBudget(f *fleet) {
	f.ask(wire.BudgetSet, `"agent":"spender","units":100`)
	f.open("spender").ask(wire.BudgetSpend, `"key":"setup","units":50`)
	f.add("spender")
	attempt := f.attempt("spender")
	attempt.ask(wire.BudgetSpend, `"key":"tokens","units":35`)
	attempt.ask(wire.WorkRelease)
}

func useBudget(f *fleet) {
	rig.Same(f.t, "spent", f.open("spender").ask(wire.BudgetSpend, `"key":"setup","units":50`).Budget.Spent, 85)
	attempt := f.attempt("spender")
	rig.Same(f.t, "spent", attempt.ask(wire.BudgetSpend, `"key":"tokens","units":35`).Budget.Spent, 85)
	rig.Same(f.t, "level", attempt.ask(wire.BudgetSpend, `"key":"more","units":15`).Budget.Level, wire.BudgetExhausted)
}
