package channels

import (
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// checkRate refuses a post, and does not delay it, so that agents who only answer each other come to a stop.
func (c *channel) checkRate(p *wire.PostHeader) error {
	if wait := c.untilRoom(thread{p.From, anyone}, wire.MaxPostsPerHour, p.At); wait > 0 {
		return wire.Errorf(wire.CodeFull,
			"agent %q has written %d posts in channel %s within an hour, which is the limit; it may post again in %s",
			p.From, wire.MaxPostsPerHour, c.name, units.Duration(wait))
	}
	for _, to := range mentioned(p) {
		if wait := c.untilRoom(thread{p.From, to}, wire.MaxMentionsPerHour, p.At); wait > 0 {
			return wire.Errorf(wire.CodeFull,
				"agent %q has mentioned %s %d times in channel %s within an hour, which is the limit; "+
					"post without that mention, or again in %s",
				p.From, to, wire.MaxMentionsPerHour, c.name, units.Duration(wait))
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
