//go:build unix

package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestTheBrowserKeepsATokenThatWasTakenUntilItIsLocked(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, token)
	f.agent("alice")
	b := browse(t, f.server.URL+"/#/agents")
	asNewTab := func() {
		b.run("sessionStorage.clear()")
		b.reload()
	}
	b.until("document.activeElement.name === 'token'")
	b.picture("token")
	b.press("Console: " + f.server.URL + "/#token=" + token + " \r")
	b.sees("alice", "Spawned by")
	asNewTab()
	b.sees("alice")

	b.goTo("#token=wrong")
	b.sees("That token was refused")
	asNewTab()
	b.sees("alice")

	b.activate("Lock")
	b.sees("needs its token")
	b.until("localStorage.token === undefined && sessionStorage.token === undefined")
}

func TestALinkFromAnotherSiteOpensThePage(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.agent("alice")
	wiki := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%s/#/agent/alice">Our fleet</a>`, f.server.URL)
	}))
	t.Cleanup(wiki.Close)
	b := browse(t, strings.Replace(wiki.URL, "127.0.0.1", "localhost", 1))
	b.leaveBy("Our fleet")
	b.sees("1 live session")
}

func TestALinkOpensNothingButThePage(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	follow := func(path string, more ...string) int {
		link := []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate", "Sec-Fetch-Dest: document"}
		return request(t, f.server.URL+path, "", append(link, more...)...).status
	}
	rig.Same(t, "the page", follow("/"), http.StatusOK)
	rig.Same(t, "a read", follow("/api/roster"), http.StatusForbidden)
	rig.Same(t, "the page in a frame", follow("/", "Sec-Fetch-Dest: iframe"), http.StatusForbidden)
	rig.Same(t, "the page by another name", follow("/", "Host: other.example"), http.StatusForbidden)
}

func TestAMeshThatWaitsForNATSIsNotSaidToNeedAToken(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	addr := rig.FreeAddr(t)
	rig.Muster(t, "serve", "--server", "nats://"+rig.FreeAddr(t), "--http", addr)
	rig.AwaitHTTP(t, "http://"+addr+"/healthz", http.StatusOK)
	b := browse(t, "http://"+addr)
	b.sees("The mesh is away: it is waiting for NATS")
	b.lacks("token")
}

func TestTheCommandsOfAnEmptyFleetWorkAsTheyArePasted(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	data := filepath.Join(t.TempDir(), "my data")
	up := rig.StartUp(t, "--auth", "--fleet", "shop", "--data", data, "--http", "127.0.0.1:0")
	url, secret := announced(t, up.Process)
	b := browse(t, url+"#token="+secret)
	muster := rig.NewShell(t).Dir(t.TempDir())
	// shown returns the arguments of a command that the page has.
	shown := func(command string) []string {
		b.sees("muster " + strings.ReplaceAll(command, "DATA", "'"+data+"'"))
		args := strings.Fields(command)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "DATA", data)
		}
		return args
	}
	reach := "--server " + up.URL + " --fleet shop --creds "

	muster.OK(shown("creds issue --data DATA --fleet shop --agent alice --out alice.creds")...)
	muster.Start(shown("run " + reach + "alice.creds --agent alice -- sleep 1000")...)
	b.lacks("No agent is running")
	b.goTo("#/work")
	muster.OK("creds", "issue", "--data", data, "--fleet", "shop", "--operator", "--out", "operator.creds")
	muster.OK(shown(reach + "operator.creds work add TITLE")...)
	b.hasRows(1)
}
