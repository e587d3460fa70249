//go:build unix

package gateway

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestAnAgentDoesOverHTTPWhatItDoesOnNATS(t *testing.T) {
	up, a := start(t)
	alice, bob := a.open("alice"), a.open("bob")
	const acquire = `{"session":%q,"resources":["deploy"],"request_id":"once"}`
	granted := a.post("agent/alice/lease/acquire", acquire, alice)
	lease := ok[wire.LeaseReply](t, granted).Lease
	rig.Same(t, "a repeat", a.post("agent/alice/lease/acquire", acquire, alice).Body, granted.Body)
	held := refused(t, a.post("agent/bob/lease/acquire", acquire, bob), http.StatusConflict, wire.CodeHeld, "alice")
	rig.Same(t, "the holder", held.Holder.Lease.Fence, lease.Fence)

	up.Fleet().KillSession(alice)
	refused(t, a.post("agent/alice/beat", `{"session":%q}`, alice), http.StatusGone, wire.CodeNotLive, "killed")
	ok[wire.SessionsReply](t, a.post("admin/agent/freeze", `{"agent":"bob"}`))
	refused(t, a.post("agent/bob/session/open", ""), http.StatusForbidden, wire.CodeFrozen, "frozen")
}

func TestARouteWithASlashTooManyIsServedAndNotRedirected(t *testing.T) {
	_, a := start(t)
	a.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	ok[wire.AddReply](t, a.post("/admin/work/add/", `{"title":"x"}`))
	a.url += "/"
	ok[wire.FleetStatus](t, a.get("query/status"))
}

func TestAQueryTakesItsFieldsFromTheAddress(t *testing.T) {
	_, a := start(t)
	const key = "50% of a&b=c+d ü/1"
	for _, spec := range []string{`"key":"` + key + `"`, `"key":"123","gate":true`, `"key":"true"`} {
		ok[wire.AddReply](t, a.post("admin/work/add", `{"title":"x",%s}`, spec))
	}
	for query, body := range map[string]string{
		"item?item=50%25+of+a%26b%3Dc%2Bd%20%C3%BC/1": `{"item":"` + key + `"}`,
		"item?item=123":                       `{"item":"123"}`,
		"item?item=true":                      `{"item":"true"}`,
		"items?limit=1&own=true":              `{"limit":1,"own":true}`,
		"items?states=waiting,done":           `{"states":["waiting","done"]}`,
		"items?states=waiting&states=done":    `{"states":["waiting","done"]}`,
		"fence?resource=deploy/prod&fence=12": `{"resource":"deploy/prod","fence":12}`,
	} {
		path, _, _ := strings.Cut(query, "?")
		got := a.get("query/" + query)
		ok[struct{}](t, got)
		rig.Same(t, query, got.Body, a.post("query/"+path, "%s", body).Body)
	}
	for query, words := range map[string]string{
		"items?limit=ten":        `"limit" must be a whole number`,
		"items?stuck=perhaps":    `"stuck" must be true or false`,
		"items?limit=1&limit=2":  `"limit" appears twice`,
		"items?colour=red":       `unknown field "colour"`,
		"item?item=caf%E9":       "UTF-8",
		"item?caf%E9=1":          "UTF-8",
		"item?item=%zz":          "malformed",
		"fence?resource=a&fence": `"fence" must be a whole number`,
	} {
		refused(t, a.get("query/"+query), http.StatusBadRequest, wire.CodeInvalid, words)
	}
	changes := ok[wire.Changes](t, a.get("query/changes?last=1&follow=true&wait_ms=30000"))
	rig.Same(t, "another reply is promised", changes.Continues, false)
}

