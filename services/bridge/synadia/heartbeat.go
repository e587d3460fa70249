package synadia

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/bridge"
)

const (
	// maxInterval keeps an absurd interval from overflowing, or holding a session for years.
	maxInterval = 24 * time.Hour
	maxText     = 256
)

// payload is the part of a heartbeat that is used. Its timestamp is not: silence goes by receive time.
type payload struct {
	Agent    string  `json:"agent"`
	Owner    string  `json:"owner"`
	Instance string  `json:"instance_id"`
	Seconds  float64 `json:"interval_s"`
	Session  hint    `json:"session"`
	Version  hint    `json:"protocol_version"`
}

// hint is an optional string. Anything else in its place is ignored, as the protocol asks.
type hint string

func (h *hint) UnmarshalJSON(data []byte) error {
	var text string
	if wire.Unmarshal(data, &text) == nil {
		*h = hint(text)
	}
	return nil
}

// sighting is evidence that an instance is running.
type sighting struct {
	seatID     bridge.SeatID
	appearance bridge.Appearance
	// interval is the instance's own, which may be longer than a session's can be.
	interval time.Duration
}

func parseHeartbeat(subject string, data []byte) (sighting, error) {
	var p payload
	if err := wire.Unmarshal(data, &p); err != nil {
		return sighting{}, err
	}
	return p.sighting(subject)
}

// sighting takes the instance's name from one of its subjects, agents.VERB.AGENT.OWNER.NAME.
func (p payload) sighting(subject string) (sighting, error) {
	tokens := strings.Split(subject, ".")
	switch {
	case len(tokens) != 5 || tokens[0] != "agents":
		return sighting{}, errors.New("the subject is not agents.VERB.AGENT.OWNER.NAME")
	case p.Agent == "" || p.Owner == "" || p.Instance == "":
		return sighting{}, errors.New("agent, owner and instance_id are required")
	case len(p.Instance) > wire.MaxSeatBytes:
		return sighting{}, fmt.Errorf("instance_id is %s; the limit is %s",
			units.Size(len(p.Instance)), units.Size(wire.MaxSeatBytes))
	case p.Seconds <= 0:
		return sighting{}, errors.New("interval_s must be above 0")
	}
	interval := max(time.Duration(min(p.Seconds, maxInterval.Seconds())*float64(time.Second)).Round(time.Millisecond),
		wire.MinInterval)
	agent, owner := wire.CutText(p.Agent, maxText), wire.CutText(p.Owner, maxText)
	return sighting{
		seatID:   bridge.SeatID{Agent: Kind.Agent(tokens[2:]...), Seat: wire.Seat(p.Instance)},
		interval: interval,
		appearance: bridge.Appearance{
			Title:    fmt.Sprintf("%s of %s", agent, owner),
			Interval: min(interval, wire.MaxInterval),
			Status:   wire.StatusIdle, Note: "bridged; reports no status",
			Labels: map[string]string{
				"synadia.name": strings.Join(tokens[2:], "."), "synadia.agent": agent, "synadia.owner": owner,
				"synadia.session":          wire.CutText(string(p.Session), maxText),
				"synadia.protocol_version": wire.CutText(string(p.Version), maxText),
			},
		},
	}, nil
}
