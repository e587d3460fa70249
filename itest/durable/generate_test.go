//go:build unix

package durable

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

var generate = flag.String("generate", "", "write a new fixture and its backup, as `NAME`.tar.gz and NAME.backup")

// kindOfTheFuture stands for a kind of key that a later version adds.
const kindOfTheFuture wire.Kind = "future"

// TestGeneratedDataOpensWhole keeps the generator working. With -generate it is how a fixture is made:
//
//	go test ./itest/durable -run TestGeneratedData -generate testdata/format1
//
// A committed fixture is never made again, since it stands for data that people already have.
func TestGeneratedDataOpensWhole(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "fixture")
	if *generate != "" {
		name = *generate
	}
	f := newDataDir(t).start()
	f.stop()
	f.forge(ledger.Change{
		Type: "future.told", Key: kindOfTheFuture.Key("1"), State: ledger.Of(new(json.RawMessage(`{"told":true}`))),
		Private: []byte(`"secret"`),
	})
	c := f.start().populate()
	f.keepHistory(time.Second)
	f.until("the ledger is trimmed", func(s *ledger.State) bool { return s.Start() > 1 })
	f.keepHistory(100 * wire.MaxLifetime)
	f.restart() // A pass that had read the short age is now over.
	for _, value := range []string{"v2", "v3", "v4"} {
		rig.Must(f.put(c.lease, "", value))(t)
	}
	f.claim(c.bob, "tests")
	f.stop()

	rig.Must(mesh.Backup(t.Context(), f.config, name+".backup"))(t)
	f.config.Fleet = "restored"
	rig.Must(mesh.Restore(t.Context(), f.config, name+".backup", mesh.RestoreOptions{}))(t)
	rig.Check(t, os.Remove(filepath.Join(f.config.Data, "owner"))) // It names this host.
	rig.WriteArchive(t, name+".tar.gz", os.DirFS(f.config.Data))
	opensWhole(t, name)
}
