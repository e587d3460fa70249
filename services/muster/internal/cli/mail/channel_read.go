package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

// followRound is how long one request of a followed channel waits, and so what a failover can cost.
const followRound = 2 * time.Second

func channelReadCommand(g *base.Globals) *cobra.Command {
	query := wire.PostsQuery{Limit: wire.MaxListLimit}
	cmd := &cobra.Command{
		Use:   "read NAME",
		Short: "Print the posts that a channel keeps, oldest first",
		Long: `Print the posts that a channel keeps, oldest first.

It marks none as read, so a member's listener still gets them.`,
		Args: base.OneArg(&query.Channel, wire.ParseChannel),
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "then print each new one, until interrupted")
	var last int
	base.ParsedFlag(cmd, &last, "last", "begin with only this `number` of the newest",
		base.WholeNumber(1, wire.KeptChannelPosts))
	base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		r := channelReader{in: in, query: query}
		if last > 0 || *follow {
			err := r.seek(ctx, wire.PostNumber(cmp.Or(last, wire.KeptChannelPosts)))
			if *follow && errors.Is(err, muster.ErrNotFound) {
				in.Notice(fmt.Sprintf("there is no channel %s yet, so this waits for its first post", query.Channel))
			} else if err != nil {
				return err
			}
		}
		if *follow {
			return base.UntilInterrupted(ctx, r.follow)
		}
		return r.printKept(ctx)
	})
	cmd.Flag("json").Usage = "print the protocol's reply as JSON; with --follow, each post as a line"
	return cmd
}

// channelReader reads on from its query's After.
type channelReader struct {
	in    *base.Invocation
	query wire.PostsQuery
}

func (r *channelReader) read(ctx context.Context, query wire.PostsQuery) (wire.Posts, error) {
	return withChannels(ctx, r.in, "", func(ctx context.Context, c muster.Channels) (wire.Posts, error) {
		return c.Read(ctx, query)
	})
}

// seek passes over all but so many of the newest posts.
func (r *channelReader) seek(ctx context.Context, count wire.PostNumber) error {
	newest, err := r.read(ctx, wire.PostsQuery{Channel: r.query.Channel, Limit: 1, Newest: true})
	r.query.After = newest.Next - min(newest.Next, count)
	return err
}

func (r *channelReader) printKept(ctx context.Context) error {
	return base.List[wire.Post, wire.Posts]{
		Read: func(ctx context.Context, _ wire.Page) ([]wire.Post, wire.Page, error) {
			reply, err := r.read(ctx, r.query)
			r.query.After = reply.Next
			if reply.More {
				return reply.Posts, wire.Page(fmt.Sprint(reply.Next)), err
			}
			return reply.Posts, "", err
		},
		Reply: func(posts []wire.Post) wire.Posts { return wire.Posts{Posts: posts} },
		Show:  (*render.Screen).Posts,
	}.Print(ctx, r.in)
}

// follow looks up the surrounding session only when it has none, since each lookup appends to the ledger.
func (r *channelReader) follow(ctx context.Context) error {
	r.query.Wait = wire.ToMillis(followRound)
	for {
		lookup, cancel := r.in.Bound(ctx, 0)
		channels, err := surroundingChannels(lookup, r.in, "")
		cancel()
		if err != nil {
			return err
		}
		answered, err := r.followAs(ctx, channels)
		if !answered || !errors.Is(err, muster.ErrNotLive) { // Otherwise the seat may have a new session.
			return err
		}
	}
}

// followAs goes on through outages. It reports whether any request was answered.
func (r *channelReader) followAs(ctx context.Context, channels muster.Channels) (answered bool, _ error) {
	for {
		reply, err := channels.Read(ctx, r.query)
		if errors.Is(err, muster.ErrUnavailable) && ctx.Err() == nil {
			continue
		}
		if err != nil {
			return answered, err
		}
		if answered && len(reply.Posts) > 0 && reply.Posts[0].Number > r.query.After+1 {
			r.in.Notice(fmt.Sprintf("posts %d to %d aged out before they were read", r.query.After+1,
				reply.Posts[0].Number-1))
		}
		answered, r.query.After = true, reply.Next
		for _, post := range reply.Posts {
			if err := base.PrintReply(r.in, post, (*render.Screen).Post); err != nil {
				return answered, err
			}
		}
	}
}
