//go:build linux

// Standin plays docker, kubectl, systemctl and ssh for the tests of deploy/, by the name under which it is run.
//
// It starts what a manifest or a unit describes as real processes: with its command, environment, user and mounts,
// each container on an address of its own. It refuses a command or a setting that it does not know. Those that it
// knows and does not act on are marked notRun. It never restarts what has exited, so that a crash is seen.
//
// Apart from "standin build" and "standin site", it works only on a machine that the latter has made.
package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

func main() {
	name, args := filepath.Base(os.Args[0]), os.Args[1:]
	if name == "standin" && len(args) > 0 {
		name, args = args[0], args[1:]
	}
	log.SetFlags(0)
	log.SetPrefix("stand-in for " + name + ": ")
	anywhere := map[string]func([]string){"build": buildImages, "site": makeSite, "login": login, "box": enterBox}
	onMachine := map[string]func([]string){
		"docker": docker, "kubectl": kubectl, "systemctl": systemctl, "ssh": ssh, "forward": forward,
	}
	switch {
	case anywhere[name] != nil:
		anywhere[name](args)
	case onMachine[name] != nil && exists(stateDir):
		onMachine[name](args)
	default:
		log.Fatal("there is no such part, or this is no machine of a test")
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// understand stops at what the stand-in cannot act on faithfully.
func understand[T any](known bool, what T) {
	if !known {
		log.Fatalf("%+v is not understood; teach it to itest/deploy/standin", what)
	}
}

// notRun is a setting that only the real thing acts on.
type notRun struct{}

func (*notRun) UnmarshalYAML(*yaml.Node) error { return nil }

// decode refuses a field that T lacks.
func decode[T any](text []byte) (value T) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(&value)
	understand(err == nil, err)
	return value
}

// run returns the output of a command that must succeed.
func run(args ...string) []byte {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		log.Fatalf("%q: %v", args, err)
	}
	return output
}

// become runs a command on this program's own input and outputs, and exits as it does.
func become(cmd *exec.Cmd) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		os.Exit(exit.ExitCode())
	}
	check(err)
}

func await(what string, holds func() bool) {
	for giveUp := time.Now().Add(time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(giveUp) {
			log.Fatal("gave up waiting until ", what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func read(path string) string { return string(must(os.ReadFile(path))) }

// lines returns those that are neither empty nor comments.
func lines(text string) (kept []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			kept = append(kept, line)
		}
	}
	return kept
}

// user is also the owner of a file. The zero value is root.
type user struct{ UID, GID int }

// makeDir and write give exactly that mode, whatever the umask.
func makeDir(path string, owner user, mode os.FileMode) string {
	check(os.MkdirAll(path, 0o755))
	check(os.Chown(path, owner.UID, owner.GID))
	check(os.Chmod(path, mode))
	return path
}

func write(path, content string, owner user, mode os.FileMode) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(content), mode))
	check(os.Chown(path, owner.UID, owner.GID))
	check(os.Chmod(path, mode))
}
