package wire_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

// Each of these builds a JSON value of size n.
func text(n int) string   { return `"` + strings.Repeat("a", n) + `"` }
func spaces(n int) string { return strings.Repeat(" ", n) }
func nested(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }

func listOf(item string) func(int) string {
	return func(n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
}

func labels(n int) string {
	pairs := make([]string, n)
	for i := range pairs {
		pairs[i] = fmt.Sprintf(`"%d":""`, i)
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

func TestSizeAtItsLimitPassesAndOneMoreIsTooLarge(t *testing.T) {
	t.Parallel()
	const put = `{"session":$S,"fence":1,"resource":"r","value":%s}`
	quarter := text(4095)
	for _, c := range []struct {
		parse func(string) error
		body  string
		fill  func(int) string
		most  int
		cause string
	}{
		{parse[wire.OpenRequest], `{%s}`, spaces, 256<<10 - 2, "request"},
		{parse[wire.OpenRequest], `{"request_id":%s}`, text, 64, "request_id"},
		{parse[wire.OpenRequest], `{"seat":%s}`, text, 256, "seat"},
		{parse[wire.OpenRequest], `{"title":%s}`, text, 1024, "title"},
		{parse[wire.OpenRequest], `{"labels":%s}`, labels, 64, "labels"},
		{parse[wire.OpenRequest], `{"labels":{%s:""}}`, text, 256, "key of labels"},
		{parse[wire.OpenRequest], `{"labels":{"k":%s}}`, text, 4096, "value of labels"},
		{
			parse[wire.OpenRequest], `{"labels":{"a":` + quarter + `,"b":` + quarter + `,"c":` + quarter + `,"d":%s}}`,
			text, 4095, "labels is 16385",
		},
		{parse[wire.BeatRequest], `{"session":$S,"note":%s}`, text, 4096, "note"},
		{parse[wire.BeatRequest], `{"session":$S,"fences":%s}`, listOf("1"), 4096, "fences"},
		{parse[wire.CloseRequest], `{"session":$S,"note":%s}`, text, 4096, "note"},
		{parse[wire.AcquireRequest], `{"session":$S,"resources":%s}`, listOf(`"r"`), 1000, "resources"},
		{parse[wire.AcquireRequest], `{"session":$S,"resources":[%s]}`, text, 512, "resource"},
		{parse[wire.PutRequest], put, text, 64<<10 - 2, "value"},
		{parse[wire.PutRequest], put, nested, 128, "nested"},
		{parse[wire.FreezeRequest], `{"agent":"a","by":%s}`, text, 256, "by"},
		{parse[wire.KillRequest], `{"session":$S,"note":%s}`, text, 4096, "note"},
		{parse[wire.SessionRequest], `{"agent":"a","seat":%s}`, text, 256, "seat"},
		{
			parse[wire.SweepRequest], `{"fence":1,"endings":%s}`, listOf(`{"session":$S,"reason":"expired"}`),
			1000, "endings",
		},
	} {
		if err := c.parse(fmt.Sprintf(c.body, c.fill(c.most))); err != nil {
			t.Errorf("%s at its limit: %v", c.cause, err)
		}
		wantRefusal(t, c.parse(fmt.Sprintf(c.body, c.fill(c.most+1))), wire.CodeTooLarge, c.cause)
	}
}

func TestNumberPassesAtBothEndsOfItsRangeAndNoFurther(t *testing.T) {
	t.Parallel()
	const year = 366 * 24 * 60 * 60 * 1000
	for _, c := range []struct {
		parse       func(string) error
		others      string
		field       string
		least, most int64
	}{
		{parse[wire.OpenRequest], ``, "interval_ms", 200, 3_600_000},
		{parse[wire.OpenRequest], ``, "lifetime_ms", 1000, year},
		{parse[wire.AcquireRequest], `"session":$S,"resources":["r"],`, "wait_ms", 0, 30_000},
		{parse[wire.ReleaseRequest], `"session":$S,`, "fence", 1, 1<<53 - 1},
		{parse[wire.RevokeLeaseRequest], ``, "fence", 1, 1<<53 - 1},
		{parse[wire.FenceRequest], `"resource":"r",`, "fence", 1, 1<<53 - 1},
		{parse[wire.SnapshotRequest], `"agent":"a",`, "wait_ms", 0, 30_000},
		{parse[wire.ChangesRequest], `"last":0,`, "wait_ms", 0, 30_000},
		{parse[wire.HistoryRequest], `"agent":"a",`, "limit", 1, 1000},
		{parse[wire.AlarmsRequest], ``, "limit", 1, 1000},
		{parse[wire.SettingsRequest], ``, "interval_ms", 200, 3_600_000},
		{parse[wire.SettingsRequest], ``, "lifetime_ms", 1000, year},
		{parse[wire.SettingsRequest], ``, "missed_beats", 2, 1000},
		{parse[wire.SettingsRequest], ``, "alarm_dedupe_ms", 0, year},
		{parse[wire.SettingsRequest], ``, "edge_window_ms", 100, year},
		{parse[wire.SettingsRequest], ``, "history_ms", 1000, 100 * year},
		{parse[wire.SettingsRequest], ``, "retention_ms", 1000, year},
		{parse[wire.SettingsRequest], ``, "history_bytes", 1 << 20, 1 << 50},
	} {
		with := func(n int64) error { return c.parse(fmt.Sprintf(`{%s%s:%d}`, c.others, strconv.Quote(c.field), n)) }
		for _, n := range []int64{c.least, c.most} {
			if err := with(n); err != nil {
				t.Errorf("%s of %d: %v", c.field, n, err)
			}
		}
		wantRefusal(t, with(c.least-1), wire.CodeInvalid, c.field)
		wantRefusal(t, with(c.most+1), wire.CodeInvalid, c.field)
	}
}
