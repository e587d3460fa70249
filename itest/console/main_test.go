//go:build unix

package console

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/console"
)

func TestMain(m *testing.M) {
	_ = os.Unsetenv("MUSTER_CONSOLE_TOKEN")
	rig.Main(m)
}

func long(t *testing.T) {
	t.Helper()
	if os.Getenv("MUSTER_LONG") == "" {
		t.Skip("this takes long; set MUSTER_LONG=1")
	}
}

// must stops the tests if a step of setting a scene fails.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fleet is a mesh and its console.
type fleet struct {
	*muster.Client
	t      testing.TB
	mesh   *mustertest.Mesh
	server *httptest.Server
	// clients counts those that the console has made, and latest is the last of them.
	clients atomic.Int32
	latest  atomic.Pointer[func() bool]
}

// startFleet makes the console ask for the token, unless that is empty.
func startFleet(t testing.TB, token string, options ...mustertest.Option) *fleet {
	f := &fleet{t: t, mesh: mustertest.Start(t, options...)}
	f.Client = f.mesh.Client(t)
	handler := console.New(console.Config{
		Token: token, Locked: func() bool { return token != "" }, Hosts: []string{"Muster.example.com"},
		Join: func() string { return "muster run --agent alice -- sleep 1000" },
		Connect: func(ctx context.Context) (*muster.Client, error) {
			conn := f.mesh.Conn(t)
			f.latest.Store(new(conn.IsClosed))
			f.clients.Add(1)
			return muster.Connect(ctx, muster.Config{Conn: conn, Fleet: wire.DefaultFleet})
		},
	})
	f.server = httptest.NewServer(handler)
	t.Cleanup(func() { f.server.CloseClientConnections(); f.server.Close(); handler.Close() })
	return f
}

func (f *fleet) open(config muster.SessionConfig) *muster.Session {
	config.Interval, config.Lifetime = time.Hour, 48*time.Hour
	return must(f.Open(f.t.Context(), config))
}

func (f *fleet) agent(name wire.Agent) *muster.Session {
	return f.open(muster.SessionConfig{Agent: name})
}

func (f *fleet) add(spec wire.ItemSpec) wire.Item {
	return must(f.AddItem(f.t.Context(), wire.AdminAddRequest{ItemSpec: spec})).Item
}

// take adds an item, and has the session start on it.
func (f *fleet) take(session *muster.Session, spec wire.ItemSpec) *muster.Attempt {
	spec.Assignee = session.Agent()
	f.add(spec)
	return must(session.Take(f.t.Context(), spec.Queue))
}

func (f *fleet) item(id wire.ItemID) wire.ItemDetail {
	return must(f.Item(f.t.Context(), wire.ItemRef(id)))
}

type response struct {
	status int
	header http.Header
	body   string
}

// request takes headers as "Name: value". One with a body is a POST of JSON.
func request(t testing.TB, url, body string, headers ...string) response {
	t.Helper()
	r := must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, strings.NewReader(body)))
	if body != "" {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Set(name, value); name == "Host" {
			r.Host = value
		}
	}
	answer, err := http.DefaultClient.Do(r)
	check(t, err)
	defer answer.Body.Close() //nolint:errcheck // It has been read.
	return response{answer.StatusCode, answer.Header, string(must(io.ReadAll(answer.Body)))}
}

func (f *fleet) api(path, body string, headers ...string) response {
	f.t.Helper()
	return request(f.t, f.server.URL+"/api/"+path, body, headers...)
}
