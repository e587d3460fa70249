package access

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// IsToken reports whether it is for HTTP, and not for NATS.
func (i Issued) IsToken() bool { return wire.TokenID(i.ID).Check() == nil }

// IssueToken is [Keyring.Issue] for a bearer token, which it returns.
func (k *Keyring) IssueToken(user User, lifetime time.Duration) (string, error) {
	token, issued := link.NewToken(), issuedNow(user, lifetime)
	issued.ID = string(link.TokenID(token))
	return token, k.amend(user.Fleet, func(all []Issued) []Issued { return append(all, issued) })
}

// Tokens finds a fleet's tokens, and reads the list again only when that has changed. It is safe for concurrent use.
type Tokens struct {
	Keys  *Keyring
	Fleet wire.Fleet

	mu    sync.Mutex
	read  os.FileInfo
	valid map[wire.TokenID]*wire.Token
}

// Find returns nil for a token that was never issued, or is revoked.
func (t *Tokens) Find(id wire.TokenID) (*wire.Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, err := os.Stat(t.Keys.path(registerName(t.Fleet))) // Before reading it, so that no change is missed.
	if errors.Is(err, fs.ErrNotExist) {
		t.read, t.valid = nil, nil
	} else if !sameContent(now, t.read) {
		all, err := t.Keys.List(t.Fleet)
		if err != nil { // That error has the file's path, and the caller may be anyone.
			return nil, errors.New("the list of credentials cannot be read; see: muster creds ls")
		}
		t.read, t.valid = now, map[wire.TokenID]*wire.Token{}
		for _, issued := range all {
			if id := wire.TokenID(issued.ID); issued.IsToken() && issued.RevokedAt.IsZero() {
				t.valid[id] = &wire.Token{
					ID: id, User: issued.InFleet(), IssuedAt: issued.IssuedAt, ExpiresAt: issued.ExpiresAt,
				}
			}
		}
	}
	return t.valid[id], nil
}

// sameContent reports whether two looks at a list found the same one. Each write makes a new file.
func sameContent(a, b os.FileInfo) bool {
	return a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
