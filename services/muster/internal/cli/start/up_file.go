package start

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/mesh/access"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/fleetfile"
	"github.com/muster/muster/services/muster/internal/render"
)

// upFile is the part of `up -f` that runs beside its mesh.
type upFile struct {
	*replicaHosting
	config mesh.Config
	hosted *mesh.Mesh
}

// hostBeside applies the file and hosts its replicas, until a signal comes or the mesh stops by itself.
func hostBeside(h *hosting, r *replicaHosting, hosted *mesh.Mesh) error {
	u := upFile{replicaHosting: r, config: h.config, hosted: hosted}
	r.say = func(message string) { h.config.Log.Info(message, "service", "host") }
	r.output = func(replica, line string) { fmt.Fprintf(h.cmd.OutOrStdout(), outputFormat, replica, line) }
	if h.jsonLog {
		r.output = func(replica, line string) { h.config.Log.Info("output", "replica", replica, "line", line) }
	}
	for _, name := range link.Variables() {
		_ = os.Unsetenv(name) // The SDK would fall back on them, and they are not for clients of this server.
	}
	go func() {
		<-hosted.Done()
		r.stop()
	}()
	return r.run(u.reach(), u.prepare)
}

// reach returns how replicas connect to the embedded server.
func (u upFile) reach() muster.Config {
	config := muster.Config{Server: cmp.Or(u.globals.Server, onLoopback(u.hosted.URL())), Fleet: u.config.Fleet}
	server := u.config.Access
	config.Access.CA = server.Cert // They trust that very certificate, whoever signed it.
	if server.CA != "" {           // It asks for a client's, and there is no other to show.
		config.Access.Cert, config.Access.Key = server.Cert, server.Key
	}
	return config
}

// onLoopback gives a server that listens on every address the one that other commands use by default.
func onLoopback(server string) string {
	parsed, err := url.Parse(server)
	if err != nil || parsed.Hostname() != "" && !net.ParseIP(parsed.Hostname()).IsUnspecified() {
		return server
	}
	parsed.Host = net.JoinHostPort("127.0.0.1", parsed.Port())
	return parsed.String()
}

func (u upFile) prepare(ctx context.Context, file *fleetfile.File) error {
	if err := u.giveCredentials(file.Agents); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, u.globals.Timeout+timeToApply(file))
	defer cancel()
	client, err := u.hosted.Client(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	reply, err := applyFile(ctx, client, file, wire.Order{By: base.UserName()})
	if err == nil {
		u.config.Log.Info("applied the fleet file", "file", u.path, "changes", len(reply.Differences)+reply.Omitted)
	}
	if reply.Paused > 0 {
		u.config.Log.Warn(render.PausedSchedules(reply.Paused))
	}
	return err
}

// giveCredentials gives each agent that runs here its own, if the server asks for them and the file names none.
func (u upFile) giveCredentials(agents []fleetfile.Agent) error {
	if !u.config.Auth {
		return nil
	}
	keys, err := access.Open(u.config.Data)
	if err != nil {
		return err
	}
	for i, agent := range agents {
		if agent.Creds != "" || !u.runs(agent) {
			continue
		}
		agents[i].Creds, err = keys.Hosted(u.config.Fleet, agent.Name)
		if err != nil {
			return fmt.Errorf("issue a credential for agent %s: %w", agent.Name, err)
		}
	}
	return nil
}
