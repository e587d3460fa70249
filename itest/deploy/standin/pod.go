//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
)

type pod struct {
	Name, Namespace string
	Workload        workloadSpec
}

func (p pod) spec() containerSpec {
	containers := p.Workload.Template.Spec.Containers
	understand(len(containers) == 1, "a pod of several containers")
	return containers[0]
}

func (p pod) has(wanted labels) bool {
	for name, value := range wanted {
		if p.Workload.Template.Metadata.Labels[name] != value {
			return false
		}
	}
	return true
}

func (p pod) port(name string) (number int) {
	for _, port := range p.spec().Ports {
		if port.Name == name {
			number = port.ContainerPort
		}
	}
	understand(number != 0, "the port "+name)
	return number
}

func (p pod) awaitProbes() {
	d, c := running(p.Name), p.spec()
	for _, probe := range []*probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if probe != nil {
			url := fmt.Sprintf("http://%s:%d%s", join(p.Name).Address, p.port(probe.HTTPGet.Port), probe.HTTPGet.Path)
			d.awaitProbe("curl", "--fail", "--max-time", "5", url)
		}
	}
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

func (p pod) container() daemon {
	template, c := p.Workload.Template.Spec, p.spec()
	understand(isOff(template.AutomountServiceAccountToken), "a service account's token")
	understand(isOff(template.EnableServiceLinks), "a variable for each service")
	from := pull(c.Image)
	d := from.container(join(p.Name), c.SecurityContext.ReadOnlyRootFilesystem)
	d.Revision = string(must(json.Marshal(p.Workload.Template)))

	security := template.SecurityContext
	d.Box.User = user{cmp.Or(security.RunAsUser, from.User.UID), cmp.Or(security.RunAsGroup, from.User.GID)}
	if security.RunAsNonRoot && d.Box.User.UID == 0 {
		log.Fatal(p.Name, " would run as root")
	}
	if security.FSGroup != 0 {
		d.Box.Groups = []int{security.FSGroup}
	}
	understand(slices.Equal(c.SecurityContext.Capabilities.Drop, []string{"ALL"}), c.SecurityContext.Capabilities)
	d.Box.NoCapabilities, d.Box.NoNewPrivileges = true, isOff(c.SecurityContext.AllowPrivilegeEscalation)

	env := p.environment()
	maps.Copy(d.Box.Env, env)
	for _, arg := range from.command(c.Command, c.Args) {
		d.Args = append(d.Args, expandReferences(arg, env))
	}
	for _, m := range c.VolumeMounts {
		d.Box.Mounts = append(d.Box.Mounts, mount{p.volume(m.Name), m.MountPath, m.ReadOnly})
	}
	return d
}

func (p pod) environment() map[string]string {
	env := map[string]string{}
	for _, source := range p.spec().EnvFrom {
		maps.Copy(env, dataOf("Secret", p.Namespace, source.SecretRef.Name))
	}
	fields := map[string]string{"metadata.name": p.Name, "metadata.namespace": p.Namespace}
	for _, v := range p.spec().Env {
		switch field, secret := v.ValueFrom.FieldRef, v.ValueFrom.SecretKeyRef; {
		case field != nil:
			understand(fields[field.FieldPath] != "", field)
			env[v.Name] = fields[field.FieldPath]
		case secret != nil:
			value, found := dataOf("Secret", p.Namespace, secret.Name)[secret.Key]
			understand(found || secret.Optional, secret)
			if found {
				env[v.Name] = value
			}
		default:
			env[v.Name] = expandReferences(v.Value, env)
		}
	}
	return env
}

var reference = regexp.MustCompile(`\$\(\w+\)`)

// expandReferences refuses one to a variable that is not yet set, which Kubernetes would leave as it is.
func expandReferences(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		value, set := env[match[2:len(match)-1]]
		understand(set, match)
		return value
	})
}

// volume returns a directory as the kubelet prepares it: root's, and opened to the pod's fsGroup if it has one.
func (p pod) volume(name string) string {
	dir := stateDir + "volumes/" + p.Name + "/" + name
	owner := user{GID: p.Workload.Template.Spec.SecurityContext.FSGroup}
	var forGroup os.FileMode
	if owner.GID != 0 {
		forGroup = 0o070
	}
	for _, claim := range p.Workload.VolumeClaimTemplates {
		if claim.Metadata.Name == name {
			return makeDir(dir, owner, 0o755|forGroup)
		}
	}
	volumes := p.Workload.Template.Spec.Volumes
	index := slices.IndexFunc(volumes, func(v volume) bool { return v.Name == name })
	understand(index >= 0, "the volume "+name)
	if volumes[index].EmptyDir != nil {
		return makeDir(dir, owner, 0o777)
	}
	files, mode := p.files(volumes[index])
	makeDir(dir, owner, 0o755)
	for path, content := range files {
		write(dir+"/"+path, content, owner, mode|forGroup&0o040)
	}
	return dir
}

func (p pod) files(v volume) (files map[string]string, mode os.FileMode) {
	if v.ConfigMap != nil {
		return dataOf("ConfigMap", p.Namespace, v.ConfigMap.Name), 0o644
	}
	understand(v.Secret != nil, v)
	data, mode := dataOf("Secret", p.Namespace, v.Secret.SecretName), cmp.Or(v.Secret.DefaultMode, 0o644)
	if v.Secret.Items == nil {
		return data, mode
	}
	files = map[string]string{}
	for _, item := range v.Secret.Items {
		understand(data[item.Key] != "", item)
		files[item.Path] = data[item.Key]
	}
	return files, mode
}
