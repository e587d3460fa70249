//go:build linux

package main

import (
	"encoding/base64"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

func kubectl(args []string) {
	namespace := "default"
	if args[0] == "-n" {
		namespace, args = args[1], args[2:]
	}
	line, last := strings.Join(args, " "), args[len(args)-1]
	switch {
	case line == "create namespace "+last:
		remember("namespaces/"+last, true)
	case len(args) == 6 && line == "create secret generic "+args[3]+" --from-env-file "+last:
		understand(!exists(stateDir+dataKey("Secret", namespace, args[3])+".json"), "a secret that exists")
		data := map[string]string{}
		for _, entry := range lines(read(last)) {
			name, value, _ := strings.Cut(entry, "=")
			data[name] = value
		}
		remember(dataKey("Secret", namespace, args[3]), data)
	case line == "delete secret "+last:
		check(os.Remove(stateDir + dataKey("Secret", namespace, last) + ".json"))
	case line == "apply -k "+last:
		readManifests(string(run(toolsDir+"/kubectl", "kustomize", last))).apply()
	case line == "rollout status "+last:
		for _, p := range podsOf(namespace, last) {
			p.awaitProbes()
		}
	case len(args) > 3 && args[0] == "exec" && args[2] == "--":
		become(running(podsOf(namespace, args[1])[0].Name).Box.command(args[3:]...))
	default:
		understand(false, line)
	}
}

// dataKey is where a secret or a config map is remembered.
func dataKey(kind, namespace, name string) string {
	if _, found := recall[bool]("namespaces/" + namespace); !found {
		log.Fatalf("there is no namespace %q", namespace)
	}
	return kind + "/" + namespace + "/" + name
}

func dataOf(kind, namespace, name string) map[string]string {
	data, found := recall[map[string]string](dataKey(kind, namespace, name))
	if !found {
		log.Fatalf("there is no %s %q in %q", kind, name, namespace)
	}
	return data
}

// podsOf takes a workload as KIND/NAME.
func podsOf(namespace, workload string) []pod {
	pods, found := recall[[]pod](namespace + "/" + workload)
	if !found {
		log.Fatalf("there is no %s in %q", workload, namespace)
	}
	return pods
}

type manifests struct {
	pods     []pod
	services []object[serviceSpec]
	policies []object[policySpec]
}

// readManifests also stores the secrets, the config maps and the workloads.
func readManifests(rendered string) (m manifests) {
	for text := range strings.SplitSeq(rendered, "\n---\n") {
		o := decode[object[notRun]]([]byte(text))
		switch o.Kind {
		case "Secret":
			for key, encoded := range o.Data {
				o.Data[key] = string(must(base64.StdEncoding.DecodeString(encoded)))
			}
			fallthrough
		case "ConfigMap":
			remember(dataKey(o.Kind, o.Metadata.Namespace, o.Metadata.Name), o.Data)
		case "Service":
			m.services = append(m.services, decode[object[serviceSpec]]([]byte(text)))
		case "NetworkPolicy":
			m.policies = append(m.policies, decode[object[policySpec]]([]byte(text)))
		case "Deployment", "StatefulSet":
			m.pods = append(m.pods, replicas(decode[object[workloadSpec]]([]byte(text)))...)
		default:
			understand(o.Kind == "PodDisruptionBudget", o.Kind)
		}
	}
	return m
}

func replicas(workload object[workloadSpec]) (pods []pod) {
	understand(workload.Kind == "Deployment" || workload.Spec.PodManagementPolicy == "Parallel", "pods in order")
	name, namespace := workload.Metadata.Name, workload.Metadata.Namespace
	for number := range workload.Spec.Replicas {
		pods = append(pods, pod{fmt.Sprint(name, "-", number), namespace, workload.Spec})
	}
	remember(namespace+"/"+strings.ToLower(workload.Kind)+"/"+name, pods)
	return pods
}

func (m manifests) matching(wanted labels) []pod {
	return slices.DeleteFunc(slices.Clone(m.pods), func(p pod) bool { return !p.has(wanted) })
}

// apply starts new pods together, and replaces changed ones in turn, each once the last passes its probes.
func (m manifests) apply() {
	for _, service := range m.services {
		m.name(service)
	}
	for _, p := range m.pods {
		wanted := p.container()
		switch old, found := recall[daemon]("daemons/" + p.Name); {
		case !found:
			m.guard(p)
			wanted.start()
		case old.Revision != wanted.Revision:
			wanted.start()
			p.awaitProbes()
		}
	}
}

// name has a service's names lead straight to its pods, ready or not.
func (m manifests) name(service object[serviceSpec]) {
	for _, p := range m.matching(service.Spec.Selector) {
		for _, port := range service.Spec.Ports {
			understand(p.port(port.Name) == port.Port, port)
		}
		names := []string{service.Metadata.Name}
		// Otherwise a pod has no name until it is ready, and the servers never meet.
		if p.Workload.ServiceName == names[0] && service.Spec.ClusterIP == "None" &&
			service.Spec.PublishNotReadyAddresses {
			names = append(names, p.Name+"."+names[0])
		}
		for _, name := range names {
			full := name + "." + p.Namespace
			join(p.Name).answerTo(name, full, full+".svc", full+".svc.cluster.local")
		}
	}
}

// guard enforces the policies that select a pod. The first machine counts as a pod of another namespace.
func (m manifests) guard(p pod) {
	allowed, selected := map[int][]string{}, false
	for _, policy := range m.policies {
		understand(slices.Equal(policy.Spec.PolicyTypes, []string{"Ingress"}), policy.Spec.PolicyTypes)
		if !p.has(policy.Spec.PodSelector.MatchLabels) {
			continue
		}
		selected = true
		for _, rule := range policy.Spec.Ingress {
			understand(len(rule.Ports) == 1, rule)
			port := rule.Ports[0].Port
			if rule.From == nil {
				allowed[port] = append(allowed[port], "all")
			}
			for _, from := range rule.From {
				for _, peer := range m.matching(from.PodSelector.MatchLabels) {
					allowed[port] = append(allowed[port], join(peer.Name).Address)
				}
			}
		}
	}
	for _, port := range p.spec().Ports {
		if selected {
			join(p.Name).restrict(port.ContainerPort, allowed[port.ContainerPort])
		}
	}
}
