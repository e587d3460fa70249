//go:build unix

package gateway

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

const proxyToken = "0123456789abcdef"

// behindTraefik starts a mesh, and returns a caller that reaches it as https://example.com, through a stock Traefik.
func behindTraefik(t *testing.T, http2 bool) (*rig.Fleet, api) {
	traefik, dir := rig.Program(t, "traefik"), t.TempDir()
	up, direct := start(t, "--console-host", "example.com",
		"--console-token-file", rig.WriteFile(t, filepath.Join(dir, "token"), proxyToken))
	issuer := httptest.NewUnstartedServer(nil) // It has a certificate for that name, and a client that trusts it.
	issuer.EnableHTTP2 = http2
	issuer.StartTLS()
	issuer.Close()
	pair := issuer.TLS.Certificates[0]
	save := func(kind string, der []byte) string {
		return rig.WriteFile(t, filepath.Join(dir, kind), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	routes := rig.WriteFile(t, filepath.Join(dir, "routes.yaml"), fmt.Sprintf(`
tls: {certificates: [{certFile: %q, keyFile: %q}]}
http:
  routers: {muster: {rule: 'Host("example.com")', service: muster, tls: {}}}
  services: {muster: {loadBalancer: {servers: [{url: %q}]}}}
`, save("CERTIFICATE", pair.Certificate[0]),
		save("PRIVATE KEY", rig.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))(t)), direct.url))
	addr := rig.FreeAddr(t)
	rig.NewShell(t).Program(traefik).Dir(dir).Start("--global.checkNewVersion=false",
		"--global.sendAnonymousUsage=false", "--entryPoints.secure.address="+addr, "--providers.file.filename="+routes)

	transport := issuer.Client().Transport.(*http.Transport)
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, addr)
	}
	t.Cleanup(transport.CloseIdleConnections)
	a := api{t: t, url: "https://example.com", client: issuer.Client()}.as(proxyToken)
	rig.Eventually(t, "Traefik passes requests on", func() error {
		response, err := a.client.Do(a.request(t.Context(), http.MethodGet, "query/status", ""))
		if err == nil && (response.StatusCode != http.StatusOK || (response.ProtoMajor == 2) != http2) {
			err = fmt.Errorf("%s %s", response.Proto, response.Status)
		}
		if response != nil {
			_ = response.Body.Close()
		}
		return err
	})
	return up.Fleet(), a
}

func TestWaitsAndStreamsWorkThroughATLSProxyAndEndWhenTheCallerLeaves(t *testing.T) {
	rig.Long(t, "it needs Traefik, and waits for over half a minute")
	for name, http2 := range map[string]bool{"HTTP 1.1": false, "HTTP 2": true} {
		t.Run(name, func(t *testing.T) {
			f, a := behindTraefik(t, http2)
			leaveEachWait(f, a)

			// The longest wait, and a stream that is quiet for as long, outlast the server's own timeouts.
			stream := a.listen("?type=session.opened&agent=late")
			idle := ok[wire.TakeReply](t, a.post("agent/bob/work/take",
				`{"session":%q,"queue":"empty","wait_ms":%d}`, a.open("bob"), wire.MaxWait.Milliseconds()))
			rig.Same(t, "it was given an item", idle.Item, nil)
			for range 2 {
				rig.Same(t, "what keeps a quiet stream open has the fields", len(stream.block()), 1)
			}
			a.open("late")
			rig.Same(t, "the event is about", stream.fact().Agent, "late")

			// A stream asks the mesh again after each fact, for as long as it is open.
			reads := rig.Overhear(t, f.Conn, wire.QueryChanges.Subject(wire.DefaultFleet, ""))
			a.open("another")
			rig.Next(t, reads)
			stream.leave()
			rig.Until(t, "a fact makes it read no more", func() bool {
				a.open("another")
				_, err := reads.NextMsg(time.Second)
				return err != nil
			})
		})
	}
}
