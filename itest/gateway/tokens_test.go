//go:build unix

package gateway

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh/access"
)

func TestATokenIsNeededWheneverTheConsoleNeedsOne(t *testing.T) {
	file := rig.WriteFile(t, filepath.Join(t.TempDir(), "token"), "0123456789abcdef\r\n")
	for name, flags := range map[string][]string{
		"authentication": {"--auth"}, "a name": {"--console-host", "muster.example"},
		"a given token": {"--console-token-file", file},
	} {
		t.Run(name, func(t *testing.T) {
			up, a := start(t, flags...)
			for _, path := range []string{"query/status", "events", "openapi.json", "no/such/route"} {
				response := a.get(path)
				denied(t, response, http.StatusUnauthorized, "needs a token")
				rig.Same(t, "the challenge", response.Header.Get("WWW-Authenticate"), "Bearer")
			}
			for _, wrong := range []string{"0123456789abcdeF", link.NewToken()} {
				denied(t, a.as(wrong).get("query/status"), http.StatusUnauthorized, "wrong")
			}
			_, token, printed := strings.Cut(up.Output(), "#token=")
			if !printed {
				token = "0123456789abcdef"
			}
			ok[wire.AddReply](t, a.with("Authorization: bearer "+strings.Fields(token)[0]).post("admin/work/add",
				`{"title":"as an operator"}`))
		})
	}
}

func TestTheConsolesTokenIsAnOperatorsThoughItLooksLikeAnIssuedOne(t *testing.T) {
	token := link.NewToken()
	_, a := start(t, "--console-token-file", rig.WriteFile(t, filepath.Join(t.TempDir(), "token"), token))
	ok[wire.AddReply](t, a.as(token).post("admin/work/add", `{"title":"as an operator"}`))
}

// revokeInUse wants a revocation to end a token's stream and its wait, and to leave another token alone.
func revokeInUse(t *testing.T, creds rig.Shell, gateways ...api) {
	file := filepath.Join(t.TempDir(), "alice.token")
	creds.OK("issue", "--http", "--agent", "alice", "--out", file)
	token, spared := rig.ReadFile(t, file), creds.OK("issue", "--http", "--agent", "alice")
	id := string(link.TokenID(strings.TrimSpace(token)))
	rig.HasLine(t, creds.OK("ls"), id, "agent alice, over HTTP", "valid")
	var streams []*events
	waits := make(chan rig.Response, len(gateways))
	for _, a := range gateways {
		a = a.as(token)
		take := a.request(t.Context(), http.MethodPost, "agent/alice/work/take",
			fmt.Sprintf(`{"session":%q,"wait_ms":30000}`, a.open("alice")))
		go func() {
			response, _ := a.try(take) // One that failed has no status.
			waits <- response
		}()
		streams = append(streams, a.listen(""))
	}

	rig.HasLine(t, creds.OK("revoke", file), id, "revoked")
	for i, a := range gateways {
		denied(t, a.as(token).get("query/status"), http.StatusUnauthorized, "revoked")
		streams[i].wantRevoked()
		denied(t, rig.Receive(t, "the wait ends", waits), http.StatusUnauthorized, "revoked")
		ok[wire.FleetStatus](t, a.as(spared).get("query/status"))
	}
	creds.OK("revoke", "--agent", "alice")
	denied(t, gateways[0].as(spared).get("query/status"), http.StatusUnauthorized, "revoked")
	creds.Fails(1, "no such", "revoke", "--viewer")
}

func TestUnderAuthATokenIsKeptWithTheKeysAndNeverInTheClear(t *testing.T) {
	up, a := start(t, "--auth")
	creds, nats := rig.NewShell(t).Args("creds", "--data", up.Data), up.Issue(t, "--operator")
	revokeInUse(t, creds, a)

	token := strings.TrimSpace(creds.OK("issue", "--http", "--operator"))
	rig.Check(t, fs.WalkDir(os.DirFS(up.Data), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.Contains(rig.Peek(filepath.Join(up.Data, path)), token) {
			t.Errorf("%s has the token", path)
		}
		return err
	}))
	remote := rig.NewShell(t).Args("--server", up.URL, "--creds", nats)
	remote.Fails(1, "with its --data", "creds", "issue", "--http", "--viewer")
	creds.OK("revoke", "\uFEFF"+strings.TrimSpace(creds.OK("issue", "--http", "--viewer"))+"\r")
	creds.OK("revoke", "--http", "--operator")
	denied(t, a.as(token).get("query/status"), http.StatusUnauthorized, "revoked")
	remote.OK("status")
}

