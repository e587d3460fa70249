package wire

import (
	"cmp"
	"time"
)

// MemberRequest is sent to [ChannelJoin] or [ChannelLeave], and answered with a [MemberReply].
type MemberRequest struct {
	Acting
	Channel Channel `json:"channel"`
}

// Check implements [Request].
func (r *MemberRequest) Check() error { return cmp.Or(r.Acting.Check(), r.Channel.Check()) }

// MemberOrder is sent to [AdminChannelJoin] or [AdminChannelLeave], and answered with a [MemberReply].
type MemberOrder struct {
	Order
	Channel Channel `json:"channel"`
	Agent   Agent   `json:"agent"`
}

// Check implements [Request].
func (r *MemberOrder) Check() error {
	return cmp.Or(r.Order.Check(), r.Channel.Check(), r.Agent.Check())
}

// MemberReply carries a member as it joined, or as it left.
type MemberReply struct {
	Member Member `json:"member"`
}

// PostDraft is a post that is yet to be stored.
type PostDraft struct {
	Channel Channel `json:"channel"`
	// Text mentions a member with @name, and every member with @all.
	Text string `json:"text" schema:"min=1 max=MaxPostBytes"`
}

// Check implements [Request].
func (d *PostDraft) Check() error {
	return cmp.Or(d.Channel.Check(), checkRequired("text", d.Text, MaxPostBytes))
}

// PostRequest is sent to [ChannelPost], and answered with a [PostReply].
type PostRequest struct {
	Acting
	PostDraft
}

// Check implements [Request].
func (r *PostRequest) Check() error { return cmp.Or(r.Acting.Check(), r.PostDraft.Check()) }

// AdminPostRequest is sent to [AdminChannelPost], and answered with a [PostReply].
type AdminPostRequest struct {
	Order
	PostDraft
}

// Check implements [Request].
func (r *AdminPostRequest) Check() error { return cmp.Or(r.Order.Check(), r.PostDraft.Check()) }

// PostReply carries a post that was stored.
type PostReply struct {
	Post PostHeader `json:"post"`
	// Warning says whom it does not reach: there is no other member, or it names an agent that is none or is
	// frozen, or a member only in code. Or it says that its chain is about to be stopped.
	Warning string `json:"warning,omitzero"`
}

// PostsQuery is sent to [AdminChannelRead], and answered with [Posts].
type PostsQuery struct {
	Channel Channel `json:"channel"`
	// After leaves out the posts up to that one.
	After PostNumber `json:"after,omitzero" schema:"max=MaxFence"`
	// Limit is the most to return; 100 if absent.
	Limit int `json:"limit,omitzero" schema:"max=MaxListLimit"`
	// Newest asks for the last posts, and not the first.
	Newest bool `json:"newest,omitzero"`
	// Wait is how long to wait if there is none. With it, a channel that does not exist is taken for an empty one.
	Wait Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
}

// Check implements [Request].
func (q *PostsQuery) Check() error {
	return cmp.Or(q.Channel.Check(), checkRange("after", &q.After, 0, PostNumber(MaxFence)),
		checkRange("limit", &q.Limit, 0, MaxListLimit), checkWait(&q.Wait))
}

// ReadPostsRequest is sent to [ChannelRead], and answered with [Posts].
type ReadPostsRequest struct {
	Reader
	PostsQuery
}

// Check implements [Request].
func (r *ReadPostsRequest) Check() error { return cmp.Or(r.Reader.Check(), r.PostsQuery.Check()) }

// Posts carries some of a channel's posts, oldest first.
type Posts struct {
	Posts []Post `json:"posts"`
	// Next is the After that reads on from here, and More is set if that has posts already.
	Next PostNumber `json:"next,omitzero"`
	More bool       `json:"more,omitzero"`
}

// ChannelsQuery is sent to [AdminChannelList], and answered with [Channels].
type ChannelsQuery struct {
	// Agent narrows the list to the channels that it is a member of.
	Agent Agent `json:"agent,omitzero"`
	Page  Page  `json:"page,omitzero"`
}

// Check implements [Request].
func (q *ChannelsQuery) Check() error { return checkOptionalName("agent", q.Agent) }

// ListChannelsRequest is sent to [ChannelList], and answered with [Channels].
type ListChannelsRequest struct {
	Reader
	ChannelsQuery
}

// Check implements [Request].
func (r *ListChannelsRequest) Check() error { return cmp.Or(r.Reader.Check(), r.ChannelsQuery.Check()) }

// Channels carries channels, by name.
type Channels struct {
	Channels []ChannelSummary `json:"channels"`
	NextPage Page             `json:"next_page,omitzero"`
}

// ChannelSummary is what a list says of a channel.
type ChannelSummary struct {
	Name Channel `json:"name"`
	// Owner is the fleet file that declares it, if one does.
	Owner Owner `json:"owner,omitzero"`
	// Members has the first of its members by name, and MemberCount counts them all.
	Members     []Agent `json:"members" schema:"max=ListedMembers"`
	MemberCount int     `json:"member_count"`
	// Posts counts those that it keeps, and LastPostAt is when the newest was written.
	Posts      int       `json:"posts"`
	LastPostAt time.Time `json:"last_post_at,omitzero"`
	// Joined is set if the query's agent, or else the one that asks, is a member. Unread counts the posts that wait for
	// it, and Lost those that aged out unread since it was last told.
	Joined bool `json:"joined,omitzero"`
	Unread int  `json:"unread,omitzero"`
	Lost   int  `json:"lost,omitzero"`
}
