package protocol

import (
	"encoding/json"
	"fmt"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// session is a session as its opening described it, and the requests it can make.
type session struct {
	wire.Session
	f *fleet
}

// quick is the field that makes a session die soon unless it beats.
const quick = `"interval_ms":200`

func seat(name wire.Seat) string { return fmt.Sprintf(`"seat":%q`, name) }

func childOf(parent session) string { return fmt.Sprintf(`"parent":%q`, parent.ID) }

func (f *fleet) opening(agent wire.Agent, fields ...string) call[wire.SessionReply] {
	c := newCall[wire.SessionReply](f, wire.SessionOpen, agent, &wire.OpenRequest{})
	for _, field := range fields {
		c = c.with(field)
	}
	return c
}

func (f *fleet) open(agent wire.Agent, fields ...string) session {
	f.T.Helper()
	return session{f.opening(agent, fields...).ok().Session, f}
}

// stranger returns a session that was never opened.
func (f *fleet) stranger(agent wire.Agent) session {
	return session{wire.Session{ID: nobody, Agent: agent}, f}
}

func (s session) beat() call[wire.BeatReply] {
	return newCall[wire.BeatReply](s.f, wire.Beat, s.Agent, &wire.BeatRequest{Session: s.ID})
}

func (s session) close() call[wire.SessionReply] {
	return newCall[wire.SessionReply](s.f, wire.SessionClose, s.Agent, &wire.CloseRequest{Session: s.ID})
}

func (s session) prompt(to session) call[wire.EdgeReply] {
	return newCall[wire.EdgeReply](s.f, wire.EdgePrompt, s.Agent, &wire.PromptRequest{Session: s.ID, To: to.ID})
}

func (s session) over(resources []wire.Resource) *wire.ResourcesRequest {
	return &wire.ResourcesRequest{Session: s.ID, Resources: resources}
}

func (s session) acquire(resources ...wire.Resource) call[wire.LeaseReply] {
	return newCall[wire.LeaseReply](s.f, wire.LeaseAcquire, s.Agent, s.over(resources))
}

func (s session) hold(resources ...wire.Resource) wire.Lease {
	s.f.T.Helper()
	return s.acquire(resources...).ok().Lease
}

// queue returns once the session is waiting in line.
func (s session) queue(resources ...wire.Resource) pending[wire.LeaseReply] {
	s.f.T.Helper()
	waiting := s.acquire(resources...).wait(wire.MaxWait).send()
	// One connection's requests to one subject are taken in order.
	s.f.stranger(s.Agent).acquire("probe").refused(wire.CodeNotLive)
	return waiting
}

func (s session) cancel(resources ...wire.Resource) call[wire.EmptyReply] {
	return newCall[wire.EmptyReply](s.f, wire.LeaseCancel, s.Agent, s.over(resources))
}

func (s session) release(lease wire.Lease) call[wire.LeaseReply] {
	return newCall[wire.LeaseReply](s.f, wire.LeaseRelease, s.Agent,
		&wire.ReleaseRequest{Session: s.ID, Fence: lease.Fence})
}

func (s session) claim(resources ...wire.Resource) call[wire.ClaimsReply] {
	return newCall[wire.ClaimsReply](s.f, wire.ClaimTake, s.Agent, s.over(resources))
}

func (s session) drop(resources ...wire.Resource) call[wire.ClaimsReply] {
	return newCall[wire.ClaimsReply](s.f, wire.ClaimDrop, s.Agent, s.over(resources))
}

func (s session) put(lease wire.Lease, resource wire.Resource, value string) call[wire.RecordReply] {
	return newCall[wire.RecordReply](s.f, wire.RecordPut, s.Agent,
		&wire.PutRequest{Session: s.ID, Fence: lease.Fence, Resource: resource, Value: json.RawMessage(value)})
}

// now returns the session as the fleet has it now.
func (s session) now() wire.Session {
	s.f.T.Helper()
	return s.f.find(wire.SessionRequest{Session: s.ID}).ok().Session
}

// ends waits for the session to end, which it must for the given reason.
func (s session) ends(reason wire.Reason) wire.Session {
	s.f.T.Helper()
	var ended wire.Session
	rig.Until(s.f.T, "the session ends", func() bool { ended = s.now(); return !ended.Live() })
	rig.SameJSON(s.f.T, "reason", ended.Reason, reason)
	return ended
}

func (f *fleet) snapshot() call[wire.Snapshot] {
	return newCall[wire.Snapshot](f, wire.QuerySnapshot, "", &wire.SnapshotRequest{})
}

func (f *fleet) changes(cursor wire.Cursor) call[wire.Changes] {
	return newCall[wire.Changes](f, wire.QueryChanges, "", &wire.ChangesRequest{Cursor: cursor})
}

func (f *fleet) history(agent wire.Agent) call[wire.History] {
	return newCall[wire.History](f, wire.QueryHistory, "", &wire.HistoryRequest{Agent: agent})
}

func (f *fleet) find(request wire.SessionRequest) call[wire.SessionReply] {
	return newCall[wire.SessionReply](f, wire.QuerySession, "", &request)
}

func (f *fleet) holder(resource wire.Resource) call[wire.Holders] {
	return newCall[wire.Holders](f, wire.QueryHolder, "", &wire.HolderRequest{Resource: resource})
}

func (f *fleet) fence(resource wire.Resource, lease wire.Lease) call[wire.FenceReply] {
	return newCall[wire.FenceReply](f, wire.QueryFence, "", &wire.FenceRequest{Resource: resource, Fence: lease.Fence})
}

func (f *fleet) record(resource wire.Resource) call[wire.RecordReply] {
	return newCall[wire.RecordReply](f, wire.QueryRecord, "", &wire.RecordRequest{Resource: resource})
}

func (f *fleet) alarms() call[wire.Alarms] {
	return newCall[wire.Alarms](f, wire.QueryAlarms, "", &wire.AlarmsRequest{})
}

func (f *fleet) status() call[wire.FleetStatus] {
	return newCall[wire.FleetStatus](f, wire.QueryStatus, "", &wire.StatusRequest{})
}

func (f *fleet) freeze(agent wire.Agent) call[wire.SessionsReply] {
	return newCall[wire.SessionsReply](f, wire.AgentFreeze, "", &wire.FreezeRequest{Agent: agent})
}

func (f *fleet) unfreeze(agent wire.Agent) call[wire.SessionsReply] {
	return newCall[wire.SessionsReply](f, wire.AgentUnfreeze, "", &wire.FreezeRequest{Agent: agent})
}

func (f *fleet) kill(s session) call[wire.SessionsReply] {
	return newCall[wire.SessionsReply](f, wire.SessionKill, "", &wire.KillRequest{Session: s.ID})
}

func (f *fleet) revokeLease(lease wire.Lease) call[wire.LeasesReply] {
	return newCall[wire.LeasesReply](f, wire.LeaseRevoke, "", &wire.RevokeLeaseRequest{Fence: lease.Fence})
}

func (f *fleet) revokeClaim(resource wire.Resource) call[wire.ClaimsReply] {
	return newCall[wire.ClaimsReply](f, wire.ClaimRevoke, "", &wire.RevokeClaimRequest{Resource: resource})
}

func (f *fleet) set(change wire.SettingsChange) call[wire.SettingsReply] {
	return newCall[wire.SettingsReply](f, wire.SettingsSet, "", &wire.SettingsRequest{SettingsChange: change})
}

func (f *fleet) sweep(fence wire.Fence, endings ...wire.Ending) call[wire.SessionsReply] {
	return newCall[wire.SessionsReply](f, wire.Sweep, "", &wire.SweepRequest{Fence: fence, Endings: endings})
}

// sweeperFence waits for a sweeper whose fence is above the given one.
func (f *fleet) sweeperFence(above wire.Fence) (fence wire.Fence) {
	f.T.Helper()
	rig.Until(f.T, "a sweeper holds its role", func() bool {
		fence = f.status().ok().Roles[wire.ServiceSweeper].Fence
		return fence > above
	})
	return fence
}
