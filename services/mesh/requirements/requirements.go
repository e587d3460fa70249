package requirements

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/pkg/wire/units"
)

const (
	// OldestServer brought direct gets in batches, and a bucket's expiring markers.
	OldestServer = "2.11.0"
	// LeastPayload holds any request, and any session's ending with its leases.
	LeastPayload = ledger.MaxFrameBytes
	// LeastSubscriptions is what one connection has when it serves every role, and a margin for reads.
	LeastSubscriptions = 200
	// LeastConsumers lets leases, two other copies and a backup read checkpoints at once.
	LeastConsumers = 4
	// CopyConnections is how many connections a copy has, apart from its console's and its gateway's.
	CopyConnections = 2
)

// Name is a requirement, by the name of its setting in NATS.
type Name string

// The requirements.
const (
	Version       Name = "version"
	JetStream     Name = "jetstream"
	Connections   Name = "max_connections"
	Payload       Name = "max_payload"
	Subscriptions Name = "max_subscriptions"
	Tier          Name = "tier"
	Streams       Name = "max_streams"
	Consumers     Name = "max_consumers"
	Disk          Name = "max_file"
	StreamBytes   Name = "disk_max_stream_bytes"
)

// Miss is a requirement that is not met.
type Miss struct {
	Name   Name
	Detail string
	Mend   string
}

func (m Miss) String() string { return fmt.Sprintf("%s: %s; %s", m.Name, m.Detail, m.Mend) }

// Misses is all that one server and account lack.
type Misses []Miss

func (m Misses) Error() string {
	lines := []string{"this NATS lacks what a fleet needs, so nothing was changed:"}
	for _, miss := range m {
		lines = append(lines, miss.String())
	}
	return strings.Join(lines, "\n  ")
}

// Has reports whether that requirement is among them.
func (m Misses) Has(name Name) bool {
	return slices.ContainsFunc(m, func(miss Miss) bool { return miss.Name == name })
}

// Check returns all that the store's server and account lack. It creates nothing. With an
// error, which may pass, the account's limits are unknown and the rest is still returned.
func Check(ctx context.Context, store ledger.Store) (Misses, error) {
	misses := OfConnection(store.Conn)
	more, err := OfAccount(ctx, store)
	return append(misses, more...), err
}

// OfVersion judges a server by the version that it gives.
func OfVersion(server, version string) Misses {
	if !account.Older(version, OldestServer) {
		return nil
	}
	return Misses{{
		Name: Version,
		Detail: fmt.Sprintf("server %q is nats-server %s, which lacks parts of JetStream that Muster needs",
			server, version),
		Mend: "upgrade it to " + OldestServer + " or later",
	}}
}

// OfAccount judges what JetStream allows the store's account. It takes a service's or an operator's credentials.
func OfAccount(ctx context.Context, store ledger.Store) (Misses, error) {
	fleet := store.Account()
	limits, err := fleet.Limits(ctx)
	switch {
	case LacksJetStream(err):
		return Misses{NoJetStream(store.Conn)}, nil
	case err != nil:
		return nil, fmt.Errorf("ask for the account's limits: %w", err)
	case limits.OtherTiers != nil:
		others := strings.Join(limits.OtherTiers, " and ")
		return Misses{{
			Name:   Tier,
			Detail: fmt.Sprintf("the account has no tier R%d, only %s", fleet.Replicas, others),
			Mend:   "give --replicas the number of a tier that it has",
		}}, nil
	}
	var misses Misses
	need := func(name Name, have, least int64, show func(int64) string, detail string) {
		if have < least {
			misses = append(misses, Miss{
				Name:   name,
				Detail: fmt.Sprintf(detail+", and a fleet needs %s", show(max(have, 0)), show(least)),
				Mend:   "raise that limit, or use another account",
			})
		}
	}
	need(Streams, limits.Streams, account.Parts, count, "the streams that the account has left are %s")
	need(Consumers, limits.Consumers, LeastConsumers, count, "the consumers that a stream may have are %s")
	if limits.Disk.Pooled {
		need(StreamBytes, limits.Disk.Total, account.LeastDisk, Size,
			"before "+account.PerStreamSince+", nats-server holds all streams together to that limit, which leaves %s")
		return misses, nil
	}
	need(Disk, limits.Disk.Total, account.LeastDisk, Size, "the account has %s of disk left for each replica")
	need(StreamBytes, limits.Disk.PerStream, account.LeastStream, Size, "a stream on disk may have %s")
	return misses, nil
}

func count(n int64) string { return fmt.Sprint(n) }

// Size writes a number of bytes, rounded down so that too few never read as enough.
func Size(bytes int64) string { return units.Size(units.TruncateSize(bytes)) }
