package link

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// tokenPrefix lets a person, or a scanner for secrets, tell a token when they see one.
const tokenPrefix = "muster_token_"

// NewToken returns a secret for an HTTP caller.
func NewToken() string { return tokenPrefix + rand.Text() }

// IsToken reports whether text is of the form that [NewToken] gives.
func IsToken(text string) bool { return strings.HasPrefix(text, tokenPrefix) }

// TokenID returns what is kept of a token. A token is random, so its digest needs no salt.
func TokenID(token string) wire.TokenID {
	digest := sha256.Sum256([]byte(token))
	return wire.TokenID("T" + hex.EncodeToString(digest[:16]))
}
