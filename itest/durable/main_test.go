//go:build unix

package durable

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // These tests mostly wait. The command line can still say otherwise.
	rig.Main(m)
}

// outcome is what a step returned, for a test that only builds on it.
type outcome[T any] struct {
	value T
	err   error
}

func try[T any](value T, err error) outcome[T] { return outcome[T]{value, err} }

// or returns the value, or else ends the test.
func (o outcome[T]) or(t *testing.T) T {
	t.Helper()
	check(t, o.err)
	return o.value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func refused(t *testing.T, err error, code wire.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Errorf("got %v, want a refusal with %s", err, code)
	}
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// run runs the binary in an empty directory, and returns all that it printed.
func run(t *testing.T, wantCode int, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary.Path(), args...)
	cmd.Dir = t.TempDir()
	var out, notices bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &notices
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("muster %q: %v, want exit code %d\n%s%s", args, err, wantCode, &out, &notices)
	}
	if slices.Contains(args, "--json") {
		return out.String()
	}
	return out.String() + notices.String()
}

func runJSON[Result any](t *testing.T, wantCode int, args ...string) (result Result) {
	t.Helper()
	check(t, wire.Unmarshal([]byte(run(t, wantCode, append(args, "--json")...)), &result))
	return result
}
