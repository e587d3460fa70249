//go:build linux

package main

import (
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
)

const (
	firstMachine = "workstation"
	// toolsDir has the stand-ins in bin, the real kubectl and docker-compose, and the images.
	toolsDir   = "/opt/tools"
	systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// makeSite furnishes a directory as the first machine, and gives it a network for the rest to join.
func makeSite(args []string) {
	if all := must(net.Interfaces()); len(all) != 1 || os.Getppid() != 0 {
		log.Fatal("run this in new network and PID namespaces")
	}
	furnish(args[0])
	write(args[0]+"/etc/hosts", "127.0.0.1 localhost\n"+address(0)+" "+firstMachine+"\n", user{}, 0o644)
	ip("", "link set lo up", "link add name site type bridge", "address add "+address(0)+"/24 dev site",
		"link set site up")
}

// furnish makes a machine on which nothing is installed but the real one's /usr.
func furnish(root string) {
	for dir := range strings.FieldsSeq("/ /dev /etc/systemd/system /home /local/bin /run /var/log " + stateDir) {
		makeDir(root+dir, user{}, 0o755)
	}
	makeDir(root+"/root", user{}, 0o700) // So `sudo -u` starts in a directory that it cannot read, as in a real home.
	makeDir(root+"/tmp", user{}, os.ModeSticky|0o777)
	for dir := range strings.FieldsSeq("bin sbin lib lib64") {
		check(os.Symlink("usr/"+dir, filepath.Join(root, dir)))
	}
	check(os.Symlink("/proc/self/fd", root+"/dev/fd"))
	write(root+"/etc/passwd", "root:x:0:0::/root:/bin/bash\n", user{}, 0o644)
	write(root+"/etc/group", "root:x:0:\n", user{}, 0o644)
	write(root+"/etc/login.defs", "USERGROUPS_ENAB yes\n", user{}, 0o644)
}

func machine(root, tools string) box {
	return box{
		Root: root, Dir: "/root",
		Mounts: []mount{{"/usr", "/usr", true}, {root + "/local", "/usr/local", false}, {tools, toolsDir, false}},
		Env:    map[string]string{"HOME": "/root", "PATH": toolsDir + "/bin:" + systemPath + ":/root/go/bin"},
	}
}

// login takes the first machine's directory, that of the tools, and a script to run there.
func login(args []string) {
	b := machine(args[0], args[1])
	b.Hostname = firstMachine
	become(b.command("bash", "-e", "-o", "pipefail", "-c", args[2]))
}

// ssh runs a script on another machine, which it makes when it is first named.
func ssh(args []string) {
	understand(len(args) == 2, args)
	name, root := args[0], "/machines/"+args[0]
	if !exists(root) {
		furnish(root)
	}
	b := machine(root, toolsDir)
	join(name).admit(&b)
	become(b.command("bash", "-e", "-o", "pipefail", "-c", args[1]))
}
