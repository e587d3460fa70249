//go:build !linux && !darwin

package command

import "os"

// CheckOutput finds nothing on this system, which runs no commands.
func CheckOutput(string, *os.File) error { return nil }

// CheckDirectory finds nothing on this system, which runs no commands.
func CheckDirectory() error { return nil }
