package console

import (
	"context"
	"net/http"
	"slices"
	"sort"
	"strconv"

	"github.com/muster/muster/pkg/wire"
)

// postBytes is how much of a post is shown until the whole is asked for.
const postBytes = 2000

var postList = listKind[wire.Post]{text: func(p *wire.Post) []string { return []string{string(p.From), p.Text} }}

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
	all, err := recall(w, "posts "+string(name), channelKinds,
		func(ctx context.Context, last *listing[wire.Post]) (*listing[wire.Post], error) {
			return w.posts(ctx, name, last)
		})
	if err != nil {
		return channel{}, err
	}
	channels, err := w.channels()
	c := channel{ChannelSummary: wire.ChannelSummary{Name: name}}
	named := channels.where("named "+string(name), func(c *wire.ChannelSummary) bool { return c.Name == name })
	if len(named.rows) > 0 {
		c.ChannelSummary = *named.rows[0]
	}
	posts := all.search(searchOf(r)).rows
	end := len(posts)
	if before := postNumber(r, "before"); before > 0 {
		end = sort.Search(len(posts), func(i int) bool { return posts[i].Number >= before })
	}
	c.Found, c.Newer = len(posts), len(posts)-end
	if c.Newer > pageRows {
		c.NewerBefore = posts[end+pageRows].Number
	}
	for _, post := range slices.Backward(posts[max(0, end-pageRows):end]) {
		shown := shownPost{Post: *post, Cut: len(post.Text) > postBytes && post.Number != postNumber(r, "whole")}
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

// posts returns all that a channel keeps, oldest first. Of those that
// are known, which may be nil, it reads only the first again.
func (w *watch) posts(ctx context.Context, name wire.Channel, known *listing[wire.Post]) (*listing[wire.Post], error) {
	first, err := w.client.Channels(by).Read(ctx, wire.PostsQuery{Channel: name, Limit: 1})
	if err != nil {
		return nil, err
	}
	all := postList.of(first.Posts)
	if known != nil && len(all.rows) > 0 {
		// A channel that was forgotten and made again counts from 1, so a number alone does not name a post.
		isOldest := func(p *wire.Post) bool { return p.Number == all.rows[0].Number && p.At.Equal(all.rows[0].At) }
		if i := slices.IndexFunc(known.rows, isOldest); i >= 0 {
			all.rows = slices.Clip(known.rows[i:])
		}
	}
	for more := first.More; more && len(all.rows) > 0; {
		query := wire.PostsQuery{Channel: name, After: all.rows[len(all.rows)-1].Number, Limit: wire.MaxListLimit}
		page, err := w.client.Channels(by).Read(ctx, query)
		if err != nil {
			return nil, err
		}
		all.rows, more = append(all.rows, postList.of(page.Posts).rows...), page.More
	}
	return all, nil
}
