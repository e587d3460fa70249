package rig

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for what must happen. It is no claim about speed.
const Patience = time.Minute

// Eventually waits until check returns nil. If it gives up, it shows the last error.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	for giveUp := time.Now().Add(Patience); ; time.Sleep(10 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
	}
}

// Until is [Eventually] for a condition that has nothing to explain.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	Eventually(t, what, func() error {
		if !holds() {
			return errors.New("it is not so")
		}
		return nil
	})
}

// Appears waits until read returns a text that has want in it.
func Appears(t testing.TB, read func() string, want string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("%q appears", want), func() error {
		if got := read(); !strings.Contains(got, want) {
			return fmt.Errorf("there is only:\n%s", got)
		}
		return nil
	})
}

// Receive waits for a channel to deliver or to close.
func Receive[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("gave up waiting until %s", what)
	}
	return value
}

// Ended waits for a context to end, and returns why it did.
//
//nolint:revive // It is the thing tested, not a bound on the call.
func Ended(t testing.TB, ctx context.Context) error {
	t.Helper()
	Receive(t, "the context ends", ctx.Done())
	return context.Cause(ctx)
}

// Context returns a context for one call that must succeed.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}
