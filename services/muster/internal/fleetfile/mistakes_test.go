package fleetfile

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

// These begin a file whose next line is the fourth.
const (
	inAgent    = "name = 'x'\n[agent.a]\ncommand = ['true']\n"
	inSchedule = "name = 'x'\n[schedule.s]\nevery = '1m'\n"
	inQueue    = "name = 'x'\n\n[queue.q]\n"
)

// badFile has one mistake. Its message begins with want, after the file's name.
type badFile struct{ text, want string }

// misshapen are the mistakes that the schema finds too.
var misshapen = []badFile{
	{"", "1: name is required, above the first table"},
	{"name = 'a b'", `1: name: fleet file name "a b" must be`},
	{"naem = 'x'", "1: naem: unknown key; did you mean name?"},
	{inQueue + "[agents.a]", "4: agents: unknown key; did you mean agent?"},
	{inQueue + "[webhook.team]", "4: webhook: unknown key; the keys here are name, agent, queue, schedule, expect,"},
	{inQueue + "[channel.team]\nmember = ['a']", "5: channel.team.member: unknown key; did you mean members?"},
	{inQueue + "[channel.team]\nmembers = ['a', 'b c']", `5: channel.team.members: agent name "b c" must be`},
	{inQueue + "[channel.team]\nmembers = [1]", "5: channel.team.members: each element must be a name in quotes"},
	{inQueue + "[[agent]]", "4: agent: it must be a table with a name, as in [agent.NAME], not an array"},
	{inQueue + "[agent]\ncommand = ['x']", "5: agent.command: it must be a table with a name"},
	{inQueue + `[queue."a.b\u001b"]`, `4: queue."a.b\x1b": queue name "a.b\x1b" must be`},
	{inQueue + "Max-Running = 1", "4: queue.q.Max-Running: unknown key; did you mean max_running?"},
	{inQueue + "max_running = -1", "4: queue.q.max_running: it must be from 0 to 1000000, not -1"},
	{inQueue + "[agent.a]", "4: agent.a: command is required"},
	{inQueue + "[agent.a]\ncomand = ['x']", "5: agent.a.comand: unknown key; did you mean command?"},
	{inQueue + "[agent.a]\ncommand = 'make all'", `5: agent.a.command: it must be an array, not a string: ` +
		`["./build.sh", "--fast"] runs a program, and ["sh", "-c", `},
	{inQueue + "[agent.a]\ncommand = []", "5: agent.a.command: it must begin with a program"},
	{inQueue + "[agent.a]\ncommand = [\n'sleep',\n5]", "7: agent.a.command: each element must be a string"},
	{inAgent + "replicas = '4'", "4: agent.a.replicas: it must be a whole number, not a string"},
	{inAgent + "replicas = 1001", "4: agent.a.replicas: it must be from 0 to 1000, not 1001"},
	{inAgent + "replicas = -1\n[expect.a]\ngrace = '1m'", "4: agent.a.replicas: it must be from 0"},
	{inAgent + "replicas = 1.5", "4: agent.a.replicas: write a whole number, with no fraction"},
	{inAgent + "restart = 'no'", "4: agent.a.restart: it must be true or false, not a string"},
	{inAgent + "stall = 30", `4: agent.a.stall: it must be a duration in quotes, such as "15m", not a number`},
	{inAgent + "stall = '5 min'", `4: agent.a.stall: "5 min" is not a duration`},
	{inAgent + "queue = 'q'\nlisten = true", "5: agent.a.listen: an agent takes either queue or listen"},
	{inAgent + "slots = 2", "4: agent.a.slots: slots needs a lease of exactly one resource"},
	{inAgent + "lease = ['a', 'b']\nslots = 2", "5: agent.a.slots: slots needs a lease of exactly one"},
	{inAgent + "lease = 'a'\nslots = 2\nshared = true", "5: agent.a.slots: a lease either has slots or is shared"},
	{inAgent + "shared = true", "4: agent.a.shared: shared needs a lease"},
	{inAgent + "hosts = 'one'", "4: agent.a.hosts: it must be an array of names"},
	{inAgent + "dir = ''", "4: agent.a.dir: it must not be empty"},
	{inAgent + "env = { PORT = 80 }", "4: agent.a.env.PORT: it must be a string in quotes, not a number"},
	{inAgent + "env.1A = ''", "4: agent.a.env.1A: a variable's name must be"},
	{inQueue + "[schedule.s]", "4: schedule.s: give either cron or every"},
	{inSchedule + "cron = '@daily'", "3: schedule.s.every: give either cron or every"},
	{inSchedule + "zone = 'UTC'", "4: schedule.s.zone: a zone goes with cron"},
	{inSchedule + "overlap = 'wait'", `4: schedule.s.overlap: it must be "skip" or "queue", not "wait"`},
	{inSchedule + "priorty = 1", "4: schedule.s.priorty: unknown key; did you mean priority?"},
	{inSchedule + "priority = 'high'", `4: schedule.s.priority: field "priority" must be a whole number`},
	{inSchedule + "max_spend = 0", "4: schedule.s.max_spend: max_spend is 0"},
	{inSchedule + "key = 'k'", "4: schedule.s.key: unknown key"},
	{inSchedule + "goal = true", "4: schedule.s.goal: a scheduled goal needs a plan"},
	{inSchedule + "delay = '1s'\ndelay_ms = 5", "4: schedule.s.delay: give either delay or delay_ms"},
	{inSchedule + "lease = 'a/*'", `4: schedule.s.lease: resource "a/*" must not contain`},
	{inSchedule + "leases = [\n'a',\n{ resorce = 'b' }]", "6: schedule.s.leases.resorce: unknown key; did you mean"},
	{inQueue + "[budget.a]\nhard = true", "4: budget.a: units is required"},
}

