package doctor

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/services/mesh/requirements"
)

// faultTested is the oldest server on which kills, pauses and partitions are tested.
const faultTested = "2.15.0"

func (e *exam) checkVersion() {
	e.judgeVersion(e.conn.ConnectedServerName(), e.conn.ConnectedServerVersion())
}

func (e *exam) judgeVersion(server, version string) {
	detail := fmt.Sprintf("server %q is nats-server %s", server, version)
	misses := requirements.OfVersion(server, version)
	switch {
	case misses != nil:
		e.found(Version, Failed, misses[0].Detail, misses[0].Mend)
	case account.Older(version, faultTested):
		e.found(Version, Warning, detail+", which works, but is not tested under faults",
			"upgrade it to "+faultTested+" or later")
	default:
		e.ok(Version, "%s", detail)
	}
}

func (e *exam) store() ledger.Store {
	replicas := e.Replicas
	if e.stream != nil {
		replicas = max(replicas, e.stream.reply.Config.Replicas)
	}
	return ledger.NewStore(e.conn, e.Fleet, replicas)
}

// checkLimits fails what would stop a fleet from being created, and only warns once there is one, as the mesh does.
func (e *exam) checkLimits(ctx context.Context) {
	if !e.mayQuery {
		e.found(Limits, Skipped, "it takes a subscription", "mend the permissions first")
		return
	}
	before, verdict := len(e.findings), Failed
	if e.stream != nil || e.status != nil {
		verdict = Warning
	}
	misses := requirements.OfConnection(e.conn)
	if e.mayDescribe {
		ofAccount, err := ask(ctx, e, func(ctx context.Context) (requirements.Misses, error) {
			return requirements.OfAccount(ctx, e.store())
		})
		if err != nil {
			e.found(Limits, Skipped, err.Error(), "try again once JetStream has a leader")
		} else {
			misses = append(misses, ofAccount.reply...)
		}
	}
	for _, miss := range misses {
		if miss.Name != requirements.Version && miss.Name != requirements.JetStream { // Each has a check of its own.
			e.found(Limits, verdict, fmt.Sprintf("%s: %s", miss.Name, miss.Detail), miss.Mend)
		}
	}
	switch {
	case len(e.findings) > before:
	case misses.Has(requirements.JetStream):
		e.ok(Limits, "a connection's are enough")
	case e.mayDescribe:
		e.ok(Limits, "a connection's and the account's are enough for a fleet")
	default:
		e.ok(Limits, "a connection's are enough; the account's take an operator's credentials to see")
	}
}

// checkStreamSizes says what the max_bytes of the ledger and the checkpoints leave, if they have any.
func (e *exam) checkStreamSizes(ctx context.Context) {
	if e.stream == nil || e.stream.reply.Config.MaxBytes <= 0 {
		return
	}
	size := e.stream.reply.Config.MaxBytes
	e.ok(Storage, "the ledger's max_bytes is %s, so it keeps at most %s of history",
		requirements.Size(size), requirements.Size(ledger.HistoryIn(size)))
	name := account.Checkpoints.Stream(e.Fleet)
	stream, err := ask(ctx, e, func(ctx context.Context) (jetstream.Stream, error) {
		return e.store().JetStream().Stream(ctx, name)
	})
	if err != nil {
		return // Leases has yet to make it, or the failure has been reported.
	}
	info := stream.reply.CachedInfo()
	if limit := info.Config.MaxBytes; limit > 0 && int64(info.State.Bytes) > limit/2 { // A third is written beside two.
		e.found(Storage, Warning,
			fmt.Sprintf("the checkpoints take over half of their %s; at two thirds, the ledger cannot be trimmed",
				requirements.Size(limit)),
			"raise the max_bytes of stream "+name)
	}
}
