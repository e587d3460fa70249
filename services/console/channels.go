package console

import (
	"context"
	"net/http"

	"github.com/muster/muster/pkg/wire"
)

var channelKinds = []wire.Kind{wire.KindChannel, wire.KindMember, wire.KindPost, wire.KindLineup}

var channelList = listKind[wire.ChannelSummary]{
	text: func(c *wire.ChannelSummary) []string {
		names := []string{string(c.Name)}
		for _, member := range c.Members {
			names = append(names, string(member))
		}
		return names
	},
	filters: filters[wire.ChannelSummary]{
		"posted": func(c *wire.ChannelSummary) bool { return c.Posts > 0 },
		"empty":  func(c *wire.ChannelSummary) bool { return c.MemberCount == 0 },
	},
}

func (w *watch) channels() (*listing[wire.ChannelSummary], error) {
	return recallAll(w, "channels", channelKinds, channelList,
		func(ctx context.Context, page wire.Page) ([]wire.ChannelSummary, wire.Page, error) {
			reply, err := w.client.Channels(by).List(ctx, wire.ChannelsQuery{Page: page})
			return reply.Channels, reply.NextPage, err
		})
}

func readChannels(w *watch, r *http.Request) (filtered[wire.ChannelSummary], error) {
	channels, err := w.channels()
	return channels.page(r), err
}
