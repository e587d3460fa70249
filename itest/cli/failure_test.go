package cli_test

import (
	"net"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

var everyCommand = []string{
	"ls", "watch", "history a", "log", "log -f", "log --last 1", "alarms", "status", "settings",
	"settings --interval 1s",
	"lease ls", "lease who a", "lease acquire a", "lease acquire a --wait forever", "lease release 1", "lease revoke 1",
	"claim ls", "claim take a", "claim drop a", "claim revoke a", "record get a", "record put --fence 1 a 1",
	"beat --status idle", "freeze a", "unfreeze a", "kill abc",
	"work add a", "work ls", "work show a", "work cancel a", "work retry --restored", "work approve a",
	"work resolve a k absent",
	"history", "log --since 1h", "log --item a", "record ls", "record rm a", "work rm a",
	"monitor ls", "budget set a 1", "budget show", "budget spend 1 --key k", "should-run --agent a",
}

// noServer returns a shell whose server hangs up on everyone.
func noServer(t *testing.T) rig.Shell {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	t.Cleanup(func() { rig.Check(t, listener.Close()) })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = conn.Close()
		}
	}()
	return rig.NewShell(t).With("NATS_URL=nats://" + listener.Addr().String())
}

func TestWithNoServerEveryCommandSaysHowToStartOne(t *testing.T) {
	s := noServer(t)
	for _, command := range everyCommand {
		rig.HasLine(t, s.Exits(69, strings.Fields(command)...).Stderr, "muster up")
	}
}

func TestWithNoMeshForTheFleetEveryCommandGivesUp(t *testing.T) {
	s := startFleet(t).With("MUSTER_FLEET=unserved", "MUSTER_AGENT=a", "MUSTER_SEAT=desk")
	var running []*rig.Process
	for _, command := range everyCommand {
		running = append(running, s.Start(strings.Fields(command+" --timeout 200ms")...))
	}
	for _, p := range running {
		rig.HasLine(t, p.Exits(69).Stderr, "unserved")
		rig.HasLine(t, p.Stderr.String(), "muster up")
	}
}

func TestWrongUsageNamesItsCauseWithoutAMesh(t *testing.T) {
	s := noServer(t)
	for command, cause := range map[string]string{
		"lss":                         "unknown command",
		"help lss":                    "unknown command",
		"lease":                       "acquire",
		"lease take a":                `unknown command "take"`,
		"claim acquire a":             "unknown command",
		"record set a 1":              "unknown command",
		"ls alice":                    `unexpected argument "alice"`,
		"ls --agnet a":                "unknown flag",
		"ls --agent a.b":              "a-z 0-9",
		"ls --fleet a.b":              "fleet name",
		"ls --timeout 0":              "above zero",
		"history a b":                 "AGENT",
		"log --since yesterday":       "15m",
		"log --since 5":               "unit",
		"record ls a b":               "PREFIX",
		"record rm":                   "RESOURCE",
		"work rm":                     "ITEM",
		"history a --limit 0":         "--limit",
		"log --last -1":               "--last",
		"lease acquire":               "RESOURCE",
		"lease acquire src/*":         "already covers",
		"lease acquire a --wait 5":    "unit",
		"lease revoke deploy":         "muster lease ls",
		"record put a 1":              "--fence",
		"record put a hi --fence 1":   "double quotes",
		"record put a - --fence 1":    "not JSON",
		"beat":                        "status",
		"beat --status busy":          "working",
		"kill alice":                  "muster ls",
		"settings --missed-beats 1":   "--missed-beats",
		"settings --history-size 2GB": "GiB",
		"work add":                    "TITLE",
		"work add a --file b":         "not both",
		"work add a --backoff 5":      "unit",
		"work ls --state open":        "ready",
		"work resolve a k done":       "committed",
		"work serve -- true":          "--agent",
		"work serve --agent a":        "no command",
		"work note":                   "progress",
		"work note a":                 "muster work serve",
		"work wait":                   "--for",
		"work wait --for 1s --seen a": "--monitor",
		"effect k true":               "--",
		"effect k -- true":            "muster work serve",
		"budget set a lots":           "whole number",
		"budget spend 1":              "key",
		"should-run":                  "--agent",
	} {
		p := s.Exits(64, strings.Fields(command)...)
		rig.HasLine(t, p.Stderr, cause)
		rig.Same(t, "the output of "+command, p.Stdout, "")
	}
}