// unsound are the mistakes that only the reader finds.
var unsound = []badFile{
	{inAgent + "lease = 'gpu'\nslots = 2\n[agent.b]\ncommand = ['true']\nlease = 'gpu'\nslots = 3",
		`9: agent.b.slots: agent a gives "gpu" 2 slots`},
	{inAgent + "lease = 'replica'", `4: agent.a.lease: "replica" overlaps "replica/a"`},
	{inQueue + "[queue.Q]", "4: queue.Q: names are read in lower case, so it repeats queue.q on line 3"},
	{inQueue + "[expect.a]\ngrace = '1m'", "4: expect.a: give live, which is at least 1, or succeeds_every"},
	{inQueue + "[budget.a]\nunits = 1.000", "5: budget.a.units: that is ambiguous"},
	{inAgent + "stall = '1ms'", `4: agent.a.stall: it must be from 500ms to 366d, not "1ms"`},
	{inAgent + "lease = '../a'", `4: agent.a.lease: resource "../a" must not contain`},
	{inQueue + "[schedule.s]\n\ncron = '61 * * * *'", `6: schedule.s.cron: cron "61 * * * *": `},
	{inQueue + "[schedule.s]\ncron = '@daily'\nzone = 'Berlin'", `6: schedule.s.zone: zone "Berlin" is unknown`},
	{inQueue + "[schedule.s]\nevery = '1500ms'", "5: schedule.s.every: every must be a whole number of seconds"},
	{inSchedule + "timeout = '10us'", "4: schedule.s.timeout: it must be a whole number of milliseconds"},
	{inSchedule + "revision = 2024-05-01", "4: schedule.s.revision: no field is a date or time"},
	{inSchedule + "plan = 'gone.csv'", "4: schedule.s.plan: cannot read "},
	{inSchedule + "plan = 'nightly.jsonl'\ngoal = false", "5: schedule.s.goal: a schedule with a plan always adds"},
}

// notTOML are the mistakes that any reader of TOML finds.
var notTOML = []badFile{
	{inQueue + "[queue.q]", "4: queue.q: it is already given on line 3"},
	{inQueue + "[[queue.q]]", "4: queue.q: it is already given on line 3"},
	{inQueue + "[queue]\nq.max_running = 1", "5: queue.q: it is already given on line 3"},
	{inAgent + "command = ['false']", "4: agent.a.command: it is already given on line 3"},
	{inAgent + "[agent.a.command.x]", "4: agent.a.command: it is already given on line 3"},
	{inAgent + "env = { A = '', A = '' }", "4: agent.a.env.A: it is already given on line 4"},
	{inAgent + "env = {}\nenv.A = ''", "5: agent.a.env: it is already given on line 4"},
	{inAgent + "env.A = ''\n[agent.a.env]", "5: agent.a.env: it is already given on line 4"},
	{inAgent + "queue = builds", "4: agent.a: it is not valid TOML at column 9: a value must be text in quotes"},
	{inAgent + "stall = 15m", "4: agent.a: it is not valid TOML at column 11: strings must be quoted"},
	{inAgent + "queue = “q”", "4: agent.a: it is not valid TOML at column 9: a quote is curly"},
	{inAgent + "queue\u00a0= 'q'", "4: agent.a: it is not valid TOML at column 6: there is an invisible character"},
	{inAgent + `dir = "C:\src"`, `4: agent.a: it is not valid TOML at column 10: invalid escape character; write a`},
	{"```toml\nname = 'x'\n```", "1: it is not valid TOML at column 1: this line is a fence of Markdown"},
	{inAgent + "hosts = ['a',", "4: agent.a: it is not valid TOML"},
	{inAgent + "replicas = 010", "4: agent.a: it is not valid TOML"},
	{inAgent + "# caf\xe9", "4: it is not UTF-8 text; save the file as UTF-8"},
}

