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
func (s Service) Run(ctx context.Context) error { return role.Hold(ctx, s.Env, serveTerm) }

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

	txn.HandleThen(c, wire.WorkTake, b.take, txn.WhileLive(b.retake), b.addLease)
	txn.Handle(c, wire.WorkWatch, b.watch, nil)
	txn.Handle(c, wire.WorkNote, b.note,
		func(_ *txn.Tx, _ *wire.NoteRequest, first *ledger.Entry) (wire.NoteReply, error) {
			return wire.NoteReply{Handoff: *ledger.As[wire.Handoff](first)}, nil
		})
	txn.Handle(c, wire.WorkWait, b.wait, recallItem)
	txn.HandleThen(c, wire.WorkComplete, b.complete, b.recomplete, func(r *wire.CompleteReply) { b.addLease(r.Next) })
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

	txn.Handle(c, wire.SignalSend, func(tx *txn.Tx, r *wire.SignalRequest) (wire.SignalReply, error) {
		return b.signal(tx, r.SignalSpec)
	}, recallSignal)
	txn.Handle(c, wire.AdminSignalSend, func(tx *txn.Tx, r *wire.AdminSignalRequest) (wire.SignalReply, error) {
		return b.signal(tx, r.SignalSpec)
	}, recallSignal)

	b.handleOrders(c)
	b.handleSchedules(c)
	b.handleExpectations(c)
	txn.Handle(c, wire.FleetApply, b.applyDeclaration, recallApply)

	c.Waiting = append(c.Waiting, wire.QueryAwait)
	txn.Handle(c, wire.QueryAwait, b.await, nil)
	txn.HandleSlow(c, wire.QueryTree, b.tree)
	txn.HandleSlow(c, wire.QueryQueues, b.listQueues)
	txn.Handle(c, wire.QueryItem, b.show, nil)
	txn.HandleSlow(c, wire.QueryItems, b.list)
	txn.HandleSlow(c, wire.QueryMonitors, b.listMonitors)
	txn.HandleSlow(c, wire.QueryBudgets, b.listBudgets)
	txn.Handle(c, wire.QueryShouldRun, b.shouldRun, nil)
	return b
}

// handleOrders gives an operator and an agent the same rules, which tell them apart by the actor.
func (b *backlog) handleOrders(c *txn.Core) {
	txn.Handle(c, wire.WorkApprove, b.approve, recallItem)
	txn.Handle(c, wire.WorkReject, b.reject, recallItem)
	txn.Handle(c, wire.WorkRemove, b.remove, recallRemoval)
	txn.Handle(c, wire.QueueSet, b.setQueue,
		func(_ *txn.Tx, _ *wire.QueueRequest, first *ledger.Entry) (wire.QueueReply, error) {
			return wire.QueueReply{Queue: *ledger.As[wire.QueuePolicy](first)}, nil
		})
	order := func(admin, agent wire.Endpoint, rule func(*txn.Tx, *wire.ItemOrder) (wire.ItemReply, error)) {
		txn.Handle(c, admin, rule, recallItem)
		txn.Handle(c, agent, func(tx *txn.Tx, r *wire.AgentItemOrder) (wire.ItemReply, error) {
			return rule(tx, &r.ItemOrder)
		}, recallItem)
	}
	order(wire.WorkCancel, wire.AgentWorkCancel, b.cancel)
	order(wire.WorkRetry, wire.AgentWorkRetry, b.retry)
	order(wire.WorkSkip, wire.AgentWorkSkip, b.skip)
	txn.Handle(c, wire.WorkEdit, b.editItem, recallItem)
	txn.Handle(c, wire.AgentWorkEdit, func(tx *txn.Tx, r *wire.AgentEditRequest) (wire.ItemReply, error) {
		return b.editItem(tx, &r.EditRequest)
	}, recallItem)
	pause := func(admin, agent wire.Endpoint, paused bool) {
		txn.Handle(c, admin, func(tx *txn.Tx, r *wire.PauseRequest) (wire.PauseReply, error) {
			return b.setPaused(tx, r, paused)
		}, recallPause)
		txn.Handle(c, agent, func(tx *txn.Tx, r *wire.AgentPauseRequest) (wire.PauseReply, error) {
			return b.setPaused(tx, &r.PauseRequest, paused)
		}, recallPause)
	}
	pause(wire.WorkPause, wire.AgentWorkPause, true)
	pause(wire.WorkResume, wire.AgentWorkResume, false)
}

func recallPause[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.PauseReply, error) {
	return wire.PauseReply{Item: ledger.As[wire.Item](first), Queue: ledger.As[wire.QueuePolicy](first)}, nil
}

func recallSignal[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.SignalReply, error) {
	return wire.SignalReply{Signal: *ledger.As[wire.Signal](first)}, nil
}

func recallItem[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.ItemReply, error) {
	return wire.ItemReply{Item: *ledger.As[wire.Item](first)}, nil
}

func recallEffect[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.EffectReply, error) {
	return wire.EffectReply{Effect: *ledger.As[wire.Effect](first)}, nil
}
