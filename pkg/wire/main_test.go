package wire_test

import (
	"errors"
	"flag"
	"log"
	"strings"
	"testing"
	"unicode"

	"github.com/muster/muster/pkg/wire"
)

// TestMain fixes the seed of the property tests. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func wantRefusal(t *testing.T, err error, code wire.Code, cause string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %s that mentions %s", err, code, cause)
	}
}

// wantPrintableRefusal checks what must hold of the answer to any bad input: its
// message goes into a NATS header and onto a terminal.
func wantPrintableRefusal(t *testing.T, err error) {
	t.Helper()
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok || refusal.Code != wire.CodeInvalid && refusal.Code != wire.CodeTooLarge {
		t.Fatalf("got %#v, want invalid or too_large", err)
	}
	if m := refusal.Message; m == "" || len(m) > 1024 || strings.ContainsFunc(m, unicode.IsControl) {
		t.Fatalf("the message %q is empty, long or holds a control character", m)
	}
}
