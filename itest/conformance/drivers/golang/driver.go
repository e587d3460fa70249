// Package golang is the conformance driver of pkg/muster. Package conformance describes its commands.
package golang

import (
	"bufio"
	"context"
	"errors"
	"log"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/muster/muster/itest/conformance/journal"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Flaw makes the driver wrong on purpose, so that a test can see the suite catch it.
type Flaw string

// The flaws.
const (
	// IgnoresDeadline heeds a loss only once the mesh has told of it.
	IgnoresDeadline Flaw = "ignores-deadline"
	// GuessesAbsent reads back every unknown effect as not having happened.
	GuessesAbsent Flaw = "guesses-absent"
)

type driver struct {
	name     string
	journal  journal.Journal
	flaw     Flaw
	client   *muster.Client
	session  atomic.Pointer[muster.Session]
	finished atomic.Bool
}

// Run obeys the commands on the standard input, until that ends. The flaw may be empty.
func Run(name string, shared journal.Journal, flaw Flaw) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	client, err := muster.Connect(ctx, muster.Config{})
	must(err)
	d := &driver{name: name, journal: shared, flaw: flaw, client: client}
	d.say("answered", "start", "ok")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		words := strings.Fields(input.Text())
		go func() {
			result, err := d.obey(ctx, words[0], words[1:])
			if err != nil {
				result = outcome(err)
			}
			d.say("answered", words[0], result)
		}()
	}
}

func (d *driver) obey(ctx context.Context, command string, args []string) (string, error) {
	session := d.session.Load()
	switch command {
	case "open":
		interval, err := time.ParseDuration(args[1] + "ms")
		must(err)
		session, err = d.client.Open(ctx, muster.SessionConfig{Agent: wire.Agent(args[0]), Interval: interval})
		if err != nil {
			return "", err
		}
		d.session.Store(session)
		return string(session.ID()), nil
	case "hold":
		return "ok", d.hold(ctx, wire.Resource(args[0]), args[1])
	case "work":
		return "ok", session.Work(ctx, wire.Queue(args[0]), func(_ context.Context, attempt *muster.Attempt) error {
			return d.work(ctx, attempt, args[1])
		})
	case "finish":
		d.finished.Store(true)
		return "ok", nil
	case "add":
		added, err := d.client.AddItem(ctx, wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: args[0]}})
		return string(added.Item.ID), err
	case "send":
		sent, err := session.Mail().Send(ctx, wire.Draft{To: wire.Agent(args[0]), Text: args[1]})
		return string(sent.Message.ID), err
	case "receive":
		letter, err := session.Receive(ctx)
		return string(letter.ID), err
	case "reply":
		_, err := session.Mail().Reply(ctx, wire.MessageRef(args[0]), wire.Answer{Text: args[1]})
		return "ok", err
	}
	return "", errors.New("no such command: " + command)
}

func (d *driver) say(words ...any) { must(d.journal.Append(append([]any{d.name}, words...)...)) }

// outcome gives the protocol's word for an error, and ends the driver if there is none.
func outcome(err error) string {
	refusal, refused := errors.AsType[*wire.Error](err)
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, muster.ErrLapsed):
		return "lapsed"
	case errors.Is(err, muster.ErrRevoked):
		return "revoked"
	case !refused:
		must(err)
	}
	return string(refusal.Code)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
