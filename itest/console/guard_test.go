//go:build unix

package console

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

const token = "0123456789abcdef+/="

var (
	reads = []string{
		"pulse", "attention", "roster", "graph", "holdings", "agent?name=alice", "message?id=abcd", "items",
		"item?id=abcd",
		"overview", "goals", "goal?id=abcd", "queues", "budgets", "schedules", "schedule?name=night", "expectations",
		"channels", "channel?name=team",
	}
	orders = []string{
		"freeze", "unfreeze", "kill", "approve", "reject", "send", "resolve", "retry", "cancel", "revoke-lease",
		"revoke-claim", "reply", "close",
		"set-queue", "set-budget", "run-schedule", "pause-schedule", "resume-schedule", "remove-expectation", "post",
	}
)

// everyRoute returns the status of each read and each order.
func (f *fleet) everyRoute(headers ...string) map[string]int {
	statuses := map[string]int{}
	for _, path := range reads {
		statuses[path] = f.api(path, "", headers...).status
	}
	for _, path := range orders {
		statuses[path] = f.api(path, `{"agent":"alice"}`, headers...).status
	}
	return statuses
}

func TestWithoutTheTokenOrFromAnotherSiteNothingReachesTheMesh(t *testing.T) {
	t.Parallel()
	f := startFleet(t, token)
	bearer := "Authorization: Bearer " + token
	for _, wrong := range []string{
		"Accept: */*", "Authorization: Bearer ", "Authorization: " + token, bearer + "0", bearer[:len(bearer)-1],
		"Cookie: token=" + token,
	} {
		for path, status := range f.everyRoute(wrong) {
			if status != http.StatusUnauthorized {
				t.Errorf("%s with %q: %d", path, wrong, status)
			}
		}
	}
	for _, foreign := range []string{
		"Host: other.example", "Host: localhost.other.example", "Host: muster.example.com.other.example",
		"Host: 127.0.0.1.other.example:4280",
		"Origin: https://other.example", "Origin: null", "Origin: http://127.0.0.1:1",
		"Origin: https://muster.example.com:8443",
		"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site",
	} {
		statuses := f.everyRoute(bearer, foreign)
		statuses["the page"] = request(t, f.server.URL, "", foreign).status
		statuses["a script"] = request(t, f.server.URL+"/web/main.js", "", foreign).status
		for path, status := range statuses {
			if status != http.StatusForbidden {
				t.Errorf("%s with %q: %d", path, foreign, status)
			}
		}
	}
	if f.clients.Load() != 0 {
		t.Error("a refused request made the console connect")
	}
	for _, own := range []string{
		"Host: localhost:9", "Host: [::1]:9", "Host: MUSTER.example.com", "Origin: " + f.server.URL,
		"Origin: https://muster.example.com", "Sec-Fetch-Site: same-origin",
	} {
		if got := f.api("roster", "", bearer, own); got.status != http.StatusOK {
			t.Errorf("with %q: %v", own, got)
		}
	}
	page := request(t, f.server.URL, "")
	for _, rule := range []string{
		"default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "trusted-types 'none'",
	} {
		if !strings.Contains(page.header.Get("Content-Security-Policy"), rule) {
			t.Errorf("the page's policy lacks %s: %v", rule, page.header)
		}
	}
}

func TestAnOrderIsAPostOfJSONThatAnswersWhatWasSeen(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	for _, path := range orders {
		if got := f.api(path+"?agent=alice", ""); got.status != http.StatusMethodNotAllowed {
			t.Errorf("GET %s: %v", path, got)
		}
	}
	for want, got := range map[string]response{
		"application/json": f.api("freeze", `{"agent":"alice"}`, "Content-Type: text/plain"),
		"unknown field":    f.api("freeze", `{"agent":"alice","three":true}`),
		"shorten it": f.api("send",
			fmt.Sprintf(`{"to":"alice","text":%q}`, strings.Repeat("x", wire.MaxBodyBytes))),
		"agent name": f.api("agent?name=a.%3E", ""),
	} {
		if got.status/100 != 4 || !strings.Contains(got.body, want) {
			t.Errorf("want a refusal that says %q: %v", want, got)
		}
	}
	if frozen := rig.Must(f.Status(t.Context()))(t).Frozen; len(frozen) > 0 {
		t.Errorf("a refused order froze %v", frozen)
	}

	item := f.add(wire.ItemSpec{Title: "ship", Gate: true, Revision: "r1"})
	asked := item.Gates[0].AskedAt
	decide := func(order, revision string, at time.Time) int {
		return f.api(order, fmt.Sprintf(`{"item":%q,"revision":%q,"asked_at":%q}`, item.ID, revision,
			at.Format(time.RFC3339Nano))).status
	}
	for _, order := range []string{"approve", "reject"} {
		for _, status := range []int{
			decide(order, "r0", asked), decide(order, "", asked), decide(order, "r1", asked.Add(-time.Second)),
		} {
			if status != http.StatusConflict {
				t.Errorf("%s of another gate: %d", order, status)
			}
		}
	}
	if status := decide("approve", "r1", asked); status != http.StatusOK ||
		f.item(item.ID).Item.State != wire.ItemReady {
		t.Errorf("approving the gate that was seen: %d", status)
	}
}

func TestPagesOfAnIdleFleetShareOneWatchAndAskNothingTwice(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	item := f.add(wire.ItemSpec{Title: "ship", Gate: true})
	f.agent("alice")
	frames := func() uint64 { return rig.Must(f.Status(t.Context()))(t).Ledger.Frames }
	look := func() {
		for _, path := range []string{
			"pulse", "attention", "roster", "graph", "holdings", "agent?name=alice", "items",
			"item?id=" + string(item.ID),
		} {
			if got := f.api(path, ""); got.status != http.StatusOK {
				t.Fatalf("%s: %v", path, got)
			}
		}
	}
	look()
	began, before := time.Now(), frames()
	const pages = 30
	for range pages {
		look()
	}
	// The count itself takes a frame, and the watch's poll one every 3 s.
	if appended, most := frames()-before,
		3+uint64(time.Since(began)/time.Second); appended > most || f.clients.Load() != 1 {
		t.Errorf("%d pages of an idle fleet appended %d frames, through %d clients", pages, appended, f.clients.Load())
	}
}

func TestTheWatchEndsAfterTheLastPage(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.api("roster", "")
	rig.Eventually(t, "the console disconnects", func() error {
		if closed := *f.latest.Load(); !closed() {
			return errors.New("it is connected")
		}
		return nil
	})
	f.agent("bob")
	if got := f.api("roster", ""); !strings.Contains(got.body, `"bob"`) {
		t.Errorf("a later page gets %v", got)
	}
}
