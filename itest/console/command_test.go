//go:build unix

package console

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

var announcement = regexp.MustCompile(`Console: +(http://[^/]+/)(?:#token=(\S+))?.*\n`)

// announced waits for a process to print its console's address and token.
func announced(t *testing.T, process *rig.Process) (url, token string) {
	t.Helper()
	rig.Eventually(t, "the console is announced", func() error {
		found := announcement.FindStringSubmatch(process.Output())
		if found == nil {
			return errors.New("it is not")
		}
		url, token = found[1], found[2]
		return nil
	})
	return url, token
}

func TestUpAsksForATokenUnlessAnyoneThereIsAnOperatorAnyway(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "token")
	rig.Check(t, os.WriteFile(file, []byte("\uFEFF"+token+"\r\n\r\n"), 0o600))
	for name, c := range map[string]struct {
		flags          []string
		locked, prints bool
	}{
		"plain":          {},
		"authentication": {[]string{"--auth"}, true, true},
		"behind a proxy": {[]string{"--console-host", "muster.example.com"}, true, true},
		"given a token":  {[]string{"--console-token-file", file}, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			up := rig.StartUp(t, append(c.flags, "--http", "127.0.0.1:0")...)
			url, secret := announced(t, up.Process)
			if !c.prints {
				secret = token
			}
			if got := request(t, url+"api/agent?name=alice", ""); (got.status == http.StatusUnauthorized) != c.locked {
				t.Errorf("with no token: %v", got)
			}
			if got := request(t, url+"healthz", "", "Host: probe.internal"); got.status != http.StatusOK {
				t.Errorf("/healthz: %v", got)
			}
			bearer := "Authorization: Bearer " + secret
			request(t, url+"api/send", `{"to":"alice","text":"for your eyes"}`, bearer)
			if got := request(t, url+"api/agent?name=alice", "", bearer); !strings.Contains(got.body, "for your eyes") {
				t.Errorf("with the token: %v", got)
			}
			up.Signal(syscall.SIGTERM)
			if up.Exit() != 0 {
				t.Error("it did not stop cleanly")
			}
			if count := strings.Count(up.Output(), secret); count > 1 || (count == 1) != c.prints {
				t.Errorf("the token was printed %d times", count)
			}
		})
	}
}

func TestABadTokenOrNameIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "token")
	rig.Check(t, os.WriteFile(file, []byte("hunter2\n"), 0o600))
	for want, flags := range map[string][]string{
		"16 to 512":         {"--console-token-file", file},
		"no such file":      {"--console-token-file", file + "s"},
		"no scheme or path": {"--console-host", "https://muster.example.com/"},
	} {
		if up := rig.StartUp(t, flags...); up.Exit() == 0 || !strings.Contains(up.Output(), want) ||
			strings.Contains(up.Output(), "hunter2") {
			t.Errorf("%v: %s", flags, up.Output())
		}
	}
}

func TestAnItemHeldAfterARestoreNeedsAPerson(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	old, backup, data := rig.StartUp(t), filepath.Join(t.TempDir(), "backup"), t.TempDir()
	client := rig.Connect(t, old.URL)
	rig.Must(client.AddItem(t.Context(), wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: "Pay the invoice"}}))(t)
	for _, args := range [][]string{{"backup", backup, "--server", old.URL}, {"restore", backup, "--data", data}} {
		if command := rig.Muster(t, args...); command.Exit() != 0 {
			t.Fatalf("%v failed", args)
		}
	}
	url, _ := announced(t, rig.StartUp(t, "--data", data, "--http", "127.0.0.1:0").Process)
	b := browse(t, url)
	b.sees("Held after a restore", "Pay the invoice")
	b.activate("Let go on")
	b.confirm("it was not paid")
	b.lacks("Held after a restore")
}
