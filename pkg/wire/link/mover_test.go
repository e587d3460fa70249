package link

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// failFor has an endpoint fail four times a second for that long. With no connection, there is nowhere to move to.
func failFor(m *Mover, endpoint wire.Endpoint, d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		sent := time.Now()
		time.Sleep(250 * time.Millisecond)
		m.Failed(endpoint, sent)
	}
}

func TestEndpointIsLostFromTheEndOfPatienceUntilItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMover(nil, 2*time.Second)
		expect := func(when string, want bool) {
			t.Helper()
			if lost := m.Lost(wire.WorkTake); lost != want {
				t.Errorf("%s, lost is %v", when, lost)
			}
		}
		expect("at first", false)
		failFor(m, wire.WorkTake, 1750*time.Millisecond)
		expect("within patience", false)
		m.Answered(wire.Beat)
		failFor(m, wire.WorkTake, 250*time.Millisecond)
		expect("though another has answered", true)

		before := time.Now()
		time.Sleep(3 * time.Second)
		m.Answered(wire.WorkTake)
		m.Failed(wire.WorkTake, before)
		expect("after an answer, and an older request's failure", false)

		failFor(m, wire.WorkTake, time.Second)
		time.Sleep(time.Hour)
		failFor(m, wire.WorkTake, time.Second)
		expect("after two short spells an hour apart", false)
	})
}

func TestServerThatAnswersBeatsIsNotSoonLeftForAnotherEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMover(nil, time.Second)
		m.Answered(wire.Beat)
		time.Sleep(time.Millisecond)
		if stay, due := m.recordFailure(wire.WorkTake, time.Now()); due {
			t.Errorf("a first failure is enough, after a stay of %v", stay)
		}
		failFor(m, wire.WorkTake, time.Second)
		if stay, due := m.recordFailure(wire.WorkTake, time.Now()); !due || stay != minStay {
			t.Errorf("with no beat answered since, due is %v and the stay %v", due, stay)
		}
		m.Answered(wire.Beat)
		if _, due := m.recordFailure(wire.WorkTake, time.Now()); due {
			t.Error("it leaves a server that has just answered a beat")
		}
		failFor(m, wire.WorkTake, vouchedStay)
		if stay, due := m.recordFailure(wire.WorkTake, time.Now()); !due || stay != vouchedStay {
			t.Errorf("after long trouble, due is %v and the stay %v", due, stay)
		}
		m.moved = time.Now()
		if stay, due := m.recordFailure(wire.WorkTake, time.Now()); !due || stay > maxStay {
			t.Errorf("on the next server, which has answered no beat, due is %v and the stay %v", due, stay)
		}
	})
}
