//go:build unix

package chaos_test

import (
	"slices"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// redelivery returns the last call that gave the proofreader what its earlier session had.
func (d doctor) redelivery() *check.Call {
	d.t.Helper()
	return d.call(wire.ChannelUnread, "", by("proofreader"), func(c *check.Call) bool {
		return len(c.Reply.Posts) > 1 && c.Reply.Posts[0].Redelivery
	})
}

// newPost returns a fact that is like the newest in the proofreader's channel, with the next number.
func (d doctor) newPost() check.Fact {
	d.t.Helper()
	post := *d.call(wire.AdminChannelPost, "", func(c *check.Call) bool { return c.Channel == proofs }).Reply.Post
	post.Number++
	return check.Fact{Type: wire.FactPostWritten, Post: &post}
}

// channelForgeries are for the checkers of channels.
var channelForgeries = map[string][]forgery{
	"C1_PostsAreStoredOnce": {
		{"a post stored twice", "more than its writer sent", func(d doctor) { d.commit(d.newPost()) }},
		{"a lost post", "is not stored", func(d doctor) { d.endAt(d.fact(wire.FactPostWritten)) }},
		{"a gap", "in position", func(d doctor) { d.fact(wire.FactPostWritten).Post.Number++ }},
		{"another text", "not its text", func(d doctor) { d.redelivery().Reply.Posts[0].Text += "?" }},
		{"another post's text", "not its text", func(d doctor) {
			posts := d.redelivery().Reply.Posts
			posts[0].Text = posts[1].Text
		}},
	},
	"C2_PostsArriveOnceInOrder": {
		{"a later post first", "after post", func(d doctor) { slices.Reverse(d.redelivery().Reply.Posts) }},
		{"its own post", "its own", func(d doctor) { d.redelivery().Reply.Posts[0].From = "proofreader" }},
		{"a marked post again", "had marked", func(d doctor) { d.repeat(*d.redelivery()) }},
		{"a silent redelivery", "not as a redelivery", func(d doctor) {
			d.redelivery().Reply.Posts[0].Redelivery = false
		}},
	},
	"C3_NothingIsSkippedUntold": {
		{"a post passed over", "ahead of", func(d doctor) {
			given := d.redelivery()
			given.Reply.Posts = given.Reply.Posts[1:]
		}},
		{"a post never given", "never got", func(d doctor) { d.commit(d.newPost()) }},
		{"a loss untold", "told of losing 0", func(d doctor) {
			post := d.newPost()
			d.commit(post)
			d.commit(check.Fact{Type: wire.FactPostForgotten, At: d.Start, Post: post.Post})
		}},
		{"a loss made up", "told of losing 1", func(d doctor) {
			d.redelivery().Reply.Lost = []wire.Loss{{Channel: proofs, Count: 1, Total: 1}}
		}},
	},
}
