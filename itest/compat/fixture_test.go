//go:build unix

package compat

import (
	"flag"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

const (
	fixture       = "testdata/format1.tar.gz"
	sourceArchive = "testdata/release.tar.gz"
)

var generate = flag.String("generate", "", "keep what the release writes as a new fixture, in `FILE`")

// unpack returns a copy of an installation's files.
func unpack(t *testing.T, files fs.FS) *installation {
	in := &installation{t: t, dir: t.TempDir()}
	rig.Check(t, os.CopyFS(in.dir, files))
	rig.Check(t, wire.Unmarshal(rig.Must(fs.ReadFile(files, notesFile))(t), &in.notes))
	return in
}

func TestFixtureOpensWhole(t *testing.T) {
	t.Parallel()
	opensWhole(t, rig.ReadArchive(t, fixture))
}

// TestWhatTheReleaseWritesOpensWhole keeps the generator working. The fixture was made with:
//
//	task compat -- -run TestWhatTheReleaseWrites -generate testdata/format1.tar.gz
func TestWhatTheReleaseWritesOpensWhole(t *testing.T) {
	t.Parallel()
	files := os.DirFS(install(t, released(t), releasedParts).dir)
	if *generate != "" {
		rig.WriteArchive(t, *generate, files)
	}
	opensWhole(t, files)
}

func opensWhole(t *testing.T, files fs.FS) {
	holdsEveryKind(t, files, rig.ReadArchive(t, sourceArchive))
	for name, test := range map[string]func(*installation){
		"data":                    resumesData,
		"backup":                  restoresBackup,
		"restored by the release": resumesRestoredFleet,
		"service's credential":    servesWithCredential,
		"ten years later":         keepsWhatNeverAges,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(unpack(t, files))
		})
	}
}

func resumesData(in *installation) {
	f := in.host(in.config(wire.DefaultFleet, 0))
	agree(in.t, in.Views[f.name], f.views())
	f.use(releasedParts)
	in.useCredentials(f)
	in.verify(today(), f)
}

func restoresBackup(in *installation) {
	config := in.config(wire.DefaultFleet, 0)
	rig.Check(in.t, os.RemoveAll(in.path(dataDir+"/jetstream")))
	rig.Must(mesh.Restore(in.t.Context(), config, in.path(backupFile), mesh.RestoreOptions{}))(in.t)
	f := in.host(config)
	rig.Until(in.t, "work has held the restored items", func() bool { // It does so after the mesh is ready.
		work := f.status().Work
		return work.Ready+work.Running+work.Gates == 0
	})
	agree(in.t, in.Views[restoredFleet].without(ofOneRestore), f.views())
	f.useRestored(releasedParts)
	in.verify(today(), f)
}

func resumesRestoredFleet(in *installation) {
	f := in.host(in.config(restoredFleet, 0))
	agree(in.t, in.Views[f.name], f.views())
	f.holdsLeasesBack()
}

// servesWithCredential shows that the rights which the release gave a service are enough for today's.
func servesWithCredential(in *installation) {
	server := in.config(wire.DefaultFleet, 0)
	server.Services = []wire.Service{wire.ServiceEdges}
	services := in.config(wire.DefaultFleet, 0)
	services.Data, services.Server = "", startMesh(in.t, server).URL()
	services.Creds = in.creds(wire.DefaultFleet, "service")
	in.host(services).use(releasedParts)
}

func keepsWhatNeverAges(in *installation) {
	f := in.host(in.config(wire.DefaultFleet, 10*365*24*time.Hour))
	rig.Until(f.t, "every session has expired", func() bool { return f.status().Counts.Sessions == 0 })
	f.refused(wire.CodeFrozen, f.send(wire.SessionOpen, "mallory"))
	rig.Same(in.t, "record", string(f.ask(wire.QueryRecord, `"resource":"deploy/prod"`).Record.Value), `{"tag":"v2"}`)
	useClaim(f)
	useHandoff(f)
	useUnknownEffect(f)
}
