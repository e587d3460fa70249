package mesh

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/notify"
)

// Webhook is somewhere to send notifications of alarms.
type Webhook = notify.Webhook

// Config says what to host, and where. Set either Data or Server.
type Config struct {
	// Fleet defaults to "default".
	Fleet wire.Fleet
	// Services defaults to all of them.
	Services []wire.Service
	// Settings apply if this creates the fleet. A later mismatch is logged.
	Settings wire.SettingsChange
	// Webhooks are told of alarms. Give every copy of notify the same.
	Webhooks []Webhook
	// NotifyQuiet is how long a notification waits for one more alarm. It defaults to 2 s.
	NotifyQuiet time.Duration

	// Data is the directory of an embedded server, which syncs every write.
	Data string
	// Listen is that server's host and port. It defaults to 127.0.0.1:4222; port 0 picks a free one.
	Listen string
	// MaxStore limits that server's files, in bytes. It defaults to three quarters of the free disk.
	MaxStore int64

	// Auth makes that server let in only the holders of credentials that were issued
	// from Data. Once a directory has had it, it stays on.
	Auth bool

	// Server is the URL of an existing NATS, or several with commas.
	Server string
	// Creds is the path of a credentials file for it.
	Creds string
	// Access is how to reach it. For an embedded server, Cert and Key are instead that
	// server's own, and with a CA it lets in only clients whose certificates that signed.
	// Nothing is taken from the environment.
	Access muster.Access
	// Replicas is how many of its servers store each stream. It defaults to what the ledger has, or 1.
	Replicas int
	// Monitors are the URLs of its servers' monitoring ports, through which
	// status can tell whether each syncs every write.
	Monitors []string

	// Instance names this process in status and in the ledger. No two running
	// processes may share one. It defaults to a name made from the host's.
	Instance string
	// PaceGC lets the mesh set the whole process's GOGC by its size and load, as the binary does, unless
	// the environment sets that. It is for a process that does little else, and hosts one mesh.
	PaceGC bool
	// Log defaults to discarding.
	Log *slog.Logger
	// Now is the wall clock, and defaults to [time.Now]. Silence never depends on it.
	Now func() time.Time
}

func (c Config) withDefaults() (Config, error) {
	fleet, err := wire.ParseFleet(string(cmp.Or(c.Fleet, wire.DefaultFleet)))
	if err = cmp.Or(err, c.Settings.Check(), notify.Check(c.Webhooks)); err != nil {
		return c, err
	}
	if (c.Data == "") == (c.Server == "") {
		return c, wire.Errorf(wire.CodeInvalid, "give either a data directory or a server")
	}
	if c.Replicas < 0 || c.Replicas > 5 {
		return c, wire.Errorf(wire.CodeInvalid, "replicas must be from 1 to 5, not %d", c.Replicas)
	}
	for _, service := range c.Services {
		if !slices.Contains(wire.Services(), service) {
			return c, wire.Errorf(wire.CodeInvalid, "there is no service %q; the services are %v", service,
				wire.Services())
		}
	}
	if len(c.Services) == 0 {
		c.Services = wire.Services()
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	c.Fleet, c.Listen, c.Log = fleet, cmp.Or(c.Listen, "127.0.0.1:4222"), cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	return c, nil
}

// instance names this process's copies. The lock on a data directory shows that
// its last user is gone, so a restart keeps the name and need not wait for roles to lapse.
func (c Config) instance() string {
	if c.Instance != "" {
		return c.Instance
	}
	host, _ := os.Hostname()
	if c.Data != "" {
		return host + "/up"
	}
	return fmt.Sprintf("%s/%d/%s", host, os.Getpid(), uuid.NewString()[:6])
}

// spill prefers the data directory, since that for temporary files is often in memory.
func (c Config) spill() *ledger.Spill { return ledger.NewSpill(c.Data, c.Log) }
