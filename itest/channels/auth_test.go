//go:build unix

package channels

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
)

func TestCredentialsKeepAgentsToThemselvesAndViewersFromText(t *testing.T) {
	long(t)
	up := rig.StartUp(t, "--auth")
	as := func(creds string) rig.Shell {
		return rig.NewShell(t).With("NATS_URL="+up.URL, "NATS_CREDS="+creds)
	}
	creds := up.Issue(t, "--agent", "alice")
	operator, viewer := as(up.Issue(t, "--operator")), as(up.Issue(t, "--viewer"))
	client := rig.ConnectWith(t, muster.Config{Server: up.URL, Creds: creds})
	outside := as(creds)
	alice := outside.In(rig.Open(t, client, muster.SessionConfig{Agent: "alice"}))

	operator.OK("channel", "join", "team", "--agent", "bob")
	operator.OK("post", "team", secret)
	for _, denied := range []rig.Shell{alice, outside, viewer} {
		denied.Exits(77, "channel", "read", "team")
		denied.Exits(77, "post", "team", "hello")
		denied.Exits(77, "channel", "join", "team", "--agent", "carol")
		denied.Exits(77, "channel", "leave", "team", "--agent", "bob")
	}
	alice.OK("channel", "join", "team")
	alice.OK("post", "team", "hello")
	alice.OK("send", "--operator", "may I?")
	alice.Prints(0, secret, "channel", "read", "team")
	operator.Prints(0, "hello", "channel", "read", "team")

	listener := outside.Start("inbox", "listen", "--agent", "alice")
	operator.OK("post", "team", "for the listener")
	listener.Await("for the listener")
}
