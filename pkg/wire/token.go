package wire

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

// The endpoints for the tokens of HTTP callers. A mesh that has keys of its own keeps its tokens with those, and
// refuses these endpoints as [CodeConflict].
const (
	// TokenAdd lets in whoever has the token with that id. The token itself is never sent to the mesh.
	TokenAdd Endpoint = "admin.token.add"
	// TokenRevoke revokes one token, or all of a user's, and is refused as [CodeNotFound] if there is none.
	TokenRevoke Endpoint = "admin.token.revoke"
	// TokenList lists the tokens that have not been revoked, by id.
	TokenList Endpoint = "admin.token.list"
)

// The kind of key that holds a [Token].
const (
	KindToken Kind = "token" // token/<id>
)

// The types of fact about tokens.
const (
	FactTokenAdded   FactType = "token.added"
	FactTokenRevoked FactType = "token.revoked" //schema:fact removes
	FactTokenExpired FactType = "token.expired" //schema:fact removes
)

// The limits of tokens.
const (
	MaxTokens        = 100_000           // The tokens that a fleet keeps.
	MaxTokenLifetime = 100 * MaxLifetime // A token's lifetime, if it has one.
)

// UserKind says what a credential may do.
//
//schema:is enum
type UserKind string

// The kinds of user.
const (
	// UserViewer only looks.
	UserViewer UserKind = "viewer"
	// UserAgent looks, and acts as one agent.
	UserAgent UserKind = "agent"
	// UserOperator gives orders, and acts as any agent.
	UserOperator UserKind = "operator"
	// UserService runs the mesh. Over HTTP it may do what an operator may.
	UserService UserKind = "service"
)

// TokenID is T and the first 32 hexadecimal digits of a token's SHA-256. It is no secret.
//
//schema:is pattern=^T[0-9a-f]{32}$
type TokenID string

var tokenID = regexp.MustCompile(`^T[0-9a-f]{32}$`)

// Check never quotes what it refuses, which may be the token itself.
func (id TokenID) Check() error {
	if !tokenID.MatchString(string(id)) {
		return Errorf(CodeInvalid, "id must be T and the first 32 hexadecimal digits of the token's SHA-256")
	}
	return nil
}

// TokenUser is whom a token is for.
type TokenUser struct {
	Kind UserKind `json:"kind"`
	// Agent is set for that kind alone.
	Agent Agent `json:"agent,omitzero"`
}

// Check refuses an unknown kind, and an agent that does not go with the kind.
func (u TokenUser) Check() error {
	switch u.Kind {
	case UserAgent:
		return u.Agent.Check()
	case UserViewer, UserOperator, UserService:
		if u.Agent != "" {
			return Errorf(CodeInvalid, "agent goes only with the kind agent")
		}
		return nil
	default:
		return Errorf(CodeInvalid, "kind must be viewer, agent, operator or service, not %s", quote(string(u.Kind)))
	}
}

// String returns the kind, and any agent.
func (u TokenUser) String() string { return strings.TrimSpace(string(u.Kind) + " " + string(u.Agent)) }

// Token is the record of a bearer token. It holds nothing secret.
type Token struct {
	ID        TokenID   `json:"id"`
	User      TokenUser `json:"user"`
	IssuedAt  time.Time `json:"issued_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Expired reports whether it has stopped working by then.
func (t Token) Expired(now time.Time) bool { return !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt) }

// AddTokenRequest is sent to [TokenAdd], and answered with a [TokenReply].
type AddTokenRequest struct {
	Order
	Token TokenID   `json:"id"`
	User  TokenUser `json:"user"`
	// Lifetime is for how long it works. With none, it works until it is revoked.
	Lifetime Millis `json:"lifetime_ms,omitzero" schema:"max=MaxTokenLifetime"`
}

// Check implements [Request].
func (r *AddTokenRequest) Check() error {
	return cmp.Or(r.Order.Check(), r.Token.Check(), r.User.Check(),
		checkMillis("lifetime_ms", &r.Lifetime, 0, MaxTokenLifetime))
}

// TokenReply carries a token's record.
type TokenReply struct {
	Token Token `json:"token"`
}

// RevokeTokensRequest is sent to [TokenRevoke], and answered with [Tokens].
//
//schema:rule {"oneOf": [{"required": ["id"]}, {"required": ["user"]}]}
type RevokeTokensRequest struct {
	Order
	Token TokenID    `json:"id,omitzero"`
	User  *TokenUser `json:"user,omitzero"`
}

// Check implements [Request].
func (r *RevokeTokensRequest) Check() error {
	switch {
	case (r.Token == "") == (r.User == nil):
		return Errorf(CodeInvalid, "give either id or user")
	case r.User != nil:
		return cmp.Or(r.Order.Check(), r.User.Check())
	default:
		return cmp.Or(r.Order.Check(), r.Token.Check())
	}
}

// TokensRequest is sent to [TokenList], and answered with [Tokens].
type TokensRequest struct {
	Page Page `json:"page,omitzero"`
}

// Check implements [Request].
func (r *TokensRequest) Check() error { return nil }

// Tokens carries the records of tokens.
type Tokens struct {
	Tokens []Token `json:"tokens" schema:"max=MaxListLimit"`
	// Omitted counts those that were revoked too, but are not listed.
	Omitted  int  `json:"omitted,omitzero"`
	NextPage Page `json:"next_page,omitzero"`
}
