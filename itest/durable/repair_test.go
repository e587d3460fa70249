//go:build unix

package durable

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func TestEveryDamageShowsInVerifyAndHasAWayOut(t *testing.T) {
	t.Parallel()
	waysOut := map[string]func(*testing.T, *dataDir) mesh.Restored{
		"repair": func(t *testing.T, f *dataDir) mesh.Restored {
			return rig.Must(mesh.Repair(t.Context(), f.config, noHold))(t)
		},
		"restore": func(t *testing.T, f *dataDir) mesh.Restored {
			restored := rig.Must(mesh.Restore(t.Context(), f.config, format1+".backup", noHold))(t)
			rig.Same(t, "counts", restored.Counts, wire.Counts{Agents: 3, Claims: 2, Records: 1})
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
					rig.Says(t, fmt.Sprint(rig.Must(mesh.Verify(t.Context(), f.config))(t).Violations),
						"P9", harm.cause)
				}
				restored := wayOut(t, f)
				rig.Says(t, restored.Damage, harm.cause)
				if len(restored.Losses) == 0 {
					t.Error("no loss was reported")
				}
				rig.Same(t, "life of what was saved", readBackup(t, restored.Replaced.File).Life, old.Life)
				if fence := f.start().awaitLease(f.open("carol"), "deploy").Fence; fence <= old.N {
					t.Errorf("fence %d is not above the old life's last fact, %d", fence, old.N)
				}
				rig.Same(t, "life", f.Audit().Life, restored.Life)
			})
		}
	}
}

func TestRepairKeepsWhatFollowsALostFrame(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	f.spoil(`"value":"v3"`, flip)
	rig.Says(t, run(t, 1, "verify", "--data", f.config.Data), "P9", "missing or unreadable")
	rig.Says(t, run(t, 0, "repair", "--data", f.config.Data), "Found: the ledger is", "Saved what could be read",
		f.config.Data, "lost: fact 51", "first 3h")
	rig.Says(t, run(t, 0, "verify", "--data", f.config.Data), "No promise is broken")
	rig.Same(t, "what carries over", lasting(t, rig.Load(t, f.start().store)),
		lasting(t, readBackup(t, format1+".backup")))
}

func TestVerifyFindsDamageThatAStartNeverReads(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	f.spoil(`{"n":37,`, flip) // The first fact that is kept, which the newest checkpoint covers.
	rig.Same(t, "what a start sees", holdings(t, rig.Load(t, f.start().store)),
		holdings(t, readBackup(t, format1+".backup")))
	rig.Says(t, run(t, 1, "verify", "--server", f.hosted.URL()), "P9", "missing or unreadable: frame")
}

func TestRepairGivesEverythingAnOwner(t *testing.T) {
	t.Parallel()
	f := newDataDir(t).start()
	alice, bob := f.open("alice"), f.open("bob")
	f.claim(alice, "docs", "src")
	rig.Must(f.acquire(alice, "deploy"))(t)
	rig.Must(rig.AskOnce[wire.ClaimsReply](f.Fleet, "alice", wire.ClaimDrop, wire.ResourcesRequest{
		Session: alice.ID, Resources: []wire.Resource{"src"},
	}))(t)
	f.claim(bob, "src/web")
	f.exit(bob, 1)
	f.stop()
	f.offline(func(store ledger.Store) { dropFrames(t, store, "settings.changed", "agent.created", "claim.dropped") })

	restored := rig.Must(mesh.Repair(t.Context(), f.config, noHold))(t)
	rig.Says(t, strings.Join(restored.Losses, "\n"), "settings were lost", `identity of agent "alice"`,
		`identity of agent "bob"`, `on "src" was dropped`, "its session was lost")
	var claims []string
	for _, claim := range rig.Must(f.start().View(t.Context()))(t).Claims() {
		claims = append(claims, fmt.Sprint(claim.Agent, " ", claim.Resource))
	}
	rig.Same(t, "claims", claims, []string{"alice docs", "bob src/web"})
	rig.Same(t, "agent ids", []wire.AgentID{f.open("alice").AgentID, f.open("bob").AgentID},
		[]wire.AgentID{alice.AgentID, bob.AgentID})
	f.Audit()
}

// dropFrames makes a hole of each frame that holds one of the markers, as a store does with one
// that fails its checksum.
func dropFrames(t *testing.T, store ledger.Store, markers ...string) {
	t.Helper()
	ctx, survey := t.Context(), rig.Must(store.Survey(t.Context()))(t)
	config := rig.Must(store.Info(ctx))(t).Config
	var kept []chain.Message
	for msg, err := range store.Messages(ctx, survey.First, survey.Last) {
		rig.Check(t, err)
		kept = append(kept, msg)
	}
	// A ledger denies deletes for good, so this makes a copy that allows them.
	rig.Check(t, store.JetStream().DeleteStream(ctx, store.Name))
	config.DenyDelete, config.FirstSeq = false, survey.First
	stream := rig.Must(store.JetStream().CreateStream(ctx, config))(t)
	for _, msg := range kept {
		maps.DeleteFunc(msg.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Nats-") })
		seq := rig.Must(store.Publish(ctx, msg))(t)
		if slices.ContainsFunc(markers, func(marker string) bool { return bytes.Contains(msg.Data, []byte(marker)) }) {
			rig.Check(t, stream.DeleteMsg(ctx, seq))
		}
	}
}
