package base

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// SettingsFlags gives cmd a flag for each of a fleet's settings. Once flags are
// parsed, the function returns the change that those given ask for.
func SettingsFlags(cmd *cobra.Command) func() (wire.SettingsChange, error) {
	var change wire.SettingsChange
	defaults := wire.DefaultSettings()
	add := func(name, usage, initial string, set func(string) error) {
		cmd.Flags().Func(name, fmt.Sprintf("%s (initially %s)", usage, initial), func(value string) error {
			if err := set(value); err != nil {
				return err
			}
			return change.Check() // Here, so that the error names the flag.
		})
	}
	duration := func(name, usage string, into **wire.Millis, initial wire.Millis) {
		add(name, usage, units.Duration(initial.Duration()), func(value string) error {
			d, err := units.ParseDuration(value)
			*into = new(wire.ToMillis(d))
			return err
		})
	}
	duration("interval", "`duration` between beats, for sessions that ask for none", &change.Interval,
		defaults.Interval)
	add("missed-beats", "`number` of beats that a session may miss before it is abandoned",
		strconv.Itoa(defaults.MissedBeats), func(value string) error {
			beats, err := strconv.Atoi(value)
			if err != nil {
				return errors.New("give a whole number")
			}
			change.MissedBeats = &beats
			return nil
		})
	duration("alarm-dedupe", "`duration` in which an agent raises one alarm of a kind", &change.AlarmDedupe,
		defaults.AlarmDedupe)
	duration("patience", "`duration` that something may wait for a person before an alarm says so", &change.Patience,
		defaults.Patience)
	duration("lifetime", "longest `duration` of a session that asks for none", &change.Lifetime, defaults.Lifetime)
	duration("edge-window", "`duration` for which a prompt edge lasts", &change.EdgeWindow, defaults.EdgeWindow)
	duration("history-age", "`duration` for which the ledger keeps history", &change.HistoryAge, defaults.HistoryAge)
	duration("retention", "`duration` for which finished items, closed messages and posts are kept", &change.Retention,
		defaults.Retention)
	add("history-size", "`size` to which the ledger's history may grow", units.Size(defaults.HistoryBytes),
		func(value string) error {
			size, err := units.ParseSize(value)
			change.HistoryBytes = &size
			return err
		})
	quotas := func(name, whose string, into *wire.Quotas) {
		cmd.Flags().Func(name, fmt.Sprintf("`NAME=N`: the most that %s may have of one of %v; repeat it for more",
			whose, wire.AllQuotas()), func(value string) error {
			return cmp.Or(setQuota(into, value), change.Check())
		})
	}
	quotas("agent-quota", "each agent", &change.AgentQuotas)
	quotas("fleet-quota", "the whole fleet", &change.FleetQuotas)
	return func() (wire.SettingsChange, error) { return change, change.Check() }
}

func setQuota(quotas *wire.Quotas, setting string) (err error) {
	name, value, _ := strings.Cut(strings.ToLower(setting), "=")
	quota := quotas.Of(wire.Quota(name))
	if quota == nil {
		return fmt.Errorf("give NAME=N, where the name is one of %v", wire.AllQuotas())
	}
	if wire.Quota(name) == wire.QuotaBytes {
		*quota, err = units.ParseSize(value)
	} else {
		*quota, err = strconv.ParseInt(value, 10, 64)
	}
	if err != nil || *quota < 1 {
		return errors.New("give a whole number from 1, or for bytes a size such as 512MiB")
	}
	return nil
}
