package wire

import (
	"slices"
	"time"
)

// What an agent does with channels, as itself. It reads and posts only where it is a member.
const (
	// ChannelJoin makes the agent a member, who is given the posts from now on. It makes the channel if there is none.
	ChannelJoin Endpoint = "agent.channel.join"
	// ChannelLeave ends the agent's membership, and forgets its place.
	ChannelLeave Endpoint = "agent.channel.leave"
	// ChannelPost stores a post, once for all members. Beyond the agent's rate, or [MaxChain], it is
	// refused with [CodeFull].
	ChannelPost Endpoint = "agent.channel.post"
	// ChannelUnread waits for the agent's unread posts, in all its channels. They stay unread until they are marked.
	ChannelUnread Endpoint = "agent.channel.unread"
	// ChannelMark marks posts as read, so that no session of the agent is given them again.
	ChannelMark Endpoint = "agent.channel.mark"
	// ChannelRead reads the posts that a channel keeps, and moves no place.
	ChannelRead Endpoint = "agent.channel.read"
	// ChannelList lists channels by name.
	ChannelList Endpoint = "agent.channel.list"
)

// What an operator does with channels. Reading is here too, since any agent may send a query.
const (
	// AdminChannelJoin makes any agent a member, who is given the posts from now on.
	AdminChannelJoin Endpoint = "admin.channel.join"
	// AdminChannelLeave ends any agent's membership, and forgets its place.
	AdminChannelLeave Endpoint = "admin.channel.leave"
	// AdminChannelPost stores a post in any channel, at any rate. The order's note is public.
	AdminChannelPost Endpoint = "admin.channel.post"
	// AdminChannelRead reads the posts that any channel keeps.
	AdminChannelRead Endpoint = "admin.channel.read"
	// AdminChannelList lists channels by name.
	AdminChannelList Endpoint = "admin.channel.list"
)

// The kinds of key that hold channels.
const (
	KindChannel Kind = "channel" // channel/<name>
	KindMember  Kind = "member"  // member/<channel>/<agent>
	KindPost    Kind = "post"    // post/<channel>/<number>
)

// The types of fact about channels.
const (
	FactChannelUpdated   FactType = "channel.updated"
	FactChannelForgotten FactType = "channel.forgotten" //schema:fact removes
	FactMemberJoined     FactType = "member.joined"
	FactMemberGiven      FactType = "member.given" // One of its sessions was given posts.
	FactMemberMoved      FactType = "member.moved" // It marked posts as read, or wrote one.
	FactMemberLeft       FactType = "member.left"  //schema:fact removes
	FactPostWritten      FactType = "post.written"
	FactPostForgotten    FactType = "post.forgotten" //schema:fact removes
)

// Limits on channels. Text is measured as JSON, so a quote or a line end counts twice.
const (
	MaxPostBytes = 64 << 10 // The text of a post.
	MaxMentions  = 100      // The members that one post mentions by name.

	MaxPostsPerHour    = 1000 // The posts that one agent writes in one channel.
	MaxMentionsPerHour = 60   // Those of them that mention the same member, and those that mention all.

	MaxChain   = 200           // The posts in a row of which each answers the one before.
	ChainLapse = 6 * time.Hour // How long after a mention its agent's posts are taken for answers to it.

	KeptChannelPosts = 10_000    // The posts of one channel, however young.
	KeptPosts        = 100_000   // A fleet's posts. The channel that has most gives up its oldest.
	KeptPostBytes    = 128 << 20 // Their text, likewise.

	MaxChannels      = 10_000  // A fleet's channels. One that has no members gives way to a new one.
	MaxMemberships   = 100_000 // The members of all of a fleet's channels together.
	MaxAgentChannels = 100     // The channels that one agent has joined.
	// ListedMembers is how many of each channel's members a list names.
	ListedMembers = 100

	// MarkWithin is how long posts that a session was given are kept from the agent's other sessions.
	MarkWithin = 10 * time.Second
)

// Channel is the name of a channel. It follows the rule for agents' names.
//
//schema:like Agent
type Channel string

