//go:build linux || darwin

package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// standIn makes ./claude a script, beside copies of what the real one printed in some runs.
func standIn(t *testing.T, script string, runs ...string) *workdir {
	t.Helper()
	rig.Long(t, "it runs workers")
	f := start(t, longGrace)
	for _, run := range runs {
		f.write(run, rig.ReadFile(t, "../../services/muster/internal/coding/preset/testdata/claude-"+run+".jsonl"))
	}
	f.write("claude", "#!/bin/sh\n"+script+"\n")
	rig.Check(t, os.Chmod(filepath.Join(f.dir, "claude"), 0o700))
	return f
}

func (f *workdir) servePreset(flags string) *rig.Process {
	return rig.Command(f.T, f.script("exec muster work serve --agent w --preset claude "+flags+" -- ./claude")...)
}

func TestPresetTakesNothingUntilTheReset(t *testing.T) {
	f := standIn(t, "if [ -e began ]; then cat done; exit; fi; touch began\n"+
		"until [ -e reset ]; do sleep 0.05; done; cat limited; exit 1", "limited", "done")
	id := f.add("Try")
	f.servePreset("")
	f.reaches(id, "running")
	reset := time.Unix(time.Now().Unix()+6, 0)
	f.write("limited", regexp.MustCompile(`"resetsAt":\d+`).
		ReplaceAllString(f.read("limited"), fmt.Sprint(`"resetsAt":`, reset.Unix())))
	f.write("reset", "")
	item := f.reaches(id, "done after released completed").Item
	if began := item.Attempts[1].StartedAt; began.Before(reset) {
		t.Errorf("it was taken again at %v, before the reset at %v", began, reset)
	}
	rig.Same(t, "the spend", item.Attempts[1].Spent, 440)
	rig.Same(t, "the result", item.Result, "The cart is empty.")
}

func TestPresetCountsARestAsIdleness(t *testing.T) {
	f := standIn(t, "cat throttled; exit 1", "throttled")
	id := f.add("Try")
	f.servePreset("--idle 0").Exits(0)
	rig.Says(t, f.reaches(id, "ready after released").Item.Attempts[0].Note, "claude is rate-limited until")
}

func TestPresetThatIsSignedOutRaisesAgentBlocked(t *testing.T) {
	f := standIn(t, "cat locked; exit 1", "locked")
	f.ok("muster settings --patience 1s")
	id := f.add("Try")
	f.servePreset("")
	f.AwaitAlarm(wire.AlarmAgentBlocked)
	rig.Says(t, f.ok("muster alarms --json"), "claude needs a person", "401")
	f.reaches(id, "ready after released")
}

func TestPresetCarriesALongItemAndCutsALongAnswer(t *testing.T) {
	f := standIn(t, "cat done; cat > prompt", "done") // It prints more than a pipe holds before it reads.
	long := strings.Repeat(`é\u0000`, 30_000)
	f.write("done", strings.ReplaceAll(f.read("done"), "The cart is empty.", long))
	f.write("body", strings.Repeat("b", 100_000))
	id := f.add(`Try --body "$(cat body)"`)
	f.servePreset("--idle 0 --no-output").Exits(0)
	result := f.reaches(id, "done after completed").Item.Result
	if !strings.HasPrefix(result, "é\x00é") || !strings.HasSuffix(result, "…") {
		t.Errorf("the result is %q", result)
	}
}

func TestPresetThatDiesFailsItsAttemptAndPaysForIt(t *testing.T) {
	f := standIn(t, `sed '/"message_start"/q' done; exit 3`, "done")
	id := f.add("Try --max-failures 1")
	f.servePreset("--idle 0").Exits(0)
	attempt := f.reaches(id, "failed after failed").Item.Attempts[0]
	rig.Says(t, attempt.Note, "exited with 3 before its answer")
	rig.Same(t, "the spend", attempt.Spent, 101)
}

func TestPresetsTokensAfterItsAttemptCountAgainstItsBudget(t *testing.T) {
	f := standIn(t, "muster work wait --for 1h; cat done", "done")
	f.ok("muster budget set w 1000")
	id := f.add("Try")
	f.servePreset("--limit 1").Exits(0)
	f.reaches(id, "waiting:time after waited")
	rig.Says(t, f.ok("muster budget show w --json"), `"spent":440`)
}

func TestPresetMistakesAreToldAtTheStart(t *testing.T) {
	f := standIn(t, "exit 0")
	const serve = "muster work serve --agent w --idle 0 "
	f.fails(64, serve+"--preset other", "claude or codex")
	f.fails(64, serve+"--preset codex -- codex exec", `not "exec"`)
	f.fails(127, `m=$(command -v muster); PATH=/nowhere "$m" work serve --agent w --preset codex`, "codex", "not found")
	f.fails(0, serve+"-- ./claude -p", "warning", "--preset claude")
}
