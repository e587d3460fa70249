//go:build unix

package deploy

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/ledger/account"
)

// That server tells the loser that there is no room, before it sees that the stream exists.
func TestOldestServerLetsACopyJoinTheFleetThatItWasAboutToCreate(t *testing.T) {
	s := hosted(account.LeastDisk)
	s.program = built(t, "MUSTER_TEST_OLDEST_NATS")
	o := startOutside(t, s)
	client := rig.Connect(t, o.as("anyone"))
	relay := proxy.Start(t, o.URLs())
	held := relay.HoldSentAt("$JS.API.STREAM.CREATE.")
	rig.Muster(t, "serve", "--server", "nats://service:p@"+relay.Addr())
	rig.Receive(t, "the first copy asks to create the ledger", held)
	winner := o.serve()
	life := rig.Ready(t, client).Life

	relay.Heal()
	stop(winner)

	rig.Same(t, "the life that the other copy serves", rig.Ready(t, client).Life, life)
}
