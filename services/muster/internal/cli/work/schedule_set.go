package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/calendar"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/itemfile"
	"github.com/muster/muster/services/muster/internal/render"
)

const scheduleSetHelp = `Create a schedule, or replace all that was set for it, and print its next three times.

At each time it adds one item, keyed NAME@TIME, for a worker of its queue to take.
--cron takes the five fields of a crontab line, or a word such as @daily. A local
time that daylight saving skips runs once, at the jump, and one that it repeats
runs once. The other flags are those of work add. With --file, each time adds a
goal with the file's items beneath it.

--every counts from when it is set. Setting a schedule again keeps its pause, and
the times of a pause are not made up for. With --missed none, a time still runs if
the one before it did, and it is late by at most a tenth of the gap to the next:
at least 1s, and at most 1m.`

// scheduling is one run of schedule set.
type scheduling struct {
	request        wire.ScheduleRequest
	path, bodyPath string
	leases         leaseFlags
	// plan is nil without a file.
	plan *itemfile.File
}

func scheduleSetCommand(g *base.Globals) *cobra.Command {
	var s scheduling
	cmd := &cobra.Command{
		Use:   "set NAME --cron LINE | --every DURATION",
		Short: "Create or replace a schedule, and print its next three times",
		Long:  scheduleSetHelp,
		Example: `  muster schedule set backup --cron "30 2 * * mon-fri" --zone Europe/Berlin --queue backups
  muster schedule set tests --every 15m --file plan.jsonl`,
		Args: s.parse,
	}
	flags, timing := cmd.Flags(), &s.request.Timing
	flags.StringVar(&timing.Cron, "cron", "", "its times, as a crontab `line` has them")
	flags.StringVar(&timing.Zone, "zone", "", "the time `zone` of --cron, such as Europe/Berlin (default UTC)")
	base.ParsedFlag(cmd, &timing.Every, "every", "the `duration` between its times, counted from now",
		base.MillisWithin(time.Second))
	base.ParsedFlag(cmd, &timing.Overlap, "overlap",
		"`policy` while its last item is unfinished: skip the time, or queue an item behind that (default skip)",
		lowered[wire.OverlapPolicy])
	base.ParsedFlag(cmd, &timing.Missed, "missed",
		"`policy` for times that an outage missed: run the latest, or none (default latest)",
		lowered[wire.MissedPolicy])
	flags.StringVar(&s.request.Item.Title, "title", "", "its items' `title` (default: its name)")
	flags.StringVar(&s.bodyPath, "body-file", "", "read the body from this `file`, or with - from standard input")
	flags.StringVar(&s.path, "file", "", "add the items in this `file` of JSON or CSV each time, as a goal")
	specFlags(cmd, &s.request.Item)
	s.leases.add(cmd, "repeat for several")
	cobra.CheckErr(flags.MarkHidden("key")) // The check says why it takes none.
	base.OrderFlags(cmd, &s.request.Order)
	cmd.MarkFlagsMutuallyExclusive("body", "body-file")
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.ScheduleReply, error) {
			reply, err := in.SetSchedule(ctx, s.request)
			return reply, s.locate(err)
		}, (*render.Screen).ScheduleSet))
}

func lowered[Word ~string](s string) (Word, error) { return Word(strings.ToLower(s)), nil }

func (s *scheduling) parse(cmd *cobra.Command, args []string) (err error) {
	spec := &s.request.ScheduleSpec
	if err := base.OneArg(&spec.Name, wire.ParseScheduleName)(cmd, args); err != nil {
		return err
	}
	spec.Item.Title = cmp.Or(spec.Item.Title, string(spec.Name))
	spec.Item.Leases, err = s.leases.parse()
	if err := cmp.Or(err, readBody(cmd, s.bodyPath, s.path, &spec.Item)); err != nil {
		return err
	}
	if cmd.Flags().Changed("file") {
		if err := s.readPlan(cmd); err != nil {
			return err
		}
	}
	if err := spec.Check(); err != nil {
		return s.locate(err)
	}
	_, err = calendar.New(spec.Timing)
	return err
}

func (s *scheduling) readPlan(cmd *cobra.Command) (err error) {
	s.request.Item.Goal = true
	goal, defaults := itemfile.SplitGoal(s.request.Item)
	s.plan, err = itemfile.Read(s.path, cmd.InOrStdin(), defaults)
	if err != nil {
		return err
	}
	if len(s.plan.Specs) == 0 {
		return fmt.Errorf("%s has no items, so its goal would never be done", s.plan.Name)
	}
	s.request.Item, s.request.Plan = *goal, s.plan.Specs
	return nil
}

func (s *scheduling) locate(err error) error {
	if s.plan == nil {
		return err
	}
	return s.plan.Locate(err)
}

// readBody follows --body-file, if that was given.
func readBody(cmd *cobra.Command, path, planPath string, spec *wire.ItemSpec) (err error) {
	switch {
	case path == "-" && planPath == "-":
		return errors.New("only one of --file and --body-file can read standard input")
	case cmd.Flags().Changed("body-file"):
		spec.Body, err = itemfile.ReadBody(path, cmd.InOrStdin())
	}
	return err
}
