//go:build unix

package secure

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

// selfSigned returns the files of a certificate for loopback that is its own authority.
func selfSigned(t *testing.T) (cert, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	rig.Check(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotAfter: time.Now().Add(time.Hour),
		IsCA:     true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		rig.Check(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	return write("CERTIFICATE", rig.Must(x509.CreateCertificate(rand.Reader, template, template, public, private))(t)),
		write("PRIVATE KEY", rig.Must(x509.MarshalPKCS8PrivateKey(private))(t))
}

func TestTLSChecksBothSidesAndReachesACommandsOwnCalls(t *testing.T) {
	t.Parallel()
	serverCert, serverKey := selfSigned(t)
	clientCert, clientKey := selfSigned(t)
	g := startGuarded(t, "--tls-cert", serverCert, "--tls-key", serverKey, "--tls-ca", clientCert)
	at := []string{"--server", g.URL, "--creds", g.Issue(t, "--agent", "alice"), "--timeout", "1m"}
	trusting, own := []string{"--tls-ca", serverCert}, []string{"--tls-cert", clientCert, "--tls-key", clientKey}

	expect(t, 0, "src", slices.Concat(at, trusting, own, []string{
		"run", "--agent", "alice", "--", binary.Path(), "claim", "take", "src", "--timeout", "1m",
	})...)
	expect(t, 1, "--tls-ca", slices.Concat(at, own, []string{"ls"})...)
	expect(t, 69, "tls", slices.Concat(at, trusting, []string{"ls"})...)
	expect(t, 64, "together", slices.Concat(at, trusting, []string{"--tls-cert", clientCert, "ls"})...)
	expect(t, 64, "root certificate", slices.Concat(at, own, []string{"--tls-ca", clientKey, "ls"})...)
	expect(t, 64, "TLS", "up", "--data", t.TempDir(), "--tls-cert", serverCert)

	awaitUp(t, rig.Muster(t,
		slices.Concat(trusting, own, []string{"serve", "--server", g.URL, "--creds", g.Issue(t, "--service")})...), 1)
}

func TestReplicasOfUpReachItsServerOverTLS(t *testing.T) {
	rig.Long(t, "it starts two meshes")
	t.Parallel()
	cert, key := selfSigned(t)
	file := rig.WriteFile(t, filepath.Join(t.TempDir(), "muster.toml"),
		"name = \"tls\"\n[agent.a]\ncommand = [\"muster\", \"beat\", \"--status\", \"done\"]\n")
	for _, more := range [][]string{{"--auth"}, {"--tls-ca", cert}} {
		up := rig.NewShell(t).With("XDG_STATE_HOME=" + t.TempDir()).Joined().Start(slices.Concat([]string{
			"up", "-f", file, "--http", "off", "--listen", "127.0.0.1:0", "--data", t.TempDir(),
			"--tls-cert", cert, "--tls-key", key,
		}, more)...)
		up.Await("a/0 exited with 0")
		rig.Same(t, "the exit code", up.Stop(), 0)
	}
}
