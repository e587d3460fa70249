package work

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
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
	return wire.MonitorReply{Monitor: monitor}, b.commitMonitor(tx, e, monitor)
}

// commitMonitor wakes the item in the same commit, if the monitor has ended.
func (b *backlog) commitMonitor(tx *txn.Tx, e *entry, monitor *wire.Monitor) error {
	if monitor.State == wire.MonitorWatching {
		return tx.Commit(monitorChange(wire.FactMonitorObserved, monitor))
	}
	item := b.exact(e)
	item.Awaits = ""
	return tx.Commit(monitorChange(wire.FactMonitorEnded, monitor), b.becomes(tx, e, item))
}

// signalFor returns one that a monitor has yet to take into account, or nil.
func (b *backlog) signalFor(m *wire.Monitor) *wire.Signal {
	if signal := b.signalOf(m.Target); signal != nil && signal.At.After(m.SignalAt) && b.upgraded() {
		return signal
	}
	return nil
}

// tendMonitor returns when to look at an item's monitor again, if it changed nothing.
func (b *backlog) tendMonitor(tx *txn.Tx, e *entry) (next time.Time, err error) {
	switch m := e.monitor; {
	case m == nil || m.State != wire.MonitorWatching:
		return next, nil
	case e.item.Awaits != wire.ForMonitor:
		return next, tx.Commit(monitorChange(wire.FactMonitorEnded, monitors.End(*m, wire.MonitorStopped)))
	case b.signalFor(m) != nil:
		return next, b.commitMonitor(tx, e, monitors.Signal(*m, b.signalFor(m)))
	case !tx.Now.Before(m.Deadline):
		return next, b.commitMonitor(tx, e, monitors.End(*m, wire.MonitorExpired))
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

func (b *backlog) applyMonitor(e *entry, monitor *wire.Monitor) {
	b.indexMonitor(e, false)
	e.monitor = monitor
	b.indexMonitor(e, true)
}

func (b *backlog) indexMonitor(e *entry, add bool) {
	m := e.monitor
	if m != nil && m.Observer != nil {
		b.hold(b.observing, m.Observer.Session, e, add)
	}
	if m != nil && m.State == wire.MonitorWatching {
		nest(b.watching, m.Target, m.Item, struct{}{}, add)
	}
	if !monitors.Free(m) {
		return
	}
	for _, queue := range []wire.Queue{"", m.Queue} {
		due, ok := b.due[queue]
		if !ok {
			due = deadline.New[wire.ItemID]()
			b.due[queue] = due
		}
		if add {
			due.Add(m.DueAt.UnixMicro(), m.Item)
			continue
		}
		due.Remove(m.DueAt.UnixMicro(), m.Item)
		if due.Len() == 0 {
			delete(b.due, queue)
		}
	}
}
