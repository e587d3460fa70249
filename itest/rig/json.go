package rig

import (
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

// Encode returns a value as the protocol writes it.
func Encode[T any](t testing.TB, value T) []byte {
	t.Helper()
	return Must(wire.Marshal(value))(t)
}

// Decode reads a value as the protocol does.
func Decode[T any, Text ~string | ~[]byte](t testing.TB, text Text) (value T) {
	t.Helper()
	if err := wire.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v, in %.2000q", err, text)
	}
	return value
}

// DecodeLines reads a value from each line.
func DecodeLines[T any](t testing.TB, text string) (values []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		values = append(values, Decode[T](t, line))
	}
	return values
}
