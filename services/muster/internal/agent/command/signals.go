package command

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/muster/muster/services/muster/internal/logpipe"
)

// ErrInterrupted is why a context ends when a signal has asked this process to stop.
var ErrInterrupted = errors.New("a signal asked it to stop")

// Interruptible returns a context that a signal ends with [ErrInterrupted]. The signals stay
// caught, since neither a second Ctrl-C nor a closed pipe may cut this process's last words short.
func Interruptible(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	logpipe.SurviveClosed()
	// Not those that nohup has it ignore, or the command would not inherit that.
	heeded := slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT}, signal.Ignored)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, append(heeded, syscall.SIGTERM)...)
	ctx, stop := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-signals:
			stop(ErrInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, stop
}
