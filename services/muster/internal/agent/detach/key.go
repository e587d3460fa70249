package detach

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// Key is the control character that closes a viewer.
type Key byte

// DefaultKey is Ctrl-].
const DefaultKey Key = ']' & 0x1f

// ParseKey reads a name such as ctrl-q.
func ParseKey(name string) (Key, error) {
	letter, ok := strings.CutPrefix(strings.ToLower(name), "ctrl-")
	const usable = `abcdefgklnopqrstuvwxyz\]^_` // Those left out are also Backspace, Tab, Enter and Escape.
	if !ok || len(letter) != 1 || !strings.Contains(usable, letter) {
		return 0, errors.New(`give "ctrl-" and one of \ ] ^ _ or a letter other than h, i, j and m`)
	}
	return Key(letter[0] & 0x1f), nil
}

func (k Key) String() string { return fmt.Sprintf("Ctrl-%c", k|0x40) }

// cut returns the input before the key, and whether the key is there. It also knows
// the key as kitty and xterm send it to programs that ask for their richer encodings.
func (k Key) cut(input []byte) (before []byte, found bool) {
	code := strings.ToLower(string(rune(k | 0x40)))[0]
	for _, form := range []string{
		string(rune(k)), fmt.Sprintf("\x1b[%d;5u", code), fmt.Sprintf("\x1b[%d;5:1u", code),
		fmt.Sprintf("\x1b[27;5;%d~", code),
	} {
		if at := bytes.Index(input, []byte(form)); at >= 0 {
			input, found = input[:at], true
		}
	}
	return input, found
}
