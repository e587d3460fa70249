package work

import (
	"context"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/role/clerk"
	"github.com/muster/muster/pkg/wire"
)

// Service is one copy of work.
type Service struct{ role.Env }

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error {
	return role.Hold(ctx, s.Env, func(ctx context.Context, term *role.Term) error { return clerk.Serve(ctx, term, open) })
}

func open(c *clerk.Clerk, state *ledger.State) clerk.Book {
	b := load(c, state)

	clerk.Handle(c, wire.WorkAdd, func(tx *clerk.Tx, r *wire.AddRequest) (wire.AddReply, error) { return b.addOne(tx, r.ItemSpec) }, nil)
	clerk.Handle(c, wire.AdminWorkAdd, func(tx *clerk.Tx, r *wire.AdminAddRequest) (wire.AddReply, error) { return b.addOne(tx, r.ItemSpec) }, nil)
	clerk.Handle(c, wire.WorkImport, func(tx *clerk.Tx, r *wire.ImportRequest) (wire.ImportReply, error) { return b.addPart(tx, &r.Import) }, nil)
	clerk.Handle(c, wire.AdminWorkImport, func(tx *clerk.Tx, r *wire.AdminImportRequest) (wire.ImportReply, error) {
		return b.addPart(tx, &r.Import)
	}, nil)

	clerk.Handle(c, wire.WorkTake, b.take, clerk.WhileLive(b.retake))
	clerk.Handle(c, wire.WorkWatch, b.watch, nil)
	clerk.Handle(c, wire.WorkNote, b.note, func(_ *clerk.Tx, _ *wire.NoteRequest, first *ledger.Entry) (wire.NoteReply, error) {
		return wire.NoteReply{Handoff: *ledger.As[wire.Handoff](first)}, nil
	})
	clerk.Handle(c, wire.WorkWait, b.wait, recallItem)
	clerk.Handle(c, wire.WorkComplete, b.complete, recallItem)
	clerk.Handle(c, wire.WorkFail, b.fail, recallItem)
	clerk.Handle(c, wire.WorkRelease, b.release, recallItem)

	clerk.Handle(c, wire.EffectBegin, b.begin, clerk.WhileLive(b.rebegin))
	clerk.Handle(c, wire.EffectSettle, b.settle, recallEffect)
	clerk.Handle(c, wire.EffectResolve, b.resolve, recallEffect)

	clerk.Handle(c, wire.MonitorTake, b.takeMonitor, clerk.WhileLive(b.retakeMonitor))
	clerk.Handle(c, wire.MonitorReport, b.report, func(_ *clerk.Tx, _ *wire.ReportRequest, first *ledger.Entry) (wire.MonitorReply, error) {
		return wire.MonitorReply{Monitor: ledger.As[wire.Monitor](first)}, nil
	})

	clerk.Handle(c, wire.BudgetSpend, b.spend, nil)
	clerk.Handle(c, wire.BudgetSet, b.setBudget, recallBudget)

	clerk.Handle(c, wire.WorkCancel, b.cancel, recallItem)
	clerk.Handle(c, wire.WorkRetry, b.retry, recallItem)
	clerk.Handle(c, wire.WorkApprove, b.approve, recallItem)
	clerk.Handle(c, wire.WorkReject, b.reject, recallItem)

	clerk.Handle(c, wire.QueryItem, b.show, nil)
	clerk.Handle(c, wire.QueryItems, b.list, nil)
	clerk.Handle(c, wire.QueryMonitors, b.listMonitors, nil)
	clerk.Handle(c, wire.QueryBudgets, b.listBudgets, nil)
	clerk.Handle(c, wire.QueryShouldRun, b.shouldRun, nil)
	return b
}

func recallItem[Request wire.Request](_ *clerk.Tx, _ Request, first *ledger.Entry) (wire.ItemReply, error) {
	return wire.ItemReply{Item: *ledger.As[wire.Item](first)}, nil
}

func recallEffect[Request wire.Request](_ *clerk.Tx, _ Request, first *ledger.Entry) (wire.EffectReply, error) {
	return wire.EffectReply{Effect: *ledger.As[wire.Effect](first)}, nil
}
