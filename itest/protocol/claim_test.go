package protocol

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestClaimOutlivesItsSessionAndKeepsOnlyOtherAgentsOut(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	claims := alice.claim("/src/pkg").ok().Claims
	rig.SameJSON(t, "claims", paths(claims), []wire.Resource{"src/pkg"})
	alice.close().ok()

	for _, resource := range []wire.Resource{"src", "src/pkg", "src/pkg/a.go"} {
		rig.SameJSON(t, "in the way of a claim",
			bob.claim("free", resource).refused(wire.CodeClaimed).Holder.Claim, &claims[0])
		rig.SameJSON(t, "in the way of a lease",
			bob.acquire(resource).wait(wire.MaxWait).refused(wire.CodeClaimed).Holder.Claim, &claims[0])
	}
	bob.drop("src/pkg").refused(wire.CodeClaimed)
	rig.SameJSON(t, "claims after bob's attempts", f.snapshot().ok().Claims, claims)

	alice = f.open("alice")
	rig.SameJSON(t, "taken again", alice.claim("src/pkg").ok().Claims, claims)
	alice.release(alice.hold("src")).ok()
	rig.SameJSON(t, "dropped", alice.drop("src/pkg").ok().Claims, claims)
	bob.hold("src")
}

func TestClaimIsRefusedOverAnotherAgentsLease(t *testing.T) {
	t.Parallel()
	f := start(t)
	lease := f.open("alice").hold("src/a.go")
	rig.SameJSON(t, "holder", f.open("bob").claim("free", "src").refused(wire.CodeHeld).Holder.Lease, &lease)
	f.open("alice").claim("src").ok()
	rig.SameJSON(t, "claims", paths(f.snapshot().ok().Claims), []wire.Resource{"src"})
}

func TestWaiterIsNeverGrantedWhatWasClaimedMeanwhile(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("r")
	waiting := f.open("bob").queue("r")
	alice.claim("r").ok()
	alice.release(lease).ok()
	waiting.refused(wire.CodeClaimed)
}

func TestRevokingAClaimDropsExactlyThatPath(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.open("alice").claim("src", "src/pkg", "src/pkg/a.go").ok()
	f.freeze("alice").ok()

	rig.SameJSON(t, "revoked", paths(f.revokeClaim("/src/pkg").ok().Claims), []wire.Resource{"src/pkg"})
	f.revokeClaim("src/cmd").refused(wire.CodeNotFound)
	sameSet(t, "claims", paths(f.snapshot().ok().Claims), []wire.Resource{"src", "src/pkg/a.go"})
}
