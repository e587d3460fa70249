package fleetfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/pkg/wire"
)

// save writes muster.toml beside a plan, in a new directory that becomes the working one.
func save(t testing.TB, text string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "nightly.jsonl", `{"title":"Build","key":"build"}`+"\n"+`{"title":"Test","after":["build"]}`, 0o644)
	write(t, "muster.toml", text, 0o644)
	return "muster.toml"
}

func write(t testing.TB, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustRead(t testing.TB, path string) *File {
	t.Helper()
	file, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func same[Value any](t *testing.T, got, want Value) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}
}

func entriesOf(file *File) string {
	var lines []string
	for _, entry := range file.Declaration.Entries {
		encoded, _ := wire.Marshal(entry)
		lines = append(lines, string(encoded))
	}
	return strings.Join(lines, "\n")
}

func TestEveryKeyReachesItsFieldHoweverItsTableIsWritten(t *testing.T) {
	file := mustRead(t, "testdata/full.toml")
	dir := filepath.Dir(file.Path)
	same(t, filepath.IsAbs(dir), true)
	same(t, file.Declaration.Owner, "full")
	const stop = 10 * time.Second
	same(t, file.Agents, []Agent{
		{Name: "off", Command: []string{"true"}, Queue: "builds", Dir: dir, StopTimeout: stop, Restart: true},
		{Name: "optional", Command: []string{"true"}, Replicas: 1, Dir: dir, StopTimeout: stop, Restart: true},
		{
			Name: "reader", Command: []string{"cat"}, Listen: true, Replicas: 1, Dir: dir, StopTimeout: stop,
			Env: map[string]string{"LEVEL": ""}, Lease: []wire.Resource{"a", "b"}, Shared: true, Restart: true,
		},
		{
			Name: "writer", Command: []string{"./write.sh", "--part", "{replica}"}, Replicas: 2,
			Dir: dir + "/trees/{replica}", Creds: "/etc/muster/writer-{replica}.creds",
			Env:   map[string]string{"LEVEL": "debug", "NOTES": "part {replica}\nof two"},
			Lease: []wire.Resource{"parts/{replica}"}, Slots: 3, Stall: 90 * time.Second, Hosts: []string{"one", "two"},
		},
	})
	same(t, entriesOf(file), `{"queue":{"name":"builds","max_running":16}}
{"schedule":{"name":"tidy","item":{"title":"tidy","body":"one\ntwo","queue":"builds","priority":-2,`+
		`"assignee":"writer","after":["setup"],`+
		`"leases":[{"resource":"db","slots":2},{"resource":"cache","shared":true}],"delay_ms":2000,`+
		`"timeout_ms":60000,"max_failures":2,"backoff_ms":0},"every_ms":86400000,"overlap":"queue","missed":"none"}}
{"schedule":{"name":"release","item":{"title":"Release","goal":true,"max_spend":50,"gate":true},"plan":[`+
		`{"title":"Build","key":"build","leases":[{"resource":"src"}],"stall_ms":600000},`+
		`{"title":"Test","after":["build"],"leases":[{"resource":"src"}],"stall_ms":600000}],`+
		`"cron":"@weekly","overlap":"skip","missed":"latest"}}
{"expectation":{"agent":"writer","live":2,"succeeds_every_ms":86400000,"grace_ms":0}}
{"budget":{"agent":"writer","units":1000,"window_ms":3600000,"hard":true}}
{"budget":{"agent":"reader","units":1000}}
{"expectation":{"agent":"reader","live":1}}`)
}

func TestFileAsWindowsSavesItReadsLikeACleanOne(t *testing.T) {
	text := sample(t, "full.toml")
	path := save(t, text)
	clean := mustRead(t, path)
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, saved := range []string{crlf, "\ufeff" + text, "\ufeff" + crlf, wide, strings.TrimSpace(text)} {
		write(t, path, saved, 0o644)
		file := mustRead(t, path)
		same(t, entriesOf(file), entriesOf(clean))
		same(t, file.Agents, clean.Agents)
		same(t, file.entryPlaces, clean.entryPlaces)
	}
}

func TestReplicaHasItsNumberEverywhereAndLeavesTheAgentAlone(t *testing.T) {
	agent := mustRead(t, "testdata/full.toml").Agents[3]
	replica := agent.Replica(7)
	same(t, replica.Command, []string{"./write.sh", "--part", "7"})
	same(t, filepath.Base(replica.Dir), "7")
	same(t, replica.Creds, "/etc/muster/writer-7.creds")
	same(t, replica.Env["NOTES"], "part 7\nof two")
	same(t, replica.Lease, []wire.Resource{"parts/7"})
	same(t, agent, mustRead(t, "testdata/full.toml").Agents[3])
}

func TestRefusalOfAnEntryGetsItsLineAndKeepsItsCode(t *testing.T) {
	file := mustRead(t, "testdata/full.toml")
	refusal := wire.Errorf(wire.CodeConflict, "it is taken")
	for index, want := range map[int]string{
		1: "testdata/full.toml:40: schedule.Tidy: it is taken",
		6: "testdata/full.toml:25: agent.reader: it is taken",
		7: "it is taken",
	} {
		same[error](t, file.Locate(wire.AtIndex(index, refusal)),
			&wire.Error{Code: wire.CodeConflict, Message: want, Index: &index})
	}
	same[error](t, file.Locate(refusal), refusal)
	same(t, file.Locate(nil), nil)
}

func TestStarterIsNamedAfterAnyDirectory(t *testing.T) {
	long := strings.Repeat("x", 70)
	for dir, want := range map[string]wire.Owner{
		"/src/Shop": "shop", "/src/.My App (2)": "my-app-2", "/": "fleet", "/日本": "fleet",
		"/" + long: wire.Owner(long[:64]),
	} {
		same(t, mustRead(t, save(t, Starter(filepath.Join(dir, "muster.toml")))).Declaration.Owner, want)
	}
}

func BenchmarkRead10000SchedulesAndExpectations(b *testing.B) {
	var text strings.Builder
	text.WriteString("name = \"big\"\n")
	for i := range 10_000 {
		fmt.Fprintf(&text, "[schedule.job-%d]\ncron = \"%d 2 * * *\"\nzone = \"Europe/Berlin\"\nqueue = \"jobs\"\n"+
			"timeout = \"1h\"\n[expect.job-%[1]d]\nsucceeds_every = \"1d\"\ngrace = \"5m\"\n", i, i%60)
	}
	path := save(b, text.String())
	for b.Loop() {
		if entries := len(mustRead(b, path).Declaration.Entries); entries != 20_000 {
			b.Fatalf("read %d entries", entries)
		}
	}
}
