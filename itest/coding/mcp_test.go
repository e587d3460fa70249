//go:build linux || darwin

package coding

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
)

func TestServerAnswersWithNoMeshAndLivesAsLongAsItsInput(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	mesh.Stop(t)
	dir, _ := worktrees(t)
	a := startAgent(t, mesh.URL(), dir)
	s := a.mcp("")
	if listed := rig.Must(s.ListTools(t.Context(), nil))(t).Tools; len(listed) != 15 {
		t.Fatalf("it has %d tools", len(listed))
	}
	s.refused("roster", `{}`, "muster up")
	allowed(t, a.edit("a.go"))

	mesh.Restart(t)
	f := rig.Join(t, mesh.URL(), wire.DefaultFleet)
	session := awaitRoster(f, "working")[0]
	s.call("roster", `{}`, "You are agent shop-", session.ID.Short())
	rig.Check(t, s.Close())
	s.expect(0)
	if ended := rig.Must(f.FindSession(t.Context(),
		wire.SessionRequest{Session: session.ID}))(t); ended.Reason != wire.ReasonSignedOut {
		t.Errorf("it ended as %q", ended.Reason)
	}
	f.WantAlarms()
}

func TestServerRenewsAnExpiredSession(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	startAgent(t, f.URL, t.TempDir()).mcp("--agent a --lifetime 1s")
	rig.Eventually(t, "a second session opens", func() error {
		if all := rig.Must(f.History(t.Context(), wire.HistoryRequest{Agent: "a"}))(t).Sessions; len(all) < 2 ||
			all[1].Reason != wire.ReasonExpired {
			return fmt.Errorf("it has had %+v", all)
		}
		return nil
	})
}

func TestOperatorsOrdersAreHonoured(t *testing.T) {
	t.Parallel()
	for order, words := range map[string]string{
		"kill": "operator has stopped", "retire": "operator has stopped", "freeze": "is frozen",
	} {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			f := rig.Start(t)
			a := startAgent(t, f.URL, t.TempDir())
			s := a.mcp("--agent a --interval 1s")
			target := map[bool]string{true: "a", false: string(awaitRoster(f, "idle")[0].ID)}[order == "freeze"]
			a.start("muster "+order+" "+target, "").expect(0)
			s.refused("roster", `{}`, words)
			rig.Says(t, a.edit("a.go"), words)
			awaitRoster(f, "")
			if order == "freeze" {
				a.start("muster unfreeze a", "").expect(0)
				awaitRoster(f, "working")
			}
			f.WantAlarms()
		})
	}
}

func TestWorkGoesFromOneAgentToTheNext(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	a, b := startAgent(t, f.URL, t.TempDir()).mcp("--agent a"), startAgent(t, f.URL, t.TempDir()).mcp("--agent b")
	a.call("work", `{"action":"take","wait_seconds":1}`, "Nothing to take")
	a.refused("work", `{"action":"complete"}`, "you have no item")
	a.refused("work", `{"action":"eat"}`, "eat")
	a.refused("work", `{"action":"add","title":"Ship it","key":"caf\udce9"}`, "key is not valid UTF-8")
	a.refused("leases", `{"action":"acquire","resources":["caf`+"\xe9"+`"]}`, "resources is not valid UTF-8")
	a.call("work", `{"action":"add","title":"Ship it","text":"With care","key":"ship"}`, "ready")
	a.call("work", `{"action":"take"}`, "Ship it", "With care")
	if item := rig.Must(f.Item(t.Context(), "ship"))(t).Item; len(item.Attempts) != 1 {
		t.Errorf("a take that had given up also had it: %+v", item.Attempts)
	}
	a.refused("work", `{"action":"take"}`, "already have")
	a.call("work", `{"action":"note","text":"built","next":"announce","evidence":["tests pass"]}`)
	a.call("effects", `{"action":"begin","key":"deploy"}`, "Do it now")
	a.call("effects", `{"action":"committed","key":"deploy","receipt":"v7"}`)
	rig.Check(t, a.Close())

	b.call("work", `{"action":"take","wait_seconds":45}`, "built", "announce", "tests pass")
	b.call("effects", `{"action":"begin","key":"deploy"}`, "Do not do it again", "v7")
	b.call("work", `{"action":"wait","gate":"May I?"}`, "gate", "attempt is over")
	b.call("work", `{"action":"list"}`, "Ship it")
	rig.Must(f.Approve(t.Context(), wire.ApproveRequest{ItemOrder: wire.ItemOrder{Item: "ship"}}))(t)
	b.call("work", `{"action":"take","wait_seconds":45}`, "Ship it")
	b.call("work", `{"action":"complete","text":"shipped"}`, "done")
	b.call("work", `{"action":"show","item":"ship"}`, "shipped")
	b.call("work", `{"action":"add","title":"Hopeless"}`)
	b.call("work", `{"action":"take"}`, "Hopeless")
	b.call("work", `{"action":"fail","final":true}`, "failed")
}

