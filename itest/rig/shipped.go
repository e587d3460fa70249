package rig

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// shippedDir is deploy/nats, as seen from a package in itest.
const shippedDir = "../../deploy/nats/"

// Shipped is servers that run deploy/nats/nats.conf where it lies.
type Shipped struct {
	Cluster
	secrets []string
}

// NewSecrets returns the variables that secrets.sh makes, each as NAME=VALUE.
func NewSecrets(t testing.TB) []string {
	t.Helper()
	out := Must(exec.Command(shippedDir + "secrets.sh").Output())(t)
	return strings.Fields(string(out))
}

// StartShipped starts three servers with new secrets. It does not wait for them.
func StartShipped(t testing.TB) *Shipped {
	t.Helper()
	return StartShippedWith(t, 3, NewSecrets(t))
}

// StartShippedWith is [StartShipped] for any number of servers and any secrets.
func StartShippedWith(t testing.TB, count int, secrets []string) *Shipped {
	t.Helper()
	c := &Shipped{Cluster: newCluster(t, count), secrets: secrets}
	for i, s := range c.Cluster {
		name := fmt.Sprint("n", i)
		variables := []string{
			"NATS_NAME=" + name, "NATS_STORE=" + s.Store, "NATS_MAX_STORE=1GB",
			"NATS_LISTEN=" + host(s.URL), "NATS_MONITOR_LISTEN=" + host(s.Monitor),
			"NATS_CLUSTER_LISTEN=" + s.route, "NATS_ROUTES=" + s.routeList("route:"+c.Password("route")+"@"),
		}
		s.Launch(t, name, shippedDir+"nats.conf", append(variables, secrets...)...)
	}
	return c
}

// Password returns a user's password, or "" if the secrets have none.
func (c *Shipped) Password(user string) string {
	for _, secret := range c.secrets {
		if password, ok := strings.CutPrefix(secret, "NATS_"+strings.ToUpper(user)+"_PASSWORD="); ok {
			return password
		}
	}
	return ""
}

// As returns every server's URL, with a user's name and password.
func (c *Shipped) As(user string) string { return c.Login(user, c.URLs()) }

// Login puts a user's name and password into each of those URLs.
func (c *Shipped) Login(user, urls string) string {
	return strings.ReplaceAll(urls, "nats://", "nats://"+user+":"+c.Password(user)+"@")
}

// shippedPings returns the lines by which the shipped servers notice a dead route.
func shippedPings(t testing.TB) string {
	t.Helper()
	config := ReadFile(t, shippedDir+"nats.conf")
	return strings.Join(regexp.MustCompile(`(?m)^ +ping_\w+: .*$`).FindAllString(config, -1), "\n")
}
