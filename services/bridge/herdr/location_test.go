package herdr

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheSocketIsWhereHerdrWouldLook(t *testing.T) {
	for environment, want := range map[string]string{
		"":                                      "/home/.config/herdr/herdr.sock",
		"HERDR_SESSION=default":                 "/home/.config/herdr/herdr.sock",
		"XDG_CONFIG_HOME=/x":                    "/x/herdr/herdr.sock",
		"XDG_CONFIG_HOME=/x HERDR_SESSION=a.b":  "/x/herdr/sessions/a.b/herdr.sock",
		"HERDR_SOCKET_PATH=s HERDR_SESSION=a/b": "s",
		"HERDR_SESSION=a/b":                     "",
		"HERDR_SESSION=..":                      "",
	} {
		for variable := range strings.FieldsSeq(
			"HOME=/home USERPROFILE=/home XDG_CONFIG_HOME= HERDR_SESSION= HERDR_SOCKET_PATH= " + environment) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		if got, err := DefaultSocket(); filepath.ToSlash(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", environment, got, err, want)
		}
	}
}
