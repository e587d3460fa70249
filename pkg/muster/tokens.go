package muster

import (
	"context"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// IssueToken returns a new bearer token for HTTP, which cannot be had again, and its record. With no lifetime it lasts
// until it is revoked. A mesh that has keys of its own refuses with [ErrConflict].
func (c *Client) IssueToken(
	ctx context.Context, by wire.Order, user wire.TokenUser, lifetime time.Duration,
) (string, wire.Token, error) {
	if err := lower(&user.Agent); err != nil {
		return "", wire.Token{}, err
	}
	token := link.NewToken()
	request := wire.AddTokenRequest{Order: by, Token: link.TokenID(token), User: user}
	request.Lifetime = wire.ToMillis(lifetime)
	if lifetime > 0 {
		request.Lifetime = max(request.Lifetime, 1) // Zero would be for ever.
	}
	reply, err := order[wire.TokenReply](ctx, c, wire.TokenAdd, &request.Order, &request)
	if err != nil {
		return "", wire.Token{}, err
	}
	return token, reply.Token, nil
}

// RevokeTokens revokes one token, or all of a user's, and ends their waits and streams.
func (c *Client) RevokeTokens(ctx context.Context, request wire.RevokeTokensRequest) (wire.Tokens, error) {
	return order[wire.Tokens](ctx, c, wire.TokenRevoke, &request.Order, &request)
}

// Tokens returns a page of the records of tokens.
func (c *Client) Tokens(ctx context.Context, request wire.TokensRequest) (wire.Tokens, error) {
	return call[wire.Tokens](ctx, c, route{endpoint: wire.TokenList}, &request)
}
