package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/shell"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
	"github.com/muster/muster/services/muster/internal/text"
)

// stopWithin is how long an interrupted effect has to stop, and how long the mesh has to free its lease.
const stopWithin = 5 * time.Second

// Effect is a command that an item must run at most once.
type Effect struct {
	Key, Intent string
	Args        []string
	// Readback, if there is one, is a line for sh.
	Readback string
	// Resources, if any, are held as one lease while the command runs. Wait is how long it waits in line for that.
	Resources []wire.Resource
	Wait      time.Duration
	// Patience bounds each wait for the mesh.
	Patience time.Duration
}

// Intent returns a command line as the intent of an effect. One that cannot be stored whole, or has a secret, is told
// from others by its hash.
func Intent(args []string) string {
	line, shown := shell.Line(args...), command.Title(args)
	if slices.Equal(args, text.Redact(args)) && utf8.ValidString(line) && wire.TextSize(line) <= wire.MaxIntentBytes {
		return line
	}
	return fmt.Sprintf("%s (sha256 %x)", wire.CutText(shown, 200), sha256.Sum256([]byte(line)))
}

// Take returns nil once the effect is committed, having printed the command's output or its receipt.
func (e Effect) Take(ctx context.Context, client *muster.Client, attempt *muster.Attempt) error {
	t := &taking{Effect: e, client: client, attempt: attempt, env: os.Environ(), own: func(wire.Fence) {}}
	if len(e.Resources) > 0 {
		if err := t.findLeases(ctx); err != nil {
			return err
		}
		// With nowhere to count its users, the lease stays until the attempt ends.
		if use, err := useLease(t.actor.ID(), e.Resources); err == nil {
			t.own = use.own
			defer use.end(func(fence wire.Fence) { t.release(ctx, fence) })
		}
	}
	action := muster.Action{Key: e.Key, Intent: e.Intent, Do: t.do, Patience: e.Patience}
	if e.Readback != "" {
		action.Readback = t.readBack
	}
	effect, err := attempt.Effect(ctx, action)
	// It waits while the effect is absent, since a crash would leave an open one unknown.
	if errors.Is(err, muster.ErrHeld) && e.Wait > 0 {
		if err := t.hold(ctx, e.Wait); err != nil {
			return err
		}
		effect, err = attempt.Effect(ctx, action)
	}
	if err != nil || t.ran {
		return cmp.Or(t.unsure, err)
	}
	return printReceipt(effect.Receipt)
}

// taking is one call of [Effect.Take].
type taking struct {
	Effect
	client  *muster.Client
	attempt *muster.Attempt
	env     []string
	// actor is the surrounding session, which had the leases in before.
	actor  *muster.Actor
	before []wire.Lease
	held   bool
	// own is told of a lease that is to be released afterwards.
	own func(wire.Fence)
	ran bool
	// unsure is why the readback could not tell.
	unsure error
}

// notStarted is an error that also matches [muster.ErrNotStarted].
type notStarted struct{ error }

func (e notStarted) Unwrap() []error { return []error{e.error, muster.ErrNotStarted} }

func (t *taking) do(ctx context.Context) (string, error) {
	if err := t.hold(ctx, 0); err != nil {
		return "", notStarted{err}
	}
	ended, receipt, err := t.run(ctx, t.Args, os.Stdin, os.Stdout)
	t.ran = err == nil
	switch {
	case err != nil:
		return "", notStarted{err}
	case ended.Cause != proc.Finished: // A command that is told to stop may exit 0 with its work undone.
		return "", t.unknown(exit.Stopped, "was stopped")
	case ended.Code != 0:
		return "", t.unknown(exit.Code(ended.Code), fmt.Sprintf("exited with %d", ended.Code))
	}
	return receipt, nil
}

func (t *taking) unknown(code exit.Code, how string) error {
	err := fmt.Errorf("the command %s, so it is unknown whether effect %q happened", how, t.Key)
	return exit.Error{Code: code, Err: err}
}

