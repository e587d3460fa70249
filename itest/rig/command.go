//go:build unix

package rig

import (
	"fmt"
	"testing"
)

// Command starts any program.
func Command(t testing.TB, args ...string) *Process {
	t.Helper()
	return start(t, fmt.Sprint(args), args, nil)
}
