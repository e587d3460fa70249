package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/wire"
)

// ErrElsewhere means that another stream takes the fleet's subjects. Two fleets
// of one name would each grant the same leases to the same agents.
var ErrElsewhere = errors.New("another stream takes this fleet's subjects, as when a fleet of the same name is " +
	"stored in another JetStream domain, such as a leaf node's hub; connect to that domain, or choose another --fleet")

// lifeSubject is where a life's frames are sent. No other life's stream takes them,
// whether it is in another domain or has replaced this one while a writer was away.
func (s Store) lifeSubject(life wire.Life) string { return s.Subject + "." + string(life) }

// addLifeSubject makes a stream take its life's subject, and reports whether that is a change. Frames are
// stored under the plain subject all the same, which stays open for older copies.
func (s Store) addLifeSubject(config *jetstream.StreamConfig) bool {
	subject := s.lifeSubject(wire.Life(config.Metadata[metaLife]))
	if slices.Contains(config.Subjects, subject) {
		return false
	}
	config.Subjects = append(config.Subjects, subject)
	config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: subject, Destination: s.Subject}
	return true
}

// TakeLifeSubject gives a ledger its life's subject, if it was made without. If
// JetStream refuses, it says why, and frames go to the plain subject.
func (s *Store) TakeLifeSubject(ctx context.Context) (refused *jetstream.APIError, err error) {
	info, err := s.Info(ctx)
	if err != nil || !s.addLifeSubject(&info.Config) {
		return nil, err
	}
	_, err = s.JetStream().UpdateStream(ctx, info.Config)
	const noLeader = 10008
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode != noLeader {
		s.unbound = true
		return refusal, nil
	}
	return nil, err
}

// CheckAlone returns [ErrElsewhere] if some stream takes the ledger's subject, though this domain has no ledger.
func (s Store) CheckAlone(ctx context.Context) error {
	taken, err := s.Taken(ctx)
	if !taken {
		return err
	}
	if _, err = s.Info(ctx); errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("fleet %q was not created: %w", s.Fleet, ErrElsewhere)
	}
	return err // The stream is ours, and may just have been made by another copy.
}

// explainStranger finds out why a frame of another life was published. It returns nil if JetStream does not say.
func (s Store) explainStranger(ctx context.Context, known Position, life wire.Life) error {
	_, err := s.check(ctx, known)
	if err == nil {
		return fmt.Errorf("life %q is being written beside our %s: %w", life, known.Life, ErrElsewhere)
	}
	if _, bad := errors.AsType[*Damage](err); bad {
		return err
	}
	return nil
}
