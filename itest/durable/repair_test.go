//go:build unix

package durable

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func TestEveryDamageShowsInVerifyAndHasAWayOut(t *testing.T) {
	t.Parallel()
	waysOut := map[string]func(*testing.T, *fleet) mesh.Restored{
		"repair": func(t *testing.T, f *fleet) mesh.Restored {
			return try(mesh.Repair(t.Context(), f.config, noHold)).or(t)
		},
		"restore": func(t *testing.T, f *fleet) mesh.Restored {
			restored := try(mesh.Restore(t.Context(), f.config, format1+".backup", noHold)).or(t)
			same(t, "counts", restored.Counts, wire.Counts{Agents: 3, Claims: 2, Records: 1})
			return restored
		},
	}
	for _, harm := range harms {
		for name, wayOut := range waysOut {
			t.Run(harm.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				f := unpack(t, format1)
				harm.do(t, f)
				old := f.head()
				if name == "repair" {
					says(t, fmt.Sprint(try(mesh.Verify(t.Context(), f.config)).or(t).Violations), "P9", harm.cause)
				}
				restored := wayOut(t, f)
				says(t, restored.Damage, harm.cause)
				if len(restored.Losses) == 0 {
					t.Error("no loss was reported")
				}
				same(t, "life of what was saved", readBackup(t, restored.Replaced.File).Life, old.Life)
				if fence := f.start().awaitLease(f.open("carol"), "deploy").Fence; fence <= old.N {
					t.Errorf("fence %d is not above the old life's last fact, %d", fence, old.N)
				}
				same(t, "life", f.sound().Life, restored.Life)
			})
		}
	}
}

func TestRepairKeepsWhatFollowsALostFrame(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	f.spoil(`"value":"v3"`, flip)
	says(t, run(t, 1, "verify", "--data", f.config.Data), "P9", "missing or unreadable")
	says(t, run(t, 0, "repair", "--data", f.config.Data), "Found: the ledger is", "Saved what could be read", f.config.Data, "lost: fact 51", "first 3h")
	says(t, run(t, 0, "verify", "--data", f.config.Data), "No promise is broken")
	same(t, "what carries over", lasting(t, load(t, f.start().store)), lasting(t, readBackup(t, format1+".backup")))
}

func TestVerifyFindsDamageThatAStartNeverReads(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	f.spoil(`{"n":37,`, flip) // The first fact that is kept, which the newest checkpoint covers.
	same(t, "what a start sees", holdings(load(t, f.start().store)), holdings(readBackup(t, format1+".backup")))
	says(t, run(t, 1, "verify", "--server", f.hosted.URL()), "P9", "missing or unreadable: frame")
}

func TestRepairGivesEverythingAnOwner(t *testing.T) {
	t.Parallel()
	f := newFleet(t).start()
	alice, bob := f.open("alice"), f.open("bob")
	f.claim(alice, "docs", "src")
	try(f.acquire(alice, "deploy")).or(t)
	try(ask[wire.ClaimsReply](f, "alice", wire.ClaimDrop, wire.ResourcesRequest{Session: alice.ID, Resources: []wire.Resource{"src"}})).or(t)
	f.claim(bob, "src/web")
	f.exit(bob, 1)
	f.stop()
	f.offline(func(store ledger.Store) { dropFrames(t, store, "settings.changed", "agent.created", "claim.dropped") })

	restored := try(mesh.Repair(t.Context(), f.config, noHold)).or(t)
	says(t, strings.Join(restored.Losses, "\n"), "settings were lost", `identity of agent "alice"`, `identity of agent "bob"`, `on "src" was dropped`, "its session was lost")
	var claims []string
	for _, claim := range try(f.start().View(t.Context())).or(t).Claims() {
		claims = append(claims, fmt.Sprint(claim.Agent, " ", claim.Resource))
	}
	same(t, "claims", claims, []string{"alice docs", "bob src/web"})
	same(t, "agent ids", []wire.AgentID{f.open("alice").AgentID, f.open("bob").AgentID}, []wire.AgentID{alice.AgentID, bob.AgentID})
	f.sound()
}

// dropFrames makes a hole of each frame that holds one of the markers, as a store does with one that fails its checksum.
func dropFrames(t *testing.T, store ledger.Store, markers ...string) {
	t.Helper()
	ctx, survey := t.Context(), try(store.Survey(t.Context())).or(t)
	config := try(store.Info(ctx)).or(t).Config
	var kept []chain.Message
	for msg, err := range store.Messages(ctx, survey.First, survey.Last) {
		check(t, err)
		kept = append(kept, msg)
	}
	// A ledger denies deletes for good, so this makes a copy that allows them.
	check(t, store.JetStream().DeleteStream(ctx, store.Name))
	config.DenyDelete, config.FirstSeq = false, survey.First
	stream := try(store.JetStream().CreateStream(ctx, config)).or(t)
	for _, msg := range kept {
		maps.DeleteFunc(msg.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Nats-") })
		seq := try(store.Publish(ctx, msg)).or(t)
		if slices.ContainsFunc(markers, func(marker string) bool { return bytes.Contains(msg.Data, []byte(marker)) }) {
			check(t, stream.DeleteMsg(ctx, seq))
		}
	}
}
