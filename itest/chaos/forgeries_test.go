//go:build unix

package chaos_test

import (
	"slices"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// forgeries are for the checkers of sessions, leases and records. Like all,
// they alter only what every run is sure to have.
var forgeries = map[string][]forgery{
	"P1_SessionsEndOnce": {
		{"a second ending", "not live", func(d doctor) { d.commit(*d.fact(wire.FactSessionEnded)) }},
		{"a lease freed a frame late", "outlives", func(d doctor) {
			released := d.fact(wire.FactLeaseReleased, of("deserter"))
			d.commit(*released)
			erase(released)
		}},
		{"two reasons", "was told", func(d doctor) {
			d.refusal(wire.CodeNotLive, by("outliver")).Reason = wire.ReasonKilled
		}},
	},
	"P2_BeatsNeverExtend": {
		{"a moved expiry", "moves the expiry", func(d doctor) {
			s := d.fact(wire.FactSessionEnded, endedAs(wire.ReasonExpired)).Session
			s.ExpiresAt = s.ExpiresAt.Add(time.Millisecond)
		}},
		{"a live beat after expiry", "after its expiry", func(d doctor) {
			d.beat(d.fact(wire.FactSessionEnded, endedAs(wire.ReasonExpired)), -time.Second)
		}},
		{"a revival", "revived", func(d doctor) {
			succeed(d.repeat(*d.refusal(wire.CodeNotLive, func(c *check.Call) bool {
				return c.Agent == "outliver" && c.Resource != ""
			})))
		}},
	},
	"P3_GraceIsFixedAtOpen": {
		{"a grace that was set", "a grace of", func(d doctor) { d.fact(wire.FactSessionOpened).Session.Grace++ }},
		{"a grace that changed", "a grace of", func(d doctor) { d.fact(wire.FactSessionEnded).Session.Grace++ }},
		{"an early ending", "within its grace", func(d doctor) {
			f := d.fact(wire.FactSessionEnded, of("deserter"))
			f.At = f.Session.StartedAt.Add(f.Session.Grace.Duration() / 2)
		}},
	},
	"P4_OutagesEndNobody": {
		{"an ignored beat", "can have listened", func(d doctor) {
			d.beat(d.fact(wire.FactSessionEnded, of("deserter")), wire.MinInterval)
		}},
		{"an outage counted as silence", "can have listened", func(d doctor) {
			f := d.fact(wire.FactSessionEnded, of("deserter"))
			silence := check.Span{From: f.Session.StartedAt.Sub(d.Start), To: f.At.Sub(d.Start)}
			d.Faults = append(d.Faults, check.Fault{Span: silence, Harm: check.Pause, Target: check.EveryCopy})
		}},
		{"a dead session kept alive", "never ended", func(d doctor) {
			erase(d.fact(wire.FactSessionEnded, of("deserter")))
		}},
	},
	"P4_PartitionsSpareTheMajority": {
		{"a resident abandoned", "could reach the majority", func(d doctor) {
			d.fact(wire.FactSessionEnded, of("roamer")).Session.Reason = wire.ReasonAbandoned
		}},
	},
	"P5_OnlyTheSweeperSweeps": {
		{"another's sweep", "without a sweeper", func(d doctor) {
			d.fact(wire.FactSessionEnded, endedAs(wire.ReasonExpired)).By = wire.ServicePresence
		}},
		{"an old fence accepted", "not refused", func(d doctor) {
			succeed(d.refusal(wire.CodeStaleFence, func(c *check.Call) bool {
				return c.Endpoint == wire.Sweep && c.Fence > 1
			}))
		}},
		{"an old fence refused but obeyed", "was applied", func(d doctor) {
			probe := d.refusal(wire.CodeStaleFence, func(c *check.Call) bool {
				return c.Endpoint == wire.Sweep && c.Fence > 1
			})
			f := d.fact(wire.FactSessionEnded, func(f *check.Fact) bool { return f.Actor == probe.Session })
			f.Session.Reason, f.By = wire.ReasonAbandoned, wire.ServiceSweeper
			d.commit(*f) // At the end, where the role is sure to be held.
			erase(f)
		}},
	},
	"P6_OneAlarmPerWindow": {
		{"a second alarm", "after the last alarm", func(d doctor) {
			d.fact(wire.FactAlarmSuppressed).Type = wire.FactAlarmRaised
		}},
		{"a missing alarm", "has no alarm", func(d doctor) { erase(d.fact(wire.FactAlarmRaised)) }},
		{"a suppressed ending", "follows no ending", func(d doctor) {
			d.commit(*d.fact(wire.FactAlarmSuppressed, of("warden")))
		}},
		{"a forgotten count", "suppressed, not", func(d doctor) {
			d.fact(wire.FactAlarmRaised,
				func(f *check.Fact) bool { return f.Alarm.Suppressed > 0 }).Alarm.Suppressed = 0
		}},
	},
	"P6_HeldBackIsTold": {
		{"no summary", "never told", func(d doctor) { erase(d.fact(wire.FactAlarmSummarized)) }},
		{"a second summary", "does not sum up", func(d doctor) { d.follow(d.fact(wire.FactAlarmSummarized)) }},
		{"an early summary", "has not ended", func(d doctor) {
			d.follow(d.fact(wire.FactAlarmSuppressed)).Type = wire.FactAlarmSummarized
		}},
	},
	"P7_OneHolderAtATime": {
		{"a lease beneath another", "overlaps", func(d doctor) {
			d.commit(check.Fact{
				Type: wire.FactLeaseGranted, Lease: &wire.Lease{
					Fence: wire.MaxFence - 1, Session: "a", Resources: []wire.Resource{"src"},
				},
			})
			d.commit(check.Fact{
				Type: wire.FactLeaseGranted, Lease: &wire.Lease{
					Fence: wire.MaxFence, Session: "b", Resources: []wire.Resource{"src/a"},
				},
			})
		}},
		{"a fence used twice", "grants fence", func(d doctor) { d.commit(*d.fact(wire.FactLeaseGranted)) }},
		{"a write under a freed lease", "without lease", func(d doctor) { d.commit(*d.fact(wire.FactRecordPut)) }},
		{"a removal under a freed lease", "without lease", func(d doctor) {
			removal := *d.fact(wire.FactRecordPut)
			removal.Type = wire.FactRecordRemoved
			d.commit(removal)
		}},
	},
	"P8_ActionsCarryIdentity": {
		{"an unlabelled write", "no known identity", func(d doctor) { d.fact(wire.FactRecordPut).AgentID = "" }},
		{"an ended session's grant", "no live session", func(d doctor) {
			d.commit(*d.fact(wire.FactLeaseGranted, of("deserter")))
		}},
		{"an impostor", "was let use", func(d doctor) { succeed(d.refusal(wire.CodeNotLive, by("impostor"))) }},
	},
	"P9_AcknowledgedIsKept": {
		{"a lost write", "lacks what was acknowledged", func(d doctor) {
			d.repeat(*d.call(wire.RecordPut, "")).Reply.Record.Version += 1 << 20
		}},
		{"a lost tail", "lacks what was acknowledged", func(d doctor) { d.Frames = d.Frames[:len(d.Frames)/2] }},
		{"a lost frame", "stands where", func(d doctor) { d.Frames = slices.Delete(d.Frames, 5, 6) }},
		{"a new life", "belongs to life", func(d doctor) { d.Frames[len(d.Frames)-1].Life = "another" }},
	},
	"P10_ViewsAreCurrentOrStale": {
		{"a missed fact", "not the ledger's next", func(d doctor) {
			view := &d.Views[slices.IndexFunc(d.Views, func(v check.View) bool { return len(v.Facts) > 0 })]
			view.Facts = view.Facts[1:]
		}},
		{"an old view passed off as current", "not marked stale", func(d doctor) {
			d.Views = slices.Insert(d.Views, 0, check.View{Span: d.Views[len(d.Views)-1].Span})
		}},
	},
	"P11_BeatsAppendNothing": {
		{"one frame", "took the ledger", func(d doctor) { d.Spells[len(d.Spells)-1].After++ }},
	},
	"P12_TighteningGoesFirst": {
		{"a shed kill", "was shed", func(d doctor) { d.call(wire.SessionKill, "").Code = wire.CodeOverloaded }},
		{"a kill that waits its turn", "waited for every write", func(d doctor) {
			d.Floods[len(d.Floods)-1].Overtaken = 0
		}},
	},
	"NoUpdateIsLost": {
		{"a stale write accepted", "was lost", func(d doctor) {
			succeed(d.repeat(*d.call(wire.RecordPut, "", on("builds"))))
		}},
		{"a counter set back", "ends at", func(d doctor) {
			*d.call(wire.QueryRecord, "", on("deploys")).Reply.Record = wire.Record{Value: []byte("0")}
		}},
	},
	"SessionsAreLinearizable": {
		{"a session closed twice", "not linearizable", func(d doctor) {
			d.repeat(*d.call(wire.SessionClose, "", by("worker-0")))
		}},
		{"a session that nobody asked for", "not linearizable", func(d doctor) {
			d.commit(check.Fact{
				Type: wire.FactSessionOpened, At: d.Start, Agent: "ghost", Session: &wire.Session{ID: "ghost"},
			})
		}},
		{"a frozen agent's open", "not linearizable", func(d doctor) {
			d.repeat(*d.call(wire.SessionOpen, "")).Agent = "bystander"
		}},
	},
	"LeasesAreLinearizable": {
		{"two holders", "not linearizable", func(d doctor) {
			for i, resource := range []wire.Resource{"src", "src/a"} {
				c := d.repeat(check.Call{
					Endpoint: wire.LeaseAcquire, Session: wire.SessionID(resource), Resource: resource,
				})
				c.Reply.Lease = &wire.Lease{Fence: wire.MaxFence - 1 + wire.Fence(i)}
			}
		}},
		{"a write under a freed lease", "not linearizable", func(d doctor) {
			d.repeat(*d.call(wire.RecordPut, "", on("builds")))
		}},
	},
	"RecordsAreLinearizable": {
		{"a read of the past", "not linearizable", func(d doctor) {
			d.repeat(check.Call{Endpoint: wire.QueryRecord, Resource: "builds", Code: wire.CodeNotFound})
		}},
		{"two writes of one version", "not linearizable", func(d doctor) { d.repeat(*d.call(wire.RecordPut, "")) }},
	},
}
