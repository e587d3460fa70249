//go:build unix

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

	"github.com/muster/muster/itest/internal/binary"
)

const configVariable = "MUSTER_TEST_NATS_CONFIG"

// Main is [binary.Main], except that a copy of the test program started by
// [StartNATS] becomes a stock nats-server. Call it from TestMain.
func Main(m *testing.M) {
	config := os.Getenv(configVariable)
	if config == "" {
		binary.Main(m)
		return
	}
	options, err := server.ProcessConfigFile(config)
	var s *server.Server
	if err == nil {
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
	count := len(jetstream)
	routes := make([]string, count)
	for i := range routes {
		routes[i] = FreeAddr(t)
	}
	var cluster Cluster
	for i := range count {
		dir, listen, monitor, name := t.TempDir(), FreeAddr(t), FreeAddr(t), fmt.Sprint("n", i)
		config := fmt.Sprintf("server_name: %s\nlisten: %q\nhttp: %q\njetstream {\nstore_dir: %q\n%s\n}\n", name, listen, monitor, dir, jetstream[i])
		if count > 1 {
			// A client that is given a proxy must not learn a way round it.
			config += fmt.Sprintf("cluster {\nname: test\nno_advertise: true\nlisten: %q\nroutes: [\"nats://%s\"]\n}\n", routes[i], strings.Join(routes, `","nats://`))
		}
		path := filepath.Join(dir, "nats.conf")
		if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		process := Self(t, name, configVariable+"="+path)
		cluster = append(cluster, &Server{Process: process, URL: "nats://" + listen, Monitor: "http://" + monitor, Store: dir})
	}
	return cluster
}
