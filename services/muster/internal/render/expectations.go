package render

import (
	"fmt"
	"strconv"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Expectations shows a table of expected agents.
func (s *Screen) Expectations(list wire.Expectations) {
	if s.isEmpty(len(list.Expectations)) {
		s.Line("Nothing is expected of any agent. Say what is with: muster expect set AGENT")
		return
	}
	rows := []row{{"AGENT", "EXPECTED", "GRACE", "LIVE", "SUCCEEDED", "STATE"}}
	for _, x := range list.Expectations {
		state := "ok"
		switch {
		case !x.AbsentSince.IsZero():
			state = "absent since " + s.stamp(x.AbsentSince)
		case x.Sessions < x.Live:
			state = "short; alarm in " + roughly(x.AlarmAt.Sub(s.now))
		case !x.AlarmAt.IsZero():
			state = "ok for " + roughly(x.AlarmAt.Sub(s.now))
		}
		rows = append(rows, row{
			string(x.Agent), expected(x.Expectation), units.Duration(x.Grace.Duration()), strconv.Itoa(x.Sessions),
			s.ago(x.SucceededAt), state,
		})
	}
	s.table(rows)
}

// ExpectationSet says what is now expected.
func (s *Screen) ExpectationSet(reply wire.ExpectationReply) {
	x := reply.Expectation
	s.Line("Expecting of %s: %s, with a grace of %s.", x.Agent, expected(x), units.Duration(x.Grace.Duration()))
	s.owned(x.Owner)
}

// ExpectationRemoved also says what would bring it back.
func (s *Screen) ExpectationRemoved(reply wire.ExpectationReply) {
	s.Line("Nothing more is expected of %s.", reply.Expectation.Agent)
	s.owned(reply.Expectation.Owner)
}

func expected(x wire.Expectation) string {
	return join(" and ", when(x.Live > 0, fmt.Sprintf("%d live", x.Live)),
		when(x.SucceedsEvery > 0, "a success every "+units.Duration(x.SucceedsEvery.Duration())))
}
