//go:build linux

package main

import (
	"cmp"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// project is what `docker-compose config` prints.
type project struct {
	Name       string
	Services   map[string]composeService
	Networks   struct{ Default struct{ Name string } }
	Volumes    map[string]struct{ Name string }
	Secrets    map[string]struct{ Name, File string }
	Extensions map[string]notRun `yaml:",inline"`
}

type composeService struct {
	Image       string
	Build       *struct{ Context, Dockerfile string }
	Command     []string
	Environment map[string]string
	ReadOnly    bool     `yaml:"read_only"`
	CapDrop     []string `yaml:"cap_drop"`
	SecurityOpt []string `yaml:"security_opt"`
	Networks    struct{ Default *struct{} }
	Secrets     []struct{ Source, Target string }
	Volumes     []struct {
		Type, Source, Target string
		ReadOnly             bool `yaml:"read_only"`
		Bind, Volume         struct{}
	}
	Ports []struct {
		Mode, Protocol, Target, Published string
		HostIP                            string `yaml:"host_ip"`
	}
	Healthcheck *struct {
		Test        []string
		Interval    notRun
		StartPeriod notRun `yaml:"start_period"`
	}
	Restart         notRun
	StopGracePeriod notRun `yaml:"stop_grace_period"`
}

func docker(args []string) {
	line := strings.Join(args, " ")
	switch last := args[len(args)-1]; {
	case len(args) == 8 && line == "build -f deploy/Dockerfile --build-arg VERSION="+builtVersion+" -t "+args[6]+" .":
		understand(exists(args[2]), "another directory than the clone's")
		remember("tags/"+args[6], "muster")
	case line == "push "+last:
		name, built := recall[string]("tags/" + last)
		understand(built, "an image that was never built")
		remember("registry/"+last, name)
	case line == "compose up --build --wait":
		p := loadProject()
		p.up(slices.Sorted(maps.Keys(p.Services))...)
	case line == "compose up --build --wait --force-recreate "+last:
		loadProject().up(last)
	case strings.HasPrefix(line, "compose exec "):
		loadProject() // It fails outside the project's directory.
		become(running(args[2]).Box.command(args[3:]...))
	default:
		understand(false, line)
	}
}

func loadProject() project {
	p := decode[project](run(toolsDir+"/docker-compose", "config"))
	for key := range p.Extensions {
		understand(strings.HasPrefix(key, "x-"), key)
	}
	return p
}

func (p project) up(names ...string) {
	for _, name := range names {
		join(name) // Every name resolves before any process looks one up.
	}
	for _, name := range names {
		d := p.container(name)
		d.start()
		p.publish(name)
	}
	for _, name := range names {
		if health := p.Services[name].Healthcheck; health != nil {
			understand(health.Test[0] == "CMD", health.Test)
			new(running(name)).awaitProbe(health.Test[1:]...)
		}
	}
}

func (p project) container(name string) daemon {
	s, known := p.Services[name]
	understand(known, name)
	var from image
	if s.Build != nil {
		understand(s.Build.Dockerfile == "deploy/Dockerfile", s.Build)
		read(filepath.Join(s.Build.Context, s.Build.Dockerfile))
		from = loadImage("muster")
	} else {
		from = pull(s.Image)
	}
	d := from.container(join(name), s.ReadOnly)
	d.Args = from.command(nil, s.Command)
	maps.Copy(d.Box.Env, s.Environment)
	understand(slices.Equal(s.CapDrop, []string{"ALL"}), s.CapDrop)
	understand(slices.Equal(s.SecurityOpt, []string{"no-new-privileges:true"}), s.SecurityOpt)
	d.Box.NoCapabilities, d.Box.NoNewPrivileges = true, true

	for _, v := range s.Volumes {
		understand(v.Type == "bind" || v.Type == "volume", v)
		if v.Type == "volume" {
			v.Source = stateDir + "volumes/" + cmp.Or(v.Source, name+v.Target)
			makeVolume(v.Source, from.root+v.Target)
		}
		d.Box.Mounts = append(d.Box.Mounts, mount{v.Source, v.Target, v.ReadOnly})
	}
	for _, secret := range s.Secrets { // Compose binds the file, and so keeps its owner and mode.
		d.Box.Mounts = append(d.Box.Mounts, mount{p.Secrets[secret.Source].File, secret.Target, true})
	}
	return d
}

// makeVolume gives a new one the owner and the mode of what it covers in the image.
func makeVolume(path, covered string) {
	if exists(path) {
		return
	}
	makeDir(path, user{}, 0o755)
	if exists(covered) {
		run("cp", "-aT", covered, path)
	}
}

func (p project) publish(name string) {
	for _, port := range p.Services[name].Ports {
		understand(port.Protocol == "tcp", port)
		outside, inside := net.JoinHostPort(port.HostIP, port.Published), join(name).Address+":"+port.Target
		if target, _ := recall[string]("ports/" + outside); target != inside {
			detach("ports", exec.Command(toolsDir+"/bin/standin", "forward", outside, inside))
			remember("ports/"+outside, inside)
		}
	}
}
