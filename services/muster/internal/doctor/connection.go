package doctor

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh/requirements"
)

func (e *exam) connect() {
	admitted, err := link.Access(e.Access).Options(e.Server, e.Creds)
	if err != nil {
		e.found(Connection, Failed, err.Error(),
			"correct --server, --creds or the --tls flags, or the variables that stand for them")
		return
	}
	conn, err := nats.Connect(e.Server,
		append(admitted, nats.Name("muster-doctor"), nats.Timeout(e.Timeout), nats.NoReconnect(),
			nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...) // Refusals are findings, not output.
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	limit, full := requirements.OfRefusal(err)
	switch {
	case full:
		e.found(Connection, Failed, fmt.Sprintf("%s: %s", limit.Name, limit.Detail), limit.Mend)
	case untrusted:
		e.found(Connection, Failed, fmt.Sprintf("the server's certificate is not trusted: %v", err),
			"name its authority with --tls-ca, and the server by a name that the certificate has")
	case link.Refused(err):
		e.found(Connection, Failed, fmt.Sprintf("the credentials are missing, wrong, expired or revoked: %v", err),
			"give --creds a file from `muster creds issue`, or check the context, NATS_USER and NATS_PASSWORD, "+
				"NATS_TOKEN or NATS_NKEY")
	case errors.Is(err, nats.ErrTLS), errors.Is(err, nats.ErrSecureConnWanted):
		e.found(Connection, Failed, err.Error(),
			"give --tls-ca only if the server has TLS, and --tls-cert and --tls-key if it wants a client's certificate")
	case !e.Access.TLSFirst && (os.IsTimeout(err) || errors.Is(err, io.EOF)):
		e.found(Connection, Failed, fmt.Sprintf("cannot reach a NATS server: no greeting came: %v", err),
			"check --server or NATS_URL; if the server has handshake_first, give --tlsfirst")
	case err != nil:
		e.found(Connection, Failed, fmt.Sprintf("cannot reach a NATS server: %v", err),
			"start one with `muster up`, or name yours with --server or NATS_URL")
	default:
		e.conn = conn
		e.describeConnection()
	}
}

func (e *exam) describeConnection() {
	address := e.conn.ConnectedAddr() // Its URL may have a token in it.
	detail := fmt.Sprintf("server %q at %s", e.conn.ConnectedServerName(), address)
	peer, _ := netip.ParseAddrPort(address) // What cannot be read counts as remote.
	_, plain := e.conn.TLSConnectionState()
	switch local := peer.Addr().IsLoopback(); {
	case !local && !e.conn.AuthRequired():
		e.found(Connection, Warning, detail+" lets anyone in, as the operator",
			"use `muster up --auth`, or the users of deploy/nats/nats.conf")
	case !local && plain != nil:
		e.found(Connection, Warning, detail+", without TLS",
			"keep that network private, or give the server a certificate")
	default:
		e.ok(Connection, "%s", detail)
	}
}

// checkPermissions sends an empty request as each kind of caller, which is refused or ignored if it arrives.
func (e *exam) checkPermissions() {
	query := link.Probe(e.conn, endpoints.Viewers.Probe().Subject(e.Fleet, ""))
	if denial, ok := errors.AsType[*link.Denial](query); ok && denial.Inbox {
		e.found(Permissions, Failed, "these credentials can hear no reply under this inbox prefix",
			fmt.Sprintf(
				"set --inbox-prefix or MUSTER_INBOX_PREFIX to the one that `muster creds permissions` "+
					"names, such as %s", link.Inbox(e.Fleet, "AGENT")))
		return
	}
	if query != nil {
		e.found(Permissions, Failed, fmt.Sprintf("these credentials cannot query fleet %q", e.Fleet),
			"check --fleet, or give this user the rules that `muster creds permissions` prints")
		return
	}
	may := func(callers endpoints.Callers, agent wire.Agent) bool {
		return link.Probe(e.conn, callers.Probe().Subject(e.Fleet, agent)) == nil
	}
	e.mayQuery, e.mayDescribe = true, link.Probe(e.conn, "$JS.API.STREAM.INFO."+e.Fleet.LedgerStream()) == nil
	can, cannot := []string{"query"}, []string{}
	sort := func(what string, allowed bool) {
		if allowed {
			can = append(can, what)
		} else {
			cannot = append(cannot, what)
		}
	}
	anyone := may(endpoints.Agents, "_") // No agent has that name, so only a wildcard allows it.
	// An agent's inbox has its name.
	own := wire.Agent(strings.TrimPrefix(e.conn.Opts.InboxPrefix, link.Inbox(e.Fleet, "")))
	if !anyone && own.Check() == nil && may(endpoints.Agents, own) {
		can, cannot = append(can, fmt.Sprintf("act as agent %s", own)), append(cannot, "act as another agent")
	} else {
		sort("act as any agent", anyone)
	}
	sort("operate", may(endpoints.Operators, ""))
	sort("read the streams", e.mayDescribe)
	sort("run the services", may(endpoints.Services, ""))
	detail := "can " + strings.Join(can, ", ")
	if len(cannot) > 0 {
		detail += "; cannot " + strings.Join(cannot, ", ")
	}
	e.ok(Permissions, "%s", detail)
}
