package wire_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestEachCodeHasItsPublishedStatus(t *testing.T) {
	t.Parallel()
	for code, want := range map[wire.Code]int{
		"invalid": 400, "frozen": 403, "not_found": 404, "held": 409, "claimed": 409, "stale_fence": 409,
		"conflict": 409,
		"not_live": 410, "cursor_expired": 410, "too_large": 413, "overloaded": 429, "unavailable": 503,
	} {
		if got := code.Status(); got != want {
			t.Errorf("%s has status %d, want %d", code, got, want)
		}
	}
}

func TestWrappedRefusalMatchesOnlyItsOwnCode(t *testing.T) {
	t.Parallel()
	err := fmt.Errorf("deploy: %w", wire.Errorf(wire.CodeHeld, "taken"))
	if !errors.Is(err, wire.CodeHeld) || errors.Is(err, wire.CodeClaimed) {
		t.Errorf("%v should match held and nothing else", err)
	}
}

func TestHolderTravelsAsTheBareLeaseOrClaim(t *testing.T) {
	t.Parallel()
	at := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	for want, holder := range map[string]wire.Holder{
		`"holder":{"fence":7,`: {
			Lease: &wire.Lease{Fence: 7, Resources: []wire.Resource{"src"}, Agent: "alice", GrantedAt: at},
		},
		`"holder":{"resource":"src",`: {Claim: &wire.Claim{Resource: "src", Agent: "alice", At: at}},
	} {
		sent := wire.Refusal{Error: &wire.Error{Code: wire.CodeHeld, Message: "taken", Holder: &holder}}
		body, err := wire.Marshal(sent)
		if err != nil || !strings.Contains(string(body), want) {
			t.Fatalf("got %s, %v; want it to contain %s", body, err, want)
		}
		var received wire.Refusal
		if err := wire.Unmarshal(body, &received); err != nil || !reflect.DeepEqual(received, sent) {
			t.Errorf("%s was read as %+v, %v", body, received.Error, err)
		}
	}
}
