package wire

import (
	"strconv"
	"strings"
	"time"
)

// Fleet names a set of agents that share one ledger. Fleets share nothing.
type Fleet string

// DefaultFleet is the fleet used when none is named.
const DefaultFleet Fleet = "default"

// Agent is the name of an identity, which outlives its sessions.
//
// The mesh does not lower its case for you. An agent is forgotten once it has been unused for as long as history is
// kept, unless it is frozen or has a claim. Its name then gets a new id.
//
//schema:is pattern=^[a-z0-9][a-z0-9_-]{0,63}$
type Agent string

// AgentID is the stable UUID of an agent.
//
//schema:like SessionID
type AgentID string

// SessionID is the UUID of a session.
//
//schema:is pattern=^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$
//schema:given pattern=^[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}$
type SessionID string

// Seat is a stable name for one process across its successive sessions.
//
// Like every identifier, it is refused if it is not UTF-8. So are keys, resources, revisions, targets, the keys of
// labels and request ids. In other text, the SDK and the commands send U+FFFD instead.
//
//schema:is max=MaxSeatBytes
type Seat string

// Fence is the number of a fact. A grant's fence is that of the fact that made it.
//
//schema:is min=1 max=MaxFence
type Fence uint64

// Life identifies one unbroken history of a fleet. A restore starts another.
//
//schema:is min=1
type Life string

// Cursor is an opaque position in a life of a fleet.
//
// It means the same on every copy and after a restart. To keep an exact view, first read [QuerySnapshot] and keep its
// cursor. While there is a `next_page`, send it as `page`; later pages may be from later cursors.
//
// Then ask [QueryChanges] for the facts after the kept cursor. For each, set its key to its state, or delete the key if
// it is `removed`. Once `more` is absent, the pages have become one exact view. Repeat that with each new cursor and a
// `wait_ms`, and start again on [CodeCursorExpired].
//
// A wait ends within about a second if the view is stale. With `follow`, one request gets up to 32 replies, and none
// after one of over 8KiB. A plain beat moves no cursor, so `last_beat_at` is current only in snapshots.
//
//schema:is min=1
type Cursor string

// Page is an opaque position in a paged reply.
//
//schema:is min=1
type Page string

// RequestID makes a mutation safe to repeat.
//
// A repeat under the same id gets the first result and changes nothing, even after a failover, a restart or the end of
// its session. Each agent has its own ids, and operators share one set. An id is remembered for at least two minutes,
// so stop retrying after one.
//
// The same id with other arguments is [CodeConflict]; only `wait_ms` may differ. Refusals and dropped prompts are not
// remembered, so a request that was refused can succeed under the same id.
//
// If the session or lease that it granted has since ended, the repeat is [CodeNotLive] or [CodeStaleFence]. If the
// first result has been trimmed from the ledger, the repeat is a [CodeConflict] which says that it was applied. A
// repeated add, take or spend shows the item or budget as it is now, and a repeated [EffectBegin] never answers `open`
// once the effect is settled.
//
//schema:is max=MaxRequestIDBytes
type RequestID string

// Millis is a duration in whole milliseconds.
type Millis int64

// ToMillis converts d, dropping any fraction of a millisecond.
func ToMillis(d time.Duration) Millis { return Millis(d.Milliseconds()) }

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// String returns the fence in decimal.
func (f Fence) String() string { return strconv.FormatUint(uint64(f), 10) }

// Short returns the suffix of the id that tables show.
func (id SessionID) Short() string { return string(id[max(0, len(id)-8):]) }

// ParseFleet lowers the case of name and checks it.
func ParseFleet(name string) (Fleet, error) {
	fleet := Fleet(lowerASCII(name))
	return fleet, checkName("fleet", string(fleet))
}

// ParseAgent lowers the case of name and checks it.
func ParseAgent(name string) (Agent, error) {
	agent := Agent(lowerASCII(name))
	return agent, agent.Check()
}

// Check refuses a name that breaks the naming rule.
func (a Agent) Check() error { return checkName("agent", string(a)) }

// ParseSessionID lowers the case of id and checks that it is a UUID.
func ParseSessionID(id string) (SessionID, error) {
	session := SessionID(id)
	err := checkSessionID("session", &session)
	return session, err
}

func checkName(what, name string) error {
	ok := name != "" && len(name) <= MaxNameBytes && name[0] != '_' && name[0] != '-'
	for i := 0; ok && i < len(name); i++ {
		c := name[i]
		ok = 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '-'
	}
	if !ok {
		return Errorf(CodeInvalid, "%s name %s must be 1-%d of a-z 0-9 _ -, starting with a letter or digit",
			what, quote(name), MaxNameBytes)
	}
	return nil
}

func checkSessionID(field string, id *SessionID) error { return checkUUID(field, "session", id) }

func checkUUID[ID ~string](field, of string, id *ID) error {
	if *id == "" {
		return Errorf(CodeInvalid, "%s is required", field)
	}
	s := string(*id)
	ok := isUUID(s)
	if !ok {
		s = lowerASCII(s)
		ok = isUUID(s)
	}
	if !ok {
		return Errorf(CodeInvalid, "%s must be a whole %s id, which is a UUID, not %s", field, of, quote(s))
	}
	*id = ID(s)
	return nil
}

// isUUID takes only lower case.
func isUUID(s string) bool {
	if len(s) != 36 || s[8] != '-' || s[13] != '-' || s[18] != '-' || s[23] != '-' {
		return false
	}
	digits := 0
	for i := range len(s) {
		digits += int(isHex[s[i]])
	}
	return digits == 32
}

var isHex = [256]uint8{
	'0': 1, '1': 1, '2': 1, '3': 1, '4': 1, '5': 1, '6': 1, '7': 1, '8': 1, '9': 1,
	'a': 1, 'b': 1, 'c': 1, 'd': 1, 'e': 1, 'f': 1,
}

// lowerASCII leaves other letters alone: Unicode would lower the Kelvin sign to "k".
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// quote makes a user's text safe and short enough to repeat in a message.
func quote(s string) string {
	const most = 100
	if len(s) > most {
		return strconv.Quote(s[:most]) + "..."
	}
	return strconv.Quote(s)
}
