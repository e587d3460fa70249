//go:build !unix

package desk

import "github.com/muster/muster/pkg/proc"

func checkPrivate(string) error { return proc.Check() }
