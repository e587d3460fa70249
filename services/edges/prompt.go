package edges

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

// maxPrompts is how many edges one sender keeps; the oldest makes way. It is also the most in one commit.
const maxPrompts = 64

type prompt struct {
	*wire.PromptRequest
	asker   rpc.Asker
	receipt ledger.Receipt
	edge    *wire.Edge
}

func newPrompt(a rpc.Asker, r *wire.PromptRequest) prompt {
	receipt := ledger.NewReceipt(a.Agent, r.RequestID, wire.EdgePrompt, []byte(r.Session+r.To))
	return prompt{PromptRequest: r, asker: a, receipt: receipt}
}

// commitPrompts answers them all. It first commits those that plainly add an
// edge; any other answer waits for a barrier, since we may lag.
func (s *edges) commitPrompts(ctx context.Context, prompts []prompt) error {
	for confirmed := false; len(prompts) > 0; {
		if err := s.catchUp(); err != nil {
			return err
		}
		adding, rest := s.sort(ctx, prompts, confirmed)
		var err error
		if len(adding) > 0 {
			err = s.add(ctx, adding)
		}
		if errors.Is(err, wire.CodeNotLive) { // The mirror now shows whose session that was.
			prompts = slices.Concat(adding, rest)
			continue
		}
		if err != nil {
			return err
		}
		if prompts = rest; len(prompts) > 0 && !confirmed {
			if _, err := s.term.Barrier(ctx); err != nil {
				for _, p := range prompts {
					p.asker.Refuse(err)
				}
				break
			}
			confirmed = true
		}
	}
	return nil
}

// sort returns the prompts that add an edge, and those that must wait. It answers the others.
func (s *edges) sort(ctx context.Context, prompts []prompt, confirmed bool) (adding, rest []prompt) {
	for _, p := range prompts {
		if p.receipt.ID != 0 && slices.ContainsFunc(adding, func(q prompt) bool { return q.receipt.ID == p.receipt.ID }) {
			rest = append(rest, p)
			continue
		}
		if first, ok := s.term.Mirror.Answer(p.receipt); ok {
			s.repeat(ctx, p, first)
			continue
		}
		p.edge = &wire.Edge{ID: uuid.Must(uuid.NewV7()).String(), Kind: wire.EdgeKindPrompt, From: p.Session, To: p.To, At: s.now()}
		var refusal error
		var dropped bool
		s.term.Mirror.Read(func(state *ledger.State) {
			_, refusal = state.Actor(p.asker.Agent, p.Session)
			dropped = p.To == p.Session || state.Session(p.To) == nil
		})
		refusal = cmp.Or(refusal, s.term.Mirror.Room(p.asker.Agent, p.receipt))
		switch {
		case refusal == nil && !dropped:
			adding = append(adding, p)
		case confirmed:
			rpc.Answer(p.asker, wire.EdgeReply{Edge: *p.edge, Dropped: true}, refusal)
		default:
			rest = append(rest, p)
		}
	}
	return adding, rest
}

func (s *edges) add(ctx context.Context, prompts []prompt) error {
	var changes []ledger.Change
	var senders []wire.SessionID
	added := map[wire.SessionID]int{}
	s.term.Mirror.Read(func(state *ledger.State) {
		for _, p := range prompts {
			kept := s.graph.prompts[p.Session]
			if oldest := len(kept) + added[p.Session] - maxPrompts; oldest >= 0 {
				changes = append(changes, change(state, wire.FactEdgeRemoved, kept[oldest]))
			}
			added[p.Session]++
			c := change(state, wire.FactEdgeAdded, p.edge)
			c.Receipt = p.receipt
			changes, senders = append(changes, c), append(senders, p.Session)
		}
	})
	if err := s.term.Commit(ctx, senders, changes); err != nil {
		return err
	}
	for _, p := range prompts {
		rpc.Answer(p.asker, wire.EdgeReply{Edge: *p.edge}, nil)
	}
	return nil
}

func (s *edges) repeat(ctx context.Context, p prompt, first ledger.Answer) {
	if first.Sum != p.receipt.Sum {
		p.asker.Refuse(ledger.ErrReused)
		return
	}
	facts, err := s.term.Mirror.Store.Recall(ctx, first, first.Seq, 1)
	var reply wire.EdgeReply
	if len(facts) == 1 {
		reply.Edge = *ledger.As[wire.Edge](facts[0])
	}
	rpc.Answer(p.asker, reply, err)
}
