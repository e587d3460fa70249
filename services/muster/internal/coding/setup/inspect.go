package setup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
)

// Installation is what an agent's files have of Muster's.
type Installation struct {
	// Hooked are the files that have its hooks, and Changed is when the last of them was written.
	Hooked  []string
	Changed time.Time
	// Missing are the events that no file has a hook for.
	Missing []string
	// DisabledBy is the file that turns off all hooks, if one does.
	DisabledBy string
	// Served is set if any has its MCP server.
	Served bool
}

// settings is what matters here of any of the JSON files.
type settings struct {
	Hooks map[string][]struct {
		Hooks []struct {
			Command string `json:"command"`
		} `json:"hooks"`
	} `json:"hooks"`
	Off *bool `json:"disableAllHooks"`
	// Servers is only Claude Code's.
	Servers struct {
		Muster *struct{} `json:"muster"`
	} `json:"mcpServers"`
}

// Inspect reads an agent's files, the weakest first. Program is the muster binary.
func Inspect(files []File, program string) (found Installation, err error) {
	var wanted, hooked []string
	for _, file := range files {
		wanted = append(wanted, file.events...)
		info, err := os.Stat(file.Path)
		if err != nil {
			continue // The agent does without it too.
		}
		content, err := os.ReadFile(file.Path)
		var s settings
		var config codexConfig
		switch content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte(byteOrderMark))); {
		case err != nil || len(content) == 0:
		case filepath.Ext(file.Path) == ".toml":
			err = toml.Unmarshal(content, &config)
		default:
			err = json.Unmarshal(content, &s, tolerant)
		}
		if err != nil {
			return found, fmt.Errorf("%s cannot be read: %w", file.Path, err)
		}
		found.Served = found.Served || s.Servers.Muster != nil || config.Servers.Muster.Command != ""
		if s.Off != nil {
			found.DisabledBy = map[bool]string{true: file.Path}[*s.Off]
		}
		if events := s.hooked(program); len(events) > 0 && !slices.Contains(found.Hooked, file.Path) {
			hooked, found.Hooked = append(hooked, events...), append(found.Hooked, file.Path)
			found.Changed = slices.MaxFunc([]time.Time{found.Changed, info.ModTime()}, time.Time.Compare)
		}
	}
	slices.Sort(wanted)
	found.Missing = slices.DeleteFunc(slices.Compact(wanted), func(e string) bool { return slices.Contains(hooked, e) })
	return found, nil
}

func (s settings) hooked(program string) (events []string) {
	for event, groups := range s.Hooks {
		for _, g := range groups {
			for _, h := range g.Hooks {
				if IsHook(h.Command, program) {
					events = append(events, hookName(event, h.Command))
				}
			}
		}
	}
	return events
}
