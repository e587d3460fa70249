package jobs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/render"
)

// Observer runs a server's command for each monitor that falls due.
type Observer struct {
	// Queue is empty for all of them.
	Queue wire.Queue
	// Readings makes the command's output a [wire.Reading] in JSON, not the observation itself.
	// Nothing is guessed, so that whatever is being watched cannot speak for the observer.
	Readings bool
}

// Loop is for [Serve].
func (o *Observer) Loop(ctx context.Context, s *Server) error {
	return s.Session.Observe(ctx, o.Queue, func(ctx context.Context, monitor wire.Monitor) wire.Reading {
		reading, err := o.read(ctx, s, monitor)
		if err != nil {
			reading = wire.Reading{Error: err.Error()}
			s.Say("could not read %q for item %s: %v", wire.CutText(monitor.Target, 200), monitor.Item.Short(), err)
		}
		return reading
	})
}

func (o *Observer) read(ctx context.Context, s *Server, monitor wire.Monitor) (wire.Reading, error) {
	var input bytes.Buffer
	if err := render.JSON(&input, monitor); err != nil {
		return wire.Reading{}, err
	}
	result, err := s.Execute(ctx, Job{Stdin: input.Bytes(), Capture: wire.MaxBodyBytes, Env: []string{
		"MUSTER_MONITOR_ITEM=" + string(monitor.Item), "MUSTER_MONITOR_TARGET=" + monitor.Target,
		"MUSTER_MONITOR_REVISION=" + string(monitor.Revision),
	}})
	var found reading
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("the command took more than %s", units.Duration(wire.ObserveWithin))
	case err != nil:
	case result.Code != 0:
		err = fmt.Errorf("the command exited with %d", result.Code)
	case result.Cut:
		err = errTooLong
	case !o.Readings:
		found.Observation = chomp(result.Output)
		err = found.Check()
	case len(bytes.TrimSpace(result.Output)) == 0:
		err = errors.New("the command printed no reading")
	default:
		if err = wire.ParseRequest(result.Output, &found); err != nil {
			err = fmt.Errorf("the command's reading was refused: %s",
				strings.Replace(err.Error(), "the request", "it", 1))
		}
	}
	return found.Reading, err
}

var errTooLong = fmt.Errorf("the observation is over %s; print a summary or a hash",
	units.Size(wire.MaxObservationBytes))

type reading struct{ wire.Reading }

func (r *reading) Check() error {
	if wire.TextSize(r.Observation) > wire.MaxObservationBytes {
		return errTooLong
	}
	return nil
}

// chomp drops what a shell's $(…) does, so that the two agree.
func chomp(output []byte) string { return strings.TrimRight(string(output), "\n") }
