package base

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
)

// SharingFlags adds --slots and --shared, which say what kind of lease a command's resources get.
func SharingFlags(cmd *cobra.Command, into *wire.Sharing) {
	ParsedFlag(cmd, &into.Slots, "slots", "hold one of this `number` of slots of the resource, beside other holders",
		WholeNumber(1, wire.MaxSlots))
	cmd.Flags().BoolVar(&into.Shared, "shared", false, "hold the lease beside other readers, with no right to write")
}

// CheckSharing refuses those flags where they do not fit that many uses of --lease.
func CheckSharing(kind wire.Sharing, leases int) error {
	if leases == 0 && !kind.Plain() {
		return errors.New("--slots and --shared go with --lease RESOURCE")
	}
	return kind.CheckFor(leases)
}
