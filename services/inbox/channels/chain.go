package channels

import (
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// warnedAnswers is how many of a chain's last answers come with a warning.
const warnedAnswers = 10

// link notes an agent's post as an answer to the one that woke it, and refuses it if that makes too long a chain.
// Unlike a rate, that stops a loop however slow its turns are, and whatever agents and channels it goes through.
func (x *Channels) link(p *wire.PostHeader, writer *wire.Session) error {
	cause, answering := x.beingAnswered(writer)
	if !answering {
		cause = x.lastMention(writer.Agent, p.At.Add(-wire.ChainLapse))
	}
	if cause == nil {
		return nil
	}
	p.Chain = cause.Chain + 1
	if p.Chain <= wire.MaxChain || !answering && len(mentioned(p)) == 0 {
		return nil
	}
	remedy := "post without a mention, or ask a person to mention this agent"
	if answering {
		remedy = "leave it unanswered, or tell a person"
	}
	return wire.Errorf(wire.CodeFull,
		"post %d of channel %s ends a chain of %d in which agents only answered each other, which is the limit; "+
			"%s: muster send --operator TEXT", cause.Number, cause.Channel, wire.MaxChain, remedy)
}

// beingAnswered returns the post that a session is acting on, if it is one that any post wakes.
func (x *Channels) beingAnswered(session *wire.Session) (cause *wire.PostHeader, _ bool) {
	for _, c := range x.channelsOf(session.Agent).Values() {
		if given := c.member(session.Agent).Given; given != nil && given.Answering && given.Session == session.ID {
			if p, ok := c.posts.Get(max(given.Through.Posts, given.Through.Mentions)); ok {
				cause = later(cause, p.PostHeader)
			}
		}
	}
	return cause, cause != nil
}

// lastMention returns the newest post since a time that mentions an agent, in any of its channels, or nil.
func (x *Channels) lastMention(agent wire.Agent, since time.Time) (last *wire.PostHeader) {
	for _, c := range x.channelsOf(agent).Values() {
		for _, to := range []wire.Agent{agent, everyone} {
			c.thread(thread{anyone, to}).Reverse(func(n wire.PostNumber) bool {
				p, _ := c.posts.Get(n)
				if p.At.After(since) && p.From != agent {
					last = later(last, p.PostHeader)
				}
				return p.At.After(since) && p.From == agent
			})
		}
	}
	return last
}

// later takes nil for the earliest. The posts of one batch have the same time.
func later(a, b *wire.PostHeader) *wire.PostHeader {
	if a == nil || b.At.After(a.At) || b.Channel == a.Channel && b.Number > a.Number {
		return b
	}
	return a
}

func chainWarning(p *wire.PostHeader) string {
	if p.Chain <= wire.MaxChain-warnedAnswers {
		return ""
	}
	return fmt.Sprintf("agents have only answered each other for %d posts, and are stopped after %d answers in a row; "+
		"finish, or ask a person: muster send --operator TEXT", p.Chain, wire.MaxChain)
}
