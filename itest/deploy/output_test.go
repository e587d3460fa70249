//go:build unix

package deploy

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestOutputTakesOnlyItsShareOfANATSAndItemsGoOnWithoutIt(t *testing.T) {
	rig.Long(t, "it starts a NATS for each case")
	t.Parallel()
	for name, c := range map[string]struct {
		setup
		maxBytes int64 // It is 0 if no output is kept.
	}{
		"a cluster":         {setup{servers: 3, jetstream: "max_file_store: 3GB"}, 256 << 20},
		"a small server":    {setup{jetstream: "max_file_store: 100MB"}, 8 << 20},
		"a small account":   {setup{accountJetStream: "max_file: 128MB, max_bytes_required: true"}, 4 << 20},
		"the least account": {setup{accountJetStream: "max_file: 64MB"}, 0},
		"four streams":      {setup{accountJetStream: "max_streams: 4"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := startOutside(t, c.setup)
			o.serve().Await("is up")
			sh := rig.NewShell(t).With("NATS_URL=" + o.as("anyone"))
			sh.OK("work", "add", "first")
			sh.OK("work", "add", "second", "--key", "second")

			said := sh.Exits(0, "work", "serve", "--agent", "w", "--limit", "2", "--", "echo", "words").Stderr

			rig.Same(t, "the items that are done", strings.Count(said, "is done"), 2)
			if c.maxBytes == 0 {
				rig.Same(t, "the notices", strings.Count(said, "keeps no output"), 1)
				sh.Fails(1, "keeps no output", "work", "output", "second")
				return
			}
			rig.Says(t, sh.OK("work", "output", "second"), "words")
			stream := rig.Must(dial(t, o.as("anyone")).Stream(rig.Context(t), wire.DefaultFleet.OutputStream()))(t)
			rig.Same(t, "max_bytes", stream.CachedInfo().Config.MaxBytes, c.maxBytes)
			rig.Same(t, "the replicas", stream.CachedInfo().Config.Replicas, len(o.Cluster))
		})
	}
}
