package text

import (
	"strings"
	"testing"
)

func TestRedactHidesSecretsAndNothingElse(t *testing.T) {
	for given, want := range map[string]string{
		"curl|--token|hunter2|x":                        "curl|--token|xxxxx|x",
		"env|OPENAI_API_KEY=hunter2|a":                  "env|OPENAI_API_KEY=xxxxx|a",
		"env|AWS_SECRET_ACCESS_KEY=hunter2":             "env|AWS_SECRET_ACCESS_KEY=xxxxx",
		"psql|postgres://me:hunter2@db/x":               "psql|postgres://xxxxx@db/x",
		"curl|-H|Authorization: Bearer hunter2":         "curl|-H|Authorization: xxxxx",
		"curl|https://a/b?access_token=hunter2&c=d":     "curl|https://a/b?access_token=xxxxx&c=d",
		"sh|-c|deploy --password hunter2 && echo ok":    "sh|-c|deploy --password xxxxx && echo ok",
		"agent|--max-tokens|100|--key|a|--token-file|t": "agent|--max-tokens|100|--key|a|--token-file|t",
	} {
		if got := strings.Join(Redact(strings.Split(given, "|")), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
