package rig

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

// Check wants no error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must wants no error, and gives the value. Write Must(f())(t), since Go cannot pass t beside f's two results.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// ErrorOf drops the first of two results.
func ErrorOf[T any](_ T, err error) error { return err }

// Is wants an error that matches want, which may be a [wire.Code].
func Is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

// Refused wants a refusal with that code, and gives it. Write Refused(f())(t, code).
func Refused[T any](_ T, err error) func(testing.TB, wire.Code) wire.Error {
	return func(t testing.TB, code wire.Code) wire.Error {
		t.Helper()
		refusal, ok := errors.AsType[*wire.Error](err)
		if !ok || !errors.Is(err, code) {
			t.Fatalf("got %v, want a refusal with %s", err, code)
		}
		return *refusal
	}
}

// Same wants two values to be deeply equal.
func Same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// SameJSON wants two values to be alike on the wire, where an empty list equals a nil one.
func SameJSON[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) && !bytes.Equal(Encode(t, got), Encode(t, want)) {
		t.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, Encode(t, got), Encode(t, want))
	}
}

// Says wants a text to have all of the parts.
func Says(t testing.TB, text string, parts ...string) {
	t.Helper()
	if !hasAll(text, parts) {
		t.Fatalf("want all of %q in:\n%s", parts, text)
	}
}

// HasLine wants one line of a text to have all of the parts.
func HasLine(t testing.TB, text string, parts ...string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if hasAll(line, parts) {
			return
		}
	}
	t.Fatalf("no line has all of %q in:\n%s", parts, text)
}

func hasAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}
