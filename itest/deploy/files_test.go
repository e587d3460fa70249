//go:build unix

package deploy

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestShippedPermissionsAreWhatCredsPrints(t *testing.T) {
	t.Parallel()
	config := read(t, "deploy/nats/nats.conf")
	_, account, _ := strings.Cut(config, "MUSTER {")
	users, _, _ := strings.Cut(account, "SYS {")
	files := matches(t, `include "(.*)\.conf"`, users)
	for i, user := range matches(t, `user: (\w+)`, users) {
		if i >= len(files) || strings.TrimPrefix(files[i], "agent-") != user {
			t.Fatalf("user %s does not include its own permissions", user)
		}
		name := files[i] + ".conf"
		if read(t, "deploy/nats/"+name) != rig.NewShell(t).OK("creds", "permissions",
			"--"+strings.Replace(files[i], "-", "=", 1)) {
			t.Errorf("deploy/nats/%s is out of date; run: task deploy:permissions", name)
		}
		if !strings.Contains(read(t, "deploy/nats/kustomization.yaml"), name) {
			t.Errorf("Kubernetes is not given %s", name)
		}
	}
}

func TestServersWithTLSKeepEverySettingOfTheCluster(t *testing.T) {
	t.Parallel()
	settings := func(file string) []string {
		block := matches(t, `(?ms)^cluster \{(.*?)^\}`, read(t, "deploy/nats/"+file))[0]
		return matches(t, `(?m)^ +([^# ].*)$`, block)
	}
	withTLS := settings("tls.conf")
	rig.Same(t, "tls.conf's, apart from the last", withTLS[:len(withTLS)-1], settings("nats.conf"))
}

func TestEveryDeploymentSetsEveryVariableOfTheConfiguration(t *testing.T) {
	t.Parallel()
	for _, name := range matches(t, `\$(NATS_\w+)`, read(t, "deploy/nats/nats.conf")) {
		for _, file := range []string{"compose.yaml", "kubernetes/nats.yaml", "systemd/muster-nats.service"} {
			if !strings.HasSuffix(name, "_PASSWORD") && !strings.Contains(read(t, "deploy/"+file), name) {
				t.Errorf("%s lacks %s", file, name)
			}
		}
	}
}

func TestEveryDeploymentGivesFlagsThatTheBinaryTakes(t *testing.T) {
	t.Parallel()
	for file, pattern := range map[string]string{
		"compose.yaml": `(?m)^ +- (serve|--\S+)$`, "kubernetes/muster.yaml": `(?m)^ +- (serve|--\S+)$`,
		"Dockerfile":             `(?m)^CMD \[(.*)\]$`,
		"systemd/muster.service": `bin/muster (.*) \$`, "systemd/muster-serve.service": `bin/muster (.*) \$`,
		"systemd/muster-host.service": `bin/muster (.*) \$`,
	} {
		line := strings.NewReplacer(`", "`, " ", `"`,
			"").Replace(strings.Join(matches(t, pattern, read(t, "deploy/"+file)), " "))
		rig.NewShell(t).OK(append(strings.Fields(line), "--help")...) // Flags are parsed before help is given.
	}
}

func TestImagesAreOfTheVersionsThatAreTested(t *testing.T) {
	t.Parallel()
	module := read(t, "go.mod")
	server, toolchain := "nats:"+matches(t, `nats-server/v2 v(\S+)`, module)[0],
		"golang:"+matches(t, `(?m)^go (\S+)`, module)[0]
	for file, image := range map[string]string{
		"compose.yaml": server, "kubernetes/nats.yaml": server, "Dockerfile": toolchain,
	} {
		if !strings.Contains(read(t, "deploy/"+file), image) {
			t.Errorf("%s does not use %s", file, image)
		}
	}
}

// alarmKinds reads them from the source, so that a new one cannot be overlooked.
func alarmKinds(t *testing.T) []string {
	files, err := filepath.Glob(root + "/pkg/wire/*.go")
	rig.Check(t, err)
	var source strings.Builder
	for _, file := range files {
		source.WriteString(read(t, strings.TrimPrefix(file, root)))
	}
	return matches(t, `AlarmKind += "(\w+)"`, source.String())
}

func TestManualSaysWhatToDoAboutEveryAlarmAndAlert(t *testing.T) {
	t.Parallel()
	manual := read(t, "docs/watching.md")
	for _, kind := range alarmKinds(t) {
		if !strings.Contains(manual, "| `"+kind+"` |") {
			t.Errorf("docs/watching.md has no row for %s", kind)
		}
	}
	rules := read(t, "deploy/prometheus/alerts.yaml")
	for _, alert := range matches(t, `alert: (\w+)`, rules) {
		_, rule, _ := strings.Cut(rules, "alert: "+alert+"\n")
		rule, _, _ = strings.Cut(rule, "- alert: ")
		if !strings.Contains(rule, "description: ") {
			t.Errorf("alerts.yaml does not say what to do about %s", alert)
		}
		if !strings.Contains(read(t, "deploy/prometheus/alerts_test.yaml"), "alertname: "+alert+"\n") {
			t.Errorf("alerts_test.yaml never fires %s", alert)
		}
	}
}
