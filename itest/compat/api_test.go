//go:build unix

package compat

import (
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestPublicPackagesKeepTheirAPI(t *testing.T) {
	t.Parallel()
	source := releasedSource(t)
	apidiff := rig.Must(filepath.Abs(filepath.Join(repository, ".tools", "apidiff")))(t)
	for _, dir := range []string{"pkg/muster", "pkg/wire", "services/mesh", "itest/mustertest"} {
		pkg, exported := "github.com/muster/muster/"+dir, filepath.Join(t.TempDir(), "api")
		output(t, source, 0, apidiff, "-w", exported, pkg)
		if breaks := output(t, repository, 0, apidiff, "-incompatible", exported, pkg); breaks != "" {
			t.Errorf("%s breaks programs that were written against the release:\n%s", dir, breaks)
		}
	}
}
