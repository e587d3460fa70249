//go:build linux || darwin

package worker

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestACommandIsToldItsSlotAndANestedOneIsNot(t *testing.T) {
	rig.Long(t, "it starts some twenty processes")
	f := start(t, longGrace)
	f.write("plan", `{"title":"mixed","leases":["out",{"resource":"gpu","slots":2},{"resource":"src","shared":true}]}
		{"title":"by default","key":"second"}`)
	f.ok(`muster work add --file plan --lease docs --shared`)
	rig.Says(t, f.ok(`muster work show second`), "docs (shared)")
	rig.Says(t, f.ok(`muster work edit second --lease gpu --slots 3 && muster work show second`), "gpu (3 slots)")
	f.ok(`muster work edit second --lease ""`)

	f.drain(`echo "job=$MUSTER_SLOT." >> log; muster ls >> log; muster lease ls >> log
		muster run --agent nested -- sh -c 'echo "nested=$MUSTER_SLOT." >> log'
		muster lease acquire --slots 5 disk 2>> log`)

	rig.Says(t, f.read("log"), "job=0.", "job=.", "gpu (slot 0 of 2) for item", "src (shared)", "holding slot 0 of 5")
	rig.Same(t, "nested runs with no slot", strings.Count(f.read("log"), "nested=."), 2)
	rig.Says(t, f.ok(`muster log`), "(slot 0 of 2)", "(shared)")
}

func TestSlotsAndSharedNeedResourcesThatFit(t *testing.T) {
	f := start(t, longGrace)
	f.fails(64, `muster run --agent a --shared -- true`, "go with --lease")
	f.fails(64, `muster run --agent a --lease r --slots 0 -- true`, "--slots")
	f.fails(64, `muster lease acquire r --slots 2 --shared`, "either slots or shared")
	f.fails(64, `muster work add job --lease a --lease b --slots 2`, "exactly one resource")
	f.fails(64, `muster work edit job --slots 2`, "go with --lease")
}
