//go:build unix

package deploy

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

func TestNSCGetsTheRulesHoweverAShellPassesThem(t *testing.T) {
	nsc := os.Getenv("MUSTER_TEST_NSC")
	if nsc == "" {
		t.Skip("it runs the real nsc; use: task deploy:check")
	}
	t.Parallel()
	home := t.TempDir()
	shell := rig.NewShell(t).Dir(home).With(binary.OnPath(), "NSC="+nsc, "HOME="+home,
		"XDG_CONFIG_HOME="+home, "XDG_DATA_HOME="+home, "NSC_HOME="+home, "NKEYS_PATH="+home+"/keys")
	shell.Program("sh").OK("-ec", "$NSC add operator test; $NSC add account fleet")

	type rules struct {
		Publish   []string `json:"publish"`
		Subscribe []string `json:"subscribe"`
	}
	for _, holder := range []string{"--agent=alice", "--viewer", "--operator", "--service"} {
		want := rig.JSON[rules](shell, "creds", "permissions", holder)
		permissions := "muster creds permissions --nsc " + holder
		for way, script := range map[string]string{
			"substituted": "$NSC add user $0 $(" + permissions + ")",
			"pasted":      "$NSC add user $0 " + shell.OK("creds", "permissions", "--nsc", holder),
			"evaluated":   `eval "$NSC add user $0 $(` + permissions + `)"`,
			"xargs":       permissions + " | xargs $NSC add user $0",
		} {
			for _, program := range []string{"sh", "bash"} {
				name := program + "-" + way + holder[:5]
				shell.Program(program).OK("-ec", script, name)
				token := shell.Program(nsc).OK("describe", "user", name, "--raw")
				got := rig.Must(jwt.DecodeUserClaims(strings.TrimSpace(token)))(t)
				if way == "substituted" && (holder == "--operator" || holder == "--service") {
					got.Pub.Allow.Remove("'") // As docs/security.md says.
					got.Sub.Allow.Remove("'")
				}
				rig.Same(t, name+" may publish", sorted(got.Pub.Allow), sorted(want.Publish))
				rig.Same(t, name+" may subscribe", sorted(got.Sub.Allow), sorted(want.Subscribe))
			}
		}
	}
}

func TestFlagsForNSCWarnIfTheyAreSeveralUsers(t *testing.T) {
	t.Parallel()
	permissions := rig.NewShell(t).Args("creds", "permissions", "--nsc")
	rig.Says(t, permissions.Exits(0).Stderr, "four users", "--agent NAME")
	rig.Same(t, "the warning for one user", permissions.Exits(0, "--viewer").Stderr, "")
}

func sorted(subjects []string) []string { return slices.Sorted(slices.Values(subjects)) }
