package access

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/disk"
)

// maxSubscriptions bounds what one connection of an agent or a viewer costs the server. The SDK needs one.
const maxSubscriptions = 10_000

// Issued is the record of a credential. It holds nothing secret.
type Issued struct {
	// ID is the credential's public key, or the [wire.TokenID] of a token.
	ID string `json:"id"`
	User
	IssuedAt  time.Time `json:"issued_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

func registerName(fleet wire.Fleet) string { return string(fleet) + ".issued.json" }

// List returns a fleet's credentials, oldest first.
func (k *Keyring) List(fleet wire.Fleet) (all []Issued, err error) {
	data, err := os.ReadFile(k.path(registerName(fleet)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = wire.Unmarshal(data, &all)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", k.path(registerName(fleet)), err)
	}
	return all, nil
}

// amend rewrites the list, without those that have expired.
func (k *Keyring) amend(fleet wire.Fleet, change func([]Issued) []Issued) error {
	return k.locked(func() error {
		all, err := k.List(fleet)
		if err != nil {
			return err
		}
		var kept []Issued
		for _, issued := range change(all) {
			// A clock may be set back a little.
			if issued.ExpiresAt.IsZero() || time.Since(issued.ExpiresAt) < 24*time.Hour {
				kept = append(kept, issued)
			}
		}
		data, _ := wire.Marshal(kept) // It holds only text and times.
		return disk.Write(k.path(registerName(fleet)), disk.Private, data)
	})
}

// Issue records a new credential, and returns its .creds file. With no lifetime it lasts until it is revoked.
func (k *Keyring) Issue(user User, lifetime time.Duration) (Issued, []byte, error) {
	issued := issuedNow(user, lifetime)
	token, seed, err := k.sign(&issued)
	if err == nil {
		err = k.amend(user.Fleet, func(all []Issued) []Issued { return append(all, issued) })
	}
	if err != nil {
		return Issued{}, nil, err
	}
	file, err := jwt.FormatUserConfig(token, seed)
	return issued, file, err
}

func issuedNow(user User, lifetime time.Duration) Issued {
	issued := Issued{User: user, IssuedAt: time.Now().UTC().Truncate(time.Second)}
	if lifetime > 0 {
		issued.ExpiresAt = issued.IssuedAt.Add(lifetime + time.Second).Truncate(time.Second)
	}
	return issued
}

// Lend returns a credential that is on no list, for this process to use and never to store.
func (k *Keyring) Lend(user User) (token string, seed []byte, err error) {
	return k.sign(&Issued{User: user})
}

// sign fills in the id.
func (k *Keyring) sign(issued *Issued) (token string, seed []byte, err error) {
	account, err := k.account(issued.Fleet)
	if err != nil {
		return "", nil, err
	}
	user, err := nkeys.CreateUser()
	if err != nil {
		return "", nil, err
	}
	issued.ID = public(user)
	claims := jwt.NewUserClaims(issued.ID)
	claims.Name, claims.Permissions = issued.String(), issued.Permissions()
	if !issued.ExpiresAt.IsZero() {
		claims.Expires = issued.ExpiresAt.Unix()
	}
	if issued.Kind == Agent || issued.Kind == Viewer {
		claims.Subs = maxSubscriptions
	}
	seed, _ = user.Seed() // A key that was just made has one.
	token, err = claims.Encode(account)
	return token, seed, err
}

// Revoke revokes those of a fleet's credentials that match, and returns them,
// with any that were revoked before. A running server drops their connections within [Notice].
func (k *Keyring) Revoke(fleet wire.Fleet, match func(Issued) bool) (revoked []Issued, err error) {
	err = k.amend(fleet, func(all []Issued) []Issued {
		for i := range all {
			if !match(all[i]) {
				continue
			}
			if all[i].RevokedAt.IsZero() {
				all[i].RevokedAt = time.Now().UTC().Truncate(time.Second)
			}
			revoked = append(revoked, all[i])
		}
		return all
	})
	return revoked, err
}
