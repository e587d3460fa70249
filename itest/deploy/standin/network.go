//go:build linux

package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// host is an address on the site's network. It outlasts the processes that use it.
type host struct{ Name, Address, Namespace string }

// address is in a range that is kept for documentation, and is seen only inside the site.
func address(number int) string { return fmt.Sprint("192.0.2.", number+1) }

// ip runs commands in a network namespace, or with "" in this one.
func ip(namespace string, commands ...string) {
	for _, command := range commands {
		args := strings.Fields("ip " + command)
		if namespace != "" {
			args = append([]string{"nsenter", "--net=" + namespace}, args...)
		}
		run(args...)
	}
}

// join returns the host of that name, which it adds if need be.
func join(name string) host {
	if h, found := recall[host]("hosts/" + name); found {
		return h
	}
	holder := exec.Command("sleep", "infinity")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	pid := detach("network", holder)
	number := len(must(filepath.Glob(stateDir+"hosts/*"))) + 1
	h := host{name, address(number), fmt.Sprintf("/proc/%d/ns/net", pid)}
	ip("", fmt.Sprintf("link add name host%d up master site type veth peer name eth0 netns %d", number, pid))
	ip(h.Namespace, "link set lo up", "address add "+h.Address+"/24 dev eth0", "link set eth0 up")
	remember("hosts/"+name, h)
	h.answerTo(name)
	return h
}

// answerTo adds names to the /etc/hosts that the whole site shares.
func (h host) answerTo(names ...string) {
	line := h.Address + " " + strings.Join(names, " ")
	if slices.Contains(lines(read("/etc/hosts")), line) {
		return
	}
	file := must(os.OpenFile("/etc/hosts", os.O_WRONLY|os.O_APPEND, 0))
	must(fmt.Fprintln(file, line))
	check(file.Close())
}

func (h host) admit(b *box) {
	b.Network, b.Hostname = h.Namespace, h.Name
	b.Mounts = append(b.Mounts, mount{"/etc/hosts", "/etc/hosts", true})
}

// restrict keeps a port from answering any but those addresses, each of which may be "all".
func (h host) restrict(port int, allowed []string) {
	replies := fmt.Sprint("rule add ipproto ", syscall.IPPROTO_TCP, " sport ", port)
	ip(h.Namespace, replies+" priority 2 blackhole")
	for _, peer := range allowed {
		ip(h.Namespace, replies+" priority 1 to "+peer+" lookup main")
	}
}

// forward is a published port. It takes the address to listen on, and the container's.
func forward(args []string) {
	listener := must(net.Listen("tcp", args[0]))
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // Either side may go.
		_ = to.Close()
	}
	for {
		outside := must(listener.Accept())
		inside, err := net.Dial("tcp", args[1])
		if err != nil {
			_ = outside.Close()
			continue
		}
		go relay(inside, outside)
		go relay(outside, inside)
	}
}
