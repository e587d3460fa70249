//go:build unix

package console

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// tlsProxy is a stock Traefik that adds TLS, with a certificate of its own making.
type tlsProxy struct {
	t testing.TB
	// host is its name in a browser, which takes any name beneath localhost to be this machine.
	addr, host string
}

func newTLSProxy(t testing.TB) tlsProxy {
	addr := rig.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	return tlsProxy{t, addr, "muster.localhost:" + port}
}

// consoleFlags are those of a console that listens at addr, behind the proxy.
func (p tlsProxy) consoleFlags(addr string) []string {
	file := rig.WriteFile(p.t, filepath.Join(p.t.TempDir(), "token"), token)
	return []string{"--http", addr, "--console-host", p.host, "--console-token-file", file}
}

// start takes Traefik's routes, and returns once a console answers at that path.
func (p tlsProxy) start(routes, path string) {
	dir := p.t.TempDir()
	rig.NewShell(p.t).Program(rig.Program(p.t, "traefik")).Dir(dir).Start("--global.checkNewVersion=false",
		"--global.sendAnonymousUsage=false", "--entryPoints.secure.address="+p.addr,
		"--providers.file.filename="+rig.WriteFile(p.t, filepath.Join(dir, "routes.yaml"), routes))
	rig.Eventually(p.t, "Traefik passes requests on", func() error { return p.gives(path, "", http.StatusOK) })
}

// gives wants that status for the roster, when it is asked for with the token and any origin given.
func (p tlsProxy) gives(path, origin string, status int) error {
	r := rig.Must(http.NewRequest(http.MethodGet, "https://"+p.addr+path+"api/roster", nil))(p.t)
	r.Host, r.Close = p.host, true
	r.Header.Set("Authorization", "Bearer "+token)
	if origin != "" {
		r.Header.Set("Origin", origin)
	}
	trusting := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := (&http.Client{Transport: trusting, Timeout: rig.Patience}).Do(r)
	if err != nil {
		return err
	}
	if response.StatusCode != status {
		err = fmt.Errorf("from %q it gives %s, want %d", origin, response.Status, status)
	}
	_ = response.Body.Close()
	return err
}

const routesToOneConsole = `
http:
  routers:
    root: {rule: 'Host("muster.localhost")', service: muster, tls: {}}
    prefixed:
      rule: 'Host("muster.localhost") && PathPrefix("/tools/muster/")'
      service: renamed
      middlewares: [strip]
      tls: {}
  middlewares: {strip: {stripPrefix: {prefixes: [/tools/muster]}}}
  services:
    muster: {loadBalancer: {servers: [{url: "http://%[1]s"}]}}
    renamed: {loadBalancer: {servers: [{url: "http://%[1]s"}], passHostHeader: false}}
`

func TestBehindATLSProxyAPageIsLiveAndObeyedAndAnotherSiteIsNot(t *testing.T) {
	rig.Long(t, "it drives a browser, and needs Traefik")
	t.Parallel()
	proxy, addr := newTLSProxy(t), rig.FreeAddr(t)
	f := &fleet{Fleet: rig.StartUp(t, proxy.consoleFlags(addr)...).Fleet()}
	proxy.start(fmt.Sprintf(routesToOneConsole, addr), "/")

	for name, path := range map[wire.Agent]string{"at-the-root": "/", "under-a-prefix": "/tools/muster/"} {
		url := "https://" + proxy.host + path
		b := browse(t, url+"#/agents")
		b.sees("needs its token")
		b.goTo("#token=" + token)
		b.state("Live")
		session := f.agent(name)
		b.goTo("#/agent/" + string(name))
		b.sees("1 live session")
		rig.Check(t, session.SetStatus(t.Context(), wire.StatusWorking, "seen through the proxy"))
		b.sees("seen through the proxy")
		b.activate("Freeze")
		b.confirm("runaway")
		f.AwaitEnding(name, wire.ReasonKilled)
		for _, asked := range valueOf[[]string](b, "performance.getEntriesByType('resource').map(e => e.name)") {
			if !strings.HasPrefix(asked, url) {
				t.Errorf("the page at %s asked for %s", url, asked)
			}
		}

		rig.Check(t, proxy.gives(path, "https://"+proxy.host, http.StatusOK))
		rig.Check(t, proxy.gives(path, "https://other.localhost", http.StatusForbidden))
		b.load(siteThatPostsTo(t, url+"api/unfreeze"))
		b.leaveBy("Post")
		b.sees("another site")
	}
}

// siteThatPostsTo returns the address of a page of another origin, with a form.
func siteThatPostsTo(t *testing.T, url string) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<!doctype html><form method=post action=%q><button>Post</button></form>", url)
	}))
	t.Cleanup(site.Close)
	return site.URL
}