// findLeases must come before the effect is begun, since a crash during an outage would leave it unknown.
func (t *taking) findLeases(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, t.Patience)
	defer cancel()
	t.actor, err = link.RetryFor(ctx, t.client.Surrounding)
	if err != nil {
		return err
	}
	t.before, err = link.RetryFor(ctx, func(ctx context.Context) ([]wire.Lease, error) {
		return session.Leases(ctx, t.client, t.actor)
	})
	return err
}

// hold takes the lease for the surrounding session, if there is one to take. One that it had already is not released.
func (t *taking) hold(ctx context.Context, wait time.Duration) error {
	if t.held || len(t.Resources) == 0 {
		return nil
	}
	ctx, cancel := context.WithDeadline(ctx, time.Now().Add(wait).Add(t.Patience))
	defer cancel()
	lease, err := link.RetryFor(ctx, func(ctx context.Context) (wire.Lease, error) {
		return t.actor.AcquireUnwatched(ctx, wait, t.Resources...)
	})
	if err != nil {
		return err
	}
	t.held, t.env = true, command.WithVariables(t.env, "MUSTER_FENCE="+lease.Fence.String())
	had := slices.ContainsFunc(t.before, func(l wire.Lease) bool { return l.Fence == lease.Fence })
	if !had && lease.Item == "" {
		t.own(lease.Fence)
	}
	return nil
}

func (t *taking) release(ctx context.Context, fence wire.Fence) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWithin)
	defer cancel()
	_, _ = t.actor.ReleaseFence(ctx, fence) // Failing that, the attempt's end frees it.
}

func (t *taking) readBack(ctx context.Context) (happened bool, receipt string, err error) {
	nothing, err := os.Open(os.DevNull) // Standard input is the command's.
	if err != nil {
		return false, "", err
	}
	defer func() { _ = nothing.Close() }()
	ended, receipt, err := t.run(ctx, []string{"sh", "-c", t.Readback}, nothing, io.Discard)
	switch {
	case err != nil:
	case ended.Cause != proc.Finished:
		err = errors.New("it was stopped")
	case ended.Code <= 1:
		return ended.Code == 0, receipt, nil
	default:
		err = fmt.Errorf("it exited with %d, where 0 is committed and 1 is absent", ended.Code)
	}
	t.unsure = exit.Error{Code: exit.Failed, Err: fmt.Errorf(
		"it is still unknown whether effect %q happened, since its readback could not tell: %w; "+
			"an operator can run: muster work resolve %s KEY committed|absent", t.Key, err, t.attempt.Item().Short())}
	return false, "", err
}

// run runs a command, which dies with this process. With an error, it never started.
func (t *taking) run(
	ctx context.Context, args []string, stdin *os.File, stdout io.Writer,
) (ended proc.Exit, receipt string, err error) {
	if ctx.Err() != nil {
		return ended, "", session.Stopped("did not start the command", context.Cause(ctx))
	}
	program := command.Program{Args: args, StopTimeout: stopWithin}
	output, cut, err := command.Capture(wire.MaxReceiptBytes+1, stdout, func(stdout *os.File) (err error) {
		ended, err = command.Command{Program: program, Env: t.env, Stdin: stdin, Stdout: stdout}.Run(ctx)
		return err
	})
	receipt = string(output)
	if !cut {
		receipt = chomp(output)
	}
	if wire.TextSize(receipt) > wire.MaxReceiptBytes && ended.Code == 0 {
		logpipe.Say("only the first %s of the output are kept as the receipt", units.Size(wire.MaxReceiptBytes))
	}
	return ended, wire.CutText(receipt, wire.MaxReceiptBytes), err
}

// printReceipt gives a script what the command printed. Only for a terminal is that another agent's
// text to be made safe.
func printReceipt(receipt string) error {
	if receipt == "" {
		return nil
	}
	lines := strings.Split(receipt, "\n")
	if term.IsTerminal(int(os.Stdout.Fd())) {
		for i := range lines {
			lines[i] = text.Safe(lines[i])
		}
	}
	_, err := fmt.Println(strings.Join(lines, "\n"))
	return err
}
