package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// postID names a post, and receipt what one member has to do with it.
type (
	postID struct {
		channel wire.Channel
		number  wire.PostNumber
	}
	receipt struct {
		postID
		member wire.Agent
	}
)

func idOf(p *wire.PostHeader) postID { return postID{p.Channel, p.Number} }

func (id postID) String() string { return fmt.Sprintf("post %d of %s", id.number, id.channel) }

// moments has the first time at which something happened to each key.
type moments[Key comparable] map[Key]time.Duration

func (m moments[Key]) note(key Key, at time.Duration) {
	if !m.by(key, at) {
		m[key] = at
	}
}

func (m moments[Key]) by(key Key, at time.Duration) bool {
	first, happened := m[key]
	return happened && first <= at
}

// channels is what the ledger and the members' marks say of every post.
type channels struct {
	written   map[wire.Channel][]*wire.PostHeader
	forgotten moments[postID]
	// tried is when a mark that may have been applied was sent, and marked when one was acknowledged.
	tried, marked moments[receipt]
}

func (e *Evidence) channels() channels {
	x := channels{
		written: map[wire.Channel][]*wire.PostHeader{}, forgotten: moments[postID]{},
		tried: moments[receipt]{}, marked: moments[receipt]{},
	}
	for _, f := range e.Facts() {
		switch f.Type {
		case wire.FactPostWritten:
			x.written[f.Post.Channel] = append(x.written[f.Post.Channel], f.Post)
		case wire.FactPostForgotten:
			x.forgotten.note(idOf(f.Post), e.since(f.At))
		}
	}
	for _, c := range e.Calls {
		for _, mark := range c.Marks {
			for _, n := range mark.Posts {
				read := receipt{postID{mark.Channel, n}, c.Agent}
				if c.OK() || c.InDoubt {
					x.tried.note(read, c.From)
				}
				if c.OK() {
					x.marked.note(read, c.To)
				}
			}
		}
	}
	return x
}

// PostsAreStoredOnce checks C1: a channel's posts are numbered without a gap, and a writer has one for each that was
// acknowledged, and at most one more for each in doubt. Whoever is given one reads the text that was sent.
func PostsAreStoredOnce(e *Evidence) error {
	x, allowed, sent := e.channels(), map[wire.Agent]int{}, map[string]Call{}
	for _, c := range e.Calls {
		if c.Text == "" || !c.OK() && !c.InDoubt {
			continue
		}
		allowed[c.Agent]++
		sent[c.Text] = c
		stored := x.written[c.Channel]
		if p := c.Reply.Post; c.OK() && (int(p.Number) > len(stored) || stored[p.Number-1].From != c.Agent) {
			return fmt.Errorf("%v was acknowledged, and is not stored", idOf(p))
		}
	}
	for _, stored := range x.written {
		for i, p := range stored {
			allowed[p.From]--
			if int(p.Number) != i+1 {
				return fmt.Errorf("%v is stored in position %d", idOf(p), i+1)
			}
			if allowed[p.From] < 0 {
				return fmt.Errorf("%v is more than its writer sent", idOf(p))
			}
		}
	}
	read := map[string]postID{}
	for _, c := range e.Calls {
		for _, p := range c.Reply.Posts {
			id := idOf(&p.PostHeader)
			post, known := sent[p.Text]
			if !known || post.OK() && idOf(post.Reply.Post) != id || cmp.Or(read[p.Text], id) != id {
				return fmt.Errorf("%v was read as %q, which is not its text", id, p.Text)
			}
			read[p.Text] = id
		}
	}
	return cmp.Or(need(len(read) > 0, "a post that was read"),
		need(e.anyCall(wire.AdminChannelPost, repeated), "a post whose reply was lost"))
}

