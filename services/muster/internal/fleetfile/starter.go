package fleetfile

import (
	"cmp"
	_ "embed" // For the starter.
	"path/filepath"
	"regexp"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

//go:embed starter.toml
var starter string

var notInName = regexp.MustCompile(`[^a-z0-9_-]+`)

// Starter returns a short file to keep at an absolute path, named after its directory. It needs no program but sh.
func Starter(path string) string {
	name := notInName.ReplaceAllString(strings.ToLower(filepath.Base(filepath.Dir(path))), "-")
	name = strings.Trim(name, "_-")
	name = cmp.Or(name[:min(len(name), wire.MaxNameBytes)], "fleet")
	return strings.Replace(starter, "NAME", name, 1)
}