func TestAMistakenRequestIsToldItsCauseAndChangesNothing(t *testing.T) {
	up, a := start(t)
	const add, item = "admin/work/add", `{"title":"x"}`
	for _, path := range []string{
		"sys/sweep", "sys/commit", "sys/barrier", "admin/work.add", "admin/work/*", "agent/alice",
		"event/alice/session/opened", "agent/a/b/session/open", "",
	} {
		refused(t, a.post(path, item), http.StatusNotFound, wire.CodeNotFound, "/v1/openapi.json")
	}
	for _, name := range []string{"Alice", "a.b", "*", "%3E", "a%20b", "a%0D%0APUB", "%7Bagent%7D", "_"} {
		refused(t, a.post("agent/"+name+"/session/open", "{}"), http.StatusBadRequest, wire.CodeInvalid, "agent name")
	}
	wrongMethod := a.get(add + "?title=x")
	refused(t, wrongMethod, http.StatusMethodNotAllowed, wire.CodeInvalid, "takes POST")
	rig.Same(t, "the methods", wrongMethod.Header.Get("Allow"), "POST")
	for _, kind := range []string{"", "text/plain", "application/x-www-form-urlencoded"} {
		refused(t, a.with("Content-Type: "+kind).post(add, item), http.StatusUnsupportedMediaType, wire.CodeInvalid,
			"application/json")
	}
	refused(t, a.post(add+"?key=k", item), http.StatusBadRequest, wire.CodeInvalid, "in the body")
	refused(t, a.do(http.MethodGet, "query/items", "{}"), http.StatusBadRequest, wire.CodeInvalid, "use POST")
	refused(t, a.post(add, "{'title':'x'}"), http.StatusBadRequest, wire.CodeInvalid, "not valid JSON")
	refused(t, a.post("agent/a/work/take", `{"wait_ms":9e99}`), http.StatusBadRequest, wire.CodeInvalid, "wait_ms")

	for _, header := range []string{"Origin: https://elsewhere.example", "Origin: null", "Sec-Fetch-Site: cross-site"} {
		denied(t, a.with(header).post(add, item), http.StatusForbidden, "another site")
	}
	denied(t, a.with("Host: rebound.example").get("events"), http.StatusForbidden, "--console-host")

	atLimit := item + strings.Repeat(" ", wire.MaxBodyBytes-len(item))
	refused(t, a.post(add, "%s ", atLimit), http.StatusRequestEntityTooLarge, wire.CodeTooLarge, "256KiB")
	chunked := a.request(rig.Context(t), http.MethodPost, add, "")
	chunked.Body, chunked.ContentLength = io.NopCloser(strings.NewReader(atLimit+" ")), -1
	refused(t, rig.Must(a.try(chunked))(t), http.StatusRequestEntityTooLarge, wire.CodeTooLarge, "256KiB")

	rig.Same(t, "what was done", len(up.Fleet().Facts(wire.FactWorkAdded, wire.FactSessionOpened)), 0)
	own := a.with("Origin: "+a.url, "Content-Type: Application/JSON; charset=utf-8")
	ok[wire.AddReply](t, own.post(add, "%s", atLimit))
	ok[wire.AddReply](t, own.post(add, "\uFEFF%s\r\n", item))
}

func TestAnOutageIsUnavailableAndNeverAMissingToken(t *testing.T) {
	rig.Long(t, "it restarts NATS")
	t.Parallel()
	f := rig.StartNATS(t, 1, "").Fleet(t)
	_, a := serve(f)
	f.Ready()
	token := f.Shell().OK("creds", "issue", "--http", "--agent", "alice")
	events := a.listen("?type=session")

	f.Servers[0].Kill()
	for _, caller := range []api{a, a.as(token)} {
		for range 20 {
			response := caller.post("agent/alice/session/open", "{}")
			refused(t, response, http.StatusServiceUnavailable, wire.CodeUnavailable, "")
			rig.Same(t, "when to retry", response.Header.Get("Retry-After"), "1")
		}
	}
	f.Servers[0].Start()
	rig.Until(t, "it serves again", func() bool {
		return a.as(token).post("agent/alice/session/open", `{"request_id":"once"}`).Status == http.StatusOK
	})
	rig.Same(t, "the stream goes on with", events.fact().Type, wire.FactSessionOpened)
}

func TestACopyTakesNoConnectionForHTTPUntilItIsAskedSomething(t *testing.T) {
	rig.Long(t, "it starts NATS")
	t.Parallel()
	f := rig.StartNATS(t, 1, "").Fleet(t)
	_, a := serve(f)
	f.Ready()
	connected := func() bool {
		return strings.Contains(rig.Must(rig.Get(f.Servers[0].Monitor+"/connz"))(t).Body, "muster-gateway")
	}
	a.loaded()
	rig.Same(t, "it is connected at first", connected(), false)
	ok[wire.FleetStatus](t, a.get("query/status"))
	rig.Same(t, "it is connected after a request", connected(), true)
}
