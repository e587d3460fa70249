package notify

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// No error in this file may quote a line or a value, since any of them may be a secret.

const (
	prefix   = "MUSTER_WEBHOOK_"
	expected = prefix + "<NAME>_URL, _SECRET, _FORMAT or _ROUTING_KEY"
)

var variable = regexp.MustCompile(`^` + prefix + `(?:(\w+)_)?(URL|SECRET|FORMAT|ROUTING_KEY)$`)

// assignment is a value, and where it was set.
type assignment struct{ value, place string }

// assignments has the last of each setting of each webhook.
type assignments map[wire.WebhookName]map[setting]assignment

// Parse reads webhooks from the text of a file of variables, and then from an environment, which overrides it.
func Parse(file string, environ []string) ([]Webhook, error) {
	found := assignments{}
	if err := found.readFile(file); err != nil {
		return nil, err
	}
	for _, entry := range environ {
		key, value, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(key, prefix) && !found.set(key, value, "the variable "+key) {
			return nil, fmt.Errorf("the variable %s is unknown; a webhook takes %s", key, expected)
		}
	}
	var webhooks []Webhook
	for _, name := range slices.Sorted(maps.Keys(found)) {
		w, err := newWebhook(name, found[name])
		if err != nil {
			return nil, err
		}
		webhooks = append(webhooks, w)
	}
	return webhooks, Check(webhooks)
}

func (a assignments) readFile(file string) error {
	if strings.ContainsRune(file, 0) && !strings.Contains(file, prefix) {
		return errors.New("line 1 of the webhooks file has zero bytes, as in UTF-16; save the file as UTF-8")
	}
	if !strings.Contains(strings.TrimSpace(file), "\n") { // Then any carriage returns are its line ends.
		file = strings.ReplaceAll(file, "\r", "\n")
	}
	for i, line := range strings.Split(file, "\n") {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		place := fmt.Sprintf("line %d of the webhooks file", i+1)
		if strings.Contains(line, "\r"+prefix) || strings.Contains(line, "\rexport ") {
			return fmt.Errorf("%s %s", place, strayReturn)
		}
		if line == "" || line[0] == '#' {
			continue
		}
		key, value, assigns := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		key = strings.TrimSpace(key)
		if !assigns || !a.set(key, unquote(strings.TrimSpace(value)), place) {
			return fmt.Errorf("%s %s", place, keySlip(key))
		}
	}
	return nil
}

// set reports false for a variable that is no webhook's.
func (a assignments) set(key, value, place string) bool {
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
	if a[name] == nil {
		a[name] = map[setting]assignment{}
	}
	a[name][setting(match[2])] = assignment{value: value, place: place}
	return true
}

// newWebhook blames the setting that is wrong, or for one that is missing another of the same webhook.
func newWebhook(name wire.WebhookName, given map[setting]assignment) (Webhook, error) {
	w := Webhook{
		Name: name, URL: given[settingURL].value, Format: Format(strings.ToLower(given[settingFormat].value)),
		Secrets:    slices.Collect(strings.FieldsSeq(given[settingSecret].value)),
		RoutingKey: given[settingRoutingKey].value,
	}
	other := cmp.Or(given[settingFormat], given[settingURL], given[settingSecret], given[settingRoutingKey])
	if err := name.Check(); err != nil {
		return w, fmt.Errorf("%s: %w", other.place, err)
	}
	which, problem := w.problem()
	blamed, isSet := given[which]
	switch slip := valueSlip(blamed.value); {
	case problem == "":
		return w, nil
	case slip != "":
		return w, wire.Errorf(wire.CodeInvalid, "%s %s", blamed.place, slip)
	case !isSet:
		blamed = other
	}
	return w, wire.Errorf(wire.CodeInvalid, "%s: webhook %q: %s", blamed.place, name, problem)
}

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsRune(`"'`, rune(value[0])) {
		return value[1:last]
	}
	return value
}
