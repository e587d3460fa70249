package notify

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// No error in this file may quote a value, since any of them may be a secret.

const maxWebhooks = 32

// Format is the form of a webhook's body.
type Format string

// The formats.
const (
	FormatStandard  Format = "standard"
	FormatSlack     Format = "slack"
	FormatTeams     Format = "teams"
	FormatPagerDuty Format = "pagerduty"
)

// setting is the end of the name of a webhook's variable.
type setting string

const (
	settingURL        setting = "URL"
	settingSecret     setting = "SECRET"
	settingFormat     setting = "FORMAT"
	settingRoutingKey setting = "ROUTING_KEY"
)

// Webhook is somewhere to send notifications.
type Webhook struct {
	Name wire.WebhookName
	URL  string
	// Format defaults to "standard", which needs a secret. The others are "slack", "teams" and "pagerduty".
	Format Format
	// Secrets each sign every notification. Each is "whsec_" and 24 to 64 bytes in base64.
	Secrets []string
	// RoutingKey is the integration key that "pagerduty" needs. It is as secret as the URL.
	RoutingKey string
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
		_, problem := w.problem()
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

var routingKey = regexp.MustCompile(`^[A-Za-z0-9]{32}$`)

// problem returns the setting that is wrong or missing and what to do about it, or nothing.
func (w Webhook) problem() (setting, string) {
	const makeSecret = `echo "whsec_$(openssl rand -base64 32)"`
	parsed, err := url.Parse(w.URL)
	format := cmp.Or(w.Format, FormatStandard)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" ||
		strings.Contains(w.URL, " "):
		return settingURL, "it needs a URL that starts with https:// or http://, and has no spaces"
	case !slices.Contains([]Format{FormatStandard, FormatSlack, FormatTeams, FormatPagerDuty}, format):
		return settingFormat, "its FORMAT must be standard, slack, teams or pagerduty"
	case format != FormatPagerDuty && w.RoutingKey != "":
		return settingRoutingKey, "a ROUTING_KEY needs the FORMAT pagerduty"
	case format == FormatPagerDuty && !routingKey.MatchString(w.RoutingKey):
		return settingRoutingKey,
			"it needs a ROUTING_KEY: the 32 letters and digits of an Events API v2 integration key"
	case format == FormatStandard && len(w.Secrets) == 0:
		return settingSecret, cmp.Or(w.misfit(),
			"it needs a SECRET, or the FORMAT slack, teams or pagerduty; make a secret with: "+makeSecret)
	case slices.ContainsFunc(w.Secrets, func(secret string) bool { return signingKey(secret) == nil }):
		return settingSecret, "its SECRET must be whsec_ and 24 to 64 bytes in base64; make one with: " + makeSecret
	}
	return "", ""
}

// misfit says so if the URL is of a service that does not take the webhook's format. That is only a
// warning, since a workflow of one's own may read any body.
func (w Webhook) misfit() string {
	parsed, err := url.Parse(w.URL)
	if err != nil {
		return ""
	}
	host := "." + strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	within := func(domains ...string) bool {
		return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
	}
	switch {
	case w.Format != FormatTeams && within("api.powerplatform.com", "logic.azure.com", "webhook.office.com"):
		return "its URL looks like one of Microsoft Teams, which accepts this format and shows nothing; " +
			"set its FORMAT to teams"
	case w.Format != FormatPagerDuty && within("events.pagerduty.com", "events.eu.pagerduty.com"):
		return "its URL is PagerDuty's, whose Events API does not take this format; " +
			"set its FORMAT to pagerduty, and give it a ROUTING_KEY"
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
