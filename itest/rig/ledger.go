package rig

import (
	"log/slog"
	"testing"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
)

// Store returns the fleet's ledger as JetStream has it.
func (f *Fleet) Store() ledger.Store {
	return ledger.NewStore(f.Conn, f.Fleet(), max(1, len(f.Servers)))
}

// Audit wants the ledger to keep every promise. It works in a cleanup too.
func (f *Fleet) Audit() (report audit.Report) {
	f.T.Helper()
	Eventually(f.T, "the ledger is audited", func() (err error) {
		report, err = audit.Ledger(f.Ctx, f.Store())
		return err
	})
	if len(report.Violations) > 0 {
		f.T.Fatalf("the audit found %v", report.Violations)
	}
	return report
}

// Load reads a ledger. It tries again if JetStream does not answer, since a store gives it little time.
func Load(t testing.TB, store ledger.Store) (state *ledger.State) {
	t.Helper()
	Eventually(t, "the ledger loads", func() (err error) {
		state, err = store.Load(t.Context(), ledger.Position{}, slog.New(slog.DiscardHandler))
		return err
	})
	return state
}
