package protocol

import (
	"flag"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // These tests mostly wait. The command line can still say otherwise.
	os.Exit(m.Run())
}
