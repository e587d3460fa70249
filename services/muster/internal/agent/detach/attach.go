//go:build linux || darwin

package detach

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
	"github.com/muster/muster/services/muster/internal/ansi"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

const (
	// answerWithin is how old a query may be for the terminal to be shown it.
	// Later, the command has given up, and would take the answer for typing.
	answerWithin = time.Second
	// partingFor bounds each wait for a peer that is not reading, once the viewer is closing.
	partingFor = time.Second
)

var errDetached = errors.New("detached")

// view is the viewer's end of a connection.
type view struct {
	conn *net.UnixConn
	// interactive is set if both input and output are a terminal, which then answers queries.
	interactive bool
	inputs      chan input

	mu      sync.Mutex // Held while writing to the terminal.
	modes   ansi.Modes
	midLine bool
	parted  bool
}

// Attach shows a run on this process's terminal, and passes on what is typed. It
// ends with exit code 0 after the key, or when the run does.
func Attach(run *runs.Run, key Key) error {
	conn, err := run.Dial()
	if err != nil {
		return fmt.Errorf("reach the supervisor of %s: %w", run.Agent, err)
	}
	defer func() { _ = conn.Close() }()
	// The queue lets the key through even when the command has stopped reading a long paste.
	v := &view{
		conn: conn, interactive: term.IsTerminal(syscall.Stdin) &&
			term.IsTerminal(syscall.Stdout), inputs: make(chan input, 1024),
	}
	if term.IsTerminal(syscall.Stdin) {
		logpipe.Say("attached to %s; detach with %v", run.Agent, key)
	}
	if err = v.show(key); errors.Is(err, errDetached) {
		logpipe.Say("detached; %s carries on", run.Agent)
		return nil
	}
	return err
}

// show leaves the terminal as it found it, however it ends.
func (v *view) show(key Key) error {
	signals, resized := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(signals, append(proc.Signals(), syscall.SIGPIPE)...)
	signal.Notify(resized, syscall.SIGWINCH, syscall.SIGCONT)
	settings, _ := term.MakeRaw(syscall.Stdin) // Nil without a terminal.
	if settings != nil {
		defer func() { _ = term.Restore(syscall.Stdin, settings) }()
	}
	defer v.part()

	ended := make(chan error, 3)
	v.inputs <- input{}
	go func() { ended <- v.receive() }()
	go v.send(ended)
	go v.readKeys(key, ended)
	for {
		select {
		case err := <-ended:
			return err
		case sig := <-signals:
			return exit.Error{Code: 128 + exit.Code(sig.(syscall.Signal))}
		case sig := <-resized:
			if sig == syscall.SIGCONT {
				_, _ = term.MakeRaw(syscall.Stdin) // A shell puts back its own settings when its job stops.
			}
			select {
			case v.inputs <- input{}:
			default: // Those that are waiting will carry the new size.
			}
		}
	}
}

// readKeys sends nothing when the input ends: that would be the end of the command's too.
func (v *view) readKeys(key Key, ended chan<- error) {
	for {
		buffer := make([]byte, 4096)
		n, err := os.Stdin.Read(buffer)
		keys, detach := key.cut(buffer[:n])
		if len(keys) > 0 {
			v.inputs <- input{Keys: keys}
		}
		if detach {
			v.inputs <- input{last: true}
			time.Sleep(partingFor) // What was typed before it may yet be sent.
			ended <- errDetached
		}
		if err != nil || detach {
			return
		}
	}
}

func (v *view) send(ended chan<- error) {
	encoder := gob.NewEncoder(v.conn)
	for in := range v.inputs {
		if in.last {
			ended <- errDetached
			return
		}
		if size, err := pty.GetsizeFull(os.Stdin); err == nil && v.interactive {
			in.Size = *size
		}
		_ = encoder.Encode(in) // If the supervisor is gone, receive says why.
	}
}

func (v *view) receive() error {
	for decoder, first := gob.NewDecoder(v.conn), true; ; first = false {
		var out output
		if decoder.Decode(&out) != nil {
			return errors.New("the run's supervisor is gone; see its last output with: muster logs")
		}
		if out.Dismissed {
			return errDetached
		}
		if out.Over {
			if v.modes.FullScreen() { // The output has said it, but on a screen that is about to vanish.
				return exit.Error{Code: exit.OK, Err: errors.New(out.Ending)}
			}
			return nil
		}
		if err := v.write(out, first); err != nil {
			return err
		}
	}
}

func (v *view) write(out output, first bool) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	data := out.Data
	switch {
	case v.parted:
		return nil
	case !v.interactive:
		data = ansi.Drawing(data)
	case out.Fresh && !first:
		data = append(v.modes.Undo(), data...)
	case !out.Fresh && time.Since(out.Asked) > answerWithin:
		data = ansi.Muted(data)
	}
	v.modes.Follow(data)
	if len(data) > 0 {
		v.midLine = data[len(data)-1] != '\n'
	}
	_, err := os.Stdout.Write(data)
	return err
}

// part undoes what the output did to the terminal, unless that has stopped taking any.
func (v *view) part() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		v.mu.Lock()
		defer v.mu.Unlock()
		v.parted = true
		if term.IsTerminal(syscall.Stdout) {
			undo := v.modes.Undo()
			if v.midLine {
				undo = append(undo, "\r\n"...)
			}
			_, _ = os.Stdout.Write(undo)
		}
	}()
	select {
	case <-done:
	case <-time.After(partingFor):
	}
}
