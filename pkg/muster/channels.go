package muster

import (
	"cmp"
	"context"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// Channels joins, leaves, reads and posts to channels, as a session or as the operator.
type Channels struct{ party }

// Channels acts as the operator, who may join anyone, and read and post anywhere. By names that person for the
// record, and may be empty.
func (c *Client) Channels(by string) Channels { return Channels{party{client: c, by: by}} }

// ChannelsOnce is to [Client.Channels] what [Client.MailOnce] is to [Client.Mail].
func (c *Client) ChannelsOnce(by string, id wire.RequestID) Channels {
	return Channels(c.MailOnce(by, id))
}

// Channels acts as this session, which reads and posts where its agent is a member. Elsewhere that is [ErrDenied].
func (a *Actor) Channels() Channels { return Channels{party{client: a.client, actor: a}} }

// Join makes an agent a member, who is given the posts from now on. It is no error if it is one already.
// A session joins only its own agent, for which the name may be empty.
func (c Channels) Join(ctx context.Context, channel wire.Channel, agent wire.Agent) (wire.Member, error) {
	return c.changeMember(ctx, wire.ChannelJoin, wire.AdminChannelJoin, channel, agent)
}

// Leave ends a membership and forgets its place, or fails with [ErrNotFound]. The agent is as for [Channels.Join].
func (c Channels) Leave(ctx context.Context, channel wire.Channel, agent wire.Agent) (wire.Member, error) {
	return c.changeMember(ctx, wire.ChannelLeave, wire.AdminChannelLeave, channel, agent)
}

func (c Channels) changeMember(
	ctx context.Context, own, admin wire.Endpoint, channel wire.Channel, agent wire.Agent,
) (wire.Member, error) {
	if err := cmp.Or(lowerChannel(&channel), lower(&agent)); err != nil {
		return wire.Member{}, err
	}
	to, request := route{endpoint: admin}, wire.Request(&wire.MemberOrder{
		Order: c.order(), Channel: channel, Agent: agent,
	})
	if a := c.actor; a != nil {
		if agent != "" && agent != a.agent {
			return wire.Member{}, fmt.Errorf(
				"%w: agent %q joins and leaves only as itself; ask %q to, or an operator", ErrDenied, a.agent, agent)
		}
		to, request = a.to(own), &wire.MemberRequest{Acting: a.acting(), Channel: channel}
	}
	reply, err := call[wire.MemberReply](ctx, c.client, to, request)
	return reply.Member, err
}

// Post stores a post for all of a channel's members. Its text mentions one with @name, and all with @all.
// Beyond an agent's rate, or [wire.MaxChain], it fails with [ErrFull].
func (c Channels) Post(ctx context.Context, channel wire.Channel, text string) (wire.PostReply, error) {
	if err := lowerChannel(&channel); err != nil {
		return wire.PostReply{}, err
	}
	draft := wire.PostDraft{Channel: channel, Text: text}
	if a := c.actor; a != nil {
		return call[wire.PostReply](ctx, c.client, a.to(wire.ChannelPost),
			&wire.PostRequest{Acting: a.acting(), PostDraft: draft})
	}
	return call[wire.PostReply](ctx, c.client, route{endpoint: wire.AdminChannelPost},
		&wire.AdminPostRequest{Order: c.order(), PostDraft: draft})
}

// Read returns some of the posts that a channel keeps, oldest first, and marks none as read.
func (c Channels) Read(ctx context.Context, query wire.PostsQuery) (wire.Posts, error) {
	if err := lowerChannel(&query.Channel); err != nil {
		return wire.Posts{}, err
	}
	to, request := route{endpoint: wire.AdminChannelRead}, wire.Request(&query)
	if a := c.actor; a != nil {
		to = a.to(wire.ChannelRead)
		request = &wire.ReadPostsRequest{Reader: wire.Reader{Session: a.id}, PostsQuery: query}
	}
	to.wait = query.Wait.Duration()
	return call[wire.Posts](ctx, c.client, to, request)
}

// List returns one page of channels, by name.
func (c Channels) List(ctx context.Context, query wire.ChannelsQuery) (wire.Channels, error) {
	if err := lower(&query.Agent); err != nil {
		return wire.Channels{}, err
	}
	if a := c.actor; a != nil {
		return call[wire.Channels](ctx, c.client, a.to(wire.ChannelList),
			&wire.ListChannelsRequest{Reader: wire.Reader{Session: a.id}, ChannelsQuery: query})
	}
	return call[wire.Channels](ctx, c.client, route{endpoint: wire.AdminChannelList}, &query)
}

func lowerChannel(channel *wire.Channel) (err error) {
	*channel, err = wire.ParseChannel(string(*channel))
	return err
}