func TestAgentsTalkAndLongTextComesInParts(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	a := startAgent(t, f.URL, t.TempDir()).mcp("--agent a")
	sent := rig.Must(f.Mail("").Send(t.Context(), wire.Draft{To: "a", Text: strings.Repeat("x", 40_000) + "END"}))(t).
		Message.ID
	a.call("inbox", `{"action":"list"}`, sent.Short())
	if first := a.call("inbox", fmt.Sprintf(`{"action":"read","message":%q}`, sent),
		"offset 24576"); len(first) > 25_000 {
		t.Errorf("it gave %d bytes", len(first))
	}
	a.call("inbox", fmt.Sprintf(`{"action":"read","message":%q,"offset":24576}`, sent), "END")
	a.call("inbox", fmt.Sprintf(`{"action":"reply","message":%q,"text":"seen"}`, sent))
	if reply := rig.Must(f.Mail("").Show(t.Context(), sent.Ref()))(t).Reply; reply == nil || reply.Text != "seen" {
		t.Errorf("the reply is %+v", reply)
	}
	a.call("inbox", `{"action":"send","to":"nobody","text":"hi","wait_seconds":1}`, "Warning", "no reply yet")
}

func TestAnAgentsCredentialIsEnough(t *testing.T) {
	t.Parallel()
	up, creds := rig.StartUp(t, "--auth"), filepath.Join(t.TempDir(), "alice.creds")
	rig.Eventually(t, "the mesh is up", func() error {
		if !strings.Contains(up.Output(), " is up") {
			return fmt.Errorf("it has printed %q", up.Output())
		}
		return nil
	})
	rig.Must(exec.Command(binary.Path(), "creds", "issue", "--data", up.Data, "--agent", "alice", "--out",
		creds).Output())(t)
	a, denied := startAgent(t, up.URL, t.TempDir()), startAgent(t, up.URL, t.TempDir())
	s := a.mcp("--creds " + creds)
	a.hook("SubagentStart", `"agent_id":"1","agent_type":"Explore"`)
	allowed(t, a.edit("a.go"))
	s.call("leases", `{"action":"list"}`, "a.go", "alice")
	s.call("inbox", `{"action":"send","to":"alice","text":"note to self"}`)
	s.call("channels", `{"action":"join","channel":"team"}`)
	s.call("channels", `{"action":"post","channel":"team","text":"to the team"}`)
	s.call("channels_read", `{"action":"read","channel":"team"}`, "to the team")
	s.call("unread", `{}`, "note to self")
	rig.Eventually(t, "the subagent is on the roster", func() error {
		if roster := s.call("roster", `{}`); !strings.Contains(roster, "Explore") {
			return fmt.Errorf("it is %s", roster)
		}
		return nil
	})

	allowed(t, denied.edit("a.go"))
	denied.mcp("").refused("roster", `{}`, "permission denied")
	allowed(t, denied.edit("a.go"))
}
