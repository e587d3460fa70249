//go:build unix

package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
)

// setup is a NATS that somebody else runs. Each string is more of one block of its configuration.
type setup struct {
	// program is a nats-server. The default is the version that Muster embeds.
	program                      string
	servers                      int
	server, jetstream            string
	accountJetStream, connection string
}

// outside is a NATS of some setup. Its user "service" has the shipped permissions, and "anyone" has all.
type outside struct {
	rig.Cluster
	t      *testing.T
	routes []string
}

func startOutside(t *testing.T, s setup) *outside {
	t.Helper()
	o := &outside{t: t}
	for range max(s.servers, 1) {
		o.Cluster = append(o.Cluster, &rig.Server{URL: "nats://" + rig.FreeAddr(t), Store: t.TempDir()})
		o.routes = append(o.routes, "nats://"+rig.FreeAddr(t))
	}
	o.start(s)
	return o
}

func (o *outside) start(s setup) {
	for i, server := range o.Cluster {
		server.Process = startServer(o.t, s.program, server.Store, o.config(i, s))
	}
}

func (o *outside) config(i int, s setup) string {
	server := o.Cluster[i]
	config := fmt.Sprintf(`server_name: n%d
		listen: %q
		%s
		jetstream { store_dir: %q, %s }
		accounts { A {
			jetstream { %s }
			limits { %s }
			users: [{ user: anyone, password: p }, { user: service, password: p,
				%s }]
		} }
		`, i, strings.TrimPrefix(server.URL, "nats://"), s.server, server.Store, s.jetstream,
		s.accountJetStream, s.connection, read(o.t, "deploy/nats/service.conf"))
	if len(o.Cluster) > 1 {
		config += fmt.Sprintf("cluster { name: c, listen: %q, routes: [\"%s\"] }\n",
			strings.TrimPrefix(o.routes[i], "nats://"), strings.Join(o.routes, `", "`))
	}
	return config
}

func writeConfig(t *testing.T, dir, config string) string {
	t.Helper()
	path := filepath.Join(dir, "nats.conf")
	rig.Check(t, os.WriteFile(path, []byte(config), 0o600))
	return path
}

func startServer(t *testing.T, program, dir, config string) *rig.Process {
	t.Helper()
	path := writeConfig(t, dir, config)
	if program == "" {
		return rig.Self(t, "nats", "MUSTER_TEST_NATS_CONFIG="+path)
	}
	return rig.Command(t, program, "--config", path)
}

// reload changes the setup of servers that go on running. Call it once at most.
func (o *outside) reload(s setup) {
	for i, server := range o.Cluster {
		writeConfig(o.t, server.Store, o.config(i, s))
		server.Signal(syscall.SIGHUP)
		server.Await("Reloaded server configuration")
	}
}

// restart stops every server, and starts it again on the same store.
func (o *outside) restart(s setup) {
	for _, server := range o.Cluster {
		stop(server.Process)
	}
	o.start(s)
}

func stop(processes ...*rig.Process) {
	for _, p := range processes {
		p.Signal(syscall.SIGTERM)
	}
	for _, p := range processes {
		p.Exit()
	}
}

func (o *outside) as(user string) string {
	return strings.ReplaceAll(o.URLs(), "nats://", "nats://"+user+":p@")
}

func (o *outside) serve() *rig.Process {
	return rig.Muster(o.t, "serve", "--server", o.as("service"), "--replicas", fmt.Sprint(len(o.Cluster)))
}

// dial waits for NATS, and returns its JetStream on a connection that lasts as long as the test.
func dial(t *testing.T, url string, options ...nats.Option) jetstream.JetStream {
	t.Helper()
	var conn *nats.Conn
	rig.Eventually(t, "NATS answers", func() (err error) {
		conn, err = nats.Connect(url, append(options, nats.MaxReconnects(-1))...)
		return err
	})
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	rig.Check(t, err)
	return js
}

func streamNames(t *testing.T, js jetstream.JetStream) (names []string) {
	t.Helper()
	lister := js.StreamNames(rig.Context(t))
	for name := range lister.Name() {
		names = append(names, name)
	}
	rig.Check(t, lister.Err())
	return names
}
