package link

import (
	"cmp"
	"os"
	"strconv"

	"github.com/muster/muster/pkg/wire"
)

// Variables returns the names of those that [Resolve] reads.
func Variables() []string {
	return []string{
		"NATS_URL", "NATS_CREDS", "NATS_CA", "NATS_CERT", "NATS_KEY", "MUSTER_INBOX_PREFIX",
		"NATS_USER", "NATS_PASSWORD", "NATS_TOKEN", "NATS_NKEY", "MUSTER_TLS_FIRST", "MUSTER_TLS_LOGIN",
		"MUSTER_CONTEXT",
	}
}

// fromEnvironment leaves a login out beside a client's certificate, unless asked: a server that takes the user
// from the certificate refuses a password.
func fromEnvironment(cert string) (Target, error) {
	tlsFirst, badFirst := isOn("MUSTER_TLS_FIRST")
	tlsLogin, badLogin := isOn("MUSTER_TLS_LOGIN")
	t := Target{Server: os.Getenv("NATS_URL"), Creds: os.Getenv("NATS_CREDS"), Access: Access{
		CA: os.Getenv("NATS_CA"), Cert: os.Getenv("NATS_CERT"), Key: os.Getenv("NATS_KEY"),
		InboxPrefix: os.Getenv("MUSTER_INBOX_PREFIX"), TLSFirst: tlsFirst,
		User: os.Getenv("NATS_USER"), Password: os.Getenv("NATS_PASSWORD"),
		Token: os.Getenv("NATS_TOKEN"), NKey: os.Getenv("NATS_NKEY"),
	}}
	if t.User != "" && t.Password == "" { // As the nats command has it.
		t.User, t.Token = "", t.User
	}
	if cmp.Or(cert, t.Cert) != "" && !tlsLogin {
		t.Access = t.WithoutLogin()
	}
	return t, cmp.Or(badFirst, badLogin)
}

func isOn(variable string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(os.Getenv(variable), "false"))
	if err != nil {
		return false, wire.Errorf(wire.CodeInvalid, "%s must be true or false", variable)
	}
	return on, nil
}

// Environ returns the variables, as NAME=VALUE, from which [Resolve] gives a resolved target back.
// One with no value must be removed. Those that are left out would have no effect.
func (t Target) Environ() []string {
	on := map[bool]string{true: "true"}
	variables := []string{
		"NATS_URL=" + t.Server, "NATS_CREDS=" + t.Creds, "NATS_CA=" + t.CA, "NATS_CERT=" + t.Cert, "NATS_KEY=" + t.Key,
		"MUSTER_INBOX_PREFIX=" + t.InboxPrefix, "MUSTER_CONTEXT=",
		"MUSTER_TLS_FIRST=" + on[t.TLSFirst], "MUSTER_TLS_LOGIN=" + on[t.Cert != "" && t.hasLogin()],
	}
	if t.hasLogin() || !t.outranksLogin() && t.Cert == "" {
		variables = append(variables,
			"NATS_USER="+t.User, "NATS_PASSWORD="+t.Password, "NATS_TOKEN="+t.Token, "NATS_NKEY="+t.NKey)
	}
	return variables
}
