package muster

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
)

func untilCancelled(ctx context.Context) (json.RawMessage, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAWatchNeverJoinsAPollThatWasAlreadySent(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var shared polls
		go func() { _, _ = shared.share(t.Context(), pollKey{}, untilCancelled) }()
		synctest.Wait()
		own := func(context.Context) (json.RawMessage, error) { return json.RawMessage("1"), nil }
		if got, _ := shared.share(t.Context(), pollKey{}, own); string(got) != "1" {
			t.Error("it got the reply to a request from before it asked")
		}
	})
}

func TestAPollLastsAsLongAsAnyOfItsWatches(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var shared polls
		first, end := context.WithCancel(t.Context())
		p := shared.join(first, pollKey{}, untilCancelled)
		shared.mu.Lock()
		p.watches++ // As another does that joins in time.
		shared.mu.Unlock()
		end()
		for _, wantOver := range []bool{false, true} {
			shared.leave(pollKey{}, p)
			synctest.Wait()
			if over := p.err != nil; over != wantOver {
				t.Errorf("with %d watches left, it is over: %v", p.watches, over)
			}
		}
	})
}
