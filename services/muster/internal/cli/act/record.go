package act

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

// maxValueInput bounds a value as it is read, leaving room for indentation.
const maxValueInput = 16 * wire.MaxValueBytes

func recordCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "record", Short: "Read, write and remove the small values that a lease's holder leaves for the next",
	}
	cmd.AddCommand(recordGetCommand(g), recordPutCommand(g), recordLsCommand(g), recordRmCommand(g))
	return cmd
}

func recordGetCommand(g *base.Globals) *cobra.Command {
	var resource wire.Resource
	cmd := &cobra.Command{
		Use:   "get RESOURCE",
		Short: "Print a record's value; with --json, also its version and writer",
		Args:  base.OneArg(&resource, wire.ParseResource),
	}
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.RecordReply, error) {
		record, err := in.Record(ctx, resource)
		return wire.RecordReply{Record: record}, err
	}, (*render.Screen).RecordValue)
}

func recordPutCommand(g *base.Globals) *cobra.Command {
	var write muster.Write
	var fence wire.Fence
	cmd := &cobra.Command{
		Use:   "put RESOURCE VALUE",
		Short: "Write a record under a lease of the surrounding session",
		Long: `Write a record under a lease of the surrounding session.

VALUE is any JSON, or - to read it from standard input.`,
		Example: `  muster record put deploy/prod '{"version":"1.4"}'
  jq .state out.json | muster record put --if-version 3 deploy/prod -`,
		Args: cobra.MatchAll(base.ExactArgs(2), func(cmd *cobra.Command, args []string) (err error) {
			write.Resource, err = wire.ParseResource(args[0])
			if err != nil {
				return err
			}
			if fence == 0 {
				fence, err = surroundingFence()
				if err != nil {
					return err
				}
			}
			write.Value, err = readRecordValue(args[1], cmd.InOrStdin())
			return err
		}),
	}
	base.ParsedFlag(cmd, &fence, "fence", "`fence` of a lease that covers the resource (default $MUSTER_FENCE)",
		base.ParseFenceArg)
	base.ParsedFlag(cmd, &write.IfVersion, "if-version",
		"write only if the record is at version `N`; 0 if there is none", parseRecordVersion)
	return base.ActorCommand(g, cmd, func(ctx context.Context, actor *muster.Actor) (wire.RecordReply, error) {
		record, err := actor.PutRecord(ctx, fence, write)
		return wire.RecordReply{Record: record}, err
	}, (*render.Screen).RecordWritten)
}

func surroundingFence() (wire.Fence, error) {
	value := os.Getenv("MUSTER_FENCE")
	if value == "" {
		return 0, errors.New(
			"changing a record takes a lease; give its --fence, or run under: muster run --lease RESOURCE")
	}
	fence, err := base.ParseFenceArg(value)
	if err != nil {
		return 0, fmt.Errorf("MUSTER_FENCE: %w", err)
	}
	return fence, nil
}

func parseRecordVersion(s string) (*uint64, error) {
	version, err := strconv.ParseUint(s, 10, 64)
	if err != nil {
		return nil, errors.New("give a whole number that is not negative")
	}
	return &version, nil
}

// readRecordValue returns compact JSON, so that layout does not count against the limit.
func readRecordValue(arg string, stdin io.Reader) ([]byte, error) {
	value := []byte(arg)
	if arg == "-" {
		var err error
		decoded := transform.NewReader(stdin, unicode.BOMOverride(transform.Nop))
		value, err = io.ReadAll(io.LimitReader(decoded, maxValueInput+1))
		if err != nil {
			return nil, fmt.Errorf("read the value from standard input: %w", err)
		}
	}
	if len(value) > maxValueInput {
		return nil, fmt.Errorf("the value is too large; the limit is %s", units.Size(wire.MaxValueBytes))
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, value); err != nil {
		return nil, fmt.Errorf(`the value is not JSON (%w); give one value, and text in double quotes: '"like this"'`,
			err)
	}
	return compact.Bytes(), nil
}
