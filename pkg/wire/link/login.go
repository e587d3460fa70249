package link

import (
	"fmt"
	"os"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/pkg/wire"
)

// A login is a credential that is not in a credentials file or a URL: a user and password, a token or an NKey.

func (a Access) hasLogin() bool { return a.User != "" || a.Token != "" || a.NKey != "" }

// WithoutLogin returns it with no user, password, token or NKey.
func (a Access) WithoutLogin() Access {
	a.User, a.Password, a.Token, a.NKey = "", "", "", ""
	return a
}

// login chooses as the nats command does: a user before an NKey, and a token beside either.
func (a Access) login() (options []nats.Option, err error) {
	if a.Token != "" {
		options = append(options, nats.Token(a.Token))
	}
	switch {
	case a.User != "" && a.Password == "":
		return nil, wire.Errorf(wire.CodeInvalid, "the NATS user has no password; set NATS_PASSWORD")
	case a.User != "":
		return append(options, nats.UserInfo(a.User, a.Password)), nil
	case a.NKey != "":
		signer, err := readNKey(a.NKey)
		return append(options, signer), err
	}
	return options, nil
}

// readNKey never quotes the seed, even if that was given in place of its path.
func readNKey(path string) (nats.Option, error) {
	if isSeed(path) {
		return nil, wire.Errorf(wire.CodeInvalid, "give the path of a file with the NKey's seed, not the seed")
	}
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("read the NKey: %w", err)
	}
	signer, err := nats.NkeyOptionFromSeed(path)
	if err != nil {
		return nil, wire.Errorf(wire.CodeInvalid, "%s is not a readable file with the seed of a user's NKey: %v",
			path, err)
	}
	return signer, nil
}

func isSeed(text string) bool {
	_, err := nkeys.ParseDecoratedNKey([]byte(strings.TrimSpace(text)))
	return err == nil
}

// Identifies reports whether options give a credential.
func Identifies(options []nats.Option) bool {
	var o nats.Options
	for _, option := range options {
		if option != nil {
			_ = option(&o) // Connecting reports it.
		}
	}
	return o.User != "" || o.UserInfo != nil || o.Token != "" || o.TokenHandler != nil || o.Nkey != "" ||
		o.UserJWT != nil
}
