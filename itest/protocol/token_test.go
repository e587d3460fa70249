package protocol

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func init() { tours = append(tours, tourTokens) }

func tourTokens(f *fleet) {
	order := func(endpoint wire.Endpoint, format string, args ...any) call[json.RawMessage] {
		return call[json.RawMessage]{f, endpoint, "", fmt.Sprintf(format, args...)}
	}
	brief, lasting := "T"+strings.Repeat("0", 32), "T"+strings.Repeat("1", 32)
	order(wire.TokenAdd, `{"id":%q,"user":{"kind":"viewer"},"lifetime_ms":1}`, brief).ok()
	time.Sleep(2 * time.Millisecond) // So that the next one finds it expired.
	for i, c := range []call[json.RawMessage]{
		order(wire.TokenAdd, `{"id":%q,"user":{"kind":"agent","agent":"ci"},"by":"me"}`, lasting),
		order(wire.TokenRevoke, `{"user":{"kind":"agent","agent":"ci"}}`),
	} {
		c = c.id(wire.RequestID(fmt.Sprint("token", i)))
		rig.SameJSON(f.T, "a repeat of "+c.String(), string(c.ok()), string(c.ok()))
		rig.Same(f.T, "the tokens", len(rig.Decode[wire.Tokens](f.T, order(wire.TokenList, "{}").ok()).Tokens), 1-i)
	}
}
