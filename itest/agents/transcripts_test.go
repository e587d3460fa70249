//go:build linux

package agents

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/muster/muster/itest/rig"
)

var record = flag.Bool("record", false, "rewrite the transcripts and hook events that other tests replay")

const transcripts = "../../services/muster/internal/coding/preset/testdata/"

// unrecorded finds the lines that have Codex's own instructions, or that name this machine.
var unrecorded = regexp.MustCompile(`(?m)^.*("rawResponseItem/completed".*"role":"(developer|user)"|` +
	`"installationId").*\n`)

// recorded ends the worker's flags. With -record, it adds a program that keeps what the real one prints.
func (w *presetWorker) recorded(name string, flags ...string) []string {
	if !*record {
		return append(flags, "--")
	}
	wrapper := w.home + "/record"
	rig.WriteFile(w.t, wrapper, fmt.Sprintf("#!/bin/sh\n%s \"$@\" | tee \"$0.jsonl\"\n", w.program))
	rig.Check(w.t, os.Chmod(wrapper, 0o700))
	w.t.Cleanup(func() {
		scrub := strings.NewReplacer(w.dir, "/shop", w.outside, "/outside", w.home, "/home", w.url, "http://provider")
		text := scrub.Replace(unrecorded.ReplaceAllString(rig.ReadFile(w.t, wrapper+".jsonl"), ""))
		text = regexp.MustCompile(`/tmp/[\w./-]+|-tmp-[\w-]+`).ReplaceAllString(text, "/scratch")
		rig.WriteFile(w.t, transcripts+w.program+"-"+name+".jsonl", text)
	})
	return append(flags, "--", wrapper)
}
