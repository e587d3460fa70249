//go:build unix

package secure

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestALeadsCommandsNeedOnlyItsOwnCredential(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	own, operators := g.Issue(t, "--agent", "lead"), g.Issue(t, "--operator")
	client := g.client(t, own)
	open := func(parent wire.SessionID) *muster.Session {
		return rig.Open(t, client, muster.SessionConfig{Agent: "lead", Parent: parent})
	}
	session, stranger := open(""), open("")
	shell := rig.NewShell(t).With("NATS_URL=" + g.URL)
	lead, operator := shell.With("NATS_CREDS="+own).In(session), shell.With("NATS_CREDS="+operators)
	operator.OK("work", "add", "theirs", "--key", "theirs")
	lead.OK("work", "add", "mine", "--key", "mine")

	for _, order := range []string{"edit --title new", "pause", "resume", "cancel", "retry", "skip"} {
		lead.OK(strings.Fields("work " + order + " mine")...)
		lead.Fails(77, "did not add item", strings.Fields("work "+order+" theirs")...)
	}
	lead.Fails(77, "may add no child", "work", "add", "child", "--parent", "theirs")

	lead.Prints(0, "Killed session", "kill", string(open(session.ID()).ID()))
	lead.Prints(0, "to retire", "retire", "--wait", "0", open(session.ID()).ID().Short())
	lead.Fails(77, "does not descend", "kill", string(stranger.ID()))
	lead.Fails(77, "does not descend", "retire", stranger.ID().Short())
	lead.Fails(77, "whole agent", "retire", "lead")
	operator.In(session).Prints(0, "Killed session", "kill", string(stranger.ID()))

	operator.OK("kill", string(session.ID()))
	lead.Fails(77, "not live", "work", "cancel", "mine")
}
