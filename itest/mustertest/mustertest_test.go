package mustertest_test

import (
	"errors"
	"testing"

	"go.uber.org/goleak"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/pkg/muster"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestALeaseOutlivesARestartAndNothingOutlivesTheTest(t *testing.T) {
	mesh := mustertest.Start(t)
	client := mesh.Client(t)
	alice, err := client.Open(t.Context(), muster.SessionConfig{Agent: "alice"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := alice.Acquire(t.Context(), "deploy"); err != nil {
		t.Fatal(err)
	}
	mesh.Restart(t)
	bob, err := client.Open(t.Context(), muster.SessionConfig{Agent: "bob"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := bob.Acquire(t.Context(), "deploy/prod"); !errors.Is(err, muster.ErrHeld) {
		t.Fatalf("bob's acquire gave %v, want held", err)
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		mesh := mustertest.Start(b)
		b.StopTimer()
		mesh.Stop(b)
		b.StartTimer()
	}
}
