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

// startBook gives each agent only its own credential. Four steps of its plan each go wrong in their own way.
const startBook = `
up() {
  : > mesh.log
  muster up --auth --data data --listen "$LISTEN" --http off --interval 1s >>mesh.log 2>&1 & mesh=$!
  until grep -q 'is up' mesh.log; do sleep 0.2; done
}
serve() { muster work serve --creds $1.creds --agent $1 --queue $2 -- sh $3 >>$1.log 2>&1 & echo $! > $1.pid; }
up
for name in lead ann ben cat; do muster creds issue --data data --agent $name --out $name.creds; done
muster creds issue --data data --operator --out operator.creds
export NATS_CREDS=operator.creds
serve lead leads lead.sh
for name in ann ben cat; do serve $name steps step.sh; done
muster work add 'Make a book' --key book --queue leads
`

const killWhoeverDraws = `
worker() {
  muster work show figures --json 2>/dev/null | jq -er '.item | select(.state == "running") | .attempts[-1].agent'
}
until victim=$(worker); do sleep 0.2; done
kill -9 "$(cat $victim.pid)"
`

func TestTeamFinishesItsGoalThroughADeathAStallAFailureACapAndARestart(t *testing.T) {
	rig.Long(t, "it waits for a death and a stall")
	rig.Need(t, "jq", rig.ErrorOf(exec.LookPath("jq")))
	t.Parallel()
	var told rig.Buffer
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(&told, r.Body) // What is missing fails the test.
	}))
	defer webhook.Close()
	dir, address := t.TempDir(), rig.FreeAddr(t)
	rig.Check(t, os.CopyFS(dir, os.DirFS("testdata/book")))
	term := rig.NewShell(t).Dir(dir).With(binary.OnPath(), "LISTEN="+address, "NATS_URL=nats://"+address,
		"MUSTER_WEBHOOK_URL="+webhook.URL, "MUSTER_WEBHOOK_SECRET=whsec_"+strings.Repeat("A", 32)).Terminal()

	term.Paste(startBook)
	term.Paste(killWhoeverDraws)
	rig.Says(t, term.Paste("muster work await links\n"), "links\n")
	rig.Says(t, term.Paste("until muster work await spelling; do sleep 1; done\n"), "good spelling\n")
	rig.Says(t, term.Paste("muster work output spelling --attempt 1\n"), "not found")

	rig.Appears(t, told.String, `"kind":"spend_capped"`)
	rig.Says(t, term.Paste("muster alarms; muster work show research\n"), "spend_capped")
	term.Paste("kill $mesh; wait $mesh; up; muster work edit research --max-spend 100\n")

	rig.Says(t, term.Paste("muster work await book\n"), "a book with figures, good spelling, links, research\n")
	rig.HasLine(t, term.Paste("muster work tree book\n"), "research", "done", "65")
	checkBook(t, connect(t, muster.Config{Server: "nats://" + address, Creds: filepath.Join(dir, "operator.creds")}))
	term.Paste("rm $victim.pid; kill $(cat *.pid) $mesh; wait\n")
}

// checkBook wants each step to have met its trouble, and got past it.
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
