// Package base is what every command is made of: the global flags, a connection, parsers and output.
package base

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
)

const defaultTimeout = 5 * time.Second

// Globals are the flags that every command takes.
type Globals struct {
	Server  string
	Creds   string
	Context string
	Fleet   string
	Access  muster.Access
	Timeout time.Duration
	// TimeoutGiven tells --timeout from its default.
	TimeoutGiven bool

	servers map[*cobra.Command]*server
}

// FleetName returns the fleet that the flag, then the environment, then the default names.
func (g *Globals) FleetName() (wire.Fleet, error) {
	return wire.ParseFleet(cmp.Or(g.Fleet, os.Getenv("MUSTER_FLEET"), string(wire.DefaultFleet)))
}

// Config returns the connection that the flags name, with the rest as [link.Resolve] finds it.
func (g *Globals) Config() (muster.Config, error) {
	fleet, badFleet := g.FleetName()
	target, err := link.Resolve(link.Target{Server: g.Server, Creds: g.Creds, Access: link.Access(g.Access)}, g.Context)
	return muster.Config{
		Server: target.Server, Creds: target.Creds, Access: muster.Access(target.Access), Fleet: fleet,
		Context: g.Context, // Otherwise the SDK would add what the environment's has.
	}, cmp.Or(badFleet, err)
}

// ExportAccess hands the TLS files and the inbox prefix down to any command that this one starts,
// which may change directory.
func (g *Globals) ExportAccess() (err error) {
	access := g.Access.OrEnvironment()
	for name, path := range map[string]string{"NATS_CA": access.CA, "NATS_CERT": access.Cert, "NATS_KEY": access.Key} {
		if absolute, failed := filepath.Abs(path); path != "" {
			err = cmp.Or(err, failed, os.Setenv(name, absolute))
		}
	}
	if access.InboxPrefix != "" {
		err = cmp.Or(err, os.Setenv("MUSTER_INBOX_PREFIX", access.InboxPrefix))
	}
	return err
}

func (g *Globals) setTimeout(value string) (err error) {
	g.TimeoutGiven = true
	g.Timeout, err = units.ParseDuration(value)
	if err == nil && g.Timeout == 0 {
		return errors.New("give a duration above zero, such as 5s")
	}
	return err
}

// Connect connects within --timeout.
func (g *Globals) Connect(ctx context.Context) (*muster.Client, error) {
	config, err := g.Config()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, g.Timeout)
	defer cancel()
	return muster.Connect(ctx, config)
}

// AddGlobals gives root, and so every command, the global flags.
func AddGlobals(root *cobra.Command) *Globals {
	g := &Globals{Timeout: defaultTimeout, servers: map[*cobra.Command]*server{}}
	flags := root.PersistentFlags()
	flags.StringVar(&g.Server, "server", "", "NATS `URL`s, with commas (default $NATS_URL, then "+nats.DefaultURL+")")
	flags.StringVar(&g.Creds, "creds", "", "NATS credentials `file` (default $NATS_CREDS)")
	flags.StringVar(&g.Context, "context", "",
		"`name` of a context of the nats command, for the server and the way in (default $MUSTER_CONTEXT)")
	flags.StringVar(&g.Fleet, "fleet", "", "fleet `name` (default $MUSTER_FLEET, then \"default\")")
	flags.StringVar(&g.Access.CA, "tls-ca", "",
		"`file` of the authority that signed the other side's certificate (default $NATS_CA)")
	flags.StringVar(&g.Access.Cert, "tls-cert", "", "`file` of this side's certificate (default $NATS_CERT)")
	flags.StringVar(&g.Access.Key, "tls-key", "", "`file` of that certificate's key (default $NATS_KEY)")
	flags.BoolVar(&g.Access.TLSFirst, "tlsfirst", false,
		"start TLS before the server's greeting (default $MUSTER_TLS_FIRST)")
	flags.StringVar(&g.Access.InboxPrefix, "inbox-prefix", "",
		"`prefix` of reply subjects (default $MUSTER_INBOX_PREFIX, then what --creds allows)")
	flags.Func("timeout",
		"`duration` to wait for the mesh to answer (default "+units.Duration(defaultTimeout)+")", g.setTimeout)
	return g
}
