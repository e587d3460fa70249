package jobs

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// takePosts handles some unread posts, and then marks them, so that a crash between the two repeats one and loses none.
func (l listener) takePosts(ctx context.Context) error {
	query, handle := wire.UnreadQuery{WhileLive: true}, l.printPosts
	if len(l.config.Args) > 0 {
		query.Limit, query.Answering, handle = 1, true, l.runForFirst
	}
	unread, err := l.Session.Unread(ctx, query)
	if errors.Is(err, muster.ErrUnavailable) && ctx.Err() == nil {
		return nil // The next wait outlasts the outage, and tells of them again.
	}
	if err != nil {
		return err
	}
	handled, err := handle(ctx, unread)
	_, unmarked := Record(ctx, l.Server, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, l.Session.MarkRead(ctx, handled)
	})
	return cmp.Or(err, unmarked)
}

func (l listener) sayLost(losses []wire.Loss) {
	for _, loss := range losses {
		l.Say("posts of channel %s that aged out before they were read: %d", loss.Channel, loss.Count)
	}
}

// printPosts returns what it has shown.
func (l listener) printPosts(_ context.Context, unread wire.Unread) (wire.Unread, error) {
	l.sayLost(unread.Lost)
	for i, post := range unread.Posts {
		if err := l.show.Post(post); err != nil {
			unread.Posts = unread.Posts[:i]
			return unread, err
		}
	}
	return unread, nil
}

// runForFirst returns what it is done with. It leaves another channel's loss for the command that gets its next post.
func (l listener) runForFirst(ctx context.Context, unread wire.Unread) (wire.Unread, error) {
	if len(unread.Posts) == 0 {
		l.sayLost(unread.Lost)
		return unread, nil
	}
	post, lost := unread.Posts[0], 0
	handled := wire.Unread{Posts: unread.Posts[:1]}
	for _, loss := range unread.Lost {
		if loss.Channel == post.Channel {
			handled.Lost, lost = []wire.Loss{loss}, loss.Count
		}
	}
	l.sayLost(handled.Lost)
	if err := l.runForPost(ctx, post, lost); err != nil {
		return wire.Unread{}, err
	}
	return handled, nil
}

// runForPost leaves the command's output where the listener's own goes. A failure is told, and not retried.
func (l listener) runForPost(ctx context.Context, post wire.Post, lost int) error {
	result, err := l.Execute(ctx, l.postJob(post, lost))
	// An outage stopped the command. If the session outlives that, the post is still ours.
	for errors.Is(err, muster.ErrLapsed) {
		l.Say("the command for post %d of channel %s was stopped: %v", post.Number, post.Channel, err)
		post.Redelivery = true
		result, err = l.Execute(ctx, l.postJob(post, lost))
	}
	if result.Code != 0 {
		l.Say("post %d of channel %s: %s", post.Number, post.Channel, trouble(result))
	}
	return err
}

func (l listener) postJob(post wire.Post, lost int) Job {
	job := Job{Stdin: []byte(post.Text), Env: []string{
		"MUSTER_CHANNEL=" + string(post.Channel),
		"MUSTER_POST=" + strconv.FormatUint(uint64(post.Number), 10),
		"MUSTER_POST_MENTIONED=" + flag[post.Mentions(l.Session.Agent())],
		"MUSTER_MESSAGE_FROM=" + string(post.From),
		"MUSTER_MESSAGE_FYI=1",
		"MUSTER_MESSAGE_REDELIVERY=" + flag[post.Redelivery],
	}}
	if lost > 0 {
		job.Env = append(job.Env, "MUSTER_POST_LOST="+strconv.Itoa(lost))
	}
	return job
}
