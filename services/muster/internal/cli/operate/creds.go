package operate

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nkeys"
	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/mesh/access"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func credsCommand(g *base.Globals) *cobra.Command {
	group := &cobra.Command{
		Use: "creds", Short: "Issue and revoke credentials, or print their rules for a NATS of your own",
	}
	group.AddCommand(issueCommand(g), revokeCredsCommand(g), listCredsCommand(g), permissionsCommand(g))
	return group
}

var holderFlagNames = []string{
	string(access.Agent), string(access.Viewer), string(access.Operator), string(access.Service),
}

// userFlags adds the flags that say whom a credential is for. The user has no kind if none is given.
func userFlags(g *base.Globals, cmd *cobra.Command) func() (access.User, error) {
	var user access.User
	base.ParsedFlag(cmd, &user.Agent, "agent", "for the agent of this `name`, which acts only as itself",
		wire.ParseAgent)
	given := map[access.Kind]*bool{
		access.Viewer: cmd.Flags().Bool("viewer", false, "for someone who only looks"),
		access.Operator: cmd.Flags().Bool("operator", false,
			"for someone who runs the fleet, and may act as any agent"),
		access.Service: cmd.Flags().Bool("service", false, "for \"muster serve\", and for restoring"),
	}
	cmd.MarkFlagsMutuallyExclusive(holderFlagNames...)
	return func() (access.User, error) {
		if user.Agent != "" {
			user.Kind = access.Agent
		}
		for kind, set := range given {
			if *set {
				user.Kind = kind
			}
		}
		fleet, err := g.FleetName()
		user.Fleet = fleet
		return user, err
	}
}

// oneUserFlags is [userFlags] for a command that needs one.
func oneUserFlags(g *base.Globals, cmd *cobra.Command) func() (access.User, error) {
	given := userFlags(g, cmd)
	return func() (access.User, error) {
		user, err := given()
		if err == nil && user.Kind == "" {
			err = wire.Errorf(wire.CodeInvalid, "give one of: --agent NAME, --viewer, --operator or --service")
		}
		return user, err
	}
}

// registerCommand makes cmd work on the register that its flags name.
func registerCommand(
	flags *registerFlags, user func() (access.User, error), run func(register, access.User) error,
) *cobra.Command {
	flags.cmd.RunE = func(*cobra.Command, []string) error {
		who, err := user()
		if err != nil {
			return err
		}
		return flags.use(func(r register) error { return run(r, who) })
	}
	return flags.cmd
}

func issueCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "issue",
		Short: "Print a new NATS credentials file, or a token for HTTP",
		Long: `Print a new NATS credentials file, or a token for HTTP.

Both are recorded with the keys of "up --auth", in its data directory. Any other mesh
keeps its tokens in the fleet: name it with --server, and connect as an operator.`,
		Example: `  muster creds issue --agent alice --out alice.creds
  muster run --creds alice.creds --agent alice -- ./agent
  MUSTER_TOKEN=$(muster creds issue --http --agent alice) python worker.py`,
		Args: base.ExactArgs(0),
	}
	var lifetime time.Duration
	base.ParsedFlag(cmd, &lifetime, "expires", "`duration` after which it stops working (default: never)",
		units.ParseDuration)
	path := cmd.Flags().String("out", "", "write it to this new `file`, which only you can read")
	flags := newRegisterFlags(g, cmd, "a bearer token for HTTP, with the rights of that credential on NATS")
	flags.issuing = true
	return registerCommand(flags, oneUserFlags(g, cmd), func(r register, user access.User) (err error) {
		if cmd.Flags().Changed("expires") && lifetime <= 0 {
			return wire.Errorf(wire.CodeInvalid, "--expires must be above zero")
		}
		out := cmd.OutOrStdout()
		if cmd.Flags().Changed("out") {
			file, failed := os.OpenFile(*path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if failed != nil {
				return failed
			}
			out = file
			defer func() {
				if err = errors.Join(err, file.Close()); err != nil {
					_ = os.Remove(*path) // It is of no use.
				}
			}()
		}
		secret, err := r.issue(user, lifetime)
		if err == nil {
			_, err = out.Write(secret)
		}
		return err
	})
}

func revokeCredsCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke [FILE|ID]",
		Short: "Revoke one credential or token, or with a flag all of a user's, and drop their connections",
		Long: `Revoke one credential or token, or with a flag all of a user's, and drop their connections.

Their sessions end once they have been silent for their grace. To end them now, freeze the agent too.`,
		Example: "  muster creds revoke alice.creds\n  muster creds revoke --agent alice",
		Args: func(cmd *cobra.Command, args []string) error {
			return base.ExactArgs(min(len(args), 1))(cmd, args)
		},
	}
	show, flags, given := issuedPrinter(cmd), newRegisterFlags(g, cmd, "only tokens for HTTP"), userFlags(g, cmd)
	var id string
	whose := func() (access.User, error) {
		user, err := given()
		named := cmd.Flags().Arg(0)
		if err == nil && (named == "") == (user.Kind == "") {
			err = wire.Errorf(wire.CodeInvalid,
				"give one of: a credentials file, its id, --agent NAME, --viewer, --operator or --service")
		}
		if err == nil && named != "" {
			id, err = credentialID(named)
			flags.tokens = flags.tokens || access.Issued{ID: id}.IsToken()
		}
		return user, err
	}
	return registerCommand(flags, whose, func(r register, user access.User) error {
		revoked, err := r.revoke(id, user)
		if err == nil && len(revoked) == 0 {
			err = wire.Errorf(wire.CodeNotFound,
				"fleet %q has issued no such credential; check --fleet, and see: muster creds ls", user.Fleet)
		}
		if err != nil {
			return err
		}
		link.Sleep(cmd.Context(), access.Notice) // So that what a script does next finds them revoked.
		return show(revoked)
	})
}

// credentialID returns the id of what is named by that, by a token, or by a file with a credential or a token.
func credentialID(named string) (string, error) {
	if nkeys.IsValidPublicUserKey(named) || wire.TokenID(named).Check() == nil {
		return named, nil
	}
	token := named
	if content, err := os.ReadFile(named); err == nil {
		token = string(content)
	}
	token = strings.TrimSpace(strings.TrimPrefix(token, "\uFEFF")) // "$(cat FILE)" keeps these too.
	if link.IsToken(token) {
		return string(link.TokenID(token)), nil
	}
	claims, err := link.ReadCreds(named)
	if err != nil {
		return "", err
	}
	return claims.Subject, nil
}

func listCredsCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "ls", Short: "List the credentials and tokens that were issued", Args: base.ExactArgs(0)}
	show, flags := issuedPrinter(cmd), newRegisterFlags(g, cmd, "only tokens for HTTP")
	return registerCommand(flags, userFlags(g, cmd), func(r register, user access.User) error {
		all, err := r.list(user.Fleet)
		if err != nil {
			return err
		}
		return show(slices.DeleteFunc(all, func(issued access.Issued) bool {
			return user.Kind != "" && issued.User != user
		}))
	})
}

func issuedPrinter(cmd *cobra.Command) func([]access.Issued) error {
	type listing struct {
		Credentials []access.Issued `json:"credentials"`
	}
	asJSON := cmd.Flags().Bool("json", false, "print them as JSON")
	return func(all []access.Issued) error {
		return base.PrintReply(&base.Invocation{JSON: *asJSON, Out: cmd.OutOrStdout()}, listing{all},
			func(s *render.Screen, l listing) { s.Credentials(l.Credentials) })
	}
}

func permissionsCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "permissions",
		Short: "Print a credential's rules, to paste into a NATS of your own",
		Long: `Print a credential's rules, to paste into a NATS of your own.

They go inside a user in nats.conf. With --nsc they are flags for "nsc add user".
With no user, it prints those of each kind, for an agent named alice.`,
		Args: base.ExactArgs(0),
	}
	given := userFlags(g, cmd)
	nsc, asJSON := cmd.Flags().Bool("nsc", false, "print flags for nsc"),
		cmd.Flags().Bool("json", false, "print them as JSON")
	cmd.MarkFlagsMutuallyExclusive("nsc", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		user, err := given()
		users := []access.User{user}
		if fleet := user.Fleet; user.Kind == "" {
			users = []access.User{
				{Fleet: fleet, Kind: access.Agent, Agent: "alice"}, {Fleet: fleet, Kind: access.Viewer},
				{Fleet: fleet, Kind: access.Operator}, {Fleet: fleet, Kind: access.Service},
			}
			if *nsc { // Through $(...), one user would get them all.
				cmd.PrintErrln("muster: these are the flags of four users, one a line: agent alice, viewer, operator " +
					"and service; for nsc, name one, as with --agent NAME")
			}
		}
		for i := 0; err == nil && i < len(users); i++ {
			err = base.PrintReply(&base.Invocation{JSON: *asJSON, Out: cmd.OutOrStdout()}, render.RulesOf(users[i]),
				func(s *render.Screen, r render.Rules) { s.Rules(r, *nsc) })
		}
		return err
	}
	return cmd
}
