package channels

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
)

// withTexts returns as many of the first posts as one reply holds, and at least one.
func (x *Channels) withTexts(tx *txn.Tx, posts []post) (whole []wire.Post, _ error) {
	// besides is more than a header takes without its mentions. Half a page is left for losses.
	const besides = 300
	room := x.core.PageBytes() / 2
	for _, p := range posts {
		room -= p.size + besides + len(p.Mentioned)*(wire.MaxNameBytes+len(`"",`))
		if room < 0 && len(whole) > 0 {
			break
		}
		text, err := tx.Text(postKey(p.PostHeader)).Read()
		if err != nil {
			return nil, err
		}
		whole = append(whole, wire.Post{PostHeader: *p.PostHeader, Text: text})
	}
	return whole, nil
}

func (x *Channels) read(tx *txn.Tx, q *wire.PostsQuery) (reply wire.Posts, err error) {
	c := x.channel(q.Channel)
	if _, err := c.admit(tx.Actor); err != nil {
		return reply, err
	}
	if c.unused() && q.Wait == 0 {
		return reply, wire.Errorf(wire.CodeNotFound, "there is no channel %s; see: muster channel ls", c.name)
	}
	var found []post
	collect := func(n wire.PostNumber, p post) bool {
		if n > q.After {
			found = append(found, p)
		}
		return n > q.After && len(found) < cmp.Or(q.Limit, defaultLimit)
	}
	if q.Newest {
		c.posts.Reverse(collect)
	} else {
		c.posts.Ascend(q.After+1, collect)
	}
	if len(found) == 0 {
		// After is beyond the last if the fleet was restored, or the channel made anew. Then Next sets that right.
		if q.After <= c.last() {
			tx.Park(q.Wait, postsTopic(c.name))
		}
		return wire.Posts{Next: min(q.After, c.last())}, nil
	}
	reply.Posts, err = x.withTexts(tx, found)
	if err != nil {
		return reply, err
	}
	if q.Newest {
		slices.Reverse(reply.Posts)
	}
	reply.Next = reply.Posts[len(reply.Posts)-1].Number
	reply.More = reply.Next < c.last()
	return reply, nil
}

func (x *Channels) list(tx *txn.Tx, q *wire.ChannelsQuery) (reply wire.Channels, _ error) {
	listed, agent := &x.byName, q.Agent
	if agent != "" {
		listed = x.channelsOf(agent)
	} else if tx.Actor != nil {
		agent = tx.Actor.Agent
	}
	rows := index.From(listed, q.Page, func(c *channel) wire.ChannelSummary { return c.summary(agent) })
	reply.Channels, reply.NextPage = index.Fit(rows, x.core.PageBytes(),
		func(s wire.ChannelSummary) wire.Channel { return s.Name })
	return reply, nil
}

func (c *channel) summary(agent wire.Agent) wire.ChannelSummary {
	s := wire.ChannelSummary{Name: c.name, MemberCount: c.members.Len(), Posts: c.posts.Len()}
	c.members.Scan(func(member wire.Agent, _ *wire.Member) bool {
		s.Members = append(s.Members, member)
		return len(s.Members) < wire.ListedMembers
	})
	if c.lineup != nil {
		s.Owner = c.lineup.Owner
	}
	if _, newest, ok := c.posts.Max(); ok {
		s.LastPostAt = newest.At
	}
	if stored := c.member(agent); stored != nil {
		m := c.settled(*stored)
		s.Joined, s.Unread, s.Lost = true, max(0, int(c.last()-m.Place)-m.Skips), m.Lost-m.Told
	}
	return s
}
