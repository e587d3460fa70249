//go:build unix

package compat

import (
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestReleasedScriptWorksWithEitherBinaryOnEitherMesh(t *testing.T) {
	t.Parallel()
	script := rig.Must(filepath.Abs("testdata/script.sh"))(t)
	versions := map[string]version{"released": released(t), "today's": today()}
	for clientName, client := range versions {
		for meshName, host := range versions {
			t.Run(clientName+" binary on "+meshName+" mesh", func(t *testing.T) {
				t.Parallel()
				listen := rig.FreeAddr(t)
				host.start(t, "up", "--http=off", "--listen", listen, "--data", t.TempDir())
				f := connect(t, "nats://"+listen, wire.DefaultFleet, nil)
				printed := output(t, t.TempDir(), 0, "bash", script, filepath.Dir(string(client)), f.url)
				rig.Says(t, printed, "all is as released")
			})
		}
	}
}
