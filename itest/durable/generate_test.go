//go:build unix

package durable

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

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
	f := newFleet(t).start()
	f.stop()
	f.forge(ledger.Change{Type: "future.told", Key: kindOfTheFuture.Key("1"), State: ledger.Of(new(json.RawMessage(`{"told":true}`))), Private: []byte(`"secret"`)})
	c := f.start().populate()
	f.keepHistory(time.Second)
	f.until("the ledger is trimmed", func(s *ledger.State) bool { return s.Start() > 1 })
	f.keepHistory(100 * wire.MaxLifetime)
	f.restart() // A pass that had read the short age is now over.
	for _, value := range []string{"v2", "v3", "v4"} {
		try(f.put(c.lease, "", value)).or(t)
	}
	f.claim(c.bob, "tests")
	f.stop()

	try(mesh.Backup(t.Context(), f.config, name+".backup")).or(t)
	f.config.Fleet = "restored"
	try(mesh.Restore(t.Context(), f.config, name+".backup", mesh.RestoreOptions{})).or(t)
	check(t, os.Remove(filepath.Join(f.config.Data, "owner"))) // It names this host.
	check(t, os.WriteFile(name+".tar.gz", pack(t, f.config.Data), 0o600))
	opensWhole(t, name)
}

// pack archives a directory's files without their owners and times.
func pack(t *testing.T, dir string) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data := try(os.ReadFile(filepath.Join(dir, path))).or(t)
		check(t, archive.WriteHeader(&tar.Header{Name: path, Mode: 0o600, Size: int64(len(data))}))
		_, err = archive.Write(data)
		return err
	}))
	check(t, errors.Join(archive.Close(), zipped.Close()))
	return packed.Bytes()
}
