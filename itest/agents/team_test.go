//go:build linux

package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// unattended lets Codex use Muster's tools with nobody there to approve.
const unattended = `mcp_servers.muster.default_tools_approval_mode="approve"`

// starter writes a script that starts a worker of this user's as a detached run, in the session of whoever calls it.
func (u *user) starter(dir string, agent wire.Agent, command string) string {
	return "sh " + rig.WriteFile(u.t, u.home+"/start.sh", fmt.Sprintf(
		`cd '%s' && exec env -i '%s' MUSTER_AGENT="$MUSTER_AGENT" MUSTER_SESSION="$MUSTER_SESSION" `+
			`muster run --detach --agent %s -- %s`, dir, strings.Join(u.env, "' '"), agent, command))
}

func TestALeadAndTwoWorkersFinishAGoal(t *testing.T) {
	f, trees := start(t), repository(t, "cart", "pay")
	lead, codex, claude := newUser(f, t, trees...), newUser(f, t, trees...), newUser(f, t, trees...)
	lead.setUp(trees[0], "claude", "--leases", "worktree")
	codex.setUp(trees[1], "codex", "--leases", "worktree")
	claude.setUp(trees[2], "claude", "--leases", "worktree")
	for _, agent := range []string{"lead", "cart", "pay"} {
		f.Shell().OK("channel", "join", "team", "--agent", agent)
	}

	// The lead splits the goal, and starts its workers.
	desk := lead.open(trees[0], "muster", "run", "--agent", "lead", "--",
		"claude", "--permission-mode", "default", "--allowedTools", "mcp__muster,Bash")
	desk.shows(claudeReady)
	lead.prompt(desk, "Build the checkout").muster("work", `{"action":"add","title":"Checkout","key":"checkout",`+
		`"items":[{"title":"Cart","key":"cart","queue":"cart"},{"title":"Payment","key":"pay","queue":"pay"}]}`)
	lead.asked("Added 2 of 2").shell(codex.starter(trees[1], "cart", "codex -c '"+unattended+"'"))
	lead.asked("Started cart").shell(claude.starter(trees[2], "pay",
		"claude --permission-mode acceptEdits --allowedTools mcp__muster,Bash"))
	leading := lead.asked("Started pay")
	pay := awaitRoster(f, "lead:working cart:idle pay:idle")[2]

	// A mention wakes the idle Codex, and leaves its draft alone.
	viewer := codex.open(trees[1], "muster", "attach", "cart")
	viewer.shows(codexReady)
	viewer.draft("half a thought")
	leading.muster("channels", `{"action":"post","channel":"team","text":"@cart take your part"}`)
	leading = lead.asked("Posted")
	r := codex.asked(`agent "lead"`)
	r.showsAsData("@cart take your part")
	r.muster("work", `{"action":"take","queue":"cart"}`)
	codex.asked("is yours").write("cart.go", "package shop")
	codex.asked().muster("work", `{"action":"complete","text":"cart.go"}`)
	codex.asked("attempt is over").say("The cart is built.")
	viewer.shows("The cart is built.")
	viewer.shows("› half a thought")
	rig.Same(t, "the cart", rig.ReadFile(t, trees[1]+"/cart.go"), "package shop\n")

	// With its viewer closed it answers a message, and the next viewer has the same thread.
	viewer.press("C-u")
	viewer.enter("/quit")
	viewer.exits(0)
	question := rig.Must(f.Mail("").Send(t.Context(), wire.Draft{To: "cart", Text: "Where is the cart?"}))(t).Message.ID
	r = codex.asked("Where is the cart?")
	r.showsAsData("@cart take your part")
	r.muster("inbox", fmt.Sprintf(`{"action":"reply","message":%q,"text":"In cart.go"}`, question))
	codex.asked("answered").say("I have answered.")
	rig.Same(t, "the reply", rig.Must(f.Mail("").Await(rig.Context(t), question.Ref()))(t).Reply.Text, "In cart.go")
	viewer = codex.open(trees[1], "muster", "attach", "cart")
	viewer.shows("The cart is built.")
	viewer.shows("I have answered.")

	// The other worker is woken too, with the post that was not for it.
	window := claude.open(trees[2], "muster", "attach", "pay")
	window.shows("accept edits")
	window.draft("another thought")
	leading.muster("channels", `{"action":"post","channel":"team","text":"@pay take yours"}`)
	leading = lead.asked("Posted")
	r = claude.asked("@pay take yours", "@cart take your part")
	r.showsAsData("@pay take yours")
	r.muster("work", `{"action":"take","queue":"pay"}`)
	claude.asked("is yours").muster("work", `{"action":"note","text":"cards only so far"}`)
	claude.asked("Noted").write(trees[2]+"/pay.go", "package shop")
	r = claude.asked("pay.go")
	window.shows("another thought")

	// The lead kills it in the middle of its turn, and its item goes to the first.
	leading.muster("lead", fmt.Sprintf(`{"action":"kill","session":%q}`, pay.ID.Short()))
	leading = lead.asked(pay.ID.Short())
	r.write(trees[2]+"/late.go", "package shop")
	window.exits(0)
	unwritten(t, trees[2]+"/late.go")
	leading.muster("inbox", `{"action":"send","to":"cart","text":"Take over the payment","fyi":true}`)
	leading = lead.asked("Sent")
	codex.asked("Take over the payment").muster("work", `{"action":"take","queue":"pay","wait_seconds":30}`)
	codex.asked("cards only so far").muster("work", `{"action":"complete","text":"paid"}`)
	codex.asked("attempt is over").say("That is all.")
	leading.muster("work_read", `{"action":"await","item":"checkout","wait_seconds":30}`)
	lead.asked("done").say("The checkout is built.")
	desk.shows("The checkout is built.")
	rig.Same(t, "the goal", f.Show("checkout").Item.State, wire.ItemDone)
	awaitRoster(f, "lead:idle cart:idle")
	awaitLeases(f, 0)
}
