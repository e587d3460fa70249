//go:build linux || darwin

package worker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	utf16 "golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func (f *workdir) list(flags string) []wire.Item {
	f.T.Helper()
	return rig.Decode[wire.Items](f.T, f.ok("muster work ls --json "+flags)).Items
}

func TestEachFlagOfAddReachesTheItem(t *testing.T) {
	f := start(t, longGrace)
	first := f.add("first --key k")
	rig.Same(t, "the id for a key that is there", f.add("again --key k"), first)
	added := rig.Decode[wire.AddReply](t,
		f.ok(`muster work add second --json --body b --queue Q --after k --priority -3 --assignee Ann \
		--delay 1h --gate --review --revision r --attempt-timeout 2m --max-failures 7 --backoff 0 --cost 0`))
	i := f.Show(wire.ItemRef(added.Item.ID)).Item
	rig.Same(t, "the item",
		fmt.Sprintln(i.Title, i.Body, i.Queue, i.After, i.Priority, i.Assignee, i.NotBefore.Sub(i.AddedAt),
			i.WaitingFor, i.Review, i.Revision, i.Timeout.Duration(), i.MaxFailures, int(i.Backoff), i.Cost),
		fmt.Sprintf("second b q [%s] -3 ann 1h0m0s gate true r 2m0s 7 0 0\n", first))
	for _, filter := range []string{"--queue q", "--state waiting,done", "--waiting-for gate", "--agent ann"} {
		if items := f.list(filter); len(items) != 1 || items[0].ID != i.ID {
			t.Errorf("%s lists %v", filter, items)
		}
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	f := start(t, longGrace)
	const clean = `{"title":"café","cost":1,"after":["b"],"assignee":"Ann"}` + "\n" + `{"title":"two"}` + "\n"
	wide, err := utf16.UTF16(utf16.LittleEndian, utf16.UseBOM).NewEncoder().String(clean)
	rig.Check(t, err)
	a, b := f.add("a --key a"), f.add("b --key b")
	for queue, content := range map[string]string{
		"clean": clean, "wide": wide, "unended": strings.TrimSpace(clean),
		"windows": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n \r\n"),
	} {
		f.write("items", content)
		ids := f.ok("muster work add --file - --cost 9 --after a --queue " + queue + " < items")
		items := f.list("--queue " + queue)
		rig.Same(t, "the ids", ids, fmt.Sprintf("%s\n%s", items[0].ID, items[1].ID))
		rig.Same(t, queue, fmt.Sprintln(items[0].Title, items[0].Cost, items[0].After, items[0].Assignee,
			items[1].Title, items[1].Cost, items[1].After),
			fmt.Sprintf("café 1 [%s] ann two 9 [%s]\n", b, a))
	}
}

func TestABadLineIsNamedAndNothingIsAdded(t *testing.T) {
	f := start(t, longGrace)
	for line, c := range map[string]struct {
		code  int
		cause string
	}{
		`{"title":"x","priorty":1}`:      {64, `unknown field "priorty"`},
		`{"title":"x","priority":"1"}`:   {64, "whole number"},
		`{"body":"x"}`:                   {64, "title is required"},
		`[{"title":"x"}]`:                {64, "one item on each line"},
		`{"title":"x"`:                   {64, "not valid JSON"},
		"{\"title\":\"caf\xe9\"}":        {64, "UTF-8"},
		`{"title":"x","key":"k"}`:        {64, "given twice"},
		`{"title":"x","after":["none"]}`: {1, `"none"`},
	} {
		f.write("items", `{"title":"good","key":"k"}`+"\n\n"+line+"\n")
		f.fails(c.code, "muster work add --file items", "items, line 3", c.cause, "nothing was added")
	}
	f.fails(64, "muster work add --file /dev/zero", "32MiB")
	f.write("items", strings.Repeat(`{"title":"x"}`+"\n", wire.MaxImportItems+1))
	f.fails(64, "muster work add --file items", "20000 items")
	rig.Same(t, "items", len(f.list("")), 0)
}

func TestAKeyThatIsNotUTF8IsRefusedHoweverItIsGiven(t *testing.T) {
	f := start(t, longGrace)
	f.fails(64, `muster work add it --key "$(printf 'caf\351')"`, "UTF-8")
	f.fails(64, `muster work show "$(printf 'caf\351')"`, "UTF-8")
	wide := func(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }
	for _, content := range []string{
		"\ufeff" + `{"title":"x","key":"caf` + "\xe9" + `"}`,
		`{"title":"x","key":"caf\udce9"}`,
		"\xff\xfe" + wide(`{"title":"x","key":"caf`) + "\xe9\xdc" + wide(`"}`),
	} {
		f.write("items", content)
		f.fails(64, "muster work add --file items", "items, line 1", "nothing was added")
	}
	rig.Same(t, "items", len(f.list("")), 0)
}

func TestAListHasEveryPage(t *testing.T) {
	f := start(t, longGrace)
	f.write("items", strings.Repeat(`{"title":"x"}`+"\n", wire.MaxListLimit+1))
	f.ok("muster work add --file items")
	rig.Same(t, "items", len(f.list("")), wire.MaxListLimit+1)
}

func TestRetryLiftsARestoresHoldFromEveryItemThoughNobodyReadsItsOutput(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, longGrace)
	f.add("one")
	f.add("two --gate")
	const more = wire.MaxListLimit // They take a second page.
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, slices.Repeat([]wire.ItemSpec{{Title: "more"}}, more)...))(t)
	f.ok("muster backup saved; muster restore saved --data restored")
	address := rig.FreeAddr(t)
	rig.Muster(t, "up", "--http", "off", "--listen", address, "--data", f.dir+"/restored")
	f.URL = "nats://" + address
	rig.Ready(t, rig.Connect(t, f.URL))
	rig.Same(t, "items that are held", len(f.list("--waiting-for operator")), 2+more)
	f.ok("muster work retry --restored | true")
	rig.Same(t, "items that are still held", len(f.list("--waiting-for operator")), 0)
	items := f.list("")
	rig.Same(t, "the items", course(items[0])+", "+course(items[1]), "ready, waiting:gate")
}

func TestNoTextOfAnItemCanActOnATerminal(t *testing.T) {
	f := start(t, longGrace)
	f.write("text", "a\x1b[2J\x1b]0;x\a\r\nforged\t\x7f\u009b\u2028\u202ez")
	const text = `t=$(cat text); `
	f.ok(text + `muster work add "$t" --body "$t" --key "$t" --revision "$t" --max-failures 1`)
	f.drain(text + `muster work note "$t" --evidence "$t" --next "$t"; muster budget spend 1 --key "$t"
		muster effect "$t" -- echo "$t" > /dev/null; muster work wait --monitor "$t" --seen "$t"`)
	outputs := []string{f.ok("muster monitor ls"), f.ok("muster work ls")}
	f.ok(text + `muster work retry "$t"`)
	outputs = append(outputs, f.drain(text+`muster work fail "$t"`))
	f.AwaitAlarm("work_failed")
	for _, command := range []string{`work show "$t"`, `work show "$t" --json`, "log", "alarms"} {
		outputs = append(outputs, f.ok(text+"muster "+command))
	}
	raw := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Bidi_Control) }
	for _, output := range outputs { // Each must show the text, or its silence would pass for safety.
		if !strings.Contains(output, "forged") || strings.Contains(output, "\nforged") ||
			strings.ContainsFunc(output, raw) {
			t.Errorf("the text is missing or raw in %q", output)
		}
	}
}
