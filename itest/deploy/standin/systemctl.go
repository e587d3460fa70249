//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func systemctl(args []string) {
	if slices.Equal(args, []string{"daemon-reload"}) {
		return // Each start reads the unit anew.
	}
	name := args[len(args)-1] + ".service"
	switch verb := strings.Join(args[:len(args)-1], " "); verb {
	case "enable --now", "restart":
		new(readUnit(name).daemon()).start()
	case "is-active":
		running(name)
	case "reload":
		d := running(name)
		d.Box.Env["MAINPID"] = fmt.Sprint(d.PID)
		become(d.Box.command(expandCommand(readUnit(name).one("ExecReload"), d.Box.Env)...))
	default:
		understand(false, verb)
	}
}

// unit has each setting's values, as SECTION.KEY, or as KEY alone for those of [Service].
type unit struct {
	name     string
	settings map[string][]string
}

// notRunInUnits are the settings that only systemd acts on.
var notRunInUnits = strings.Fields(`
	Unit.Description Unit.Wants Unit.After Install.WantedBy
	Restart RestartSec RestartPreventExitStatus KillMode TimeoutStopSec OOMPolicy LimitNOFILE RemoveIPC
	LockPersonality MemoryDenyWriteExecute PrivateDevices PrivateUsers ProtectClock ProtectControlGroups
	ProtectHostname ProtectKernelLogs ProtectKernelModules ProtectKernelTunables ProtectProc
	RestrictAddressFamilies RestrictNamespaces RestrictRealtime RestrictSUIDSGID
	SystemCallArchitectures SystemCallErrorNumber SystemCallFilter`)

func readUnit(name string) unit {
	u, path := unit{name, map[string][]string{}}, "/etc/systemd/system/"+name
	specifiers := strings.NewReplacer("%n", name, "%H", must(os.Hostname()))
	for _, file := range append([]string{path}, must(filepath.Glob(path+".d/*.conf"))...) {
		prefix := "outside any section: "
		for _, line := range lines(specifiers.Replace(read(file))) {
			understand(!strings.ContainsAny(line, `%\"`), line)
			switch key, value, _ := strings.Cut(line, "="); {
			case line[0] == '[':
				prefix = strings.TrimPrefix(strings.Trim(line, "[]")+".", "Service.")
			case value == "":
				u.settings[prefix+key] = []string{}
			default:
				u.settings[prefix+key] = append(u.settings[prefix+key], value)
			}
		}
	}
	return u
}

// take removes a setting, so that what is left in the end was not understood.
func (u unit) take(key string) []string {
	defer delete(u.settings, key)
	return u.settings[key]
}

func (u unit) one(key string) string {
	values := u.take(key)
	understand(len(values) <= 1, values)
	return strings.Join(values, "")
}

// is takes a setting that has that value, or none.
func (u unit) is(key, value string) bool {
	given := u.one(key)
	understand(given == "" || given == value, key+"="+given)
	return given == value
}

func (u unit) daemon() daemon {
	b := box{Root: "/", Env: map[string]string{"PATH": systemPath}}
	u.is("Type", "exec")
	dynamic := u.is("DynamicUser", "yes")
	u.setUser(&b, dynamic)
	u.confine(&b, dynamic)
	u.addDirectories(&b)
	u.setEnvironment(b.Env)
	d := daemon{Name: u.name, Box: b, Args: expandCommand(u.one("ExecStart"), b.Env)}

	u.take("ExecReload")
	for key := range u.settings {
		understand(slices.Contains(notRunInUnits, key), key)
	}
	return d
}

func (u unit) setEnvironment(env map[string]string) {
	for entry := range strings.FieldsSeq(strings.Join(u.take("Environment"), " ")) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	for _, file := range u.take("EnvironmentFile") {
		if path, optional := strings.CutPrefix(file, "-"); !optional || exists(path) {
			maps.Copy(env, readEnvironment(path))
		}
	}
}

func readEnvironment(path string) map[string]string {
	env := map[string]string{}
	for _, line := range lines(read(path)) {
		name, value, _ := strings.Cut(line, "=")
		if strings.HasPrefix(value, "'") && strings.Count(value, "'") == 2 && strings.HasSuffix(value, "'") {
			value = strings.Trim(value, "'")
		} else {
			understand(!strings.ContainsAny(value, `'"\`), "the quoting of "+name)
		}
		env[name] = value
	}
	return env
}

// expandCommand splits a variable that is a word of its own.
func expandCommand(line string, env map[string]string) (args []string) {
	for word := range strings.FieldsSeq(line) {
		if name, isVariable := strings.CutPrefix(word, "$"); isVariable {
			word = env[name]
		}
		understand(!strings.ContainsAny(word, `$'{`), word)
		args = append(args, strings.Fields(word)...)
	}
	understand(len(args) > 0 && filepath.IsAbs(args[0]), line)
	return args
}
