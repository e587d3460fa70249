//go:build !unix

package socket

import "github.com/muster/muster/pkg/proc"

func checkPrivate(string) error { return proc.Check() }
