package presence

import (
	"cmp"
	"context"
	"time"

	"github.com/muster/muster/pkg/role"
)

// statusPatience is how long a beat's answer waits for its status to be committed.
// A session must not lose its trust because leases is away.
const statusPatience = 500 * time.Millisecond

// statuses are the reports that wait for the next commit, the latest for each session.
type statuses struct {
	reports   map[*member]role.Status
	committed chan struct{}
}

// report queues a status if it changes anything, and returns a channel that its
// commit closes. The caller holds the lock.
func (p *presence) report(m *member, status role.Status) <-chan struct{} {
	if _, differs := status.Over(*m.Session); !differs && m.reports == 0 ||
		status == (role.Status{Session: status.Session}) {
		return nil
	}
	if p.statuses.reports == nil {
		p.statuses = statuses{reports: map[*member]role.Status{}, committed: make(chan struct{})}
		p.reported.raise()
	}
	earlier, queued := p.statuses.reports[m]
	if !queued {
		m.reports++
	}
	status.Status, status.Note = cmp.Or(status.Status, earlier.Status), cmp.Or(status.Note, earlier.Note)
	status.Stall = cmp.Or(status.Stall, earlier.Stall)
	p.statuses.reports[m] = status
	return p.statuses.committed
}

func (p *presence) commitStatuses(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.reported:
		}
		p.mu.Lock()
		batch := p.statuses
		p.statuses = statuses{}
		commits := batch.split()
		p.mu.Unlock()
		for _, commit := range commits {
			if err := p.term.CommitStatuses(ctx, commit); err != nil {
				return err
			}
		}
		p.mu.Lock()
		_ = p.catchUp()
		for m := range batch.reports {
			m.reports--
		}
		p.mu.Unlock()
		close(batch.committed)
	}
}

// split divides the reports into commits whose facts are sure to fit, however much escaping they need.
func (s statuses) split() [][]role.Status {
	var commits [][]role.Status
	bytes := role.MaxCommitBytes
	for m, status := range s.reports {
		next, _ := status.Over(*m.Session)
		text := len(next.Title) + len(next.Note) + len(next.Seat)
		for key, value := range next.Labels {
			text += len(key) + len(value) + 1
		}
		for _, ancestor := range next.Ancestors {
			text += len(ancestor.Seat) + 25
		}
		if next.Retiring != nil {
			text += len(next.Retiring.By) + len(next.Retiring.Note) + 20
		}
		size := 800 + 6*text
		if status.Stall != nil {
			size += role.AlarmBytes
		}
		bytes += size
		if bytes > role.MaxCommitBytes {
			commits, bytes = append(commits, nil), size
		}
		commits[len(commits)-1] = append(commits[len(commits)-1], status)
	}
	return commits
}

// answerOnceCommitted lets whoever set a status see it in their next query.
func answerOnceCommitted(ctx context.Context, beats []beat) {
	ctx, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	for _, b := range beats {
		select {
		case <-b.detail.committed:
		case <-ctx.Done():
		}
		b.answer()
	}
}
