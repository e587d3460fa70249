package rules

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// AddToken records a token, and forgets those that have expired.
func (d *Decision) AddToken(r *wire.AddTokenRequest) (wire.TokenReply, error) {
	if _, taken := d.tokens.Get(r.Token); taken {
		return wire.TokenReply{}, wire.Errorf(wire.CodeConflict, "there is a token %s already; make another", r.Token)
	}
	expired := d.tokensWhere(func(t *wire.Token) bool { return t.Expired(d.Now) })
	if d.tokens.Len()-len(expired) >= wire.MaxTokens {
		return wire.TokenReply{}, wire.Errorf(wire.CodeFull,
			"the fleet has %d tokens, which is the limit; revoke some", wire.MaxTokens)
	}
	token := wire.Token{ID: r.Token, User: r.User, IssuedAt: d.Now}
	if r.Lifetime > 0 {
		token.ExpiresAt = d.Now.Add(r.Lifetime.Duration())
	}
	if err := d.commit(ordered(r.Order, tokenChange(wire.FactTokenAdded, &token))); err != nil {
		return wire.TokenReply{}, err
	}
	return wire.TokenReply{Token: token}, d.removeTokens(wire.FactTokenExpired, wire.Order{}, expired)
}

// RevokeTokens forgets one token, or all of a user's.
func (d *Decision) RevokeTokens(r *wire.RevokeTokensRequest) (wire.Tokens, error) {
	revoked := d.tokensWhere(func(t *wire.Token) bool { return t.ID == r.Token || r.User != nil && t.User == *r.User })
	if len(revoked) == 0 {
		return wire.Tokens{}, wire.Errorf(wire.CodeNotFound, "there is no such token; see: muster creds ls --http")
	}
	return Revoked(revoked), d.removeTokens(wire.FactTokenRevoked, r.Order, revoked)
}

// RevokeAllTokens is for a mesh that has keys. It could neither list nor revoke those from before it had them, or from
// when another copy had this role, yet such a copy would honour them.
func (d *Decision) RevokeAllTokens() error {
	all := d.tokensWhere(func(*wire.Token) bool { return true })
	return d.removeTokens(wire.FactTokenRevoked, wire.Order{Note: "the mesh keeps its tokens with its keys"}, all)
}

// Revoked returns the reply that lists as many of them as it may.
func Revoked(tokens []wire.Token) wire.Tokens {
	listed := min(len(tokens), wire.MaxListLimit)
	return wire.Tokens{Tokens: tokens[:listed], Omitted: len(tokens) - listed}
}

// Tokens returns a page of them.
func (s *State) Tokens(r *wire.TokensRequest) (reply wire.Tokens) {
	s.tokens.Ascend(wire.TokenID(r.Page), func(id wire.TokenID, token *wire.Token) bool {
		if len(reply.Tokens) == wire.MaxListLimit {
			reply.NextPage = wire.Page(id)
			return false
		}
		reply.Tokens = append(reply.Tokens, *token)
		return true
	})
	return reply
}

func (s *State) tokensWhere(match func(*wire.Token) bool) (found []wire.Token) {
	s.tokens.Scan(func(_ wire.TokenID, token *wire.Token) bool {
		if match(token) {
			found = append(found, *token)
		}
		return true
	})
	return found
}

func (d *Decision) removeTokens(why wire.FactType, order wire.Order, tokens []wire.Token) error {
	for _, token := range tokens {
		change := ordered(order, tokenChange(why, &token))
		change.Removed = true
		if err := d.commit(change); err != nil {
			return err
		}
	}
	return nil
}

func (s *State) applyToken(e *ledger.Entry, token *wire.Token) {
	if e.Removed {
		s.tokens.Delete(token.ID)
	} else {
		s.tokens.Set(token.ID, token)
	}
}

func tokenChange(fact wire.FactType, token *wire.Token) ledger.Change {
	return ledger.Change{Type: fact, Key: wire.KindToken.Key(string(token.ID)), State: ledger.Of(token)}
}
