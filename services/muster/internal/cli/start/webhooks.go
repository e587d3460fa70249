package start

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/notify"
)

// webhookFlags has a hosting command read its webhooks before it runs. No flag takes a
// URL or a secret, which ps would show.
func webhookFlags(h *hosting) {
	cmd, config := h.cmd, &h.config
	path := cmd.Flags().String("webhooks", "",
		"`file` of the webhooks that alarms are sent to; see: muster notify --help")
	base.ParsedFlag(cmd, &config.NotifyQuiet, "notify-quiet",
		"`duration` for which a notification waits for one more alarm (default "+
			units.Duration(notify.DefaultQuiet)+")",
		base.DurationWithin(10*time.Millisecond, time.Minute))
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		var file []byte
		if strings.Contains(*path, "://") {
			err = fmt.Errorf("--webhooks takes a file, not a URL; see: muster notify --help")
		} else if *path != "" {
			file, err = os.ReadFile(*path)
		}
		if err == nil {
			config.Webhooks, h.webhooksWarning, err = notify.Parse(string(file), os.Environ())
		}
		if err != nil {
			return exit.Error{Code: exit.Usage, Err: err}
		}
		return nil
	}
}
