package muster

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/muster/muster/pkg/wire"
)

func untilCancelled(ctx context.Context, _ wire.ChangesRequest, _ func([]byte)) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAWatchNeverJoinsAPollThatWasAlreadySent(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var shared polls
		sent := shared.join(t.Context(), wire.ChangesRequest{}, untilCancelled)
		defer shared.leave(sent)
		synctest.Wait()
		later := shared.join(t.Context(), wire.ChangesRequest{}, untilCancelled)
		defer shared.leave(later)
		if later == sent {
			t.Error("it would get the reply to a request from before it asked")
		}
	})
}

func TestAPollLastsAsLongAsAnyOfItsWatches(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var shared polls
		first, end := context.WithCancel(t.Context())
		p := shared.join(first, wire.ChangesRequest{}, untilCancelled)
		shared.mu.Lock()
		p.watches++ // As another does that joins in time.
		shared.mu.Unlock()
		end()
		for _, wantOver := range []bool{false, true} {
			shared.leave(p)
			synctest.Wait()
			if over := p.first.err != nil; over != wantOver {
				t.Errorf("with %d watches left, it is over: %v", p.watches, over)
			}
		}
	})
}
