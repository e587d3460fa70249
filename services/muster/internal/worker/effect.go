package worker

import (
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
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/serving"
	"github.com/muster/muster/services/muster/internal/text"
	"github.com/muster/muster/services/muster/internal/units"
)

// stopWithin is how long an interrupted effect has to stop, and then to be recorded.
const stopWithin = 5 * time.Second

// Effect is a command that an item must run at most once. Unlike [muster.Attempt.Effect]
// it knows when the action never started, and it waits for the mesh for as long as it is let.
type Effect struct {
	Key, Intent string
	Args        []string
	// Readback, if there is one, is a line for sh.
	Readback string
	// Patience bounds each wait for the mesh.
	Patience func(context.Context) (context.Context, context.CancelFunc)
}

// Intent returns a command line as the intent of an effect. One that cannot be stored whole, or has a secret, is told from others by its hash.
func Intent(args []string) string {
	line, shown := serving.CommandLine(args), serving.Title(args)
	if slices.Equal(args, text.Redact(args)) && utf8.ValidString(line) && wire.TextSize(line) <= wire.MaxIntentBytes {
		return line
	}
	return fmt.Sprintf("%s (sha256 %x)", wire.CutText(shown, 200), sha256.Sum256([]byte(line)))
}

// Take returns nil once the effect is committed, having printed the command's output or its receipt.
func (e Effect) Take(ctx context.Context, a *muster.Attempt) error {
	effect, err := e.begin(ctx, a)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && e.readsBack(refusal.Effect) {
		if effect, err = e.readBack(ctx, a); err == nil && effect.State == wire.EffectAbsent {
			effect, err = e.begin(ctx, a)
		}
	}
	switch {
	case err != nil:
		return err
	case effect.State == wire.EffectCommitted:
		return printReceipt(effect.Receipt)
	}

	ended, receipt, err := run(ctx, e.Args, os.Stdin, os.Stdout)
	settlement := wire.Settlement{State: wire.EffectUnknown}
	switch {
	case err != nil:
		settlement.State = wire.EffectAbsent
	case ended.Cause != proc.Finished: // A command that is told to stop may exit 0 with its work undone.
		err = exit.Error{Code: exit.Stopped, Err: fmt.Errorf("the command was stopped, so it is unknown whether effect %q happened", e.Key)}
	case ended.Code != 0:
		err = exit.Error{Code: exit.Code(ended.Code), Err: fmt.Errorf("the command exited with %d, so it is unknown whether effect %q happened", ended.Code, e.Key)}
	default:
		settlement = wire.Settlement{State: wire.EffectCommitted, Receipt: receipt}
	}
	if _, unrecorded := e.settle(ctx, a, settlement); unrecorded != nil {
		return errors.Join(err, fmt.Errorf("could not record effect %q as %s: %w", e.Key, settlement.State, unrecorded))
	}
	return err
}

func (e Effect) readsBack(blocking *wire.Effect) bool {
	return e.Readback != "" && blocking != nil && blocking.Key == e.Key && blocking.Intent == e.Intent && blocking.State == wire.EffectUnknown
}

// readBack settles an unknown effect, or says why it cannot.
func (e Effect) readBack(ctx context.Context, a *muster.Attempt) (wire.Effect, error) {
	nothing, err := os.Open(os.DevNull) // Standard input is the command's.
	if err != nil {
		return wire.Effect{}, err
	}
	defer func() { _ = nothing.Close() }()
	ended, receipt, err := run(ctx, []string{"sh", "-c", e.Readback}, nothing, io.Discard)
	switch {
	case err != nil:
	case ended.Cause != proc.Finished:
		err = errors.New("it was stopped")
	case ended.Code == 0:
		return e.settle(ctx, a, wire.Settlement{State: wire.EffectCommitted, Receipt: receipt})
	case ended.Code == 1:
		return e.settle(ctx, a, wire.Settlement{State: wire.EffectAbsent})
	default:
		err = fmt.Errorf("it exited with %d, where 0 is committed and 1 is absent", ended.Code)
	}
	return wire.Effect{}, exit.Error{Code: exit.Failed, Err: fmt.Errorf(
		"it is still unknown whether effect %q happened, since its readback could not tell: %w; an operator can run: muster work resolve %s KEY committed|absent",
		e.Key, err, a.Item().Short())}
}

func (e Effect) begin(ctx context.Context, a *muster.Attempt) (wire.Effect, error) {
	ctx, cancel := e.Patience(ctx)
	defer cancel()
	return serving.Persist(ctx, func(ctx context.Context) (wire.Effect, error) { return a.BeginEffect(ctx, e.Key, e.Intent) })
}

func (e Effect) settle(ctx context.Context, a *muster.Attempt, settlement wire.Settlement) (wire.Effect, error) {
	ctx, release := serving.Outlast(ctx, stopWithin)
	defer release()
	ctx, cancel := e.Patience(ctx)
	defer cancel()
	settlement.Key = e.Key
	return serving.Persist(ctx, func(ctx context.Context) (wire.Effect, error) { return a.SettleEffect(ctx, settlement) })
}

// run runs a command under a guard, so that it dies with this process. With an error, it never started.
func run(ctx context.Context, args []string, stdin *os.File, stdout io.Writer) (ended proc.Exit, receipt string, err error) {
	if ctx.Err() != nil {
		return ended, "", exit.Error{Code: exit.Stopped, Err: fmt.Errorf("did not start the command: %w", context.Cause(ctx))}
	}
	output, cut, err := serving.Capture(wire.MaxReceiptBytes+1, stdout, func(stdout *os.File) error {
		process, err := proc.Start(proc.Command{Args: args, Env: os.Environ(), StopTimeout: stopWithin, Stdin: stdin, Stdout: stdout, Stderr: os.Stderr})
		if err != nil {
			return serving.CannotStart(err)
		}
		defer context.AfterFunc(ctx, process.Stop)()
		ended = process.Wait()
		return nil
	})
	if receipt = chomp(output); cut {
		receipt = string(output)
	}
	if wire.TextSize(receipt) > wire.MaxReceiptBytes && ended.Code == 0 {
		serving.Say("only the first %s of the output are kept as the receipt", units.Size(wire.MaxReceiptBytes))
	}
	return ended, wire.CutText(receipt, wire.MaxReceiptBytes), err
}

// printReceipt gives a script what the command printed. Only for a terminal is that another agent's text to be made safe.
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
