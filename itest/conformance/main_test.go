//go:build unix

package conformance

import (
	"os"
	"testing"

	"github.com/muster/muster/itest/conformance/drivers/golang"
	"github.com/muster/muster/itest/conformance/journal"
	"github.com/muster/muster/itest/rig"
)

// driverVariable makes this program the Go driver. Its value is the driver's flaw, if it is to have one.
const driverVariable = "MUSTER_TEST_DRIVER"

func TestMain(m *testing.M) {
	if flaw, ok := os.LookupEnv(driverVariable); ok {
		golang.Run(os.Args[1], journal.Journal(os.Args[2]), golang.Flaw(flaw))
		return
	}
	defer uninstall()
	rig.Setup(12)
	rig.Main(m)
}

// sdk is one way to use Muster, and the command of its driver.
type sdk struct {
	name     string
	overHTTP bool
	command  func(t *testing.T) rig.Shell
}

var sdks = []sdk{
	goDriver(""),
	{"threads", true, func(t *testing.T) rig.Shell { return installed(t, "venv/bin/python", "drivers/threads.py") }},
	{"asyncio", true, func(t *testing.T) rig.Shell { return installed(t, "venv/bin/python", "drivers/tasks.py") }},
	{"typescript", false, func(t *testing.T) rig.Shell { return installed(t, "node", "drivers/driver.js") }},
}

func goDriver(flaw golang.Flaw) sdk {
	return sdk{"go", false, func(t *testing.T) rig.Shell {
		return rig.NewShell(t).Program(os.Args[0]).With(driverVariable + "=" + string(flaw))
	}}
}

// eachSDK runs a scenario with each SDK as the holder. Its successor is of the SDK
// so many places on, and the scenarios differ in that, so that every pair meets.
func eachSDK(t *testing.T, places int, scenario func(*run)) {
	slow(t)
	for i, holder := range sdks {
		successor := sdks[(i+places)%len(sdks)]
		t.Run(holder.name+"_then_"+successor.name, func(t *testing.T) {
			t.Parallel()
			r := newRun(t, holder, successor)
			scenario(r)
			rig.Check(t, r.verdict())
			r.fleet.Audit()
		})
	}
}

func slow(t *testing.T) {
	t.Helper()
	rig.Long(t, "it builds the SDKs' packages, and waits out graces")
	t.Parallel()
}
