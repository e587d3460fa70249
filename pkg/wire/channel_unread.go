package wire

import (
	"cmp"
	"slices"
)

// UnreadQuery says which of an agent's unread posts a session wants.
type UnreadQuery struct {
	// Limit is the most to return; 100 if absent.
	Limit int `json:"limit,omitzero" schema:"max=MaxListLimit"`
	// Mentions asks only for those that mention the agent, however many others come before them, and for no losses.
	Mentions bool `json:"mentions,omitzero"`
	// WhileLive keeps them from the agent's other sessions for as long as this one lives, and not only for
	// [MarkWithin].
	WhileLive bool `json:"while_live,omitzero"`
	// Answering says that any post wakes this session, and not only a mention. What it posts until it has marked them
	// answers the last, and counts towards [MaxChain].
	Answering bool `json:"answering,omitzero"`
}

// UnreadRequest is sent to [ChannelUnread], and answered with [Unread]. It needs no id: until the session marks what
// it was given, asking again returns that.
type UnreadRequest struct {
	Reader
	UnreadQuery
	Wait Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
}

// Check implements [Request].
func (r *UnreadRequest) Check() error {
	return cmp.Or(r.Reader.Check(), checkRange("limit", &r.Limit, 0, MaxListLimit), checkWait(&r.Wait))
}

// Unread carries unread posts, oldest first. It leaves out each channel of which another session has been given some.
type Unread struct {
	Posts []Post `json:"posts"`
	Lost  []Loss `json:"lost,omitempty"`
	// More is set if not all that was asked for fits.
	More bool `json:"more,omitzero"`
}

// Empty reports whether there is nothing to show.
func (u Unread) Empty() bool { return len(u.Posts)+len(u.Lost) == 0 }

// Marks returns what marks all of it as read.
func (u Unread) Marks() (marks []Mark) {
	of := func(channel Channel) *Mark {
		i := slices.IndexFunc(marks, func(m Mark) bool { return m.Channel == channel })
		if i < 0 {
			i, marks = len(marks), append(marks, Mark{Channel: channel})
		}
		return &marks[i]
	}
	for _, post := range u.Posts {
		mark := of(post.Channel)
		mark.Posts = append(mark.Posts, post.Number)
	}
	for _, loss := range u.Lost {
		of(loss.Channel).Told = loss.Total
	}
	return marks
}

// Loss tells a member of posts that aged out before it read them.
type Loss struct {
	Channel Channel `json:"channel"`
	// Count is how many it has lost since it was last told, and Total how many since it joined.
	Count int `json:"count" schema:"min=1"`
	Total int `json:"total" schema:"min=1"`
}

// Mark is what a member has read of one channel.
type Mark struct {
	Channel Channel `json:"channel"`
	// Posts must leave no earlier post unread, or for a mention no earlier mention. One that is read is ignored.
	Posts []PostNumber `json:"posts,omitempty" schema:"max=2*MaxListLimit"`
	// Told is the Total of a [Loss].
	Told int `json:"told,omitzero"`
}

// MarkRequest is sent to [ChannelMark], and answered with an [EmptyReply]. All of it is marked, or none.
// A channel that the agent has left is ignored.
type MarkRequest struct {
	Acting
	Marks []Mark `json:"marks" schema:"max=2*MaxAgentChannels"`
}

// Check implements [Request].
func (r *MarkRequest) Check() error {
	if err := cmp.Or(r.Acting.Check(), checkCount("marks", len(r.Marks), 2*MaxAgentChannels)); err != nil {
		return err
	}
	for i, mark := range r.Marks {
		if err := cmp.Or(mark.Channel.Check(), checkCount("posts", len(mark.Posts), 2*MaxListLimit)); err != nil {
			return err
		}
		if mark.Told < 0 {
			return Errorf(CodeInvalid, "told must not be negative")
		}
		if slices.ContainsFunc(r.Marks[:i], func(other Mark) bool { return other.Channel == mark.Channel }) {
			return Errorf(CodeInvalid, "marks has channel %s twice", mark.Channel)
		}
	}
	return nil
}
