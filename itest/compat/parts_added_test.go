//go:build unix

package compat

import (
	"bytes"
	"net/http"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// addedParts are the state that the release does not know. Today's code writes them before the
// others, the release serves the fleet for a while, and today's code must then find them usable.
var addedParts = []part{
	{name: "summary of a window", write: writeSummary, use: useSummary},
	{name: "names of a crowded window", write: writeCrowded, use: useCrowded},
	{name: "refused notifications", write: writeRefused, use: useRefused},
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
