package bridge

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// Kind names a bridge. It starts the name of each of its agents.
type Kind string

// plainPart can neither contain nor border on "--" or "__", which keeps those two unambiguous.
var (
	plainPart = regexp.MustCompile(`^[a-z0-9]+([-_][a-z0-9]+)*$`)
	word      = regexp.MustCompile(`[a-z0-9]+`)
)

// Agent returns the name for an outside name of one or more parts: the kind and the parts,
// joined by "--". If that loses anything, it ends in "__" and a digest of the original.
// Histories and freezes hang on these names, so the mapping must never change.
func (k Kind) Agent(parts ...string) wire.Agent {
	name, exact := string(k), true
	for _, part := range parts {
		if !plainPart.MatchString(part) {
			part, exact = strings.Join(word.FindAllString(strings.ToLower(part), -1), "-"), false
		}
		name += "--" + part
	}
	if exact && len(name) <= wire.MaxNameBytes {
		return wire.Agent(name)
	}
	suffix := "__" + Digest(parts...)
	return wire.Agent(name[:min(len(name), wire.MaxNameBytes-len(suffix))] + suffix)
}

// Digest returns 16 lower-case letters and digits that stand for exactly these parts.
func Digest(parts ...string) string {
	var joined []byte
	for _, part := range parts {
		joined = fmt.Appendf(joined, "%d:%s", len(part), part)
	}
	sum := sha256.Sum256(joined)
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10]))
}
