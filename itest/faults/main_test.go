//go:build unix

package faults

import (
	"log"
	"os"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestMain(m *testing.M) {
	if server := os.Getenv(holderVariable); server != "" {
		if err := playHolder(server); err != nil {
			log.Fatal(err)
		}
		return
	}
	rig.Setup(64)
	rig.Main(m)
}

// lanes bounds how many of the shorter tests run at once. They still finish with
// the longest, and do not starve the agents of the others.
var lanes = make(chan struct{}, 5)

// inTurn is t.Parallel for a test that takes much less time than the longest.
func inTurn(t *testing.T) {
	t.Parallel()
	lanes <- struct{}{}
	t.Cleanup(func() { <-lanes })
}
