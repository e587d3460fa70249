package protocol

import "github.com/muster/muster/pkg/wire"

func init() { tours = append(tours, tourDeclared) }

// tourDeclared sets a schedule and an expectation by hand, and then has a fleet file take them over and drop them.
func tourDeclared(f *fleet) {
	l := &labourer{session: f.open("scheduler")}
	do := func(endpoint wire.Endpoint, body string) { l.asks(endpoint, body).ok() }
	do(wire.ScheduleSet, `{"name":"nightly","cron":"30 2 29 feb *","zone":"Europe/Berlin","overlap":"queue",
		"item":{"title":"nightly"},"plan":[{"title":"step","key":"step","queue":"nightly"}]}`)
	do(wire.ExpectSet, `{"agent":"scheduler","live":1,"succeeds_every_ms":86400000}`)
	for _, endpoint := range []wire.Endpoint{wire.SchedulePause, wire.ScheduleRun, wire.ScheduleResume} {
		do(endpoint, `{"name":"nightly"}`)
	}
	do(wire.QuerySchedules, `{}`)
	do(wire.QueryExpectations, `{}`)
	do(wire.FleetApply, `{"owner":"shop","entries":[{"queue":{"name":"nightly","max_running":2}},
		{"schedule":{"name":"nightly","every_ms":86400000,"item":{"title":"nightly"}}},
		{"expectation":{"agent":"scheduler","live":1}},{"budget":{"agent":"scheduler","units":5}}]}`)
	do(wire.ScheduleRemove, `{"name":"nightly"}`)
	do(wire.ExpectRemove, `{"agent":"scheduler"}`)
	do(wire.FleetApply, `{"owner":"shop","entries":[]}`)
	l.close().ok()
}