func TestAFlagThatNamesAnotherMeshIssuesThereAndNotWithThisMachinesKeys(t *testing.T) {
	up, a := start(t)
	home := t.TempDir()
	rig.Must(access.Create(filepath.Join(home, ".muster")))(t)
	context := rig.WriteFile(t, filepath.Join(home, "other.json"), fmt.Sprintf(`{"url":%q}`, up.URL))
	for flag, value := range map[string]string{"--server": up.URL, "--context": context} {
		token := rig.NewShell(t).With("HOME="+home).OK("creds", "issue", "--http", "--viewer", flag, value)
		ok[wire.FleetStatus](t, a.as(token).get("query/status"))
	}
}

func TestUnderServeEveryCopyHonoursATokenUntilItIsRevoked(t *testing.T) {
	rig.Long(t, "it starts a cluster")
	t.Parallel()
	f := rig.StartShipped(t).Fleet(t)
	_, first := serve(f, "--replicas", "3")
	_, second := serve(f, "--replicas", "3")
	f.Ready()
	creds := f.Shell().With("HOME="+t.TempDir()).Args("creds", "--timeout", "1m")
	revokeInUse(t, creds, first.loaded(), second.loaded())

	token := creds.OK("issue", "--http", "--viewer")
	creds.Fails(77, "permission denied", "issue", "--http", "--operator",
		"--server", f.Login("viewer", f.Servers.URLs()), "--inbox-prefix", "_INBOX_default._viewer")
	for _, process := range f.Copies {
		process.Kill()
	}
	f.Copies = nil
	_, third := serve(f)
	f.Ready()
	ok[wire.FleetStatus](t, third.as(token).get("query/status"))
}

func TestATokenThatExpiresEndsItsStream(t *testing.T) {
	rig.Long(t, "it waits for an expiry")
	for name, flags := range map[string][]string{"with keys": {"--auth"}, "in the fleet": nil} {
		t.Run(name, func(t *testing.T) {
			up, a := start(t, flags...)
			a = a.as(rig.NewShell(t).OK("creds", "issue", "--http", "--viewer", "--expires", "10s",
				"--data", up.Data, "--server", up.URL))
			a.listen("").wantRevoked()
			denied(t, a.get("query/status"), http.StatusUnauthorized, "expired")
		})
	}
}

func TestARestoreBringsNoTokenBack(t *testing.T) {
	rig.Long(t, "it restores a fleet")
	up, a := start(t)
	shell, backup := up.Fleet().Shell().With("HOME="+t.TempDir()), filepath.Join(t.TempDir(), "backup")
	token := shell.OK("creds", "issue", "--http", "--viewer")
	denied(t, a.as(token).post("admin/work/add", "{}"), http.StatusForbidden, "an operator's token")
	shell.OK("backup", backup)
	shell.OK("creds", "revoke", strings.TrimSpace(token))
	up.Stop()
	rig.NewShell(t).OK("restore", backup, "--data", up.Data, "--force", "--save", backup+".old")
	up.Start()
	rig.AwaitHTTP(t, a.url+"/v1/query/status", http.StatusOK)
	denied(t, a.as(token).get("query/status"), http.StatusUnauthorized, "revoked")
}

func TestTokensBeyondOneReplyAreAllListedAndAllRevoked(t *testing.T) {
	rig.Long(t, "it issues a thousand tokens")
	t.Parallel()
	f := rig.Start(t)
	user := wire.TokenUser{Kind: wire.UserAgent, Agent: "ci"}
	var issued, listed []wire.TokenID
	for range wire.MaxListLimit + 1 {
		_, token, err := f.IssueToken(f.Ctx, wire.Order{}, user, 0)
		rig.Check(t, err)
		issued = append(issued, token.ID)
	}
	f.FailOver(wire.ServiceLeases)
	for page, err := range muster.Pages(func(page wire.Page) (wire.Tokens, wire.Page, error) {
		reply, err := f.Tokens(f.Ctx, wire.TokensRequest{Page: page})
		return reply, reply.NextPage, err
	}) {
		rig.Check(t, err)
		for _, token := range page.Tokens {
			listed = append(listed, token.ID)
		}
	}
	rig.Same(t, "the tokens", listed, slices.Sorted(slices.Values(issued)))

	revoked := rig.Must(f.RevokeTokens(f.Ctx, wire.RevokeTokensRequest{User: &user}))(t)
	rig.Same(t, "how many it names and omits", [2]int{len(revoked.Tokens), revoked.Omitted}, [2]int{1000, 1})
	rig.Same(t, "how many are left", len(rig.Must(f.Tokens(f.Ctx, wire.TokensRequest{}))(t).Tokens), 0)
}
