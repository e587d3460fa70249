package mail

import (
	"context"
	"errors"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

// surrounding is the operator's only outside any session. One that has ended must not gain the operator's voice.
func surrounding[Sender any](
	ctx context.Context, in *base.Invocation, operator Sender, ofSession func(*muster.Actor) Sender,
) (none Sender, _ error) {
	actor, err := in.Surrounding(ctx)
	if errors.Is(err, muster.ErrNoSession) {
		return operator, nil
	}
	if err != nil {
		return none, err
	}
	return ofSession(actor), nil
}

func surroundingMail(ctx context.Context, in *base.Invocation, by string) (muster.Mail, error) {
	return surrounding(ctx, in, in.Mail(by), (*muster.Actor).Mail)
}

func surroundingChannels(ctx context.Context, in *base.Invocation, by string) (muster.Channels, error) {
	if err := in.CheckUpgraded(ctx); err != nil {
		return muster.Channels{}, err
	}
	return surrounding(ctx, in, in.Channels(by), (*muster.Actor).Channels)
}

// askAs finds the sender and makes one request, both within --timeout.
func askAs[Sender, Reply any](
	ctx context.Context, in *base.Invocation, by string,
	find func(context.Context, *base.Invocation, string) (Sender, error),
	ask func(context.Context, Sender) (Reply, error),
) (reply Reply, err error) {
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	sender, err := find(ctx, in, by)
	if err != nil {
		return reply, err
	}
	return ask(ctx, sender)
}

func withMail[Reply any](
	ctx context.Context, in *base.Invocation, by string, ask func(context.Context, muster.Mail) (Reply, error),
) (Reply, error) {
	return askAs(ctx, in, by, surroundingMail, ask)
}

func withChannels[Reply any](
	ctx context.Context, in *base.Invocation, by string, ask func(context.Context, muster.Channels) (Reply, error),
) (Reply, error) {
	return askAs(ctx, in, by, surroundingChannels, ask)
}
