package calendar_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/calendar"
)

const minutes = "2006-01-02T15:04Z07:00"

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(minutes, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestEachTimeComesOnce(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"a time that Berlin skips", "30 2 * * *", "Europe/Berlin", "2027-03-27T00:00Z",
			"2027-03-27T02:30+01:00 2027-03-28T03:00+02:00 2027-03-29T02:30+02:00"},
		{"a time that Berlin repeats", "30 2 * * *", "Europe/Berlin", "2027-10-30T12:00Z",
			"2027-10-31T02:30+02:00 2027-11-01T02:30+01:00"},
		{"from within the repeat", "30 2 * * *", "Europe/Berlin", "2027-10-31T02:10+01:00", "2027-11-01T02:30+01:00"},
		{"several that are skipped", "*/20 * * * *", "Europe/Berlin", "2027-03-28T01:30+01:00",
			"2027-03-28T01:40+01:00 2027-03-28T03:00+02:00 2027-03-28T03:20+02:00"},
		{"several that are repeated", "*/30 * * * *", "America/New_York", "2027-11-07T00:45-04:00",
			"2027-11-07T01:00-04:00 2027-11-07T01:30-04:00 2027-11-07T02:00-05:00"},
		{"a time that Sydney skips", "15 2 * * *", "Australia/Sydney", "2027-10-02T12:00+10:00",
			"2027-10-03T03:00+11:00 2027-10-04T02:15+11:00"},
		{"a time that Sydney repeats", "15 2 * * *", "Australia/Sydney", "2027-04-03T12:00+11:00",
			"2027-04-04T02:15+11:00 2027-04-05T02:15+10:00"},
		{"a midnight that Santiago skips", "@daily", "America/Santiago", "2027-09-04T12:00-04:00",
			"2027-09-05T01:00-03:00 2027-09-06T00:00-03:00"},
		{"Lord Howe skips half an hour", "10 2 * * *", "Australia/Lord_Howe", "2027-10-02T12:00+10:30",
			"2027-10-03T02:30+11:00 2027-10-04T02:10+11:00"},
		{"a half-hour zone", "@hourly", "Asia/Kolkata", "2027-01-01T00:00Z", "2027-01-01T00:30Z 2027-01-01T01:30Z"},
		{"a day that Samoa skipped", "0 9 * * *", "Pacific/Apia", "2011-12-29T12:00-10:00",
			"2011-12-31T00:00+14:00 2011-12-31T09:00+14:00"},
		{"the end of a far leap year", "0 12 * * *", "Europe/Berlin", "2040-12-30T13:00Z",
			"2040-12-31T12:00+01:00 2041-01-01T12:00+01:00"},
		{"29 February", "0 0 29 2 *", "", "2092-03-01T00:00Z", "2096-02-29T00:00Z 2104-02-29T00:00Z"},
		{"29 February, on a Sunday", "0 0 29 2 */7", "", "2088-03-01T00:00Z", "2128-02-29T00:00Z"},
		{"a date or a weekday", "0 0 13 * fri", "", "2027-01-07T00:00Z",
			"2027-01-08T00:00Z 2027-01-13T00:00Z 2027-01-15T00:00Z"},
		{"a starred date and a weekday", "0 0 */2 * fri", "", "2027-01-02T00:00Z",
			"2027-01-15T00:00Z 2027-01-29T00:00Z"},
	} {
		t.Run(c.name, func(t *testing.T) {
			times, err := calendar.New(wire.Timing{Cron: c.cron, Zone: c.zone})
			if err != nil {
				t.Fatal(err)
			}
			got := at(t, c.after)
			for _, want := range strings.Fields(c.want) {
				got = times.Next(got)
				if !got.Equal(at(t, want)) {
					t.Fatalf("got %v, want %s", got, want)
				}
			}
		})
	}
}

// year returns the first times of a line in 2027, in UTC.
func year(t *testing.T, cron string) (all []time.Time) {
	t.Helper()
	times, err := calendar.New(wire.Timing{Cron: cron})
	if err != nil {
		t.Fatal(err)
	}
	for next := at(t, "2027-01-01T00:00Z"); len(all) < 400; all = append(all, next) {
		next = times.Next(next)
	}
	return all
}

