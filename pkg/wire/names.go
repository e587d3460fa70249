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
//schema:is min=1
type Cursor string

// Page is an opaque position in a paged reply.
//
//schema:is min=1
type Page string

// RequestID makes a mutation safe to repeat.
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
