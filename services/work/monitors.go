package work

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/monitors"
)

func monitorTopic(queue wire.Queue) txn.Topic { return txn.Topic("monitors/" + queue) }

// nextDue returns the free monitor of a queue, or of any, that has been due the longest, or nil.
func (b *backlog) nextDue(queue wire.Queue, now time.Time) *wire.Monitor {
	if due, ok := b.due[queue]; ok {
		if at, id, _ := due.First(); at <= now.UnixMicro() {
			return b.entries[id].monitor
		}
	}
	return nil
}

func (b *backlog) takeMonitor(tx *txn.Tx, r *wire.TakeMonitorRequest) (wire.MonitorReply, error) {
	if e := b.observing[tx.Actor.ID]; e != nil {
		return wire.MonitorReply{Monitor: e.monitor}, nil
	}
	due := b.nextDue(r.Queue, tx.Now)
	if due == nil || tx.Repeat {
		tx.Park(r.Wait, monitorTopic(r.Queue))
		return wire.MonitorReply{}, nil
	}
	taken := *due
	taken.Observer = &wire.Observer{
		Agent: tx.Actor.Agent, Session: tx.Actor.ID, Fence: tx.Fence(), Until: tx.Now.Add(wire.ObserveWithin),
	}
	return wire.MonitorReply{Monitor: &taken}, tx.Commit(monitorChange(wire.FactMonitorTaken, &taken))
}

func (b *backlog) retakeMonitor(
	tx *txn.Tx, _ *wire.TakeMonitorRequest, first *ledger.Entry,
) (wire.MonitorReply, error) {
	taken := ledger.As[wire.Monitor](first)
	_, err := b.observed(tx, taken.Item, taken.Observer.Fence)
	return wire.MonitorReply{Monitor: taken}, err
}

func (b *backlog) observed(tx *txn.Tx, id wire.ItemID, fence wire.Fence) (*entry, error) {
	if e := b.observing[tx.Actor.ID]; e != nil && e.monitor.Item == id && e.monitor.Observer.Fence == fence {
		return e, nil
	}
	return nil, wire.Errorf(wire.CodeStaleFence,
		"this session is no longer the observer of item %s's monitor", id.Short())
}

func (b *backlog) report(tx *txn.Tx, r *wire.ReportRequest) (wire.MonitorReply, error) {
	e, err := b.observed(tx, r.Item, r.Fence)
	if err != nil {
		return wire.MonitorReply{}, err
	}
	monitor := monitors.Observe(*e.monitor, r.Reading, tx.Now)
	if monitor.State == wire.MonitorWatching {
		return wire.MonitorReply{Monitor: monitor}, tx.Commit(monitorChange(wire.FactMonitorObserved, monitor))
	}
	return wire.MonitorReply{Monitor: monitor}, endMonitor(tx, e, monitor)
}

// endMonitor wakes the item in the same commit.
func endMonitor(tx *txn.Tx, e *entry, monitor *wire.Monitor) error {
	item := *e.item
	item.Awaits = ""
	items.Schedule(&item, tx.Now)
	return tx.Commit(monitorChange(wire.FactMonitorEnded, monitor), e.becomes(&item))
}

// tendMonitor returns when to look at an item's monitor again, if it changed nothing.
func (b *backlog) tendMonitor(tx *txn.Tx, e *entry) (next time.Time, err error) {
	switch m := e.monitor; {
	case m == nil || m.State != wire.MonitorWatching:
		return next, nil
	case e.item.Awaits != wire.ForMonitor:
		return next, tx.Commit(monitorChange(wire.FactMonitorEnded, monitors.End(*m, wire.MonitorStopped)))
	case !tx.Now.Before(m.Deadline):
		return next, endMonitor(tx, e, monitors.End(*m, wire.MonitorExpired))
	case m.Observer != nil:
		if live, _ := b.session(m.Observer.Session); live && tx.Now.Before(m.Observer.Until) {
			return sooner(m.Deadline, m.Observer.Until), nil
		}
		return next, tx.Commit(monitorChange(wire.FactMonitorObserved,
			monitors.Observe(*m, wire.Reading{Error: "its observer never reported"}, tx.Now)))
	case tx.Now.Before(m.DueAt):
		return sooner(m.Deadline, m.DueAt), nil
	default:
		for _, queue := range []wire.Queue{m.Queue, ""} {
			b.core.Wake(monitorTopic(queue), func() bool { return b.nextDue(queue, tx.Now) != nil })
		}
		return m.Deadline, nil
	}
}
