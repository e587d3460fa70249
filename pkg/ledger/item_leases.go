package ledger

import "github.com/muster/muster/pkg/wire"

// LeasesFor returns the resources and the kind of each lease that an attempt at the item is granted, in order:
// one for all that are plain, one for each that has slots, and one for all that are shared.
func LeasesFor(item *wire.Item) (leases []wire.Lease) {
	plain, shared := wire.Lease{}, wire.Lease{Sharing: wire.Sharing{Shared: true}}
	for _, named := range item.Leases {
		switch {
		case named.Plain():
			plain.Resources = append(plain.Resources, named.Resource)
		case named.Shared:
			shared.Resources = append(shared.Resources, named.Resource)
		default:
			leases = append(leases, wire.Lease{Resources: []wire.Resource{named.Resource}, Sharing: named.Sharing})
		}
	}
	if plain.Resources != nil {
		leases = append([]wire.Lease{plain}, leases...)
	}
	if shared.Resources != nil {
		leases = append(leases, shared)
	}
	return leases
}
