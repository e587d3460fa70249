package herdr

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/muster/muster/pkg/wire"
)

var sessionName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// DefaultSocket returns the socket that the herdr command would use in this environment.
func DefaultSocket() (string, error) {
	if path := os.Getenv("HERDR_SOCKET_PATH"); path != "" {
		return path, nil
	}
	config := os.Getenv("XDG_CONFIG_HOME")
	if config == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; name Herdr's socket with --socket", err)
		}
		config = filepath.Join(home, ".config")
	}
	switch session := cmp.Or(os.Getenv("HERDR_SESSION"), "default"); {
	case session == "default":
		return filepath.Join(config, "herdr", "herdr.sock"), nil
	case !sessionName.MatchString(session), session == ".", session == "..":
		return "", wire.Errorf(wire.CodeInvalid,
			"HERDR_SESSION is %q, which cannot name a session of Herdr's; see: herdr session list", session)
	default:
		return filepath.Join(config, "herdr", "sessions", session, "herdr.sock"), nil
	}
}
