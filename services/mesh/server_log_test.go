package mesh

import (
	"log/slog"
	"strings"
	"testing"
)

func TestServersWarningsOfDamageAreKeptAndThoseOfAStaleIndexAreNot(t *testing.T) {
	for message, kept := range map[string]bool{
		"Stream state outdated, last block has additional entries, will rebuild": false,
		"Recovering stream state from index errored: prior state file":           false,
		"Recovering stream state from index errored: corrupt state file":         true,
		"Stream state detected prior state, could not locate msg block 3":        true,
		"Stream state checksum did not match":                                    true,
	} {
		var out strings.Builder
		log := serverLog{log: slog.New(slog.NewTextHandler(&out, nil))}
		log.Warnf("Filestore [%s] %s", "MUSTER_default_LEDGER", message)
		if got := strings.Contains(out.String(), "level=WARN"); got != kept {
			t.Errorf("%q gave: %q", message, out.String())
		}
	}
}
