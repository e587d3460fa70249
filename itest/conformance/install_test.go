//go:build unix

package conformance

import (
	"testing"

	"github.com/muster/muster/itest/rig"
)

func uninstall()                                    {}
func installed(t *testing.T, a, b string) rig.Shell { t.Skip(); return rig.Shell{} }
