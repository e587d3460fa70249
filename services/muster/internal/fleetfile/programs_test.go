package fleetfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestProgramsAreLookedForWhereEachReplicaWouldFindThem(t *testing.T) {
	path := save(t, "")
	dir, _ := os.Getwd()
	write(t, "trees/0/run.sh", "", 0o755)
	write(t, "trees/1/run.sh", "", 0o644)
	write(t, "trees/0/bin/own", "", 0o755)
	write(t, "tools/common", "", 0o755)
	write(t, "0.creds", "", 0o600)
	t.Setenv("PATH", filepath.Join(dir, "tools"))
	check := func(table string) error {
		write(t, path, "name = 'x'\n[agent.a]\n"+table, 0o644)
		return mustRead(t, path).CheckPrograms(func(agent Agent) bool { return len(agent.Hosts) == 0 })
	}
	const inTrees = "command = ['./run.sh']\ndir = 'trees/{replica}'\n"
	for _, table := range []string{
		inTrees, "command = ['common']\ncreds = '{replica}.creds'", "command = ['muster']\nenv.PATH = ''",
		"command = ['own']\ndir = 'trees/0'\nenv.PATH = '/nowhere:bin'", "command = ['gone']\nreplicas = 0",
		"command = ['gone']\nhosts = ['other']",
	} {
		same(t, check(table), nil)
	}
	for _, bad := range []badFile{
		{inTrees + "replicas = 2", `3: agent.a.command: cannot run "DIR/trees/1/run.sh": permission denied`},
		{inTrees + "replicas = 9", `4: agent.a.dir: the directory "DIR/trees/2" does not exist; make it first`},
		{"command = ['./trees']", `3: agent.a.command: cannot run "DIR/trees": is a directory`},
		{"command = ['common']\nenv.PATH = '/secret'", `3: agent.a.command: the program "common" is not on the PATH`},
		{"command = ['common -v']", `3: agent.a.command: the program "common -v" is not on the PATH; ` +
			"give each argument as a string of its own"},
		{"command = ['run.sh']\ndir = 'trees/0'", `3: agent.a.command: the program "run.sh" is not on the PATH; ` +
			`for the one in its directory, write "./run.sh"`},
		{"command = ['common']\ndir = '0.creds'", `4: agent.a.dir: "DIR/0.creds" is not a directory`},
		{"command = ['common']\ncreds = 'trees'", `4: agent.a.creds: "DIR/trees" is not a file`},
		{"command = ['common']\ncreds = '{replica}.creds'\nreplicas = 2",
			`4: agent.a.creds: cannot read "DIR/1.creds": no such file or directory`},
	} {
		same(t, refusal(t, check(bad.text)), []string{"muster.toml:" + strings.ReplaceAll(bad.want, "DIR", dir)})
	}
	wantMistakes(t, check("command = ['gone']\ndir = 'gone'\ncreds = 'gone'"),
		"3: agent.a.command", "4: agent.a.dir", "5: agent.a.creds")
}
