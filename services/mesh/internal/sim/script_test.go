package sim

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/services/leases/rules"
)

// commands are those of a transcript, besides testscript's own. Each prints the facts and answers that it leads to.
var commands = map[string]func(*script, []string){
	// open AGENT [NAME]: opens a session, and sets $NAME or else $AGENT to its id.
	"open": (*script).open,
	// end NAME: kills that session.
	"end": func(s *script, args []string) { s.Check(s.kill(wire.SessionID(s.Getenv(args[0])))) },
	// exit NAME: has that session sign out with exit code 0.
	"exit": (*script).exit,
	// send [-old] NAME|- ENDPOINT [FIELD=VALUE...]: gives a request of that session, or of an operator, to the role's
	// holder, or to the one before it. The answer sets $item, $fence and $message.
	"send": (*script).send,
	// decide SERVICE: has its holder decide what it can, without reading any more of the ledger, and
	// says what the batch that is being stored waits for.
	"decide": (*script).decide,
	// store SERVICE: has leases take its holder's call, and loses the result.
	"store": func(s *script, args []string) { s.serve(s.holders[wire.Service(args[0])].call) },
	// settle: runs every holder until none has anything to do.
	"settle": (*script).settle,
	// ask: send, and then settle.
	"ask": func(s *script, args []string) {
		s.send(args)
		s.settle(nil)
	},
	// move SERVICE: grants its role to a new copy.
	"move": func(s *script, args []string) {
		service := wire.Service(args[0])
		s.old[service] = s.holders[service]
		s.grant(service)
	},
	// line [RESOURCE]: has a session wait in line for that resource, or none for any.
	"line": (*script).line,
	// pass DURATION: moves the clock on, and settles.
	"pass": func(s *script, args []string) {
		d, err := time.ParseDuration(args[0])
		s.Check(err)
		s.now = s.now.Add(d)
		s.settle(nil)
	},
	// step DURATION: sets the wall clock on or back, while no time passes.
	"step": func(s *script, args []string) {
		d, err := time.ParseDuration(args[0])
		s.Check(err)
		s.step(d)
	},
	// down DURATION: has work run nowhere for that long, and then a new copy settle.
	"down": func(s *script, args []string) {
		d, err := time.ParseDuration(args[0])
		s.Check(err)
		s.now = s.now.Add(d)
		s.grant(wire.ServiceWork)
		s.settle(nil)
	},
}

func TestTranscripts(t *testing.T) {
	params := testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){}}
	params.Setup = func(env *testscript.Env) error {
		s := &script{old: map[wire.Service]*holder{}, agents: map[string]wire.Agent{}, checker: newChecker()}
		s.world = newWorld(s.show)
		env.Values[life] = s
		return s.world.settle(s.current()...)
	}
	for name, run := range commands {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			s := ts.Value(life).(*script)
			s.TestScript = ts
			s.print("") // So that the last command's output is gone, even if this one has none.
			run(s, args)
			ts.Check(s.broken)
		}
	}
	testscript.Run(t, params)
}

// script is the world of one transcript.
type script struct {
	*testscript.TestScript
	*world
	checker
	old    map[wire.Service]*holder
	agents map[string]wire.Agent
}

func (s *script) print(format string, args ...any) { fmt.Fprintf(s.Stdout(), format, args...) }

func (s *script) show(frame *ledger.Frame) {
	s.checkFrame(frame)
	for _, e := range frame.Entries {
		if s.TestScript != nil {
			s.print("fact %s\n", e.Type)
		}
	}
}

func (s *script) open(args []string) {
	agent, name := wire.Agent(args[0]), args[len(args)-1]
	s.agents[name] = agent
	s.Setenv(name, string(s.world.open(agent, "")))
}

func (s *script) exit(args []string) {
	request := &wire.CloseRequest{Session: wire.SessionID(s.Getenv(args[0])), ExitCode: new(0)}
	s.must(func(d *rules.Decision) error {
		_, err := d.Close(s.agents[args[0]], request)
		return err
	})
}

func (s *script) line(args []string) {
	looks := 0
	s.leases.Awaited = func(item *wire.Item) *ledger.RefusedCommit {
		looks++
		if looks > 100 {
			s.Fatalf("leases is sent the same commit without end")
		}
		if len(args) == 0 || !slices.ContainsFunc(item.Resources(), wire.Resource(args[0]).Overlaps) {
			return nil
		}
		return &ledger.RefusedCommit{Awaited: []wire.Resource{wire.Resource(args[0])}}
	}
}

func (s *script) decide(args []string) {
	h := s.holders[wire.Service(args[0])]
	s.Check(h.decide())
	switch {
	case h.call == nil:
		s.print("nothing is awaited\n")
	case h.call.body == nil:
		s.print("a barrier is awaited\n")
	default:
		s.print("a commit is awaited\n")
	}
}

func (s *script) settle([]string) {
	var holders []*holder
	for _, service := range services {
		if old := s.old[service]; old != nil {
			holders = append(holders, old)
		}
	}
	s.Check(s.world.settle(slices.Concat(holders, s.current())...))
}

// jsonValue matches a field's value that is not meant as a string.
var jsonValue = regexp.MustCompile(`^(\d+|true|[[{].*)$`)

func (s *script) send(args []string) {
	holders := s.holders
	if args[0] == "-old" {
		holders, args = s.old, args[1:]
	}
	name, endpoint, fields := args[0], wire.Endpoint(args[1]), args[2:]
	if name != "-" {
		fields = append(fields, "session="+s.Getenv(name))
	}
	for i, field := range fields {
		key, value, _ := strings.Cut(field, "=")
		if !jsonValue.MatchString(value) {
			value = fmt.Sprintf("%q", value)
		}
		fields[i] = fmt.Sprintf("%q:%s", key, value)
	}
	entry, known := endpoints.Find(endpoint)
	if !known {
		s.Fatalf("there is no endpoint %s", endpoint)
	}
	body := "{" + strings.Join(fields, ",") + "}"
	holders[entry.Service].receive(endpoint, s.agents[name], []byte(body), replier(func(reply []byte, err error) {
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			s.print("%s is refused %s: %s\n", name, string(refusal.Code), refusal.Message)
			return
		}
		s.Check(err)
		s.print("%s is answered %s\n", name, reply)
		s.remember(reply)
	}))
}

func (s *script) remember(body []byte) {
	var reply struct {
		Item    *wire.Item    `json:"item"`
		Attempt *wire.Attempt `json:"attempt"`
		Message *wire.Message `json:"message"`
	}
	s.Check(wire.Unmarshal(body, &reply))
	if reply.Item != nil {
		s.Setenv("item", string(reply.Item.ID))
	}
	if reply.Attempt != nil {
		s.Setenv("fence", reply.Attempt.Fence.String())
	}
	if reply.Message != nil {
		s.Setenv("message", string(reply.Message.ID))
	}
}
