package channels

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

func (x *Channels) post(tx *txn.Tx, draft *wire.PostDraft) (wire.PostReply, error) {
	// An apply that was answered a moment ago may have given the channel members.
	if err := tx.Confirm(); err != nil {
		return wire.PostReply{}, err
	}
	c := x.channel(draft.Channel)
	writer, err := c.admit(tx.Actor)
	if err != nil {
		return wire.PostReply{}, err
	}
	p := &wire.PostHeader{Channel: c.name, Number: c.last() + 1, At: tx.Now}
	changes, err := x.opening(c)
	if err != nil {
		return wire.PostReply{}, err
	}
	if writer != nil {
		p.From = writer.Agent
		changes = append(changes, memberChange(wire.FactMemberMoved, wrote(*writer, p.Number)))
	}
	strangers := c.address(p, draft.Text)
	if len(p.Mentioned) > wire.MaxMentions {
		return wire.PostReply{}, wire.Errorf(wire.CodeTooLarge,
			"the text mentions %d members, and the limit is %d; write @all instead", len(p.Mentioned), wire.MaxMentions)
	}
	if err := c.checkRate(p); err != nil {
		return wire.PostReply{}, err
	}
	written := postChange(wire.FactPostWritten, p)
	written.Private, _ = wire.Marshal(draft.Text) // Any string can be encoded.
	reply := wire.PostReply{Post: *p, Warning: x.warning(c, p, strangers)}
	return reply, tx.Commit(slices.Insert(changes, 0, written)...)
}

// admit returns the member that asks, or nil for the operator, and refuses any other agent.
func (c *channel) admit(asker *wire.Session) (m *wire.Member, err error) {
	if asker == nil {
		return m, nil
	}
	m = c.member(asker.Agent)
	if m == nil {
		err = wire.Deniedf("agent %q is not a member of channel %s; join it with: muster channel join %[2]s",
			asker.Agent, c.name)
	}
	return m, err
}

// address notes whom a text mentions, and returns its other names. Those are not stored, since they may be any text.
func (c *channel) address(p *wire.PostHeader, text string) (strangers []wire.Agent) {
	const all = "all"
	members := map[wire.Agent]bool{}
	for spellings := range names(text) {
		switch i := slices.IndexFunc(spellings, func(a wire.Agent) bool { return a == all || c.member(a) != nil }); {
		case i < 0:
			strangers = append(strangers, spellings[0])
		case spellings[i] == all:
			p.All = true
		case spellings[i] != p.From:
			members[spellings[i]] = true
		}
	}
	p.Mentioned = slices.Sorted(maps.Keys(members))
	return strangers
}

// checkRate refuses a post, and does not delay it, so that agents who only answer each other come to a stop.
func (c *channel) checkRate(p *wire.PostHeader) error {
	if p.From == "" {
		return nil
	}
	if wait := c.untilRoom(thread{p.From, anyone}, wire.MaxPostsPerHour, p.At); wait > 0 {
		return wire.Errorf(wire.CodeFull,
			"agent %q has written %d posts in channel %s within an hour, which is the limit; it may post again in %v",
			p.From, wire.MaxPostsPerHour, c.name, wait)
	}
	for _, to := range mentioned(p) {
		if wait := c.untilRoom(thread{p.From, to}, wire.MaxMentionsPerHour, p.At); wait > 0 {
			return wire.Errorf(wire.CodeFull,
				"agent %q has mentioned %s %d times in channel %s within an hour, which is the limit; "+
					"post without that mention, or again in %v", p.From, to, wire.MaxMentionsPerHour, c.name, wait)
		}
	}
	return nil
}

// untilRoom returns how long it is until fewer than so many of a thread's posts are from the last hour.
func (c *channel) untilRoom(t thread, most int, now time.Time) time.Duration {
	numbers := c.thread(t)
	if numbers.Len() < most {
		return 0
	}
	n, _ := numbers.GetAt(numbers.Len() - most)
	oldest, _ := c.posts.Get(n)
	return (oldest.At.Add(time.Hour).Sub(now) + time.Second - 1).Truncate(time.Second)
}

// warning passes over a name that is no agent's, such as a decorator in some code.
func (x *Channels) warning(c *channel, p *wire.PostHeader, strangers []wire.Agent) (warning string) {
	if c.members.Len() == 0 || c.members.Len() == 1 && p.From != "" {
		return fmt.Sprintf("channel %s has no member to give it to, so check the name; see: muster channel ls", c.name)
	}
	x.core.Read(func(state *ledger.State) {
		isAgent := func(name wire.Agent) bool { return state.Get(wire.KindAgent.Key(string(name))) != nil }
		if i := slices.IndexFunc(strangers, isAgent); i >= 0 {
			warning = fmt.Sprintf("agent %q is not a member of channel %s, so it is not told", strangers[i], c.name)
		}
	})
	return warning
}
