//go:build unix

package console

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/console"
	"github.com/muster/muster/services/mesh"
)

func TestMain(m *testing.M) {
	rig.Main(m)
	if browser.stop != nil {
		browser.stop()
	}
}

// fleet is a mesh and its console.
type fleet struct {
	*rig.Fleet
	server *httptest.Server
	// clients counts those that the console has made, and latest is the last of them.
	clients atomic.Int32
	latest  atomic.Pointer[func() bool]
}

// startFleet makes the console ask for the token, unless that is empty.
func startFleet(t testing.TB, token string, options ...mustertest.Option) *fleet {
	f := &fleet{Fleet: rig.Start(t, options...)}
	handler := console.New(console.Config{
		Guard: mesh.HTTPGuard{
			Token: token, Locked: func() bool { return token != "" }, Hosts: []string{"Muster.example.com"},
		},
		Join: func() string { return "muster run --agent alice -- sleep 1000" },
		Connect: func(ctx context.Context) (*muster.Client, error) {
			conn := f.Mesh.Conn(t)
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
	return rig.Must(f.Open(f.T.Context(), config))(f.T)
}

func (f *fleet) agent(name wire.Agent) *muster.Session {
	return f.open(muster.SessionConfig{Agent: name})
}

func (f *fleet) add(spec wire.ItemSpec) wire.Item {
	return rig.Must(f.AddItem(f.T.Context(), wire.AdminAddRequest{ItemSpec: spec}))(f.T).Item
}

// take adds an item, and has the session start on it.
func (f *fleet) take(session *muster.Session, spec wire.ItemSpec) *muster.Attempt {
	spec.Assignee = session.Agent()
	f.add(spec)
	return rig.Must(session.Take(f.T.Context(), spec.Queue))(f.T)
}

func (f *fleet) item(id wire.ItemID) wire.ItemDetail {
	return rig.Must(f.Item(f.T.Context(), wire.ItemRef(id)))(f.T)
}

type response struct {
	status int
	header http.Header
	body   string
}

// request takes headers as "Name: value". One with a body is a POST of JSON.
func request(t testing.TB, url, body string, headers ...string) response {
	t.Helper()
	r := rig.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, strings.NewReader(body)))(t)
	if body != "" {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
		if name == "Host" {
			r.Host = value
		}
	}
	answer, err := http.DefaultClient.Do(r)
	rig.Check(t, err)
	defer answer.Body.Close() //nolint:errcheck // It has been read.
	return response{answer.StatusCode, answer.Header, string(rig.Must(io.ReadAll(answer.Body))(t))}
}

func (f *fleet) api(path, body string, headers ...string) response {
	f.T.Helper()
	return request(f.T, f.server.URL+"/api/"+path, body, headers...)
}
