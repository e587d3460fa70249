package work

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

// leaseFlags is an item's leases as flags give them, all of one kind.
type leaseFlags struct {
	paths   []string
	sharing wire.Sharing
}

func (f *leaseFlags) add(cmd *cobra.Command, usage string) {
	cmd.Flags().Func("lease", "hold this `resource` during each attempt; "+usage, func(path string) error {
		f.paths = append(f.paths, path)
		return nil
	})
	base.SharingFlags(cmd, &f.sharing)
}

func (f *leaseFlags) parse() (leases []wire.ItemLease, _ error) {
	for _, path := range f.paths {
		resource, err := wire.ParseResource(path)
		if err != nil {
			return nil, fmt.Errorf("--lease: %w", err)
		}
		leases = append(leases, wire.ItemLease{Resource: resource, Sharing: f.sharing})
	}
	return leases, base.CheckSharing(f.sharing, len(leases))
}

// parseChange returns nil if no lease was given, and an empty list for one empty value.
func (f *leaseFlags) parseChange() (*[]wire.ItemLease, error) {
	if slices.Equal(f.paths, []string{""}) {
		return &[]wire.ItemLease{}, base.CheckSharing(f.sharing, 0)
	}
	leases, err := f.parse()
	if leases == nil {
		return nil, err
	}
	return &leases, err
}
