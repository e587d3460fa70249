//go:build linux

package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"syscall"
)

// stateDir has what a machine's stand-ins remember between commands.
const stateDir = "/var/lib/standin/"

func remember[T any](name string, value T) {
	write(stateDir+name+".json", string(must(json.Marshal(value))), user{}, 0o600)
}

func recall[T any](name string) (value T, found bool) {
	path := stateDir + name + ".json"
	if !exists(path) {
		return value, false
	}
	check(json.Unmarshal([]byte(read(path)), &value))
	return value, true
}

// detach starts a command that lasts as long as the site, with its output in /var/log.
func detach(name string, cmd *exec.Cmd) (pid int) {
	output := must(os.OpenFile("/var/log/"+name+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	cmd.Stdout, cmd.Stderr = output, output
	check(cmd.Start())
	go cmd.Wait() //nolint:errcheck // It only keeps one that exits from seeming alive.
	return cmd.Process.Pid
}

// daemon is the main process of a container or a unit.
type daemon struct {
	Name string
	Box  box
	Args []string
	// Revision is the text that it was made from, where a change of that replaces it.
	Revision string
	PID      int
}

// start first stops any other of its name.
func (d *daemon) start() {
	if old, found := recall[daemon]("daemons/" + d.Name); found {
		old.mustRun()
		check(syscall.Kill(old.PID, syscall.SIGTERM))
		await(d.Name+" stops", func() bool { return !old.runs() })
	}
	d.PID = detach(d.Name, d.Box.command(d.Args...))
	remember("daemons/"+d.Name, d)
}

func running(name string) daemon {
	d, found := recall[daemon]("daemons/" + name)
	if !found {
		log.Fatal(name, " was never started")
	}
	d.mustRun()
	return d
}

func (d *daemon) runs() bool { return syscall.Kill(d.PID, 0) == nil }

func (d *daemon) mustRun() {
	if !d.runs() {
		log.Fatalf("%s has exited:\n%s", d.Name, read("/var/log/"+d.Name+".log"))
	}
}

// awaitProbe waits until one of the machine's programs succeeds in the daemon's network.
func (d *daemon) awaitProbe(args ...string) {
	await(d.Name+" is healthy", func() bool {
		d.mustRun()
		return exec.Command("nsenter", append([]string{"--net=" + d.Box.Network}, args...)...).Run() == nil
	})
}
