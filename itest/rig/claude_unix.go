//go:build unix

package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig/binary"
)

// StandInClaude returns a PATH variable, as NAME=VALUE, that has muster and a script named claude. The script adds its
// arguments to claude.args in its working directory. For a preset it replays a run of the real program, whose answer is
// "The cart is empty.". Otherwise it runs the given shell command.
func StandInClaude(t testing.TB, interactive string) string {
	t.Helper()
	recording := filepath.Join(binary.Root(), "services/muster/internal/coding/preset/testdata/claude-done.jsonl")
	script := WriteFile(t, filepath.Join(t.TempDir(), "claude"), fmt.Sprintf(`#!/bin/sh
echo "$@" >> claude.args
case "$*" in
*--print*) cat '%s' ;;
*) %s ;;
esac
`, recording, interactive))
	Check(t, os.Chmod(script, 0o700))
	return "PATH=" + filepath.Dir(script) + ":" + strings.TrimPrefix(binary.OnPath(), "PATH=")
}
