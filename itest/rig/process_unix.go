//go:build unix

package rig

import "syscall"

// Pause stops the process where it stands, with its connections open.
func (p *Process) Pause() { p.Signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (p *Process) Resume() { p.Signal(syscall.SIGCONT) }
