package access

import (
	"context"
	"log/slog"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	lookEvery = 250 * time.Millisecond
	// Notice is how long a running server may take to act on a revocation.
	Notice  = 2 * lookEvery
	repeats = 8
)

// Resolver is a keyring as an embedded server sees it.
type Resolver struct {
	*server.MemAccResolver // It has the system account, which has no users.
	keys                   *Keyring

	mu sync.Mutex
	// served has each fleet whose account the server has fetched, and the revocations that it knows of.
	served map[wire.Fleet]*served
}

type served struct {
	account  string
	register os.FileInfo
	// repeats is how often the server is still to be told. Once is not enough: a
	// client that it is letting in at that moment would be missed, and stay.
	repeats int
	failing bool
}

// Guard makes a server that is yet to start accept the keyring's credentials, and nobody else. Run
// [Resolver.Watch] beside it.
func (k *Keyring) Guard(options *server.Options) (*Resolver, error) {
	r := &Resolver{MemAccResolver: &server.MemAccResolver{}, keys: k, served: map[wire.Fleet]*served{}}
	system, err := nkeys.CreateAccount()
	if err != nil {
		return nil, err
	}
	token, err := jwt.NewAccountClaims(public(system)).Encode(k.operator)
	if err == nil {
		err = r.Store(public(system), token)
	}
	options.TrustedOperators = []*jwt.OperatorClaims{jwt.NewOperatorClaims(public(k.operator))}
	options.AccountResolver, options.SystemAccount = r, public(system)
	options.MaxControlLine = 16 << 10 // A JWT repeats its fleet's name, and a long one passes the default.
	return r, err
}

// Account returns the name of a fleet's account.
func (r *Resolver) Account(fleet wire.Fleet) (string, error) {
	key, err := r.keys.account(fleet)
	if err != nil {
		return "", err
	}
	return public(key), nil
}

// Fetch implements [server.AccountResolver], so that a fleet can be added while the server runs.
func (r *Resolver) Fetch(account string) (string, error) {
	files, _ := os.ReadDir(r.keys.path("")) // If it cannot be read, nobody gets in.
	for _, file := range files {
		name, isAccount := strings.CutSuffix(file.Name(), accountSuffix)
		if !isAccount {
			continue
		}
		if key, err := r.keys.key(file.Name()); err == nil && public(key) == account {
			r.mu.Lock()
			defer r.mu.Unlock()
			s := &served{account: account, repeats: repeats}
			_, token, err := r.claims(wire.Fleet(name), s)
			if err == nil && r.served[wire.Fleet(name)] == nil {
				r.served[wire.Fleet(name)] = s
			}
			return token, err
		}
	}
	return r.MemAccResolver.Fetch(account)
}

// claims returns a fleet's account as its register now has it.
func (r *Resolver) claims(fleet wire.Fleet, s *served) (*jwt.AccountClaims, string, error) {
	register, _ := os.Stat(r.keys.path(registerName(fleet))) // Before reading it, so that no change is missed.
	all, err := r.keys.List(fleet)
	if err != nil {
		return nil, "", err
	}
	claims := jwt.NewAccountClaims(s.account)
	claims.Name = string(fleet)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{
		MemoryStorage: jwt.NoLimit, DiskStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit,
	}
	for _, issued := range all {
		if !issued.RevokedAt.IsZero() && !issued.IsToken() {
			claims.RevokeAt(issued.ID, time.Unix(math.MaxInt32*2, 0)) // Whatever the clock said when it was issued.
		}
	}
	token, err := claims.Encode(r.keys.operator)
	if err == nil { // Otherwise it must be read again.
		s.register = register
	}
	return claims, token, err
}

// Accounts is the part of a NATS server that keeps its accounts.
type Accounts interface {
	LookupAccount(name string) (*server.Account, error)
	UpdateAccountClaims(*server.Account, *jwt.AccountClaims)
}

// Watch tells the server of revocations until ctx ends.
func (r *Resolver) Watch(ctx context.Context, s Accounts, log *slog.Logger) {
	for link.Tick(ctx, lookEvery) {
		for _, claims := range r.changed(log) {
			if account, err := s.LookupAccount(claims.Subject); err == nil {
				s.UpdateAccountClaims(account, claims)
			}
		}
	}
}

func (r *Resolver) changed(log *slog.Logger) (accounts []*jwt.AccountClaims) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for fleet, s := range r.served {
		now, err := os.Stat(r.keys.path(registerName(fleet)))
		if err == nil && !sameContent(now, s.register) {
			s.repeats = repeats
		}
		if s.repeats == 0 {
			continue
		}
		claims, _, err := r.claims(fleet, s)
		if err != nil && !s.failing {
			log.Error("cannot read which credentials are revoked, so a new revocation has no effect", "fleet",
				fleet, "error", err)
		}
		s.failing = err != nil
		if !s.failing {
			s.repeats, accounts = s.repeats-1, append(accounts, claims)
		}
	}
	return accounts
}
