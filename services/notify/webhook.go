package notify

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// No error in this file may quote a value, since any of them may be a secret.

const (
	maxWebhooks = 32
	prefix      = "MUSTER_WEBHOOK_"
)

// Format is the form of a webhook's body.
type Format string

// The formats.
const (
	FormatStandard Format = "standard"
	FormatSlack    Format = "slack"
)

// Webhook is somewhere to send notifications.
type Webhook struct {
	Name wire.WebhookName
	URL  string
	// Format defaults to "standard", which needs a secret. The other is "slack".
	Format Format
	// Secrets each sign every notification. Each is "whsec_" and 24 to 64 bytes in base64.
	Secrets []string
}

// Check refuses webhooks that cannot work.
func Check(webhooks []Webhook) error {
	if len(webhooks) > maxWebhooks {
		return wire.Errorf(wire.CodeInvalid, "there are %d webhooks; the limit is %d", len(webhooks), maxWebhooks)
	}
	seen := map[wire.WebhookName]bool{}
	for _, w := range webhooks {
		if err := w.Name.Check(); err != nil {
			return err
		}
		problem := w.problem()
		if seen[w.Name] {
			problem = "another has the same name"
		}
		seen[w.Name] = true
		if problem != "" {
			return wire.Errorf(wire.CodeInvalid, "webhook %q: %s", w.Name, problem)
		}
	}
	return nil
}

func (w Webhook) problem() string {
	parsed, err := url.Parse(w.URL)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" ||
		strings.Contains(w.URL, " "):
		return "it needs a URL that starts with https:// or http://, and has no spaces"
	case w.Format != "" && w.Format != FormatStandard && w.Format != FormatSlack:
		return "its FORMAT must be standard or slack"
	case len(w.Secrets) == 0 && w.Format != FormatSlack:
		return `it needs a SECRET, or the FORMAT slack; make a secret with: echo "whsec_$(openssl rand -base64 32)"`
	case slices.ContainsFunc(w.Secrets, func(secret string) bool { return signingKey(secret) == nil }):
		return `its SECRET must be whsec_ and 24 to 64 bytes in base64; make one with: ` +
			`echo "whsec_$(openssl rand -base64 32)"`
	}
	return ""
}

// signingKey returns nil for a malformed secret.
func signingKey(secret string) []byte {
	encoded, ok := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !ok || err != nil || len(key) < 24 || len(key) > 64 {
		return nil
	}
	return key
}

var variable = regexp.MustCompile(`^` + prefix + `(?:(\w+)_)?(URL|SECRET|FORMAT)$`)

// Parse reads webhooks from the text of a file of variables, and then from an environment, which overrides it.
func Parse(file string, environ []string) ([]Webhook, error) {
	const expected = prefix + "<NAME>_URL, _SECRET or _FORMAT"
	found := map[wire.WebhookName]Webhook{}
	set := func(key, value string) bool {
		match := variable.FindStringSubmatch(key)
		if match == nil {
			return false
		}
		name := wire.WebhookName(strings.ToLower(match[1]))
		if name == "" {
			name = "default"
		}
		value = strings.TrimSpace(value)
		if value == "" { // As a template leaves one that is not wanted.
			return true
		}
		w := found[name]
		w.Name = name
		switch match[2] {
		case "URL":
			w.URL = value
		case "SECRET":
			w.Secrets = strings.Fields(value)
		case "FORMAT":
			w.Format = Format(strings.ToLower(value))
		}
		found[name] = w
		return true
	}
	for i, line := range strings.Split(strings.TrimPrefix(file, "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		key, value, assigns := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		if !assigns || !set(strings.TrimSpace(key), unquote(strings.TrimSpace(value))) {
			return nil, fmt.Errorf("line %d of the webhooks file must be UTF-8 text that sets %s", i+1, expected)
		}
	}
	for _, entry := range environ {
		if key, value, _ := strings.Cut(entry, "="); strings.HasPrefix(key, prefix) && !set(key, value) {
			return nil, fmt.Errorf("the variable %s is unknown; a webhook takes %s", key, expected)
		}
	}
	var webhooks []Webhook
	for _, name := range slices.Sorted(maps.Keys(found)) {
		webhooks = append(webhooks, found[name])
	}
	return webhooks, Check(webhooks)
}

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsRune(`"'`, rune(value[0])) {
		return value[1:last]
	}
	return value
}
