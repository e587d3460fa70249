package fleetfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// CheckPrograms makes sure that this machine has the directory, credentials and program of each replica of the agents
// for which runs is true. Its error is as that of [Read], and names only the first replica that each key fails for.
func (f *File) CheckPrograms(runs func(Agent) bool) error {
	found := mistakes{file: f.name}
	for _, agent := range f.Agents {
		if found.full() || !runs(agent) {
			continue
		}
		table := f.agentTables[agent.Name]
		found.check(table.placeOf("creds"), eachReplica(agent, checkCreds))
		hasDir := found.check(table.placeOf("dir"), eachReplica(agent, checkDir))
		if hasDir || !strings.Contains(agent.Command[0], "/") { // A missing directory is one mistake, not two.
			found.check(table.placeOf("command"), eachReplica(agent, checkProgram))
		}
	}
	return found.err()
}

func eachReplica(agent Agent, check func(Agent) error) error {
	for i := range agent.Replicas {
		if err := check(agent.Replica(i)); err != nil {
			return err
		}
	}
	return nil
}

func checkDir(replica Agent) error {
	info, err := os.Stat(replica.Dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the directory %s does not exist; make it first", quote(replica.Dir))
	case err != nil:
		return fmt.Errorf("cannot use %s: %w", quote(replica.Dir), cause(err))
	case !info.IsDir():
		return fmt.Errorf("%s is not a directory", quote(replica.Dir))
	}
	return nil
}

func checkCreds(replica Agent) error {
	if replica.Creds == "" {
		return nil
	}
	info, err := os.Stat(replica.Creds)
	if err == nil && !info.Mode().IsRegular() { // Opening a pipe could wait for ever.
		return fmt.Errorf("%s is not a file", quote(replica.Creds))
	}
	file, err := os.Open(replica.Creds)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", quote(replica.Creds), cause(err))
	}
	return file.Close()
}

// checkProgram never shows the PATH, which may be a value of env.
func checkProgram(replica Agent) error {
	program := replica.Command[0]
	if program == "muster" { // A host runs its own binary.
		return nil
	}
	if strings.Contains(program, "/") {
		program = within(replica.Dir, program)
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("cannot run %s: %w", quote(program), cause(err))
		}
		return nil
	}
	search, own := replica.Env["PATH"]
	if !own {
		search = os.Getenv("PATH")
	}
	for _, dir := range filepath.SplitList(search) {
		if _, err := exec.LookPath(filepath.Join(within(replica.Dir, dir), program)); err == nil {
			return nil
		}
	}
	var advice string
	if _, err := exec.LookPath(filepath.Join(replica.Dir, program)); err == nil {
		advice = "; for the one in its directory, write " + quote("./"+program)
	} else if strings.Contains(program, " ") {
		advice = "; give each argument as a string of its own"
	}
	return fmt.Errorf("the program %s is not on the PATH%s", quote(program), advice)
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// cause drops the wrapping that repeats a path.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
