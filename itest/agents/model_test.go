//go:build linux

package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/itest/rig"
)

// Each answer reports this usage.
const tokensIn, tokensOut = 100, 10

// model stands in for a provider. The test takes each request in turn, and says what the model answers.
type model struct {
	t        *testing.T
	url      string
	requests chan *request
}

// dialect is one provider's API, and the tools that its program offers.
type dialect interface {
	// read returns what a request shows the model. An aside, such as for a title, is answered unasked.
	read(body []byte) (shown []passage, aside bool)
	say(text string) string
	write(path, content string) string
	shell(command string) string
	muster(tool, arguments string) string
	delegate(task string) string
}

// passage is a text that a model is shown. The role of a tool's result is "tool".
type passage struct{ role, text string }

// request waits for the test to answer it.
type request struct {
	t       *testing.T
	dialect dialect
	shown   []passage
	answer  chan http.HandlerFunc
	// dropped is closed if the program stops waiting.
	dropped <-chan struct{}
}

func newModel(t *testing.T) *model {
	m := &model{t: t, requests: make(chan *request, 64)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/messages", m.serve(anthropic{}))
	routes.HandleFunc("POST /v1/responses", m.serve(openAI{}))
	server := httptest.NewServer(routes)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	m.url = server.URL
	return m
}

func (m *model) serve(d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, in *http.Request) {
		body, _ := io.ReadAll(in.Body) // A part shows nothing, and is an aside.
		shown, aside := d.read(body)
		if aside {
			stream(d.say(`{"title":"Test"}`))(w, in)
			return
		}
		r := &request{m.t, d, shown, make(chan http.HandlerFunc, 1), in.Context().Done()}
		m.requests <- r
		select {
		case answer := <-r.answer:
			answer(w, in)
		case <-r.dropped:
		}
	}
}

func stream(events string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, events) // The program may have been stopped.
	}
}

// asked waits for a request, in which all of the parts are news.
func (m *model) asked(parts ...string) *request {
	m.t.Helper()
	r := rig.Receive(m.t, fmt.Sprintf("the model is asked, about %q", parts), m.requests)
	rig.Says(m.t, r.news(), parts...)
	return r
}

// news returns what has been added since the model last spoke.
func (r *request) news() string {
	var out strings.Builder
	for _, p := range r.shown {
		if p.role == "assistant" {
			out.Reset()
		} else {
			fmt.Fprintf(&out, "[%s] %s\n", p.role, p.text)
		}
	}
	return out.String()
}

// roles returns that of each passage that has the text.
func (r *request) roles(text string) (roles []string) {
	for _, p := range r.shown {
		if strings.Contains(p.text, text) {
			roles = append(roles, p.role)
		}
	}
	return roles
}

// say ends the turn. The other answers call a tool.
func (r *request) say(text string)            { r.answer <- stream(r.dialect.say(text)) }
func (r *request) write(path, content string) { r.answer <- stream(r.dialect.write(path, content)) }
func (r *request) shell(command string)       { r.answer <- stream(r.dialect.shell(command)) }
func (r *request) muster(tool, arguments string) {
	r.answer <- stream(r.dialect.muster(tool, arguments))
}

// delegate starts a subagent, which runs beside its parent.
func (r *request) delegate(task string) { r.answer <- stream(r.dialect.delegate(task)) }

// parentAndChild waits for the request of each, after a delegation.
func (m *model) parentAndChild() (parent, child *request) {
	m.t.Helper()
	parent, child = m.asked(), m.asked()
	if !strings.Contains(parent.news(), "[tool]") {
		return child, parent
	}
	return parent, child
}

var serial atomic.Int64

func newID(prefix string) string { return fmt.Sprint(prefix, serial.Add(1)) }

func quote(text string) string {
	quoted, _ := json.Marshal(text) // Any string can be.
	return string(quoted)
}

// event is one of a stream. Its fields follow its type.
func event(kind, fields string, args ...any) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fmt.Sprintf(fields, args...))
}

// content is a text, or a list of blocks, in either API.
type content []block

type block struct {
	Type    string
	Text    string
	Content content
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) passages(role string) (all []passage) {
	for _, b := range c {
		if b.Type == "tool_result" {
			all = append(all, b.Content.passages("tool")...)
		} else {
			all = append(all, passage{role, b.Text})
		}
	}
	return all
}

// showsAsData fails unless the model has been shown the text, and only in a role that does not outrank its user.
func (r *request) showsAsData(text string) {
	r.t.Helper()
	roles, outranks := r.roles(text), func(role string) bool { return role != "tool" && role != "user" }
	if len(roles) == 0 || slices.ContainsFunc(roles, outranks) {
		r.t.Fatalf("%q was shown in the roles %q", text, roles)
	}
}
