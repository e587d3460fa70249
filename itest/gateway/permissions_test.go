//go:build unix

package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/pkg/wire/link"
)

// users has the flags of each column of the table.
var users = map[string][]string{
	"worker": {"--agent", "worker"}, "viewer": {"--viewer"}, "operator": {"--operator"}, "service": {"--service"},
}

// allowed names the users that may call each family of endpoints, and for an agent's, as whom.
var allowed = map[string]string{
	"query": "worker viewer operator service", "admin": "operator service",
	"agent worker": "worker operator service", "agent other": "operator service",
}

// The outcomes that are not a refusal by the mesh, which is its status and body.
const answered, notAllowed = "answered", "not allowed"

// transport returns the outcome of an empty request.
type transport func(e endpoints.Entry, agent wire.Agent) string

func overNATS(t *testing.T, url string, options ...nats.Option) transport {
	conn := rig.Dial(t, url, options...)
	exchange := link.NewExchange(conn)
	conn.SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if denial := link.Denied(err); denial != nil {
			exchange.Deny(denial)
		}
	})
	return func(e endpoints.Entry, agent wire.Agent) string {
		request := link.Request{Subject: e.Name.Subject(wire.DefaultFleet, agent), Timeout: rig.Patience}
		msg, err := exchange.Ask(t.Context(), request)
		if err != nil {
			rig.Is(t, err, nats.ErrPermissionViolation)
			return notAllowed
		}
		if status := msg.Header.Get(micro.ErrorCodeHeader); status != "" {
			return status + " " + string(msg.Data)
		}
		return answered
	}
}

// overHTTP makes each path from the subject, as a user would.
func overHTTP(a api, method string) transport {
	return func(e endpoints.Entry, agent wire.Agent) string {
		path := strings.TrimPrefix(e.Name.Subject(wire.DefaultFleet, agent), "muster.default.")
		verb := http.MethodPost
		if strings.HasPrefix(path, "query.") {
			verb = method
		}
		switch response := a.do(verb, strings.ReplaceAll(path, ".", "/"), ""); {
		case response.Status == http.StatusOK:
			return answered
		case response.Status == http.StatusForbidden && strings.Contains(response.Body, `"denied":true`):
			return notAllowed
		default:
			return strconv.Itoa(response.Status) + " " + strings.TrimSpace(response.Body)
		}
	}
}

// differences returns where the transports disagree with each other, or with the table.
func differences(user string, transports ...transport) (wrong []string, asked int) {
	for _, e := range endpoints.All() {
		family, _, _ := strings.Cut(string(e.Name), ".")
		for row, who := range allowed {
			rowFamily, agent, _ := strings.Cut(row, " ")
			if rowFamily != family {
				continue
			}
			var outcomes []string
			for _, ask := range transports {
				outcomes = append(outcomes, ask(e, wire.Agent(agent)))
			}
			asked++
			may := slices.Contains(strings.Fields(who), user)
			if (outcomes[0] != notAllowed) != may || len(slices.Compact(slices.Clone(outcomes))) > 1 {
				wrong = append(wrong, fmt.Sprintf("%s at %s %s: %q", user, e.Name, agent, outcomes))
			}
		}
	}
	return wrong, asked
}

func TestEveryPermissionIsTheSameOverBothTransports(t *testing.T) {
	rig.Long(t, "it asks every endpoint as every user, also on a cluster")
	check := func(t *testing.T, dial func(user string) transport, login func(user string) api) {
		for user := range users {
			a := login(user)
			wrong, asked := differences(user, dial(user), overHTTP(a, http.MethodPost), overHTTP(a, http.MethodGet))
			if len(wrong) > 0 || asked < 150 {
				t.Errorf("of %d requests:\n%s", asked, strings.Join(wrong, "\n"))
			}
		}
		wrong, _ := differences("viewer", dial("viewer"), overHTTP(login("worker"), http.MethodPost))
		if len(wrong) < 30 {
			t.Errorf("a viewer with an agent's token differs in only %q", wrong)
		}
	}
	t.Run("up --auth", func(t *testing.T) {
		up, a := start(t, "--auth")
		check(t, func(user string) transport {
			return overNATS(t, up.URL, rig.Must(link.Access{}.Options(up.URL, up.Issue(t, users[user]...)))(t)...)
		}, func(user string) api {
			return a.as(rig.ReadFile(t, up.Issue(t, slices.Concat(users[user], []string{"--http"})...)))
		})
	})
	t.Run("the shipped cluster", func(t *testing.T) {
		t.Parallel()
		servers := rig.StartShipped(t)
		f := servers.Fleet(t)
		_, a := serve(f, "--replicas", "3")
		f.Ready()
		check(t, func(user string) transport {
			inbox := "_INBOX_default._" + user
			if user == "worker" {
				inbox = "_INBOX_default.worker"
			}
			return overNATS(t, servers.As(user), nats.CustomInboxPrefix(inbox))
		}, func(user string) api {
			return a.as(rig.NewShell(t).Args("creds", "issue", "--http", "--server", f.URL).OK(users[user]...))
		})
	})
}
