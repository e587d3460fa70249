//go:build unix

package compat

import (
	"bytes"
	"net/http"
	"slices"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// addedParts are the state that the release does not know. Today's code writes them before the
// others, the release serves the fleet for a while, and today's code must then find them usable. None raises the
// format.
var addedParts = []part{
	{name: "summary of a window", write: writeSummary, use: useSummary},
	{name: "names of a crowded window", write: writeCrowded, use: useCrowded},
	{name: "refused notifications", write: writeRefused, use: useRefused},
	{name: "standing alarms", write: writeStanding, use: useStanding},
	{name: "signal", write: writeSignal, use: useSignal},
	{name: "a lead's cancellation", write: writeLeadsCancellation, use: useLeadsCancellation},
	{name: "removed item", write: writeRemovedItem, use: useRemovedItem},
}

func writeSummary(f *fleet) {
	f.crash("flapper")
	f.crash("flapper")
	f.ask(wire.SettingsSet, `"alarm_dedupe_ms":1`)
	rig.Until(f.t, "the window is summed up", func() bool {
		return bytes.Contains(f.ask(wire.QueryAlarms).raw, []byte(`"summarized_at"`))
	})
	f.ask(wire.SettingsSet, `"alarm_dedupe_ms":3600000`)
}

func useSummary(f *fleet) {
	rig.Same(f.t, "alarms, of which a summary is none", len(f.alarmsOf("flapper")), 1)
}

func writeCrowded(f *fleet) {
	for range 12 {
		f.crash("crowded")
	}
}

func useCrowded(f *fleet) {
	f.crash("crowded")
	rig.Same(f.t, "alarms in its window", len(f.alarmsOf("crowded")), 1)
}

var refusedAgents = []wire.Agent{"refused-first", "refused-next"}

// writeRefused leaves one notification waiting behind another.
func writeRefused(f *fleet) {
	f.webhook.answer(http.StatusBadRequest)
	for _, agent := range refusedAgents {
		f.crash(agent)
		rig.Until(f.t, "its notification is refused", func() bool { return f.webhook.wasOffered(agent) })
	}
	f.webhook.answer(http.StatusServiceUnavailable)
}

func useRefused(f *fleet) {
	for _, agent := range refusedAgents {
		rig.Until(f.t, "the webhook is told", func() bool { return f.webhook.wasToldOf(agent) })
	}
}

// writeStanding leaves one alarm standing and one cleared, of the same agent and kind.
func writeStanding(f *fleet) {
	for _, name := range []string{"unblocked", "blocked"} {
		f.open("stander", field("seat", name)).ask(wire.Beat, `"status":"blocked"`)
	}
	f.ask(wire.SettingsSet, `"patience_ms":100`)
	rig.Until(f.t, "both are raised", func() bool { return len(f.alarmsOf("stander")) == 2 })
	f.ask(wire.SettingsSet, `"patience_ms":3600000`)
	f.resume("stander").ask(wire.SessionClose)
	rig.Until(f.t, "one is cleared", func() bool {
		alarms := f.alarmsOf("stander")
		return !alarms[1].ClearedAt.Equal(alarms[0].ClearedAt)
	})
}

func useStanding(f *fleet) {
	f.ask(wire.SessionKill, field("session", f.history("stander")[0].ID))
	rig.Until(f.t, "the other is cleared", func() bool {
		return slices.ContainsFunc(f.alarmsOf("stander"), func(alarm wire.Alarm) bool {
			return alarm.Session == f.history("stander")[0].ID && !alarm.ClearedAt.IsZero()
		})
	})
}

func writeSignal(f *fleet) { f.ask(wire.AdminSignalSend, `"target":"kept","observation":"green"`) }

func useSignal(f *fleet) {
	f.add("signalled")
	f.attempt("signalled").ask(wire.WorkWait, `"monitor":{"target":"kept","seen":"running"}`)
	rig.Same(f.t, "state", f.item("signalled").Item.State, wire.ItemReady)
}

func writeLeadsCancellation(f *fleet) {
	lead := f.open("canceller")
	lead.ask(wire.WorkAdd, `"title":"dropped","key":"dropped","queue":"dropped"`)
	lead.ask(wire.AgentWorkCancel, `"item":"dropped"`)
}

func useLeadsCancellation(f *fleet) {
	rig.Same(f.t, "state", f.open("canceller").ask(wire.AgentWorkRetry, `"item":"dropped"`).Item.State, wire.ItemReady)
}

func writeRemovedItem(f *fleet) {
	f.add("removed")
	f.ask(wire.WorkCancel, `"item":"removed"`)
	f.ask(wire.WorkRemove, `"item":"removed"`)
}

func useRemovedItem(f *fleet) {
	f.add("removed")
	rig.Same(f.t, "state of a new item with its key", f.item("removed").Item.State, wire.ItemReady)
}
