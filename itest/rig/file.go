package rig

import (
	"os"
	"path/filepath"
	"testing"
)

// WriteFile writes a private file, and any directory above it. It returns the path.
func WriteFile[Text ~string | ~[]byte](t testing.TB, path string, content Text) string {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// ReadFile reads a file that must be there.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	return string(Must(os.ReadFile(path))(t))
}

// Peek reads a file that a process may not have written yet, in which case it returns nothing.
func Peek(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}