// ParseChannel lowers the case of name and checks it.
func ParseChannel(name string) (Channel, error) {
	channel := Channel(lowerASCII(name))
	return channel, channel.Check()
}

// Check refuses a name that breaks the naming rule.
func (c Channel) Check() error { return checkName("channel", string(c)) }

// Key returns the key of the channel's [ChannelState].
func (c Channel) Key() Key { return KindChannel.Key(string(c)) }

// MemberKey returns the key of one of the channel's members.
func (c Channel) MemberKey(agent Agent) Key { return KindMember.Key(string(c) + "/" + string(agent)) }

// PostNumber is a post's position in its channel. The first is 1, and none is left out.
type PostNumber uint64

// ChannelState is what a channel's posts and members do not say of it. A channel lasts while it has either.
type ChannelState struct {
	Name Channel `json:"name"`
	// Emptied is the number of its last post when it last had none left.
	Emptied PostNumber `json:"emptied,omitzero"`
	// Lineup is the revision of the [Lineup] that its members were last made to match.
	Lineup Fence `json:"lineup,omitzero"`
}

// Member is an agent's place in a channel, which all its sessions share.
type Member struct {
	Channel  Channel   `json:"channel"`
	Agent    Agent     `json:"agent"`
	JoinedAt time.Time `json:"joined_at"`
	// Declared is set if a fleet file names it, and so takes it out when it no longer does.
	Declared bool `json:"declared,omitzero"`

	// Place is the post up to which none is unread, and MentionPlace that up to which none that mentions it is.
	Place        PostNumber `json:"place"`
	MentionPlace PostNumber `json:"mention_place"`
	// Skips counts the posts after its place that are not unread: its own, and mentions that it read early.
	Skips int `json:"skips,omitzero"`
	// Lost counts the posts up to its place that aged out unread, and Told those of them that it knows of.
	Lost int `json:"lost,omitzero"`
	Told int `json:"told,omitzero"`

	// Given is set while one of its sessions has posts that are not marked.
	Given *Given `json:"given,omitzero"`
	// Unmarked is what its earlier sessions were given, and did not mark.
	Unmarked PostExtent `json:"unmarked,omitzero"`
}

// PostExtent is a member's posts up to one, and those that mention it up to another.
type PostExtent struct {
	Posts    PostNumber `json:"posts,omitzero"`
	Mentions PostNumber `json:"mentions,omitzero"`
}

// Given keeps a member's posts from its other sessions, until they are marked or the session that has them ends.
type Given struct {
	Session SessionID  `json:"session"`
	Through PostExtent `json:"through,omitzero"`
	// Until, if it is set, is when another session may have them anyway.
	Until time.Time `json:"until,omitzero"`
	// Answering is set if the session asked with it.
	Answering bool `json:"answering,omitzero"`
}

// PostHeader is all that anyone may know of a post, which is all but its text.
//
//schema:is lacks=text
type PostHeader struct {
	Channel Channel    `json:"channel"`
	Number  PostNumber `json:"number" schema:"min=1"`
	// From is empty if the operator wrote it.
	From Agent     `json:"from,omitzero"`
	At   time.Time `json:"at"`
	// Mentioned has the members that its text names as @name. All is set if it says @all.
	Mentioned []Agent `json:"mentioned,omitempty" schema:"max=MaxMentions"`
	All       bool    `json:"all,omitzero"`
	// Chain is one more than that of the post that woke its writer, and 0 if none did.
	Chain int `json:"chain,omitzero"`
}

// Mentions reports whether the post is meant to wake a member. It never wakes its writer.
func (p *PostHeader) Mentions(member Agent) bool {
	return member != p.From && (p.All || slices.Contains(p.Mentioned, member))
}

// Post is a post with its text, for a member or the operator.
type Post struct {
	PostHeader
	Text string `json:"text" schema:"max=MaxPostBytes"`
	// Redelivery is set on an unread post that an earlier session may have seen, and even acted on.
	Redelivery bool `json:"redelivery,omitzero"`
}
