//go:build unix

package compat

import (
	"slices"
	"testing"
)

// part is one piece of a fleet's state. It keeps to agents, resources and queues of its own.
type part struct {
	name  string
	write func(*fleet)
	// use goes on from what write left, perhaps years later, so it finds everything by name.
	use func(*fleet)
	// ofOneLife is set if a restore ends what use needs.
	ofOneLife bool
	// recent is set if a trim would take what it needs, such as history, so that it is written after one.
	recent bool
}

// releasedParts are in the fixture, so what they write cannot change. Notifications are
// written last and used first, since they count the alarms of all the others.
var releasedParts = []part{
	{name: "backlog", write: writeBacklog, use: useBacklog, recent: true},
	{name: "mute", write: writeMute, use: useMute},
	{name: "receipts", write: writeReceipts, use: useReceipts, ofOneLife: true, recent: true},
	{name: "settings", write: writeSettings, use: useSettings},
	{name: "sessions", write: writeSessions, use: useSessions, ofOneLife: true},
	{name: "lease", write: writeLease, use: useLease, ofOneLife: true},
	{name: "claim", write: writeClaim, use: useClaim},
	{name: "freeze", write: writeFreeze, use: useFreeze, recent: true},
	{name: "bar", write: writeBar, use: useBar, recent: true},
	{name: "alarms", write: writeAlarms, use: useAlarms, recent: true},
	{name: "handoff", write: writeHandoff, use: useHandoff},
	{name: "attempt", write: writeAttempt, use: useAttempt, ofOneLife: true},
	{name: "finished items", write: writeFinished, use: useFinished},
	{name: "gate", write: writeGate, use: useGate},
	{name: "unknown effect", write: writeUnknownEffect, use: useUnknownEffect},
	{name: "monitor", write: writeMonitor, use: useMonitor},
	{name: "delay", write: writeDelay, use: useDelay},
	{name: "budget", write: writeBudget, use: useBudget},
	{name: "mail", write: writeMail, use: useMail},
}

// write writes parts from the last to the first.
func (f *fleet) write(parts []part) {
	for _, p := range slices.Backward(parts) {
		f.subtest("write "+p.name, p.write)
	}
}

func (f *fleet) use(parts []part) {
	for _, p := range parts {
		f.subtest("use "+p.name, p.use)
	}
}

// subtest ends the test too if the step fails, since later steps would only repeat the failure.
func (f *fleet) subtest(name string, step func(*fleet)) {
	if !f.t.Run(name, func(t *testing.T) {
		inner := *f
		inner.t = t
		step(&inner)
	}) {
		f.t.FailNow()
	}
}

func only(parts []part, keep func(part) bool) []part {
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !keep(p) })
}
