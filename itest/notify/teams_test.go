//go:build unix

package notify

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/services/mesh"
)

func TestMicrosoftsParserReadsOurCards(t *testing.T) {
	rig.Long(t, "it installs the parser of Adaptive Cards with npm")
	t.Parallel()
	npm, node, dir := rig.Program(t, "npm"), rig.Program(t, "node"), t.TempDir()
	for _, name := range []string{".npmrc", "package.json", "package-lock.json", "read.cjs"} {
		rig.WriteFile(t, filepath.Join(dir, name), rig.ReadFile(t, filepath.Join("cards", name)))
	}
	shell := rig.NewShell(t).Dir(dir).Within(5 * time.Minute)
	shell.Program(npm).OK("ci", "--ignore-scripts", "--no-audit", "--no-fund")
	parser := shell.Program(node).Args("read.cjs")

	var bodies rig.Buffer
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			_, _ = bodies.Write(append(body, '\n'))
		}
	}))
	t.Cleanup(server.Close)
	f := start(t, mesh.Webhook{Name: "chat", URL: server.URL, Format: "teams"})
	f.Shell().OK("notify", "test", "chat")
	f.fail("alice")
	rig.Appears(t, bodies.String, "alice")
	sent := strings.Split(bodies.String(), "\n")
	rig.Says(t, parser.Reading(sent[0]).OK(), "this is a test")
	rig.Says(t, parser.Reading(sent[1]).OK(), "for agent alice", "alice: agent_session_failed at")
	parser.Reading(strings.Replace(sent[1], `"bolder"`, `"bold"`, 1)).Fails(1, "weight")
}
