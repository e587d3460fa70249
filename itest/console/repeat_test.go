//go:build unix

package console

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// lossyFront serves a console. While lose is set, each order is carried out, and that is the answer instead.
type lossyFront struct {
	console http.Handler
	lose    atomic.Pointer[http.HandlerFunc]
}

func (l *lossyFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	lose := l.lose.Load()
	if lose == nil || r.Method != http.MethodPost {
		l.console.ServeHTTP(w, r)
		return
	}
	l.console.ServeHTTP(httptest.NewRecorder(), r)
	(*lose)(w, r)
}

func TestAnOrderWhoseAnswerIsLostIsCarriedOutOnceHoweverOftenItIsSent(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	for name, lose := range map[string]http.HandlerFunc{
		"a proxy has lost the console": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadGateway)
		},
		// A browser then sends the request again by itself.
		"the connection is cut": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, ctx := startFleet(t, ""), t.Context()
			f.agent("alice")
			f.schedule("report", yearly, wire.ItemSpec{Title: "Report"})
			rig.Must(f.Channels("").Join(ctx, "team", "alice"))(t)
			front := &lossyFront{console: f.server.Config.Handler}
			server := httptest.NewServer(front)
			t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
			b := browse(t, server.URL)
			pressTwice := func(button string) {
				front.lose.Store(&lose)
				b.activate(button)
				b.sees("No answer came")
				front.lose.Store(nil)
				b.activate(button)
				b.lacks("No answer came")
			}
			write := func(address string) {
				b.show(address)
				b.run("document.querySelector('textarea').focus()")
				b.press("hi")
			}
			mail := func() int {
				return len(rig.Must(f.Mail("").List(ctx, wire.MessagesQuery{To: "alice"}))(t).Messages)
			}

			write("#/agent/alice")
			pressTwice("Send")
			b.sees("Sent to alice")
			rig.Same(t, "messages", mail(), 1)
			write("#/agent/alice")
			b.activate("Send")
			b.until("document.querySelector('textarea').value === ''")
			rig.Same(t, "messages, once the same text is written again", mail(), 2)

			write("#/channel/team")
			pressTwice("Post")
			b.sees("Posted to #team")
			rig.Same(t, "posts", len(rig.Must(f.Channels("").Read(ctx, wire.PostsQuery{Channel: "team"}))(t).Posts), 1)

			b.show("#/schedule/report")
			b.activate("Run now")
			pressTwice("Run it now")
			b.until("!document.querySelector('dialog').open")
			rig.Same(t, "runs", len(rig.Must(f.Items(ctx, wire.ItemsRequest{}))(t).Items), 1)
		})
	}
}
