//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// image is what a container starts from. Its files are beside its configuration.
type image struct {
	User            user
	Dir             string
	Entrypoint, Cmd []string

	root string
}

// builtVersion is the Dockerfile's VERSION, as the manual gives it.
const builtVersion = "v1.0.0"

// buildImages takes the clone and the tools' directory. It builds the images once, for every site.
func buildImages(args []string) {
	clone, tools := args[0], args[1]
	save := func(name string, i image) {
		write(tools+"/images/"+name+".json", string(must(json.Marshal(i))), user{}, 0o644)
	}
	save("muster", followDockerfile(clone, makeDir(tools+"/images/muster", user{}, 0o755)))

	// The official image runs as root. This one has the same server, and no Alpine.
	check(os.Setenv("CGO_ENABLED", "0"))
	run("go", "build", "-C", clone, "-trimpath", "-ldflags=-s -w", "-o", tools+"/images/nats/usr/local/bin/nats-server",
		"github.com/nats-io/nats-server/v2")
	run("chmod", "-R", "a+rX", tools+"/images/nats")
	save("nats", image{})
}

// followDockerfile runs the build stage with this machine's Go, and lays out the last stage in root.
func followDockerfile(clone, root string) (built image) {
	stage := must(os.MkdirTemp("", "stage"))
	source, staged := makeDir(stage+"/src", user{}, 0o755), strings.NewReplacer("/out/", stage+"/out/")
	arguments := map[string]string{"TARGETOS": runtime.GOOS, "TARGETARCH": runtime.GOARCH, "VERSION": builtVersion}
	for _, line := range lines(strings.ReplaceAll(read(clone+"/deploy/Dockerfile"), "\\\n", "")) {
		instruction, rest, _ := strings.Cut(line, " ")
		words := strings.Fields(rest)
		switch {
		case instruction == "FROM":
			understand(rest == "scratch" || strings.Contains(rest, " golang:"), line)
			built = image{}
		case instruction == "WORKDIR":
			built.Dir = rest
		case instruction == "ARG":
			for _, name := range words {
				understand(arguments[name] != "", name)
				check(os.Setenv(name, arguments[name]))
			}
		case line == "COPY go.mod go.sum ./", line == "RUN go mod download": // These only fill a cache.
		case line == "COPY . .":
			run(slices.Concat([]string{"tar", "-cf", stage + "/context.tar", "-C", clone}, buildContext(clone))...)
			run("tar", "-xf", stage+"/context.tar", "-C", source)
		case instruction == "RUN":
			run("sh", "-c", `umask 022 && cd "$0" && `+staged.Replace(rest), source)
		case instruction == "COPY" && words[0] == "--from=build":
			copyFromStage(strings.Fields(staged.Replace(rest))[1:], root)
		case instruction == "USER":
			built.User = parseUser(rest)
		case instruction == "ENTRYPOINT":
			check(json.Unmarshal([]byte(rest), &built.Entrypoint))
		case instruction == "CMD":
			check(json.Unmarshal([]byte(rest), &built.Cmd))
		default:
			understand(instruction == "EXPOSE", line)
		}
	}
	return built
}

// buildContext returns the arguments with which tar takes what .dockerignore lets through.
func buildContext(clone string) []string {
	rules := lines(read(clone + "/.dockerignore"))
	understand(rules[0] == "*", rules)
	var kept, excluded []string
	for _, rule := range rules[1:] {
		understand(!strings.ContainsAny(rule, "*?["), rule)
		if path, isKept := strings.CutPrefix(rule, "!"); isKept {
			understand(excluded == nil, rule) // The last rule wins for Docker, and an exclusion for tar.
			kept = append(kept, path)
		} else {
			excluded = append(excluded, "--exclude="+path)
		}
	}
	return slices.Concat([]string{"--anchored"}, excluded, kept)
}

func copyFromStage(words []string, root string) {
	var owner user
	if text, given := strings.CutPrefix(words[0], "--chown="); given {
		owner, words = parseUser(text), words[1:]
	}
	understand(len(words) == 2, words)
	target := root + words[1]
	if strings.HasSuffix(target, "/") {
		target += filepath.Base(words[0])
	}
	run("install", "-d", filepath.Dir(target))
	run("cp", "-aLT", words[0], target)
	run("chown", "-R", fmt.Sprintf("%d:%d", owner.UID, owner.GID), target)
}

func parseUser(text string) (u user) {
	_, err := fmt.Sscanf(text, "%d:%d", &u.UID, &u.GID)
	understand(err == nil, text)
	return u
}

func loadImage(name string) image {
	i := image{root: toolsDir + "/images/" + name}
	check(json.Unmarshal([]byte(read(i.root+".json")), &i))
	return i
}

// pull knows NATS, and what has been pushed.
func pull(reference string) image {
	if strings.HasPrefix(reference, "nats:") {
		return loadImage("nats")
	}
	name, pushed := recall[string]("registry/" + reference)
	understand(pushed, "the image "+reference+", which was never pushed,")
	return loadImage(name)
}

// container shares the image's files, so its root must be read-only.
func (i image) container(h host, readOnly bool) daemon {
	understand(readOnly, "a root that can be written")
	b := box{
		Root: i.root, ReadOnly: true, User: i.User, Dir: i.Dir,
		Env: map[string]string{"PATH": systemPath, "HOME": "/"},
	}
	h.admit(&b)
	return daemon{Name: h.Name, Box: b}
}

// command is what runs if a manifest gives those, each of which may be nil.
func (i image) command(entrypoint, args []string) []string {
	switch {
	case entrypoint != nil:
		return slices.Concat(entrypoint, args)
	case args != nil:
		return slices.Concat(i.Entrypoint, args)
	}
	return slices.Concat(i.Entrypoint, i.Cmd)
}
