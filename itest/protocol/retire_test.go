package protocol

import (
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func init() { tours = append(tours, tourRetire) }

func tourRetire(f *fleet) {
	s := f.open("retiree")
	f.retire(wire.RetireRequest{Agent: s.Agent}).with(`"by":"me","note":"why"`).ok()
	s.close().ok()
}

func (f *fleet) retire(request wire.RetireRequest) call[wire.SessionsReply] {
	return newCall[wire.SessionsReply](f, wire.SessionRetire, "", &request)
}

func follows(s session) string { return fmt.Sprintf(`"follows":%d`, s.Serial) }

func TestRetiredSessionIsToldAtOnceAndInEveryBeatAndStaysLive(t *testing.T) {
	t.Parallel()
	f := start(t)
	s, sibling := f.open("alice"), f.open("alice")
	lease := s.hold("a")
	told := rig.Must(f.Conn.SubscribeSync("muster.default.agent.alice.session.retiring." + string(s.ID)))(t)
	order := f.retire(wire.RetireRequest{Session: s.ID}).with(`"by":"ops","note":"moving"`).id("once")
	asked := order.ok().Sessions
	rig.SameJSON(t, "sessions asked", len(asked), 1)
	rig.SameJSON(t, "the pushed retirement",
		rig.Decode[wire.Retirement](t, rig.Next(t, told).Data), *asked[0].Retiring)

	f.restart()
	cursor := f.cursor()
	rig.SameJSON(t, "a repeat", order.ok().Sessions, asked)
	f.wantNothingSince(cursor)
	rig.SameJSON(t, "the beat's retirement", s.beat().ok().Retiring, asked[0].Retiring)
	rig.SameJSON(t, "the sibling's", sibling.beat().ok().Retiring, nil)
	s.put(lease, "a", `1`).ok()
	ended := s.close().ok().Session
	rig.SameJSON(t, "the ending", []string{string(ended.Reason), ended.EndedBy, ended.EndNote},
		[]string{"signed_out", "ops", "moving"})

	rig.SameJSON(t, "the reason", f.opening("alice", follows(s)).refused(wire.CodeNotLive).Reason, wire.ReasonSignedOut)
	f.open("alice", follows(sibling))
}

func TestRetiringAnAgentBarsSuccessorsButNotAFreshStart(t *testing.T) {
	t.Parallel()
	f := start(t)
	old := f.open("alice")
	rig.SameJSON(t, "killed by a freeze", f.freeze("alice").ok().Sessions[0].Frozen, true)
	rig.SameJSON(t, "sessions asked", len(f.retire(wire.RetireRequest{Agent: "alice"}).ok().Sessions), 0)
	f.opening("alice", follows(old)).refused(wire.CodeNotLive)
	f.unfreeze("alice").ok()
	f.opening("alice", follows(old)).refused(wire.CodeNotLive)

	fresh := f.open("alice")
	rig.SameJSON(t, "killed by a freeze", f.kill(fresh).ok().Sessions[0].Frozen, false)
	f.open("alice", follows(fresh))
}

func TestRetiringAnEndedSessionReachesItsSeat(t *testing.T) {
	t.Parallel()
	f := start(t)
	old, seatless := f.open("alice", seat("main")), f.open("alice")
	old.close().ok()
	seatless.close().ok()
	f.retire(wire.RetireRequest{Session: old.ID}).refused(wire.CodeNotLive)
	next := f.open("alice", seat("main"))
	f.open("alice")
	f.retire(wire.RetireRequest{Session: seatless.ID}).refused(wire.CodeNotLive)
	rig.SameJSON(t, "the session asked", f.retire(wire.RetireRequest{Session: old.ID}).ok().Sessions[0].ID, next.ID)

	f.retire(wire.RetireRequest{Agent: "nobody"}).refused(wire.CodeNotFound)
	f.retire(wire.RetireRequest{}).refused(wire.CodeInvalid)
	f.retire(wire.RetireRequest{Agent: "alice", Session: next.ID}).refused(wire.CodeInvalid)
}

func TestRepeatedFailureIsRecordedWithNoAlarm(t *testing.T) {
	t.Parallel()
	f := start(t)
	rig.SameJSON(t, "the exit code",
		f.open("alice").close().with(`"exit_code":3,"repeated":true`).ok().Session.ExitCode, new(3))
	rig.SameJSON(t, "alarms", len(f.alarms().ok().Alarms), 0)
}
