//go:build linux || darwin

package fleet

import (
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