// refusal returns the lines of an error, which must be one that exits with 64.
func refusal(t *testing.T, err error) []string {
	t.Helper()
	if !errors.Is(err, wire.CodeInvalid) {
		t.Fatalf("got %v, want a refusal as invalid", err)
	}
	return strings.Split(err.Error(), "\n")
}

func wantMistakes(t *testing.T, err error, wants ...string) {
	t.Helper()
	lines := refusal(t, err)
	for i, want := range wants {
		if len(lines) != len(wants) || !strings.HasPrefix(lines[i], "muster.toml:"+want) {
			t.Errorf("got\n%v\nwant\n%s", err, strings.Join(wants, "\n"))
			return
		}
	}
}

func readText(t *testing.T, text string) error {
	t.Helper()
	write(t, "muster.toml", text, 0o644)
	_, err := Read("muster.toml")
	return err
}

func TestEachMistakeIsNamedOnceWithItsLineAndKey(t *testing.T) {
	save(t, "")
	for _, files := range [][]badFile{misshapen, unsound, notTOML} {
		for _, file := range files {
			wantMistakes(t, readText(t, file.text), file.want)
			wantMistakes(t, readText(t, "\ufeff"+strings.ReplaceAll(file.text, "\n", "\r\n")), file.want)
		}
	}
}

func TestAllMistakesAreListedInTheOrderOfTheFileUpToALimit(t *testing.T) {
	save(t, "")
	wantMistakes(t, readText(t, "[budget.b]\nunits = true\n[schedule.s]\ncron = 'x'\ncost = -1\ngate = 1\n[agent.a]\n"),
		"1: name", "2: budget.b.units", "4: schedule.s.cron", "5: schedule.s.cost", "6: schedule.s.gate", "7: agent.a")

	text := "name = 'x'\n"
	for i := range 2 * maxMistakes {
		text += fmt.Sprintf("[agent.a%d]\n", i)
	}
	lines := refusal(t, readText(t, text))
	same(t, lines[maxMistakes-1:], []string{
		"muster.toml:51: agent.a49: command is required", "muster.toml has more mistakes than these 50",
	})
}

func TestMistakeInAPlanNamesBothLines(t *testing.T) {
	save(t, "")
	for plan, want := range map[string]string{
		"title,gate\nA,\nB,maybe\n":                       `plan.csv, line 3: column "gate"`,
		"title,key\nA," + strings.Repeat("k", 500) + "\n": "plan.csv, line 2: key is 500B",
		"title\n": "has no items",
	} {
		write(t, "plan.csv", plan, 0o644)
		err := readText(t, inSchedule+"plan = 'plan.csv'")
		wantMistakes(t, err, "4: schedule.s.plan: ")
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNoMessageShowsAnyPartOfAValueOfEnv(t *testing.T) {
	save(t, "")
	for _, env := range []string{
		"env.A = ЖZZ", "env.A = ZZ", `env.A = "ZZ`, `env.A = "\ZZ"`, `env.A = "x"ZZ"`, "env.A = 777", "env.A = 777ZZ",
		"env = ['A=ZZ']", "env = 'A=ZZ'", "env.A = ['ZZ']", "env.'A=ZZ' = ''", "env.A = 'ZZ'\nenv.A = 'ZZ'",
		`env.A = "ZZ\u0000"`, "evn.A = 'ZZ'", "env = { A = 'ZZ' B = 'ZZ' }", "env.A = '''ZZ", "env.A = 'ZZ\xff'",
	} {
		message := strings.Join(refusal(t, readText(t, inAgent+env)), "\n")
		if strings.ContainsAny(message, "ЖZ") || strings.Contains(message, "77") || strings.Contains(message, "U+") {
			t.Errorf("%q is shown in: %s", env, message)
		}
	}
}

func TestFileThatIsMissingOrTooLargeIsRefused(t *testing.T) {
	path := save(t, "")
	_, err := Read("gone.toml")
	same(t, refusal(t, err), []string{"cannot read gone.toml: no such file or directory"})
	if err := os.Truncate(path, MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); !errors.Is(err, wire.CodeTooLarge) || !strings.Contains(err.Error(), "16MiB") {
		t.Errorf("got %v, want the limit", err)
	}
}
