package link

import (
	"context"
	"time"
)

// origin is where ticks are counted from. It differs between processes, so that copies do not act in step.
var origin = time.Now()

// UntilTick returns the time until the next multiple of period, which is at most period. Waking costs an idle
// process more than what it then does, so periodic jobs wait for ticks, and share their wake-ups.
func UntilTick(period time.Duration) time.Duration { return period - time.Since(origin)%period }

// Tick waits for the next multiple of period, and reports false if ctx ended first.
func Tick(ctx context.Context, period time.Duration) bool { return Sleep(ctx, UntilTick(period)) }
