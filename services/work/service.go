package work

import (
	"context"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// Service is one copy of work.
type Service struct{ role.Env }

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error { return txn.Serve(ctx, s.Env, Open) }

// Open is a [txn.Open].
func Open(c *txn.Core, state *ledger.State) txn.Rules {
	b := load(c, state)

	txn.Handle(c, wire.WorkAdd, func(tx *txn.Tx, r *wire.AddRequest) (wire.AddReply, error) {
		return b.addOne(tx, r.ItemSpec)
	}, nil)
	txn.Handle(c, wire.AdminWorkAdd, func(tx *txn.Tx, r *wire.AdminAddRequest) (wire.AddReply, error) {
		return b.addOne(tx, r.ItemSpec)
	}, nil)
	txn.Handle(c, wire.WorkImport, func(tx *txn.Tx, r *wire.ImportRequest) (wire.ImportReply, error) {
		return b.addPart(tx, &r.Import)
	}, nil)
	txn.Handle(c, wire.AdminWorkImport, func(tx *txn.Tx, r *wire.AdminImportRequest) (wire.ImportReply, error) {
		return b.addPart(tx, &r.Import)
	}, nil)

	txn.Handle(c, wire.WorkTake, b.take, txn.WhileLive(b.retake))
	txn.Handle(c, wire.WorkWatch, b.watch, nil)
	txn.Handle(c, wire.WorkNote, b.note,
		func(_ *txn.Tx, _ *wire.NoteRequest, first *ledger.Entry) (wire.NoteReply, error) {
			return wire.NoteReply{Handoff: *ledger.As[wire.Handoff](first)}, nil
		})
	txn.Handle(c, wire.WorkWait, b.wait, recallItem)
	txn.Handle(c, wire.WorkComplete, b.complete, b.recomplete)
	txn.Handle(c, wire.WorkFail, b.fail, recallItem)
	txn.Handle(c, wire.WorkRelease, b.release, recallItem)

	txn.Handle(c, wire.EffectBegin, b.begin, txn.WhileLive(b.rebegin))
	txn.Handle(c, wire.EffectSettle, b.settle, recallEffect)
	txn.Handle(c, wire.EffectResolve, b.resolve, recallEffect)

	txn.Handle(c, wire.MonitorTake, b.takeMonitor, txn.WhileLive(b.retakeMonitor))
	txn.Handle(c, wire.MonitorReport, b.report,
		func(_ *txn.Tx, _ *wire.ReportRequest, first *ledger.Entry) (wire.MonitorReply, error) {
			return wire.MonitorReply{Monitor: ledger.As[wire.Monitor](first)}, nil
		})

	txn.Handle(c, wire.BudgetSpend, b.spend, nil)
	txn.Handle(c, wire.BudgetSet, b.setBudget, recallBudget)

	txn.Handle(c, wire.WorkCancel, b.cancel, recallItem)
	txn.Handle(c, wire.WorkRetry, b.retry, recallItem)
	txn.Handle(c, wire.WorkApprove, b.approve, recallItem)
	txn.Handle(c, wire.WorkReject, b.reject, recallItem)

	txn.Handle(c, wire.QueryItem, b.show, nil)
	txn.HandleSlow(c, wire.QueryItems, b.list)
	txn.HandleSlow(c, wire.QueryMonitors, b.listMonitors)
	txn.HandleSlow(c, wire.QueryBudgets, b.listBudgets)
	txn.Handle(c, wire.QueryShouldRun, b.shouldRun, nil)
	return b
}

func recallItem[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.ItemReply, error) {
	return wire.ItemReply{Item: *ledger.As[wire.Item](first)}, nil
}

func recallEffect[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.EffectReply, error) {
	return wire.EffectReply{Effect: *ledger.As[wire.Effect](first)}, nil
}
