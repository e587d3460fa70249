package protocol

import (
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestMain(m *testing.M) {
	rig.Setup(4)
	m.Run()
}