// PostsArriveOnceInOrder checks C2: a member is given others' posts in their order, none once it has marked it, and
// as a redelivery any that another of its sessions was given.
func PostsArriveOnceInOrder(e *Evidence) error {
	x, given, redelivered := e.channels(), map[receipt][]*Call{}, false
	for i := range e.Calls { // They are in the order of their ends.
		c, last := &e.Calls[i], map[wire.Channel]wire.PostNumber{}
		for _, p := range c.Reply.Posts {
			read := receipt{idOf(&p.PostHeader), c.Agent}
			seen := slices.ContainsFunc(given[read], func(earlier *Call) bool {
				return earlier.Session != c.Session && earlier.To < c.From
			})
			switch {
			case p.Number <= last[p.Channel]:
				return fmt.Errorf("%s was given %v after post %d", c.Agent, read.postID, last[p.Channel])
			case p.From == c.Agent:
				return fmt.Errorf("%s was given %v, which is its own", c.Agent, read.postID)
			case x.marked.by(read, c.From):
				return fmt.Errorf("%s was given %v, which it had marked", c.Agent, read.postID)
			case seen && !p.Redelivery:
				return fmt.Errorf("%s was given %v again, and not as a redelivery", c.Agent, read.postID)
			}
			last[p.Channel], given[read], redelivered = p.Number, append(given[read], c), redelivered || seen
		}
	}
	return cmp.Or(need(redelivered, "a post that went to a second session"),
		need(e.anyCall(wire.ChannelMark, repeated), "a mark whose reply was lost"))
}

// NothingIsSkippedUntold checks C3: no post is given ahead of an unread one, but for a mention to who asks for those.
// In the end a member has marked every post or been told that it lost it, and has lost only what aged out unread.
func NothingIsSkippedUntold(e *Evidence) error {
	x, lost := e.channels(), 0
	for _, c := range e.Calls {
		if err := x.skipsNothing(c); err != nil {
			return err
		}
	}
	for _, join := range e.Calls {
		if join.Endpoint != wire.AdminChannelJoin {
			continue
		}
		told := e.toldOfLosing(join.Agent, join.Channel)
		if err := x.accountFor(join.Agent, join.Channel, told); err != nil {
			return err
		}
		lost += told
	}
	woken := func(c Call) bool { return c.Unread.Mentions && len(c.Reply.Posts) > 0 }
	return cmp.Or(need(e.anyCall(wire.ChannelUnread, woken), "a mention that was asked for"),
		need(lost > 0 || !e.Overflowed, "a loss"))
}

func (x channels) skipsNothing(c Call) error {
	given, last := map[postID]bool{}, map[wire.Channel]wire.PostNumber{}
	for _, p := range c.Reply.Posts {
		given[idOf(&p.PostHeader)], last[p.Channel] = true, p.Number
	}
	for channel, through := range last {
		for _, p := range x.written[channel] {
			if p.Number >= through {
				break
			}
			id, wanted := idOf(p), p.From != c.Agent && (!c.Unread.Mentions || p.Mentions(c.Agent))
			if wanted && !given[id] && !x.tried.by(receipt{id, c.Agent}, c.To) && !x.forgotten.by(id, c.To+slack) {
				return fmt.Errorf("%s was given post %d ahead of %v, which is unread", c.Agent, through, id)
			}
		}
	}
	return nil
}

func (e *Evidence) toldOfLosing(member wire.Agent, channel wire.Channel) (total int) {
	for _, c := range e.Calls {
		for _, loss := range c.Reply.Lost {
			if c.Agent == member && loss.Channel == channel {
				total = max(total, loss.Total)
			}
		}
	}
	return total
}

// accountFor allows either verdict on a post that aged out between its giving and its mark.
func (x channels) accountFor(member wire.Agent, channel wire.Channel, told int) error {
	var surely, perhaps int
	for _, p := range x.written[channel] {
		read := receipt{idOf(p), member}
		forgottenAt, forgotten := x.forgotten[read.postID]
		_, tried := x.tried[read]
		switch {
		case p.From == member:
		case !tried && !forgotten:
			return fmt.Errorf("%s never got %v, which is still kept", member, read.postID)
		case !tried:
			surely++
		case forgotten && !x.marked.by(read, forgottenAt-slack):
			perhaps++
		}
	}
	if told < surely || told > surely+perhaps {
		return fmt.Errorf("%s was told of losing %d posts of %s, and lost %d", member, told, channel, surely)
	}
	return nil
}
