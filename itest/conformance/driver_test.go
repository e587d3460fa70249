//go:build unix

package conformance

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/wire"
)

// driver is the test's side of one driver's process.
type driver struct {
	*rig.Process
	run     *run
	name    string
	input   io.Writer
	relay   *proxy.Proxy
	session wire.SessionID
}

// tell gives a command, and does not wait for it.
func (d *driver) tell(words ...any) {
	d.run.t.Helper()
	rig.Must(fmt.Fprintln(d.input, words...))(d.run.t)
}

// begin gives a command, and waits only until the SDK has sent that request for it.
// Here and elsewhere a request is a pattern, whose dots match both in a subject and in a path.
func (d *driver) begin(request string, words ...any) {
	d.run.t.Helper()
	sent := d.relay.Carries(request)
	d.tell(words...)
	rig.Receive(d.run.t, d.name+" sends "+request, sent)
}

// answer waits for the answer to a command, which a scenario gives each driver only once.
func (d *driver) answer(command string) string {
	d.run.t.Helper()
	return d.await("answered " + command)
}

func (d *driver) do(command string, args ...any) string {
	d.run.t.Helper()
	d.tell(append([]any{command}, args...)...)
	return d.answer(command)
}

func (d *driver) open(grace time.Duration) {
	d.run.t.Helper()
	d.session = wire.SessionID(d.do("open", agent, grace.Milliseconds()/missedBeats))
}

// loseBeat cuts the driver's connections, and waits until that has cost it a beat or the answer to one.
func (d *driver) loseBeat(cut func()) {
	t := d.run.t
	t.Helper()
	const beat, answer = agent + ".beat", `"live":true`
	rig.Receive(t, "the beats have a connection", d.relay.Carries(beat))
	swallowed := d.relay.Swallows(beat + "|" + answer)
	cut()
	rig.Receive(t, "a beat is lost", swallowed)
}

// mark records in the journal what the test does to the driver.
func (d *driver) mark(fault string) { rig.Check(d.run.t, d.run.journal.Append(d.name, fault)) }

// said returns the last word of each of the driver's lines that start with those words.
func (d *driver) said(start string) (last []string) {
	for _, line := range d.run.lines() {
		if strings.HasPrefix(line+" ", d.name+" "+start+" ") {
			last = append(last, line[strings.LastIndex(line, " ")+1:])
		}
	}
	return last
}

// await returns the last word of the driver's first line that starts with those words.
func (d *driver) await(start string) string {
	d.run.t.Helper()
	return d.awaitAfter(0, start)
}

func (d *driver) awaitAfter(count int, start string) string {
	t := d.run.t
	t.Helper()
	rig.Until(t, d.name+" has "+start, func() bool {
		select {
		case <-d.Exited():
			t.Fatalf("%s exited before it had %s", d.name, start)
		case <-time.After(40 * time.Millisecond): // Many scenarios read their journals at once.
		}
		return len(d.said(start)) > count
	})
	return d.said(start)[count]
}

// wants waits for a line, whose last word must be one of those.
func (d *driver) wants(start string, words ...string) {
	d.run.t.Helper()
	if got := d.await(start); !slices.Contains(words, got) {
		d.run.t.Fatalf("%s %s: got %s, want one of %v", d.name, start, got, words)
	}
}