func TestLinesAreReadAsPeopleWriteThem(t *testing.T) {
	for written, plain := range map[string]string{
		"0 0 * * 7": "0 0 * * 0", "0 0 * * SUN": "0 0 * * 0", "0 0 * * 5-7": "0 0 * * 0,5,6",
		"0 0 * * Monday-Friday": "0 0 * * 1,2,3,4,5", "0 0 * * Tues,thurs": "0 0 * * 2,4", "0 0 * * 0-7": "0 0 * * *",
		"0 0 * * sat-sun": "0 0 * * 0,6", "0 0 * * fri-mon/2": "0 0 * * 0,5", "0 0 * * */2": "0 0 * * 0,2,4,6",
		"0 0 1 JAN,July,sept *": "0 0 1 1,7,9 *", "0 0 1 nov-feb *": "0 0 1 1,2,11,12 *",
		"0 22-1 * * *":     "0 0,1,22,23 * * *",
		"10-40/15 * * * *": "10,25,40 * * * *", "5/20 * * * *": "5,25,45 * * * *", "*/60 */24 * * *": "0 0 * * *",
		" 05\t09  ? * *\r\n": "5 9 * * *", "@Daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *",
		"@annually": "0 0 1 1 *",
	} {
		if !slices.Equal(year(t, written), year(t, plain)) {
			t.Errorf("%q is not read as %q", written, plain)
		}
	}
}

func TestABadLineOrZoneIsRefusedWithItsCause(t *testing.T) {
	for timing, cause := range map[wire.Timing]string{
		{Cron: "0 0 30 2 *"}: "never fire", {Cron: "0 0 31 apr,jun *"}: "never fire", {Cron: "* * * *"}: "not 4",
		{Cron: "0 0 * * * ./backup.sh"}: "not 6", {Cron: "60 * * * *"}: "minute must be from 0 to 59",
		{Cron: "0 24 * * *"}: "hour must", {Cron: "0 0 0 * *"}: "day of the month must",
		{Cron: "0 0 * ju *"}: "such as jan",
		{Cron: "0 0 * * 8"}:  "weekday must be from 0 to 7", {Cron: "*/0 * * * *"}: "step",
		{Cron: "*/90 * * * *"}: "use every",
		{Cron: "1,,2 * * * *"}: `not ""`, {Cron: "*-5 * * * *"}: `not "*"`, {Cron: "@reboot"}: "declare an agent",
		{Cron: "@every 5m"}: "use every", {Cron: "CRON_TZ=UTC 0 0 * * *"}: "as zone", {Cron: " "}: "not 0",
		{Cron: "@daily", Zone: "Local"}: "IANA", {Cron: "@daily", Zone: "Mars/Olympus"}: "IANA",
		{Cron: "@daily", Zone: "./localtime"}: "IANA",
	} {
		if _, err := calendar.New(timing); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gave %v, want %q", timing, err, cause)
		}
	}
}

func TestLatestIsWhereStepsOfNextLead(t *testing.T) {
	timings := []wire.Timing{
		{Cron: "*/7 1-3 * * *", Zone: "Europe/Berlin"}, {Cron: "30 2 * * sun", Zone: "Australia/Sydney"},
		{Cron: "0 0 29 2 *"}, {Every: wire.ToMillis(7 * time.Hour)},
	}
	rapid.Check(t, func(t *rapid.T) {
		times, _ := calendar.New(rapid.SampledFrom(timings).Draw(t, "timing"))
		after := time.Unix(1_800_000_000+60*rapid.Int64Range(0, 1e6).Draw(t, "after"), 0).UTC()
		now := after.Add(time.Duration(rapid.IntRange(-100, 60_000).Draw(t, "minutes")) * time.Minute)
		want := after
		for !times.Next(want).After(now) {
			want = times.Next(want)
		}
		if got := times.Latest(after, now); !got.Equal(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
