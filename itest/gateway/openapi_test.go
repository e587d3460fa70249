//go:build unix

package gateway

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
)

func TestTheOpenAPIDocumentIsValidAndAClientGeneratedFromItWorks(t *testing.T) {
	rig.Long(t, "it installs a validator and a generator with npm")
	npm, dir := rig.Program(t, "npm"), t.TempDir()
	up, a := start(t, "--auth")
	token := strings.TrimSpace(rig.ReadFile(t, up.Issue(t, "--http", "--operator")))
	for _, name := range []string{".npmrc", "package.json", "package-lock.json", "tsconfig.json", "agent.ts"} {
		rig.WriteFile(t, filepath.Join(dir, name), rig.ReadFile(t, filepath.Join("client", name)))
	}
	shell := rig.NewShell(t).Program(npm).Dir(dir).Within(5 * time.Minute).Joined()
	shell.OK("ci", "--no-audit", "--no-fund")

	document := a.as(token).get("openapi.json").Body
	file := filepath.Join(dir, "openapi.json")
	for sound, planted := range map[string]string{`"in": "path"`: `"in": "body"`, `schemas/Lease"`: `schemas/Lost"`} {
		rig.WriteFile(t, file, strings.Replace(document, sound, planted, 1))
		shell.Prints(1, `"valid": false`, "run", "validate")
	}
	rig.WriteFile(t, file, document)
	shell.Prints(0, `"valid": true`, "run", "validate")
	shell.OK("run", "generate")
	shell.OK("run", "build")
	said := shell.With("MUSTER_URL="+a.url, "MUSTER_TOKEN="+token).OK("start")
	rig.Says(t, said, "bob is refused: held", "greeting is done: hello, world", "1 is done")
}
