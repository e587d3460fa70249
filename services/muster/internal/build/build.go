// Package build says which build of Muster this is.
package build

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// stamp is set by the linker, for a build that is not made in a clone or is to have a name of its own.
var stamp string

// Info describes the binary.
type Info struct {
	// Version is "devel" if the build was neither stamped nor made in a clone.
	Version  string `json:"version"`
	Revision string `json:"revision,omitzero"`
	// Modified is set if the clone had uncommitted changes.
	Modified bool   `json:"modified,omitzero"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	// NATSServer is the version of the server that `muster up` embeds.
	NATSServer string `json:"nats_server"`
}

// Read returns what the toolchain recorded.
func Read() Info {
	recorded, _ := debug.ReadBuildInfo() // A program that is built from a module has it.
	info := Info{
		Version: cmp.Or(stamp, strings.Trim(recorded.Main.Version, "()"), "devel"),
		Go:      runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	for _, setting := range recorded.Settings {
		switch setting.Key {
		case "vcs.revision":
			info.Revision = setting.Value
		case "vcs.modified":
			info.Modified = setting.Value == "true"
		}
	}
	for _, module := range recorded.Deps {
		if module.Path == "github.com/nats-io/nats-server/v2" {
			info.NATSServer = module.Version
		}
	}
	return info
}

func (i Info) String() string {
	return fmt.Sprintf("muster %s (%s, %s, nats-server %s)", i.Version, i.Platform, i.Go, i.NATSServer)
}
