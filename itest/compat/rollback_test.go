//go:build unix

package compat

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// backlog is lower in the release, which counts no summary of a window. Its delivery is checked instead.
var backlog = regexp.MustCompile(`\.backlog$`)

func TestReleaseOpensWhatTodayWrote(t *testing.T) {
	t.Parallel()
	old := released(t)
	files := os.DirFS(install(t, today(), slices.Concat(releasedParts, addedParts)).dir)
	holdsEveryKind(t, files, os.DirFS(repository), keptWithoutKeys, // The rest come only with teamsParts.
		"queue", "refusal", "schedule", "template", "expectation", "apply", "lineup", "channel", "member", "post",
		"floor")

	t.Run("data", func(t *testing.T) {
		in := unpack(t, files)
		webhook := in.receiver()
		f, up := in.up(old, wire.DefaultFleet, webhook)
		agree(t, f.views().without(backlog), in.Views[f.name])
		f.use(releasedParts)
		in.useCredentials(f)
		in.verify(old, f)
		f.trim() // What the release does not know must also come through its checkpoints.
		stop(t, up)

		f, _ = in.up(today(), wire.DefaultFleet, webhook)
		f.use(addedParts)
		in.verify(today(), f)
	})
	t.Run("backup", func(t *testing.T) {
		in := unpack(t, files)
		rig.Check(t, os.RemoveAll(in.path(dataDir+"/jetstream")))
		old.run(t, 0, "restore", in.path(backupFile), "--data", in.path(dataDir))
		f, _ := in.up(old, wire.DefaultFleet, in.receiver())
		agree(t, f.views().without(ofOneRestore).without(backlog), in.Views[restoredFleet])
		f.useRestored(releasedParts)
		in.verify(old, f)
	})
}
