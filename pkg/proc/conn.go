//go:build linux || darwin

package proc

import (
	"encoding/gob"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The caller sends one launch and then orders. The guard answers with one
// launched and, if the command started, one Exit. The encoding is gob because
// arguments and the environment need not be valid UTF-8.

type launch struct {
	Args, Env   []string
	Dir         string
	StopTimeout time.Duration
	Deadline    limit
	Caller      identity
}

type launched struct {
	Leader  identity
	Overdue bool
	Refused *StartError
	Failure string // The guard's own trouble, as opposed to the command's.
}

type orderKind int

const (
	orderSignal   orderKind = iota + 1 // Pass Signal on to the command.
	orderJob                           // The caller received Signal, one of jobSignals.
	orderStop                          // Send TERM, and KILL after the stop timeout.
	orderDeadline                      // Replace the deadline.
)

type order struct {
	Kind     orderKind
	Signal   syscall.Signal
	Deadline limit
}

// instant is a reading of a clock that all processes share and that runs while
// the machine sleeps. A duration would be lengthened by every delay on its way
// to the guard, and the wall clock can be stepped. Zero is never.
type instant time.Duration

func now() instant {
	var ts unix.Timespec
	_ = unix.ClockGettime(sharedClock, &ts) // Fails only for an unknown clock.
	return instant(ts.Nano())
}

func (i instant) add(d time.Duration) instant {
	const century = 100 * 365 * 24 * time.Hour // Longer would risk overflow into the past.
	return i + instant(min(d, century))
}

func (i instant) passed() bool { return i != 0 && now() >= i }

// earlier returns whichever comes first.
func earlier(a, b instant) instant {
	if a == 0 || (b != 0 && b < a) {
		return b
	}
	return a
}

// limit is a Deadline on the shared clock.
type limit struct{ Term, Kill instant }

func (d Deadline) limit() limit {
	if d.At.IsZero() {
		return limit{}
	}
	base := now() // Read first: a pause between the two clocks must not lengthen the deadline.
	term := max(base.add(time.Until(d.At)), 1)
	return limit{Term: term, Kill: term.add(d.KillAfter)}
}

// conn is one end of the socket between caller and guard.
type conn struct {
	file *os.File
	in   *gob.Decoder

	mu  sync.Mutex
	out *gob.Encoder
}

func newConn(fd int) *conn {
	file := os.NewFile(uintptr(fd), "guard")
	return &conn{file: file, in: gob.NewDecoder(file), out: gob.NewEncoder(file)}
}

// send drops errors: they mean that the other end is gone, which the reader learns too.
func send[M launch | launched | order | Exit](c *conn, message M) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.out.Encode(message)
}

// receive reports false once the other end is gone. One goroutine may call it at a time.
func receive[M launch | launched | order | Exit](c *conn) (M, bool) {
	var message M
	err := c.in.Decode(&message)
	return message, err == nil
}
