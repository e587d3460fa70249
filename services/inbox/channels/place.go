package channels

import (
	"iter"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// skips reports whether a post after a member's place is none of its unread ones.
func skips(m *wire.Member, p post) bool {
	return p.From == m.Agent || p.Number <= m.MentionPlace && p.Mentions(m.Agent)
}

// unread yields the kept posts that a member has yet to read, oldest first.
func (c *channel) unread(m *wire.Member) iter.Seq[post] {
	return func(yield func(post) bool) {
		c.posts.Ascend(m.Place+1, func(_ wire.PostNumber, p post) bool { return skips(m, p) || yield(p) })
	}
}

// mentions yields the kept posts that mention an agent, oldest first, and passes over the others without a look.
func (c *channel) mentions(agent wire.Agent, after wire.PostNumber) iter.Seq[post] {
	return func(yield func(post) bool) {
		for {
			next := c.last() + 1
			for _, to := range []wire.Agent{agent, everyone} {
				c.thread(thread{anyone, to}).Ascend(after+1, func(n wire.PostNumber) bool {
					next = min(next, n)
					return false
				})
			}
			p, ok := c.posts.Get(next)
			if !ok || p.Mentions(agent) && !yield(p) {
				return
			}
			after = next
		}
	}
}

// firstOf returns the number of the first of some posts, or else the one that the next post will have.
func (c *channel) firstOf(posts iter.Seq[post]) wire.PostNumber {
	for p := range posts {
		return p.Number
	}
	return c.last() + 1
}

// settled returns a member with its place moved past the posts that have aged out, and those counted as lost.
func (c *channel) settled(m wire.Member) wire.Member {
	forgotten := c.forgotten()
	if m.Place >= forgotten {
		return m
	}
	keptSkips := c.thread(thread{m.Agent, anyone}).Len()
	for p := range c.mentions(m.Agent, forgotten) {
		if p.Number > m.MentionPlace {
			break
		}
		keptSkips++
	}
	m.Lost += max(0, int(forgotten-m.Place)-(m.Skips-keptSkips))
	m.Place, m.MentionPlace, m.Skips = forgotten, max(m.MentionPlace, forgotten), keptSkips
	return m
}

// passSkips moves a settled member's place up to its first unread post.
func (c *channel) passSkips(m *wire.Member) {
	place := c.firstOf(c.unread(m)) - 1
	m.Skips = max(0, m.Skips-int(place-m.Place))
	m.Place, m.MentionPlace = place, max(m.MentionPlace, place)
}

// wrote returns a member as it is once its own post is the channel's last.
func wrote(m wire.Member, n wire.PostNumber) *wire.Member {
	if m.Place == n-1 {
		m.Place, m.MentionPlace = n, n
	} else {
		m.Skips++
	}
	return &m
}

// marked returns a member as it is once it has read what a mark says.
func (c *channel) marked(before *wire.Member, mark wire.Mark) (wire.Member, error) {
	m := c.settled(*before)
	c.passSkips(&m)
	for _, n := range slices.Compact(slices.Sorted(slices.Values(mark.Posts))) {
		switch {
		case n > c.last():
			return m, wire.Errorf(wire.CodeNotFound, "channel %s has no post %d, so nothing was marked", c.name, n)
		case n > before.MentionPlace && n <= c.forgotten(): // It aged out only after it was given.
			m.Lost = max(before.Lost, m.Lost-1)
		case !c.isUnread(&m, n):
		case n == m.Place+1:
			m.Place = n
			c.passSkips(&m)
		case n == c.firstOf(c.mentions(m.Agent, m.MentionPlace)):
			m.MentionPlace = n
			m.Skips++
		default:
			return m, wire.Errorf(wire.CodeConflict,
				"post %d of channel %s comes after unread ones, from %d on, so nothing was marked; mark them in order",
				n, c.name, m.Place+1)
		}
	}
	m.Told = max(m.Told, min(mark.Told, m.Lost))
	releaseMarked(&m)
	return m, nil
}

func (c *channel) isUnread(m *wire.Member, n wire.PostNumber) bool {
	p, kept := c.posts.Get(n)
	return kept && n > m.Place && !skips(m, p)
}
