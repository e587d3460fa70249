package codex

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"
)

// Hook is one that Codex has found in its configuration.
type Hook struct {
	Command string `json:"command"`
	Enabled bool   `json:"enabled"`
	Trust   string `json:"trustStatus"`
}

// Runs reports whether Codex would run it. It skips the others without a word.
func (h Hook) Runs() bool { return h.Enabled && (h.Trust == "trusted" || h.Trust == "managed") }

// Hooks starts a server of the Codex on the path, and asks it for those that apply in a directory.
func Hooks(ctx context.Context, dir string) ([]Hook, error) {
	cmd := exec.CommandContext(ctx, "codex", "app-server")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	cmd.Cancel, cmd.WaitDelay = in.Close, time.Second // It exits when its input ends.
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() { _ = cmd.Wait() }()
	c, err := Open(ctx, struct {
		io.Reader
		io.WriteCloser
	}{out, in}, nil)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	list, err := Call[struct{ Data []struct{ Hooks []Hook } }](ctx, c, "hooks/list", map[string][]string{"cwds": {dir}})
	if len(list.Data) == 0 {
		return nil, err
	}
	return list.Data[0].Hooks, err
}
