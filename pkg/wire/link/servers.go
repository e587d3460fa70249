package link

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
)

// Addresses gives one spelling, with no password, to the commonest ways of naming the same servers.
func Addresses(servers string) (hosts []string) {
	for server := range strings.SplitSeq(strings.ToLower(servers), ",") {
		if u, err := parseServer(server); err == nil {
			host := u.Hostname()
			if host == "localhost" {
				host = "127.0.0.1"
			}
			hosts = append(hosts, net.JoinHostPort(host, cmp.Or(u.Port(), strconv.Itoa(nats.DefaultPort))))
		}
	}
	slices.Sort(hosts)
	return hosts
}

// checkServers refuses a URL that NATS could not parse, since its own error would repeat the password.
func checkServers(servers string) error {
	for server := range strings.SplitSeq(servers, ",") {
		if _, err := parseServer(server); err != nil {
			return wire.Errorf(wire.CodeInvalid,
				"a server must be a URL such as nats://host:4222, "+
					"with any special character of a password escaped as %%XX")
		}
	}
	return nil
}

func parseServer(server string) (*url.URL, error) {
	server = strings.TrimSpace(server)
	if !strings.Contains(server, "://") {
		server = "nats://" + server
	}
	return url.Parse(server)
}
