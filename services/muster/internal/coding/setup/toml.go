package setup

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/muster/muster/services/muster/internal/coding/codex"
)

const serverTable = "mcp_servers." + codex.ServerName

type codexConfig struct {
	Servers struct {
		Muster struct {
			Command   string   `toml:"command"`
			Variables []string `toml:"env_vars"`
		} `toml:"muster"`
	} `toml:"mcp_servers"`
}

// mergeTOML sets three keys of Muster's table, and leaves every other byte as it is.
func mergeTOML(old []byte, program string, args []string) ([]byte, error) {
	var config codexConfig
	if err := toml.Unmarshal(old, &config); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("line %d cannot be read: %w", line, err)
		}
		return nil, err
	}
	variables := config.Servers.Muster.Variables
	for _, name := range codex.Variables {
		if !slices.Contains(variables, name) {
			variables = append(variables, name)
		}
	}
	content := slices.Clone(old)
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		content = append(content, '\n')
	}
	if _, _, found := locate(content, ""); !found {
		if len(content) > 0 {
			content = append(content, '\n')
		}
		content = append(content, "["+serverTable+"]\n"...)
	}
	// A missing key goes first in the table, so this is their order reversed. A JSON string is a TOML one.
	for _, pair := range [][2]string{
		{"env_vars", list(variables)}, {"args", list(args)}, {"command", string(encode(program))},
	} {
		line := pair[0] + " = " + pair[1]
		start, end, found := locate(content, pair[0])
		if !found {
			_, header, _ := locate(content, "")
			start = header + bytes.IndexByte(content[header:], '\n') + 1
			end, line = start, line+"\n"
		} else if sameTOML(content[start:end], line) {
			continue
		}
		content = slices.Concat(content[:start], []byte(line), content[end:])
	}
	if toml.Unmarshal(content, new(codexConfig)) != nil {
		return nil, errors.New("it has mcp_servers as an inline table or as dotted keys, which [" + serverTable +
			"] cannot extend")
	}
	return content, nil
}

func list(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = string(encode(value))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// sameTOML reports whether two spellings of a key and its value mean the same.
func sameTOML(old []byte, line string) bool {
	var a, b map[string]any
	return toml.Unmarshal(old, &a) == nil && toml.Unmarshal([]byte(line), &b) == nil &&
		fmt.Sprintf("%q", a) == fmt.Sprintf("%q", b)
}

// locate returns where a key of Muster's table and its value are, or with no key, the end of that table's name.
func locate(content []byte, key string) (start, end int, found bool) {
	var parser unstable.Parser
	parser.Reset(content)
	for inside := false; parser.NextExpression(); {
		node := parser.Expression()
		var path []string
		for parts := node.Key(); parts.Next(); {
			path = append(path, string(parts.Node().Data))
			end = int(parts.Node().Raw.Offset + parts.Node().Raw.Length)
		}
		if node.Kind != unstable.KeyValue {
			inside = slices.Equal(path, strings.Split(serverTable, "."))
			if inside && key == "" {
				return end, end, true
			}
		} else if inside && slices.Equal(path, []string{key}) {
			return int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length), true
		}
	}
	return 0, 0, false
}
