package start

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/console"
	"github.com/muster/muster/services/mesh"
)

const consoleTokenVariable = "MUSTER_CONSOLE_TOKEN"

// consoleToken is what passes unchanged through an address and a header. It allows base64 and hex.
var consoleToken = regexp.MustCompile(`^[A-Za-z0-9._~+/=-]{16,512}$`)

// consoleHosting is the part of `up` and `serve` that the console and the gateway share.
type consoleHosting struct {
	hosts []string
	// fileToken is the one from --console-token-file.
	fileToken string
	// announce prints the address, once the mesh is ready and so knows whether it has authentication.
	announce func(io.Writer)
}

func consoleFlags(cmd *cobra.Command) *consoleHosting {
	c := &consoleHosting{announce: func(io.Writer) {}}
	cmd.Flags().Func("console-host",
		"`NAME[:PORT]` by which callers reach the console and /v1/, as behind a proxy; may be repeated",
		func(host string) error {
			if parsed, err := url.Parse("//" + host); err != nil || parsed.Host != host || parsed.Hostname() == "" ||
				strings.ContainsAny(host, "*,") {
				return errors.New("give one name with no scheme or path, such as muster.example.com")
			}
			c.hosts = append(c.hosts, host)
			return nil
		})
	cmd.Flags().Func("console-token-file", "`file` with the console's token (default $"+consoleTokenVariable+
		", or a random one if one is needed)", func(path string) error {
		content, err := os.ReadFile(path)
		if err == nil {
			c.fileToken, err = parseConsoleToken(string(content))
		}
		return err
	})
	return c
}

// parseConsoleToken never quotes its text, which is a secret.
func parseConsoleToken(text string) (string, error) {
	token := strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if !consoleToken.MatchString(token) {
		return "", wire.Errorf(wire.CodeInvalid,
			"a token is one line of 16 to 512 letters, digits and ._~+/=- in UTF-8; make one with: "+
				"openssl rand -hex 24")
	}
	return token, nil
}

// mount serves the console at / of routes, which listen at addr, and the gateway at /v1/.
func (c *consoleHosting) mount(
	routes *http.ServeMux, hosted *mesh.Mesh, config mesh.Config, addr net.Addr,
) (stop func(), err error) {
	given := c.fileToken
	if text := os.Getenv(consoleTokenVariable); given == "" && text != "" {
		given, err = parseConsoleToken(text)
		if err != nil {
			return nil, fmt.Errorf("$%s: %w", consoleTokenVariable, err)
		}
	}
	host, port, err := net.SplitHostPort(addr.String())
	if err != nil {
		return nil, err
	}
	exposed := !net.ParseIP(host).IsLoopback() || len(c.hosts) > 0
	guard := mesh.HTTPGuard{
		Hosts: c.hosts, Token: cmp.Or(given, rand.Text()),
		Locked: func() bool { return exposed || given != "" || hosted.Guarded() },
	}
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	c.announce = func(out io.Writer) {
		address := "http://" + net.JoinHostPort(host, port) + "/"
		if given != "" {
			address += " (it asks for the token that you gave)"
		} else if guard.Locked() {
			address += "#token=" + guard.Token
		}
		fmt.Fprintf(out, "Console:       %s\n", address)
	}
	api, closeAPI, err := hosted.Gateway(guard)
	if err != nil {
		return nil, err
	}
	commands := firstCommands{hosted, config}
	pages := console.New(console.Config{
		Connect: hosted.Client, Guard: guard, Loaded: hosted.Loaded,
		Join: commands.join, Issue: commands.issue(), Operator: commands.operator,
	})
	routes.Handle("/v1/", api)
	routes.Handle("/", pages)
	return func() { closeAPI(); pages.Close() }, nil
}
