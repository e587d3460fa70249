//go:build unix

package secure

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestTeamFinishesItsGoalAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it waits for a death and a stall")
	rig.Need(t, "jq", rig.ErrorOf(exec.LookPath("jq")))
	t.Parallel()
	var told rig.Buffer
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(&told, r.Body) // What is missing fails the test.
	}))
	defer webhook.Close()
	dir, address := t.TempDir(), rig.FreeAddr(t)
	term := rig.NewShell(t).Dir(dir).With(binary.OnPath(), "MUSTER_WEBHOOK_URL="+webhook.URL,
		"MUSTER_WEBHOOK_SECRET=whsec_"+strings.Repeat("A", 32)).Terminal()
	guide := strings.ReplaceAll(string(rig.Must(os.ReadFile("../../docs/goals.md"))(t)), "127.0.0.1:4222", address)

	checked := 0
	for _, block := range rig.ShellBlocks(guide) {
		if strings.Contains(block, "muster alarms") {
			rig.Appears(t, told.String, `"kind":"spend_capped"`)
		}
		switch printed := term.Paste(block); {
		case strings.Contains(block, "work output spelling"):
			rig.Says(t, printed, "links\n", "good spelling\n", "not found")
			checked++
		case strings.Contains(block, "work tree"):
			t.Log(printed)
			rig.Says(t, printed, "a book with figures, good spelling, links, research\n")
			rig.HasLine(t, printed, "research", "done", "65")
			config := muster.Config{Server: "nats://" + address, Creds: filepath.Join(dir, "operator.creds")}
			checkBook(t, connect(t, config))
			checked++
		}
	}
	rig.Same(t, "blocks whose output was checked", checked, 2)
}

// checkBook wants each thing that the guide tells of to have happened.
func checkBook(t *testing.T, client *muster.Client) {
	item := func(ref wire.ItemRef) wire.Item { return rig.Must(client.Item(rig.Context(t), ref))(t).Item }
	for ref, story := range map[wire.ItemRef]string{
		"book": "waited: \nwaited: \n", "figures": "lost: its session ended as abandoned",
		"spelling": "failed: the command exited with 127", "links": "timed_out: it stalled",
		"research": "reached its cap of 50",
	} {
		var attempts strings.Builder
		for _, attempt := range item(ref).Attempts {
			fmt.Fprintf(&attempts, "%s: %s\n", attempt.Outcome, attempt.Note)
		}
		rig.Says(t, attempts.String(), story)
	}
	rig.Same(t, "failures at the cap", item("research").Failures, 0)
	rig.Same(t, "a result made of an input", item("ending").Result, "ending from outline")
	intro, ending, figures := item("intro").Attempts[0], item("ending").Attempts[0], item("figures").Attempts[0]
	rig.Same(t, "the ending began during the intro", ending.StartedAt.Before(intro.EndedAt), false)
	rig.Same(t, "a later step went ahead of it", figures.StartedAt.Before(ending.StartedAt), true)

	tree := rig.Must(client.Tree(rig.Context(t), wire.TreeRequest{Item: "book"}))(t)
	for _, step := range tree.Items[1:] {
		if step.State != wire.ItemDone || step.Time == 0 || step.Spent == 0 {
			t.Errorf("the tree shows %+v", step)
		}
	}
	rig.Same(t, "steps, and their spend", []int{len(tree.Items) - 1, int(tree.Totals.Spent)}, []int{8, 8*5 + 60})
}
