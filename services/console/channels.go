package console

import (
	"context"
	"net/http"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// postBytes is how much of a post is shown until the whole is asked for.
const postBytes = 2000

var channelKinds = []wire.Kind{wire.KindChannel, wire.KindMember, wire.KindPost, wire.KindLineup}

var channelFilters = filters[wire.ChannelSummary]{
	"posted": func(c *wire.ChannelSummary) bool { return c.Posts > 0 },
	"empty":  func(c *wire.ChannelSummary) bool { return c.MemberCount == 0 },
}

func (w *watch) channels() ([]wire.ChannelSummary, error) {
	return recallAll(w, "channels", channelKinds,
		func(ctx context.Context, page wire.Page) ([]wire.ChannelSummary, wire.Page, error) {
			reply, err := w.client.Channels(by).List(ctx, wire.ChannelsQuery{Page: page})
			return reply.Channels, reply.NextPage, err
		})
}

func readChannels(w *watch, r *http.Request) (filtered[wire.ChannelSummary], error) {
	channels, err := w.channels()
	text := func(c *wire.ChannelSummary) []string {
		names := []string{string(c.Name)}
		for _, member := range c.Members {
			names = append(names, string(member))
		}
		return names
	}
	return filter(r, channels, text, channelFilters), err
}

// channel is what a channel's page shows.
type channel struct {
	wire.ChannelSummary
	// Rows are newest first. Found counts those of all pages, and Newer those of the pages before this.
	Rows  []shownPost `json:"rows"`
	Found int         `json:"found"`
	Newer int         `json:"newer"`
	// NewerBefore is the before of the previous page, unless that has the newest.
	NewerBefore wire.PostNumber `json:"newer_before,omitzero"`
}

type shownPost struct {
	wire.Post
	Cut bool `json:"cut,omitzero"`
}

// readChannel names a page by the post that it comes before, so that new posts do not move it.
func readChannel(w *watch, r *http.Request) (channel, error) {
	name, err := wire.ParseChannel(r.FormValue("name"))
	if err != nil {
		return channel{}, err
	}
	posts, err := recall(w, "posts "+string(name), channelKinds,
		func(ctx context.Context, last []wire.Post) ([]wire.Post, error) { return w.posts(ctx, name, last) })
	if err != nil {
		return channel{}, err
	}
	channels, err := w.channels()
	c := channel{ChannelSummary: wire.ChannelSummary{Name: name}}
	if i := slices.IndexFunc(channels, func(c wire.ChannelSummary) bool { return c.Name == name }); i >= 0 {
		c.ChannelSummary = channels[i]
	}
	if words := searchOf(r); len(words) > 0 {
		posts = slices.DeleteFunc(slices.Clone(posts), func(p wire.Post) bool {
			return !words.finds(string(p.From) + " " + strings.ToLower(p.Text))
		})
	}
	end := len(posts)
	if before := postNumber(r, "before"); before > 0 {
		end = sort.Search(len(posts), func(i int) bool { return posts[i].Number >= before })
	}
	c.Found, c.Newer = len(posts), len(posts)-end
	if c.Newer > pageRows {
		c.NewerBefore = posts[end+pageRows].Number
	}
	for _, post := range slices.Backward(posts[max(0, end-pageRows):end]) {
		shown := shownPost{Post: post, Cut: len(post.Text) > postBytes && post.Number != postNumber(r, "whole")}
		if shown.Cut {
			shown.Text = wire.CutText(post.Text, postBytes)
		}
		c.Rows = append(c.Rows, shown)
	}
	return c, err
}

func postNumber(r *http.Request, name string) wire.PostNumber {
	number, _ := strconv.ParseUint(r.FormValue(name), 10, 64) // Anything else names no post.
	return wire.PostNumber(number)
}

// posts returns all that a channel keeps, oldest first. Of those that are known, it reads only the first again.
func (w *watch) posts(ctx context.Context, name wire.Channel, known []wire.Post) ([]wire.Post, error) {
	first, err := w.client.Channels(by).Read(ctx, wire.PostsQuery{Channel: name, Limit: 1})
	if err != nil || len(first.Posts) == 0 {
		return nil, err
	}
	posts, oldest := first.Posts, first.Posts[0]
	// A channel that was forgotten and made again counts from 1, so a number alone does not name a post.
	isOldest := func(p wire.Post) bool { return p.Number == oldest.Number && p.At.Equal(oldest.At) }
	if i := slices.IndexFunc(known, isOldest); i >= 0 {
		posts = slices.Clip(known[i:])
	}
	for more := first.More; more; {
		query := wire.PostsQuery{Channel: name, After: posts[len(posts)-1].Number, Limit: wire.MaxListLimit}
		page, err := w.client.Channels(by).Read(ctx, query)
		if err != nil {
			return nil, err
		}
		posts, more = append(posts, page.Posts...), page.More
	}
	return posts, nil
}
