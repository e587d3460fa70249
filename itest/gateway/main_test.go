//go:build unix

package gateway

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) { rig.Main(m) }

// api is a caller of one HTTP address.
type api struct {
	t      testing.TB
	url    string
	client *http.Client
	// headers are each "Name: value".
	headers []string
}

func newAPI(t testing.TB, addr string) api {
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return api{t: t, url: "http://" + addr, client: &http.Client{Transport: transport}}
}

// start runs `muster up` with sessions that need no beats.
func start(t *testing.T, flags ...string) (*rig.Up, api) {
	t.Helper()
	t.Parallel()
	addr := rig.FreeAddr(t)
	up := rig.StartUp(t, append(flags, "--http", addr, "--interval", "1h")...)
	up.Await("Console:")
	return up, newAPI(t, addr)
}

// serve starts one more copy with an HTTP address, and does not wait for it.
func serve(f *rig.Fleet, flags ...string) (*rig.Process, api) {
	addr := rig.FreeAddr(f.T)
	return f.Serve(append(flags, "--http", addr, "--interval", "1h")...), newAPI(f.T, addr)
}

// loaded waits until the copy has read the ledger, and so knows the tokens. A standby says that it is up before that.
func (a api) loaded() api {
	a.t.Helper()
	rig.AwaitHTTP(a.t, a.url+"/readyz", http.StatusOK)
	return a
}

func (a api) with(headers ...string) api {
	a.headers = append(a.headers[:len(a.headers):len(a.headers)], headers...)
	return a
}

func (a api) as(token string) api { return a.with("Authorization: Bearer " + strings.TrimSpace(token)) }

func (a api) request(ctx context.Context, method, path, body string) *http.Request {
	r := rig.Must(http.NewRequestWithContext(ctx, method, a.url+"/v1/"+path, strings.NewReader(body)))(a.t)
	if method == http.MethodPost {
		r.Header.Set("Content-Type", "application/json")
	}
	for _, header := range a.headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	r.Host = r.Header.Get("Host")
	return r
}

func (a api) try(r *http.Request) (rig.Response, error) {
	response, err := a.client.Do(r)
	if err != nil {
		return rig.Response{}, err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	body, err := io.ReadAll(response.Body)
	return rig.Response{Status: response.StatusCode, Header: response.Header, Body: string(body)}, err
}

func (a api) do(method, path, body string) rig.Response {
	a.t.Helper()
	return rig.Must(a.try(a.request(rig.Context(a.t), method, path, body)))(a.t)
}

func (a api) get(path string) rig.Response {
	a.t.Helper()
	return a.do(http.MethodGet, path, "")
}

func (a api) post(path, format string, args ...any) rig.Response {
	a.t.Helper()
	return a.do(http.MethodPost, path, fmt.Sprintf(format, args...))
}

// open returns the id of a new session.
func (a api) open(agent string) wire.SessionID {
	a.t.Helper()
	return ok[wire.SessionReply](a.t, a.post("agent/"+agent+"/session/open", "{}")).Session.ID
}

func ok[Reply any](t testing.TB, response rig.Response) Reply {
	t.Helper()
	if response.Status != http.StatusOK || response.Header.Get("Content-Type") != "application/json" {
		t.Fatalf("want a reply, got %+v", response)
	}
	return rig.Decode[Reply](t, response.Body)
}

// refused wants a refusal in the protocol's form, whose message has those words.
func refused(t testing.TB, response rig.Response, status int, code wire.Code, words string) wire.Error {
	t.Helper()
	var refusal wire.Refusal
	if wire.Unmarshal([]byte(response.Body), &refusal) != nil || refusal.Error == nil || response.Status != status ||
		refusal.Error.Code != code || !strings.Contains(refusal.Error.Message, words) {
		t.Fatalf("want %d, %s and %q, got %d: %s", status, code, words, response.Status, response.Body)
	}
	return *refusal.Error
}

func denied(t testing.TB, response rig.Response, status int, words string) {
	t.Helper()
	rig.Same(t, "denied", refused(t, response, status, wire.CodeConflict, words).Denied, true)
}
