package render

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/muster/muster/pkg/wire"
)

// Channels lists channels, with what waits in each for the agent that the list is about.
func (s *Screen) Channels(list wire.Channels) {
	if s.isEmpty(len(list.Channels)) {
		s.Line("No channels. Make one with: muster channel join NAME --agent AGENT")
		return
	}
	rows := []row{{"CHANNEL", "POSTS", "LAST POST", "UNREAD", "FILE", "MEMBERS"}}
	for _, c := range list.Channels {
		last, unread := blank, blank
		if !c.LastPostAt.IsZero() {
			last = s.ago(c.LastPostAt)
		}
		if c.Joined {
			unread = join(", ", strconv.Itoa(c.Unread), when(c.Lost > 0, fmt.Sprintf("%d lost", c.Lost)))
		}
		const named = 8
		members := join(" and ", some(c.Members[:min(len(c.Members), named)], named),
			when(c.MemberCount > named, fmt.Sprintf("%d more", c.MemberCount-named)))
		rows = append(rows, row{
			string(c.Name), strconv.Itoa(c.Posts), last, unread, cmp.Or(string(c.Owner), blank), cmp.Or(members, blank),
		})
	}
	s.table(rows)
}

// ChannelsOf is [Screen.Channels] for a list that may be narrowed to one agent's.
func (s *Screen) ChannelsOf(agent wire.Agent, list wire.Channels) {
	if agent != "" && s.isEmpty(len(list.Channels)) {
		s.Line("Agent %s is in no channel. Add it with: muster channel join NAME --agent %[1]s", agent)
		return
	}
	s.Channels(list)
}

// Post shows one post. Its text is indented, so that it cannot pass for the heading of another.
func (s *Screen) Post(post wire.Post) {
	s.Line("%s", join(", ", fmt.Sprintf("Post %d in %s from %s", post.Number, post.Channel, party(post.From)),
		s.stamp(post.At), when(post.Redelivery, "redelivery")))
	s.messageText("    ", post.Text)
}

// Posts shows some of a channel's posts.
func (s *Screen) Posts(list wire.Posts) {
	if s.isEmpty(len(list.Posts)) {
		s.Line("No posts. Write one with: muster post CHANNEL TEXT")
	}
	for _, post := range list.Posts {
		s.Post(post)
	}
}

// Posted shows the post's number alone, for a script to read.
func (s *Screen) Posted(reply wire.PostReply) { s.Line("%d", reply.Post.Number) }

// Joined confirms a membership.
func (s *Screen) Joined(reply wire.MemberReply) {
	s.Line("Agent %s is a member of %s.", reply.Member.Agent, reply.Member.Channel)
}

// Left confirms the end of a membership.
func (s *Screen) Left(reply wire.MemberReply) {
	s.Line("Agent %s has left %s.", reply.Member.Agent, reply.Member.Channel)
}

// postDetail describes the state of a fact about a post.
func postDetail(p wire.PostHeader) string {
	mentioned := join(", ", when(p.All, "all"), some(p.Mentioned, 10))
	return join(", ", fmt.Sprintf("%d in %s from %s", p.Number, p.Channel, party(p.From)),
		prefixed("mentions ", mentioned))
}
