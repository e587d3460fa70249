package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster/muster/itest/rig/proxy"
)

const (
	configVariable    = "MUSTER_TEST_NATS_CONFIG"
	advertiseVariable = "MUSTER_TEST_NATS_ADVERTISE"
)

// runNATS is a stock nats-server, which ends with the test that started it.
func runNATS(config string) {
	options, err := server.ProcessConfigFile(config)
	var s *server.Server
	if err == nil {
		options.Cluster.Advertise = os.Getenv(advertiseVariable)
		options.Logtime = true
		s, err = server.NewServer(options)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	s.ConfigureLogger()
	go func(parent int) {
		for os.Getppid() == parent {
			time.Sleep(time.Second)
		}
		os.Exit(1) // The test has died.
	}(os.Getppid())
	s.Start()
	s.WaitForShutdown()
}

// Server is one nats-server process.
type Server struct {
	*Process
	URL     string
	Monitor string
	Store   string

	// route is where it listens for the other servers, and relays carry the routes that it opens to each.
	route  string
	relays []*proxy.Proxy
}

// Launch starts the server with a configuration file, and the variables that it reads.
func (s *Server) Launch(t testing.TB, name, config string, variables ...string) {
	t.Helper()
	env := []string{configVariable + "=" + config}
	if len(s.relays) > 1 { // Servers tell each other of this address, which must not lead round the relays.
		env = append(env, advertiseVariable+"="+FreeAddr(t))
	}
	s.Process = Self(t, name, append(env, variables...)...)
}

// Cluster is one or more servers.
type Cluster []*Server

// URLs returns every server's address, with commas.
func (c Cluster) URLs() string {
	urls := make([]string, len(c))
	for i, s := range c {
		urls[i] = s.URL
	}
	return strings.Join(urls, ",")
}

// Monitors returns every server's monitoring URL, with commas.
func (c Cluster) Monitors() string {
	urls := make([]string, len(c))
	for i, s := range c {
		urls[i] = s.Monitor
	}
	return strings.Join(urls, ",")
}

// StartNATS starts servers named n0, n1 and so on, as a cluster if there are
// several, with jetstream as the rest of their JetStream block, such as
// "sync_interval: always". It does not wait for them.
func StartNATS(t testing.TB, count int, jetstream string) Cluster {
	t.Helper()
	return StartUnlikeNATS(t, slices.Repeat([]string{jetstream}, count)...)
}

// StartUnlikeNATS is [StartNATS] with a JetStream block for each server.
func StartUnlikeNATS(t testing.TB, jetstream ...string) Cluster {
	t.Helper()
	cluster := newCluster(t, len(jetstream))
	for i, s := range cluster {
		name := fmt.Sprint("n", i)
		config := fmt.Sprintf("server_name: %s\nlisten: %q\nhttp: %q\njetstream {\nstore_dir: %q\n%s\n}\n",
			name, host(s.URL), host(s.Monitor), s.Store, jetstream[i])
		if len(cluster) > 1 {
			// A client that is given a proxy must not learn a way round it.
			config += fmt.Sprintf("cluster {\nname: test\nno_advertise: true\nlisten: %q\nroutes: %s\n%s\n}\n",
				s.route, s.routeList(""), shippedPings(t))
		}
		s.Launch(t, name, WriteFile(t, filepath.Join(s.Store, "nats.conf"), config))
	}
	return cluster
}

// host returns a URL without its scheme.
func host(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	return rest
}
