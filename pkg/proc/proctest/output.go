//go:build linux || darwin

package proctest

import (
	"os"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"
)

// Patience is how long any wait may take on a busy machine.
const Patience = 20 * time.Second

// Output is what some processes have printed.
type Output struct {
	t   testing.TB
	eof chan struct{}

	mu   sync.Mutex
	text []byte
	seen int // Expect has consumed this much.
}

// Pipe returns a file for processes to print to. The caller closes it once they have it.
func Pipe(t testing.TB) (*Output, *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return collect(t, r), w
}

func collect(t testing.TB, from *os.File) *Output {
	o := &Output{t: t, eof: make(chan struct{})}
	go func() {
		defer close(o.eof)
		chunk := make([]byte, 4096)
		for {
			n, err := from.Read(chunk)
			o.mu.Lock()
			o.text = append(o.text, chunk[:n]...)
			o.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return o
}

// String returns everything printed so far.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}

// Expect waits for a regular expression to match after the previous match, and
// returns its last group, or all of it if it has none.
func (o *Output) Expect(pattern string) string {
	o.t.Helper()
	re := regexp.MustCompile(pattern)
	var match string
	o.await(strconv.Quote(pattern), func() bool {
		o.mu.Lock()
		defer o.mu.Unlock()
		rest := o.text[o.seen:]
		at := re.FindSubmatchIndex(rest)
		if at != nil {
			match, o.seen = string(rest[at[len(at)-2]:at[len(at)-1]]), o.seen+at[1]
		}
		return at != nil
	})
	return match
}

// ExpectNumber waits for a line that ends in "name=N", and returns N.
func (o *Output) ExpectNumber(name string) int {
	o.t.Helper()
	n, err := strconv.Atoi(o.Expect(name + `=(\d+)\r?\n`))
	must(o.t, err)
	return n
}

// ExpectEOF waits until no process has the output open. Children inherit it, so
// this shows that a whole tree has ended, with no ids to go stale.
func (o *Output) ExpectEOF() {
	o.t.Helper()
	o.await("every process to end", func() bool { return closed(o.eof) })
}

func (o *Output) await(what string, done func() bool) {
	o.t.Helper()
	if !poll(done) {
		o.t.Fatalf("gave up waiting for %s; output:\n%s", what, o)
	}
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !poll(done) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func poll(done func() bool) bool {
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > Patience {
			return false
		}
	}
	return true
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
