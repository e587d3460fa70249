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

// Gate is a keyring as an embedded server sees it.
type Gate struct {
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

// Guard makes a server that is yet to start accept the keyring's credentials, and nobody else. Run [Gate.Watch] beside it.
func (k *Keyring) Guard(options *server.Options) (*Gate, error) {
	g := &Gate{MemAccResolver: &server.MemAccResolver{}, keys: k, served: map[wire.Fleet]*served{}}
	system, err := nkeys.CreateAccount()
	if err != nil {
		return nil, err
	}
	token, err := jwt.NewAccountClaims(public(system)).Encode(k.operator)
	if err == nil {
		err = g.Store(public(system), token)
	}
	options.TrustedOperators = []*jwt.OperatorClaims{jwt.NewOperatorClaims(public(k.operator))}
	options.AccountResolver, options.SystemAccount = g, public(system)
	options.MaxControlLine = 16 << 10 // A JWT repeats its fleet's name, and a long one passes the default.
	return g, err
}

// Account returns the name of a fleet's account.
func (g *Gate) Account(fleet wire.Fleet) (string, error) {
	key, err := g.keys.account(fleet)
	if err != nil {
		return "", err
	}
	return public(key), nil
}

// Fetch implements [server.AccountResolver], so that a fleet can be added while the server runs.
func (g *Gate) Fetch(account string) (string, error) {
	files, _ := os.ReadDir(g.keys.path("")) // If it cannot be read, nobody gets in.
	for _, file := range files {
		name, isAccount := strings.CutSuffix(file.Name(), accountSuffix)
		if !isAccount {
			continue
		}
		if key, err := g.keys.key(file.Name()); err == nil && public(key) == account {
			g.mu.Lock()
			defer g.mu.Unlock()
			s := &served{account: account, repeats: repeats}
			_, token, err := g.claims(wire.Fleet(name), s)
			if err == nil && g.served[wire.Fleet(name)] == nil {
				g.served[wire.Fleet(name)] = s
			}
			return token, err
		}
	}
	return g.MemAccResolver.Fetch(account)
}

// claims returns a fleet's account as its register now has it.
func (g *Gate) claims(fleet wire.Fleet, s *served) (*jwt.AccountClaims, string, error) {
	register, _ := os.Stat(g.keys.path(registerName(fleet))) // Before reading it, so that no change is missed.
	all, err := g.keys.List(fleet)
	if err != nil {
		return nil, "", err
	}
	claims := jwt.NewAccountClaims(s.account)
	claims.Name = string(fleet)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: jwt.NoLimit, DiskStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit}
	for _, issued := range all {
		if !issued.RevokedAt.IsZero() {
			claims.RevokeAt(issued.ID, time.Unix(math.MaxInt32*2, 0)) // Whatever the clock said when it was issued.
		}
	}
	token, err := claims.Encode(g.keys.operator)
	if err == nil { // Otherwise it must be read again.
		s.register = register
	}
	return claims, token, err
}

// Watch tells the server of revocations until ctx ends.
func (g *Gate) Watch(ctx context.Context, s *server.Server, log *slog.Logger) {
	for link.Sleep(ctx, lookEvery) {
		for _, claims := range g.changed(log) {
			if account, err := s.LookupAccount(claims.Subject); err == nil {
				s.UpdateAccountClaims(account, claims)
			}
		}
	}
}

func (g *Gate) changed(log *slog.Logger) (accounts []*jwt.AccountClaims) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for fleet, s := range g.served {
		now, err := os.Stat(g.keys.path(registerName(fleet)))
		if err == nil && (s.register == nil || now.Size() != s.register.Size() || !now.ModTime().Equal(s.register.ModTime())) {
			s.repeats = repeats
		}
		if s.repeats == 0 {
			continue
		}
		claims, _, err := g.claims(fleet, s)
		if err != nil && !s.failing {
			log.Error("cannot read which credentials are revoked, so a new revocation has no effect", "fleet", fleet, "error", err)
		}
		if s.failing = err != nil; !s.failing {
			s.repeats, accounts = s.repeats-1, append(accounts, claims)
		}
	}
	return accounts
}
