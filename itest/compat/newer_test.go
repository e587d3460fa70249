//go:build unix

package compat

import (
	"bytes"
	"os"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func stopsAndSaysWhy(t *testing.T, old *rig.Process) {
	t.Helper()
	rig.Same(t, "exit code", old.Exit(), 1)
	rig.Says(t, old.Output(), "the data is in format 2, which is newer than this muster's format 1", "Upgrade muster")
}

// These put the mark of format 2 in one place at a time.
func TestReleaseStopsAtANewerFormat(t *testing.T) {
	t.Parallel()
	old := released(t)
	t.Run("a frame stops a serving copy, a standby and a start", func(t *testing.T) {
		url := rig.StartNATS(t, 1, "")[0].URL
		serving := serve(t, old, "--server", url)
		f := connect(t, url, wire.DefaultFleet, nil)
		standby := serve(t, old, "--server", url)

		frame := nats.NewMsg(f.ledger().Config.Subjects[0])
		frame.Header.Set("Muster-Format", "2")
		stored := rig.Must(rig.Must(jetstream.New(f.conn))(t).PublishMsg(t.Context(), frame))(t)
		stopsAndSaysWhy(t, serving.Process)
		stopsAndSaysWhy(t, standby.Process)
		stopsAndSaysWhy(t, old.start(t, "serve", "--server", url))
		rig.Same(t, "the last frame", f.ledger().State.LastSeq, stored.Sequence)
	})
	t.Run("the stream's metadata stops a start", func(t *testing.T) {
		url := rig.StartNATS(t, 1, "")[0].URL
		writer := serve(t, today(), "--server", url)
		f := connect(t, url, wire.DefaultFleet, nil)
		stop(t, writer.Process)

		before := f.ledger()
		before.Config.Metadata["muster_format"] = "2"
		rig.Must(rig.Must(jetstream.New(f.conn))(t).UpdateStream(t.Context(), before.Config))(t)
		stopsAndSaysWhy(t, old.start(t, "serve", "--server", url))
		rig.Same(t, "the last frame", f.ledger().State.LastSeq, before.State.LastSeq)
	})
	t.Run("the head file stops up", func(t *testing.T) {
		in := unpack(t, rig.ReadArchive(t, fixture))
		file := in.path(dataDir + "/default.head.json")
		head := bytes.Replace(rig.Must(os.ReadFile(file))(t), []byte(`"format":1`), []byte(`"format":2`), 1)
		rig.Check(t, os.WriteFile(file, head, 0o600))
		stopsAndSaysWhy(t, old.start(t, "up", "--http=off", "--listen=127.0.0.1:0", "--data", in.path(dataDir)))
		rig.Same(t, "the head file", rig.Must(os.ReadFile(file))(t), head)
	})
}
