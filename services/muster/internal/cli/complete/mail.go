package complete

import (
	"cmp"
	"context"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

var (
	openMessages = messagesIn(wire.MessagePending, wire.MessageDelivered, wire.MessageAccepted)
	allMessages  = messagesIn()
)

// reader returns the mail and channels that the command would see: a surrounding session's, or else the operator's.
func (s search) reader(ctx context.Context) (muster.Mail, muster.Channels) {
	if actor, err := s.client.Surrounding(ctx); err == nil {
		return actor.Mail(), actor.Channels()
	}
	return s.client.Mail(""), s.client.Channels("")
}

func messagesIn(states ...wire.MessageState) source {
	return func(ctx context.Context, s search) {
		mail, _ := s.reader(ctx)
		s.pages(func(page wire.Page) wire.Page {
			reply, _ := mail.List(ctx, wire.MessagesQuery{States: states, Page: page, Limit: new(wire.MaxListLimit)})
			for _, letter := range reply.Messages {
				s.add(letter.ID.Short(), cmp.Or(string(letter.From), "operator")+": "+letter.Text)
			}
			return reply.NextPage
		})
	}
}

func channels(ctx context.Context, s search) {
	_, reader := s.reader(ctx)
	s.pages(func(page wire.Page) wire.Page {
		reply, _ := reader.List(ctx, wire.ChannelsQuery{Page: page})
		for _, channel := range reply.Channels {
			s.add(string(channel.Name), "")
		}
		return reply.NextPage
	})
}

func webhooks(ctx context.Context, s search) {
	status, _ := s.client.NotifyStatus(ctx)
	for _, webhook := range status.Webhooks {
		s.add(string(webhook.Name), "")
	}
}
