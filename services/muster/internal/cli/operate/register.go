package operate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh/access"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

// register is where a fleet's credentials are recorded.
type register interface {
	// issue returns what its holder is given.
	issue(user access.User, lifetime time.Duration) ([]byte, error)
	// revoke takes the one with that id or, with none, all of the user's.
	revoke(id string, user access.User) ([]access.Issued, error)
	list(fleet wire.Fleet) ([]access.Issued, error)
}

// registerFlags are those that say which register a command works on.
type registerFlags struct {
	cmd  *cobra.Command
	g    *base.Globals
	data func() (string, error)
	// tokens is set if it concerns only tokens for HTTP.
	tokens bool
	// issuing is set if it would otherwise make a credential for NATS, which takes keys.
	issuing bool
}

func newRegisterFlags(g *base.Globals, cmd *cobra.Command, httpUsage string) *registerFlags {
	f := &registerFlags{cmd: cmd, g: g, data: base.DataFlag(cmd)}
	cmd.Flags().BoolVar(&f.tokens, "http", false, httpUsage)
	return f
}

// use passes run the keys of the data directory, whether or not its mesh is running. A mesh with no
// keys has only tokens, and keeps those in the fleet; so does one that a flag names in place of --data.
func (f *registerFlags) use(run func(register) error) error {
	namedData, byFlag := f.cmd.Flags().Changed("data"), f.g.Server != "" || f.g.Context != ""
	if f.tokens && byFlag && !namedData {
		return f.useFleet(run)
	}
	dir, err := f.data()
	var keys *access.Keyring
	if err == nil {
		keys, err = access.Open(dir)
	}
	none := dir == "" || errors.Is(err, access.ErrNoKeys)
	namedServer := byFlag || os.Getenv("NATS_URL") != "" || os.Getenv("MUSTER_CONTEXT") != ""
	switch {
	case err == nil:
		return run(keyRegister{keys, f.tokens})
	case none && (f.tokens || !f.issuing && namedServer && !namedData):
		return f.useFleet(run)
	case errors.Is(err, access.ErrNoKeys):
		return fmt.Errorf("%s has no keys; make them with `muster up --auth`, or name its directory with --data; "+
			"tokens for HTTP need none, so for those pass --http", dir)
	default:
		return err
	}
}

func (f *registerFlags) useFleet(run func(register) error) error {
	client, err := f.g.Connect(f.cmd.Context())
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(f.cmd.Context(), f.g.Timeout)
	defer cancel()
	return run(fleetRegister{ctx, client})
}

// keyRegister is that of `up --auth`.
type keyRegister struct {
	keys       *access.Keyring
	onlyTokens bool
}

func (r keyRegister) issue(user access.User, lifetime time.Duration) ([]byte, error) {
	if r.onlyTokens {
		token, err := r.keys.IssueToken(user, lifetime)
		return []byte(token + "\n"), err
	}
	_, file, err := r.keys.Issue(user, lifetime)
	return file, err
}

func (r keyRegister) revoke(id string, user access.User) ([]access.Issued, error) {
	return r.keys.Revoke(user.Fleet, func(issued access.Issued) bool {
		return (issued.ID == id || issued.User == user) && !r.leavesOut(issued)
	})
}

func (r keyRegister) list(fleet wire.Fleet) ([]access.Issued, error) {
	all, err := r.keys.List(fleet)
	return slices.DeleteFunc(all, r.leavesOut), err
}

func (r keyRegister) leavesOut(issued access.Issued) bool { return r.onlyTokens && !issued.IsToken() }

// fleetRegister is the tokens in a fleet's ledger, for one run of a command.
type fleetRegister struct {
	ctx    context.Context
	client *muster.Client
}

func (r fleetRegister) issue(user access.User, lifetime time.Duration) ([]byte, error) {
	token, _, err := r.client.IssueToken(r.ctx, wire.Order{By: base.UserName()}, user.InFleet(), lifetime)
	return []byte(token + "\n"), err
}

func (r fleetRegister) revoke(id string, user access.User) (revoked []access.Issued, _ error) {
	request := wire.RevokeTokensRequest{Order: wire.Order{By: base.UserName()}, Token: wire.TokenID(id)}
	if id == "" {
		request.User = new(user.InFleet())
	} else if request.Token.Check() != nil {
		return nil, wire.Errorf(wire.CodeInvalid, "that is a credential for NATS; revoke it where it was issued")
	}
	reply, err := r.client.RevokeTokens(r.ctx, request)
	for _, token := range reply.Tokens {
		issued := r.issued(token)
		issued.RevokedAt = time.Now().UTC().Truncate(time.Second)
		revoked = append(revoked, issued)
	}
	return revoked, err
}

func (r fleetRegister) list(wire.Fleet) (all []access.Issued, _ error) {
	for page, err := range muster.Pages(func(page wire.Page) (wire.Tokens, wire.Page, error) {
		reply, err := r.client.Tokens(r.ctx, wire.TokensRequest{Page: page})
		return reply, reply.NextPage, err
	}) {
		if err != nil {
			return nil, err
		}
		for _, token := range page.Tokens {
			all = append(all, r.issued(token))
		}
	}
	slices.SortFunc(all, func(a, b access.Issued) int { return a.IssuedAt.Compare(b.IssuedAt) })
	return all, nil
}

func (r fleetRegister) issued(token wire.Token) access.Issued {
	return access.Issued{
		ID: string(token.ID), IssuedAt: token.IssuedAt, ExpiresAt: token.ExpiresAt,
		User: access.User{Fleet: r.client.Fleet(), Kind: token.User.Kind, Agent: token.User.Agent},
	}
}
