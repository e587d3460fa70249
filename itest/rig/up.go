package rig

import (
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
)

// Up is a `muster up` process.
type Up struct {
	*Process
	URL  string
	Data string
}

// StartUp starts `muster up` on a new directory, with more flags if given. It does not wait for it.
func StartUp(t testing.TB, flags ...string) *Up {
	t.Helper()
	listen, data := FreeAddr(t), t.TempDir()
	process := Muster(t, append([]string{"up", "--http", "off", "--data", data, "--listen", listen}, flags...)...)
	return &Up{Process: process, URL: "nats://" + listen, Data: data}
}

// Fleet returns the default fleet, once it serves.
func (u *Up) Fleet(options ...nats.Option) *Fleet {
	t := u.shell.t
	t.Helper()
	f := Join(t, u.URL, wire.DefaultFleet, options...)
	f.Copies = []*Process{u.Process}
	Ready(t, f.Client)
	return f
}

// Issue returns the path of a new credential from `up --auth`, for the holder that the flags name.
func (u *Up) Issue(t testing.TB, flags ...string) string {
	t.Helper()
	u.Await(" is up")
	path := filepath.Join(t.TempDir(), "issued.creds")
	NewShell(t).Args("creds", "issue", "--data", u.Data, "--out", path).OK(flags...)
	return path
}
