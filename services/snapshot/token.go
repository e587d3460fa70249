package snapshot

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// position is what a cursor stands for: fact n, which is in frame seq.
type position struct {
	life wire.Life
	seq  uint64
	n    wire.Fence
}

func (p position) cursor() wire.Cursor {
	return wire.Cursor(fmt.Sprintf("%s.%d.%d", p.life, p.seq, p.n))
}

func parseCursor(cursor wire.Cursor) (position, error) {
	life, rest, _ := strings.Cut(string(cursor), ".")
	frame, fact, _ := strings.Cut(rest, ".")
	seq, badSeq := strconv.ParseUint(frame, 10, 63)
	n, badN := strconv.ParseUint(fact, 10, 63)
	if badSeq != nil || badN != nil || seq == 0 {
		return position{}, wire.Errorf(wire.CodeInvalid,
			"cursor is not one that this mesh gave out; take one from a snapshot")
	}
	return position{life: wire.Life(life), seq: seq, n: wire.Fence(n)}, nil
}

// bookmark is what a page stands for. Each query uses the fields that it needs.
type bookmark struct {
	Life wire.Life `json:"l"`
	// After is the last key that was delivered.
	After wire.Key `json:"k,omitzero"`
	// Before is the serial of the last session that history delivered. Head is where
	// the agent's chain of endings then began, and Resume where to take it up.
	Before wire.Fence `json:"b,omitzero"`
	Head   uint64     `json:"h,omitzero"`
	Resume uint64     `json:"r,omitzero"`
}

func (b bookmark) page() wire.Page {
	data, _ := wire.Marshal(b) // It holds only text and numbers.
	return wire.Page(base64.RawURLEncoding.EncodeToString(data))
}

func parsePage(page wire.Page, life wire.Life) (bookmark, error) {
	if page == "" {
		return bookmark{Life: life}, nil
	}
	var b bookmark
	data, err := base64.RawURLEncoding.DecodeString(string(page))
	if err != nil || wire.Unmarshal(data, &b) != nil || b.Life == "" {
		return b, wire.Errorf(wire.CodeInvalid,
			"page is not one that this mesh gave out; use next_page from the reply before")
	}
	if b.Life != life {
		return b, errOtherLife
	}
	return b, nil
}

var errOtherLife = wire.Errorf(wire.CodeCursorExpired,
	"that position is from another life of the fleet; start again from a new snapshot")
