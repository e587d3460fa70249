package muster

import (
	"context"

	"github.com/muster/muster/pkg/wire"
)

// Unread returns the agent's unread posts, from all its channels and oldest first, and does not wait for any.
// They stay unread until [Session.MarkRead], so asking again returns them again. Meanwhile the agent's other
// sessions get nothing of those channels, for [wire.MarkWithin] or until this one ends.
func (s *Session) Unread(ctx context.Context, query wire.UnreadQuery) (wire.Unread, error) {
	unread, err := s.unread(ctx, query, 0)
	return unread, s.notice(err)
}

// AwaitUnread is [Session.Unread], but waits through outages until there is something, or ctx or the session ends.
func (s *Session) AwaitUnread(ctx context.Context, query wire.UnreadQuery) (wire.Unread, error) {
	return await(ctx, s, func(ctx context.Context) (wire.Unread, bool, error) {
		unread, err := s.unread(ctx, query, wire.ToMillis(waitRound))
		return unread, !unread.Empty(), err
	})
}

func (s *Session) unread(ctx context.Context, query wire.UnreadQuery, wait wire.Millis) (wire.Unread, error) {
	return call[wire.Unread](ctx, s.client, route{endpoint: wire.ChannelUnread, agent: s.agent, wait: wait.Duration()},
		&wire.UnreadRequest{Reader: wire.Reader{Session: s.id}, UnreadQuery: query, Wait: wait})
}

// MarkRead marks posts and losses as read, so that no session of the agent is given them again. It takes what
// [Session.Unread] returned, or that with only its first posts, or the posts of several such replies together.
func (s *Session) MarkRead(ctx context.Context, shown wire.Unread) error {
	if shown.Empty() {
		return nil
	}
	// It needs no id: a late copy finds all that it names read already.
	_, err := call[wire.EmptyReply](ctx, s.client, s.to(wire.ChannelMark),
		&wire.MarkRequest{Acting: wire.Acting{Session: s.id}, Marks: shown.Marks()})
	return s.notice(err)
}
